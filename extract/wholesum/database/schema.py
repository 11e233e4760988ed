"""Creates tables. A raw table's columns are declared once, in its dbt source YAML."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from wholesum.common.bundled_project import get_bundled_project
from wholesum.database.base import Database
from wholesum.database.long_text import alter_table
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.table import Table


@cache
def load_raw_tables() -> dict[tuple[str, str], Table]:
    """Return the raw tables by source and table name, from the bundled project, which ships with their loaders."""
    import yaml

    tables = {}
    for path in sorted(get_bundled_project().glob("models/staging/*/_*__sources.yml")):
        for source in yaml.load(path.read_bytes(), yaml.CSafeLoader)["sources"]:
            for table in source["tables"]:
                columns = {column["name"]: column["data_type"] for column in table["columns"]}
                tables[source["name"], table["name"]] = Table(source["schema"], table["name"], columns)
    return tables


def get_raw_table(source: str, name: str) -> Table:
    """Return the raw table `name` of the dbt source `source`."""
    return load_raw_tables()[source, name]


def ensure_tables(database: Database, tables: Iterable[Table]) -> None:
    """Create the schemas, tables and columns that are missing.

    The macro `create_raw_tables` applies the same source YAML for plain dbt, which cannot call Python. A load does not
    call the macro, because starting dbt takes longer than most loads.
    """
    tables = list(tables)
    if not tables:
        return
    schemas = sorted({table.schema for table in tables})
    existing: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for schema, name, column in database.fetch_all(
        "select table_schema, table_name, column_name from information_schema.columns"
        f" where table_schema in ({', '.join(map(quote_literal, schemas))})"
    ):
        existing[schema, name].add(column)
    for schema in sorted(set(schemas) - {schema for schema, _ in existing}):
        database.execute(f"create schema if not exists {quote_identifier(schema)}")
    for table in tables:
        present = existing[table.schema, table.name]
        missing = table.format_columns(present)
        if not present:
            database.execute(f"create table {table.relation} ({', '.join(missing)})")
        elif missing:
            with alter_table(database, table.schema, table.name) as relation:
                for column in missing:
                    database.execute(f"alter table {relation} add column {column}")
        present.update(table.columns)

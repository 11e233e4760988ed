"""The Exasol DDL of a family."""

import re

from wholesum.database.quoting import quote_identifier
from wholesum.json_tables import model
from wholesum.json_tables.exasol.manifest import get_exasol_type
from wholesum.json_tables.layout import Layout, TableLayout
from wholesum.json_tables.names import Namespace

MAX_NAME_CHARACTERS = 128


def build_schema_sql(layout: Layout) -> str:
    """Return the script that creates the tables of `layout` and their keys."""
    statements = [build_create_table(table, table.name) for table in layout.tables.values()] + build_key_statements(
        layout
    )
    return "".join(f"{statement};\n\n" for statement in statements)


def build_create_table(table: TableLayout, name: str) -> str:
    """Return the statement that creates `table` under `name`."""
    columns = [
        f"    {quote_identifier(column.name)} {get_exasol_type(table, column)}" + " NOT NULL" * column.is_required
        for column in table.columns
    ]
    return f"CREATE TABLE {quote_identifier(name)} (\n" + ",\n".join(columns) + "\n)"


def build_key_statements(layout: Layout) -> list[str]:
    """Return the primary keys, then the foreign keys. They are disabled, so imports do not check them."""
    names = Namespace(max_bytes=MAX_NAME_CHARACTERS)

    def build_constraint(table: TableLayout, prefix: str, suffix: str, rule: str) -> str:
        token = re.sub("[^A-Za-z0-9]+", "_", f"{table.file_stem} {suffix}").strip("_")
        name = names.claim(f"{prefix}_{token}", [table.path, suffix])
        return f"ALTER TABLE {quote_identifier(table.name)} ADD CONSTRAINT {quote_identifier(name)} {rule} DISABLE"

    def build_reference(column: str, target: TableLayout) -> str:
        return f'FOREIGN KEY ({quote_identifier(column)}) REFERENCES {quote_identifier(target.name)} ("_id")'

    tables = layout.tables.values()
    statements = [
        build_constraint(t, "pk", "", f"PRIMARY KEY ({', '.join(map(quote_identifier, t.key_columns))})")
        for t in tables
    ]
    for table in tables:
        if model.is_array(table.path):
            statements.append(
                build_constraint(table, "fk", "parent", build_reference("_parent", layout.tables[table.path[:-1]]))
            )
        for column in table.columns:
            if column.role == "object":
                suffix = column.name.removesuffix("|object")
                statements.append(
                    build_constraint(table, "fk", suffix, build_reference(column.name, layout.get_child(table, column)))
                )
    return statements

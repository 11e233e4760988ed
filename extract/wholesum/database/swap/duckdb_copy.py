"""Copies a DuckDB database's objects into another file. DuckDB 0.8 has no command for it."""

import re
import tempfile
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.duckdb import DuckDBDatabase
from wholesum.database.long_text import list_storage_tables
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.table import RelationName

DESTINATION = "wholesum_copy"
_GAP = r"(?:\s|--[^\n]*\n|/\*.*?\*/)"
_NAME = r'(?:"(?:[^"]|"")*"|\w+)'
# A view keeps the statement that created it, under the name that it had then.
VIEW_HEAD = re.compile(
    rf"(?is){_GAP}*create(?:{_GAP}+\w+)*?{_GAP}+view{_GAP}*(?:if\s+not\s+exists\s*)?{_NAME}(?:\s*\.\s*{_NAME})*"
)
# Each object's name, and its definition. A table's SQL expands the named types other than enums.
OBJECT_QUERIES = {
    "schemas": "'', null from duckdb_schemas() where not internal",
    "enums": "type_name, labels from duckdb_types() where not internal and logical_type = 'ENUM'",
    "sequences": "sequence_name, sql from duckdb_sequences() where true",
    "macros": "function_name, null from duckdb_functions() where not internal and function_type like '%macro'",
    "tables": "table_name, sql from duckdb_tables() where true",
    "indexes": "index_name, [table_name, sql] from duckdb_indexes() where true",
    "views": "view_name, sql from duckdb_views() where not internal",
}
# Dropped during `export database` and rolled back, as it would write out every row, and fails on some types.
DROPPED_OBJECTS_SQL = """
select 'view', schema_name, view_name from duckdb_views() where not internal
union all select 'table', schema_name, table_name from duckdb_tables()
union all select 'type', schema_name, type_name from duckdb_types() where not internal
"""


def copy_database(
    source: Path, destination: Path, wait_seconds: float = 0, skipped: Collection[RelationName] = ()
) -> dict[str, str]:
    """Copy the objects that `destination` lacks, except the relations `skipped`. It is created if absent.

    Tables come with their rows and constraints, or this raises. A view or macro that reads a missing
    relation cannot be created, nor can an index that no longer fits a table of `destination`: the SQL of those is
    returned, by name. Views refer to their database by its file's name, so give both files the same name. Other
    processes get `wait_seconds` to close `source`.
    """
    with closing(DuckDBDatabase.open_file(source, wait_seconds=wait_seconds)) as database:
        database.execute("checkpoint")
        existing = _read_objects(database)
        view_names = {storage: view for view, storage in list_storage_tables(database).items()}
        macro_statements = _read_macro_statements(database, list(existing["macros"]), destination.parent)
    with closing(DuckDBDatabase.open_file(destination)) as database:
        missing = _subtract_objects(existing, _read_objects(database), skipped)
        # A storage table of long text is copied only with its view.
        missing["tables"] = {
            name: sql
            for name, sql in missing["tables"].items()
            if name not in view_names or view_names[name] in missing["views"]
        }
        for schema in {schema for objects in missing.values() for schema, _ in objects}:
            database.execute(f"create schema if not exists {quote_identifier(schema)}")
        for name, labels in missing["enums"].items():
            database.execute(f"create type {quote_identifier(*name)} as enum ({', '.join(map(quote_literal, labels))})")
        for name, sql in missing["sequences"].items():
            database.execute(f"create sequence {quote_identifier(*name)} {sql[sql.rindex('INCREMENT BY'):]}")
        macros = _execute_in_any_order(database, {name: macro_statements[name] for name in missing["macros"]})
    # The source attaches the destination, because DuckDB cannot attach a file in which a table uses a sequence.
    with closing(DuckDBDatabase.open_file(source, wait_seconds=wait_seconds)) as database:
        _copy_tables(database, destination, missing["tables"])
    with closing(DuckDBDatabase.open_file(destination)) as database:
        relations = database.list_relations()
        indexes = {
            (schema, name): _prefix_search_path(schema, sql)
            for (schema, name), (table, sql) in missing["indexes"].items()
            if sql and not relations.isdisjoint([(schema, table), view_names.get((schema, table))])
        }
        failed = _execute_in_any_order(
            database, macros | {name: _build_view_statement(*name, sql) for name, sql in missing["views"].items()}
        )
        failed |= _execute_in_any_order(database, indexes)
        database.execute("checkpoint")
    return {".".join(name): sql for name, sql in failed.items()}


def _subtract_objects(
    source: dict[str, dict[RelationName, Any]],
    destination: dict[str, dict[RelationName, Any]],
    skipped: Collection[RelationName],
) -> dict[str, dict[RelationName, Any]]:
    """Tables and views share one namespace, and names ignore case."""
    taken = {kind: list(objects) for kind, objects in destination.items()}
    taken["tables"] = taken["views"] = [*destination["tables"], *destination["views"], *skipped]
    folded = {kind: {(schema.lower(), name.lower()) for schema, name in names} for kind, names in taken.items()}
    return {
        kind: {name: details for name, details in objects.items() if tuple(map(str.lower, name)) not in folded[kind]}
        for kind, objects in source.items()
    }


def _read_objects(database: Database) -> dict[str, dict[RelationName, Any]]:
    return {
        kind: {
            (schema, name): details
            for schema, name, details in database.fetch_all(
                f"select schema_name, {selection} and database_name = current_database()"
            )
        }
        for kind, selection in OBJECT_QUERIES.items()
    }


def _read_macro_statements(
    database: Database, names: list[RelationName], temp_directory: Path
) -> dict[RelationName, str]:
    """Only `export database` gives a macro's complete definition."""
    if not names:
        return {}
    with tempfile.TemporaryDirectory(dir=temp_directory) as directory:
        drops = {
            (kind, quote_identifier(schema, name)): f"drop {kind} if exists {quote_identifier(schema, name)} cascade"
            for kind, schema, name in database.fetch_all(DROPPED_OBJECTS_SQL)
        }
        database.execute("begin")
        try:
            _execute_in_any_order(database, drops)
            database.execute(f"export database {quote_literal(directory)}")
        finally:
            database.execute("rollback")
        script = Path(directory, "schema.sql").read_text("utf-8")
    # The export leaves names unquoted.
    heads = {f"CREATE MACRO {schema}.{name}(": (schema, name) for schema, name in names}
    _, *parts = re.split(f"(?m)^({'|'.join(map(re.escape, heads))})", script)
    return {
        heads[head]: f"create macro {quote_identifier(*heads[head])}({body.strip()}"
        for head, body in zip(parts[::2], parts[1::2], strict=True)
    }


def _execute_in_any_order(database: Database, statements: dict[RelationName, str]) -> dict[RelationName, str]:
    """Run `statements`, which depend on each other in an unknown order. Return those that never succeed."""
    while True:
        failed = {}
        for name, sql in statements.items():
            try:
                database.execute(sql)
            except WholesumError:
                failed[name] = sql
        if len(failed) == len(statements):
            return failed
        statements = failed


def _copy_tables(database: Database, destination: Path, tables: dict[RelationName, str]) -> None:
    source = database.fetch_scalar("select current_database()")
    columns: dict[RelationName, list[str]] = {name: [] for name in tables}
    for schema, table, column, kind in database.fetch_all(
        "select schema_name, table_name, column_name, data_type from duckdb_columns()"
        " where database_name = current_database() order by column_index"
    ):
        name_pattern = f"{re.escape(column)}|{re.escape(quote_identifier(column))}"
        generated = rf"(?:\(|, )(?:{name_pattern}) {re.escape(kind)} GENERATED ALWAYS"
        if (schema, table) in tables and not re.search(generated, tables[schema, table]):
            columns[schema, table].append(quote_identifier(column))
    inserts = {
        name: f"insert into {quote_identifier(DESTINATION, *name)} ({', '.join(stored)})"
        f" select {', '.join(stored)} from {quote_identifier(source, *name)}"
        for name, stored in columns.items()
    }
    database.execute(f"attach {quote_literal(destination)} as {DESTINATION}; use {DESTINATION}")
    for statements in tables, inserts:
        # A statement that never succeeded is run again to raise its error.
        for sql in _execute_in_any_order(database, statements).values():
            database.execute(sql)
    database.execute(f"checkpoint {DESTINATION}")


def _prefix_search_path(schema: str, sql: str) -> str:
    return f"set search_path = {quote_literal(quote_identifier(schema) + ',main')};\n{sql}"


def _build_view_statement(schema: str, name: str, sql: str | None) -> str:
    head = VIEW_HEAD.match(sql or "")
    definition = head.string[head.end() :] if head else "-- created by a client library, without SQL"
    return _prefix_search_path(schema, f"create view {quote_identifier(schema, name)} {definition}")

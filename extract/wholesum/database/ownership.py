"""Records which tables and views each run created, so that no command changes a user's relation."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from wholesum.database.base import Database
from wholesum.database.long_text import STORAGE_SCHEMA
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import load_raw_tables
from wholesum.database.table import RelationName


def list_internal_schemas() -> set[str]:
    """Return the reserved schemas of the raw tables. Their relations belong to no single run."""
    return {table.schema for table in load_raw_tables().values()} | {STORAGE_SCHEMA}


def normalize_name(database: Database, name: RelationName) -> RelationName:
    """Return `name` as `database` compares it: DuckDB ignores case."""
    return (name[0].lower(), name[1].lower()) if database.target == "duckdb" else name


def read_owned_relations(database: Database) -> dict[RelationName, str]:
    """Return the id of the creating run for each recorded relation."""
    rows = database.fetch_all("select schema_name, relation_name, run_id from raw_registry.relations")
    return {(schema, name): run_id for schema, name, run_id in rows}


@contextmanager
def record_created_relations(database: Database, run_id: str) -> Iterator[None]:
    """Attribute the relations created in the block to `run_id`, and delete the records of those dropped in it.

    The caller owns the transaction, whose snapshot hides what other sessions create meanwhile.
    """
    before = database.list_relations()
    yield
    after, internal_schemas = database.list_relations(), list_internal_schemas()
    created = {name for name in after - before if name[0] not in internal_schemas}
    _delete_records(database, created | (before - after))
    _insert_records(database, dict.fromkeys(created, run_id))


def derive_format_1_ownership(database: Database) -> None:
    """Record the relations of the datasets in a format 1 database, which has no such records."""
    existing = database.list_relations()
    owners: dict[RelationName, str] = {}
    for schema, table, run_id, kind in database.fetch_all(
        "select schema_name, table_name, run_id, kind from raw_registry.datasets"
        " inner join raw_landing.runs using (run_id) where withheld_reason is null order by journal_seq"
    ):
        if (schema, table) not in owners:
            owners[schema, table] = run_id
            if kind == "json.ingest":
                owners |= dict.fromkeys(_list_format_1_family(database, schema, existing), run_id)
    _delete_records(database, owners)
    _insert_records(database, {name: run_id for name, run_id in owners.items() if name in existing})


def _list_format_1_family(database: Database, source_schema: str, existing: set[RelationName]) -> list[RelationName]:
    state_table = f"{source_schema.removesuffix('_src')}_view_internal", "__JVS_STATE"
    if state_table not in existing:
        return []
    state = {
        key: json.loads(value)
        for key, value in database.fetch_all(f"select key, value from {quote_identifier(*state_table)}")
    }
    tables = [(source_schema, table["name"]) for table in state.get("layout", {}).get("tables", [])]
    return [state_table, *tables, *((schema, name) for _, schema, name in state.get("wrapper", []))]


def _delete_records(database: Database, names: Iterable[RelationName]) -> None:
    # The length prefix keeps the concatenation unambiguous.
    if keys := ", ".join(quote_literal(f"{len(schema)}:{schema}{name}") for schema, name in names):
        database.execute(
            "delete from raw_registry.relations"
            f" where length(schema_name) || ':' || schema_name || relation_name in ({keys})"
        )


def _insert_records(database: Database, owners: Mapping[RelationName, str]) -> None:
    if values := ", ".join(f"({', '.join(map(quote_literal, (run_id, *name)))})" for name, run_id in owners.items()):
        database.execute(f"insert into raw_registry.relations (run_id, schema_name, relation_name) values {values}")


def delete_stale_records(database: Database) -> None:
    """Delete the records of relations that no longer exist, so that a user can take their names."""
    _delete_records(database, read_owned_relations(database).keys() - database.list_relations())

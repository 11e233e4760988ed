"""The registry's rows in one database, and the tables that its datasets own there."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wholesum.database.base import Database
from wholesum.database.dropping import drop_empty_schemas, drop_relations
from wholesum.database.long_text import delete_rows, insert_rows, list_storage_tables
from wholesum.database.ownership import delete_stale_records, normalize_name, read_owned_relations
from wholesum.database.quoting import quote_literal
from wholesum.database.schema import Table, get_raw_table
from wholesum.registry.datasets import Dataset
from wholesum.registry.model import Owned, get_skipped_relation

PORTABLE_TYPES = {
    "varchar": "text",
    "double": "double precision",
    "float": "real",
    "timestamp with time zone": "timestamptz",
    "timestamp without time zone": "timestamp",
}


def insert_registry_rows(database: Database, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert into raw_registry.`name`. Keys of `rows` that are not its columns are ignored."""
    table = get_raw_table("registry", name)
    insert_rows(database, table, [{column: row[column] for column in table.columns} for row in rows])


def delete_datasets(database: Database, ids: Iterable[str]) -> None:
    """Delete the dataset, finding and reconciliation rows of `ids`."""
    id_list = ", ".join(map(quote_literal, ids)) or "null"
    for name, key in (("datasets", "id"), ("findings", "dataset_id"), ("proofs", "dataset_id")):
        delete_rows(database, "raw_registry", name, f"{key} in ({id_list})")


def record_datasets(database: Database, datasets: Sequence[Dataset], withheld_reason: str | None = None) -> None:
    """Write the datasets of one run. Its reconciliations cover them all, and are listed under the first."""
    first = datasets[0]
    delete_datasets(database, (dataset.id for dataset in datasets))
    shared = {"run_id": first.entry.run_id, "created_at": first.entry.started_at, "withheld_reason": withheld_reason}
    insert_registry_rows(
        database,
        "datasets",
        [dataset.declared | dataset.to_row() | shared | {"scan_status": dataset.scan_status} for dataset in datasets],
    )
    findings = [
        {"dataset_id": dataset.id, "finding_number": number, "column_name": column, "kind": kind, "value_count": count}
        for dataset in datasets
        for number, (column, kind, count) in enumerate(dataset.findings, start=1)
    ]
    insert_registry_rows(database, "findings", findings)
    domain = first.entry.kind.partition(".")[0]
    insert_registry_rows(
        database,
        "proofs",
        [{"dataset_id": first.id, "domain": domain, **counts.to_dict()} for counts in first.reconciliations],
    )


def get_landed_ids(database: Database) -> set[str]:
    """Return the ids of the datasets whose tables are in `database`."""
    return {row[0] for row in database.fetch_all("select id from raw_registry.datasets where withheld_reason is null")}


def get_withheld_reasons(database: Database) -> dict[str, str]:
    """Return the reason, by dataset id, for each dataset that the export policy withholds from `database`."""
    sql = "select id, withheld_reason from raw_registry.datasets where withheld_reason is not null order by created_at"
    return {row[0]: row[1] for row in database.fetch_all(sql)}


def list_owned_relations(database: Database, owned: Owned) -> list[tuple[str, str, bool]]:
    """Return the schema, the name and whether it is a view, for each existing relation of `owned`.

    In `owned.schemas`, only the relations that a run created count: the others are the user's. The view of a
    storage table counts as a table. The skipped rows of a table belong to it. They are not in the journal, since the
    replay of an earlier release's load creates them too.
    """
    names = {(schema, name) for schema, name in owned.tables}
    names.update(list_skipped_relations(database, owned.tables))
    if owned.schemas:
        names |= {name for name in read_owned_relations(database) if name[0] in owned.schemas}
    names = {normalize_name(database, name) for name in names}
    storage_tables = list_storage_tables(database)
    return sorted(
        (schema, name, kind == "VIEW" and (schema, name) not in storage_tables)
        for schema, name, kind in database.fetch_all(
            "select table_schema, table_name, table_type from information_schema.tables"
        )
        if normalize_name(database, (schema, name)) in names
    )


def list_skipped_relations(database: Database, relations: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the existing tables in which a run stored the skipped rows of `relations`."""
    names = set(map(get_skipped_relation, relations))
    existing = names and names.intersection(database.list_relations())
    return sorted(existing.intersection(read_owned_relations(database))) if existing else []


def drop_owned(database: Database, owned: Owned) -> None:
    """Drop the relations of `owned`, and those of its schemas that are then empty."""
    # A storage table outlives a view that a user has dropped.
    orphans = [name for name in list_storage_tables(database) if name[0] in owned.schemas]
    names = [(schema, name) for schema, name, _ in list_owned_relations(database, owned)]
    drop_relations(database, [*names, *orphans, *((schema, name) for schema, name in owned.tables)])
    if owned.schemas:
        delete_stale_records(database)
        drop_empty_schemas(database, owned.schemas)


def read_table(database: Database, schema: str, name: str) -> Table:
    """Return the table's current columns, with types valid on both databases. An absent table has no columns."""
    rows = database.fetch_all(
        "select column_name, lower(data_type), numeric_precision, numeric_scale from information_schema.columns"
        " where table_schema = ? and table_name = ? order by ordinal_position",
        schema,
        name,
    )
    columns = {
        column: f"decimal({precision},{scale})" if kind == "numeric" and precision else PORTABLE_TYPES.get(kind, kind)
        for column, kind, precision, scale in rows
    }
    return Table(schema, name, columns)

"""Order-independent checksums of tables, computed by the database in one scan."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier
from wholesum.registry import store
from wholesum.registry.datasets import Dataset

# Other types are hashed as text: PostgreSQL has no hash function for json, and ignores the sign of a numeric.
HASHABLE_TYPES = {"text", "boolean", "integer", "bigint", "double precision", "date", "timestamp", "timestamptz"}
# Both databases combine column hashes almost linearly. The outer hash makes the sum depend on which row has a value.
# Without the cast, DuckDB sums the hashes as doubles, and the rounding depends on row order.
ROW_HASH_SQL = {
    "duckdb": "cast(hash(hash({})) as hugeint)",
    "postgres": "hashint8extended(hash_record_extended(row({}), 1), 1)",
}


class Digest(NamedTuple):
    """Identifies a multiset of rows."""

    row_count: int
    hash_sum: int


def compute_native_digest(
    database: Database, relation: str, columns: Mapping[str, str], condition: str = "true"
) -> Digest:
    """Digest `columns` (name to SQL type) of the quoted `relation`. Comparable only within one kind of database."""
    values = [
        quote_identifier(name) if sql_type in HASHABLE_TYPES else f"cast({quote_identifier(name)} as text)"
        for name, sql_type in columns.items()
    ]
    row_hash = ROW_HASH_SQL[database.target].format(", ".join(values))
    row_count, hash_sum = database.fetch_all(f"select count(*), sum({row_hash}) from {relation} where {condition}")[0]
    return Digest(row_count, int(hash_sum or 0))


def compute_checksum(database: Database, schema: str, name: str) -> str | None:
    """Return a checksum of the table's column names, types, rows and skipped rows, or None if it does not exist."""
    table = store.read_table(database, schema, name)
    if not table.columns:
        return None
    digest = compute_native_digest(database, table.relation, table.columns)
    skipped = [compute_checksum(database, *other) for other in store.list_skipped_relations(database, [(schema, name)])]
    return hashlib.sha256(json.dumps([database.target, table.columns, *digest, *skipped]).encode()).hexdigest()


def record_checksum(database: Database, dataset: Dataset) -> None:
    """Store the current checksum of `dataset`'s table, and delete the checksums of datasets that no longer exist."""
    database.execute(
        "delete from raw_registry.checksums where dataset_id = ?"
        " or dataset_id not in (select id from raw_registry.datasets)",
        dataset.id,
    )
    checksum = compute_checksum(database, *dataset.relation)
    database.execute("insert into raw_registry.checksums (dataset_id, checksum) values (?, ?)", dataset.id, checksum)


def matches_checksum(database: Database, dataset: Dataset) -> bool:
    """Return whether the table is as the load of `dataset` left it. False if that load recorded no checksum."""
    recorded = database.fetch_scalar("select checksum from raw_registry.checksums where dataset_id = ?", dataset.id)
    return recorded is not None and recorded == compute_checksum(database, *dataset.relation)

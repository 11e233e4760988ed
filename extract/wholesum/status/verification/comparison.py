"""Compares one table of the warehouse with the replica's, in bounded memory."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier
from wholesum.registry import store
from wholesum.registry.checksums import Digest, compute_native_digest
from wholesum.status.relations import RelationName

BATCH_BYTES = 1 << 20
MAX_BATCH_ROWS = 10_000
# Python's date types do not cover the databases' range, and DuckDB may store -0.0 as 0.0.
PORTABLE_SQL = {
    "date": "cast({} as text)",
    "timestamp": "cast({} as text)",
    "timestamptz": "cast(cast({} as timestamp) as text)",
    "double precision": "{} + 0",
    "json": "cast({} as text)",
    "jsonb": "cast({} as text)",
}
Row = tuple[Any, ...]


class TableCheck(NamedTuple):
    """One table to compare. `label` names it in errors, and `hint` names the repair."""

    relation: RelationName
    label: str
    hint: str
    condition: str = "true"
    ignored_columns: tuple[str, ...] = ()
    # For values that have several equivalent serializations.
    normalize_row: Callable[[Row], Row] | None = None


def compare_table(actual: Database, expected: Database, check: TableCheck) -> WholesumError | None:
    """Return the error with `actual`'s table, if any. It quotes no value or column name."""
    table = store.read_table(actual, *check.relation)
    # Columns that a user added are not compared.
    expected_types = store.read_table(expected, *check.relation).columns
    if missing := [str(number) for number, name in enumerate(expected_types, start=1) if name not in table.columns]:
        return WholesumError("COLUMN-GONE", f"{check.label} lacks its column number {', '.join(missing)}.", check.hint)

    def compute_digest(database: Database, types: Mapping[str, str]) -> Digest:
        columns = {name: types[name] for name in expected_types if name not in check.ignored_columns}
        if actual.target == expected.target and not check.normalize_row:
            return compute_native_digest(database, table.relation, columns, check.condition)
        return compute_portable_digest(database, table.relation, columns, check)

    actual_digest, expected_digest = compute_digest(actual, table.columns), compute_digest(expected, expected_types)
    if actual_digest == expected_digest:
        return None
    if actual_digest.row_count == expected_digest.row_count:
        message = f"{check.label} has other values than the archive gives."
    else:
        row_count, expected_count = actual_digest.row_count, expected_digest.row_count
        message = f"{check.label} has {row_count:,} row(s), but the archive gives {expected_count:,}."
    return WholesumError("ROWS-CHANGED", message, check.hint)


def compute_portable_digest(database: Database, relation: str, columns: Mapping[str, str], check: TableCheck) -> Digest:
    """Digest the rows in Python, so that both databases give the same result. Requires an open transaction."""
    values = ", ".join(
        PORTABLE_SQL.get(sql_type, "{}").format(quote_identifier(name)) for name, sql_type in columns.items()
    )
    select = f"select {values} from {relation} where {check.condition}"
    is_postgres = database.target == "postgres"
    database.execute(f"declare verified_rows no scroll cursor for {select}" if is_postgres else select)

    def fetch_rows(row_count: int) -> list[Row]:
        if is_postgres:
            return database.fetch_all(f"fetch {row_count} from verified_rows")
        with database.translate_errors():
            return database.native.fetchmany(row_count)

    row_count, hash_sum, batch_rows = 0, 0, 8
    while rows := fetch_rows(batch_rows):
        serialized = [repr(row).encode() for row in (map(check.normalize_row, rows) if check.normalize_row else rows)]
        hash_sum += sum(int.from_bytes(hashlib.blake2b(row, digest_size=16).digest()) for row in serialized)
        row_count += len(rows)
        batch_rows = min(2 * batch_rows, MAX_BATCH_ROWS, 1 + BATCH_BYTES * len(rows) // sum(map(len, serialized)))
    if is_postgres:
        database.execute("close verified_rows")
    return Digest(row_count, hash_sum)


def normalize_json_values(row: Row) -> Row:
    """Serialize each JSON object or array in `row` canonically, as the databases differ in whitespace and key order."""
    return tuple(map(_normalize_json, row))


def _normalize_json(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(value), sort_keys=True)
    return value

"""Load jobs: Parquet files that are written from Arrow, so that rows bypass dlt's row-by-row normalizer."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.common.errors import WholesumError
from wholesum.database.schema import Table
from wholesum.database.text_parts import find_long_columns
from wholesum.landing.resources import TableBatch

ARROW_TYPES = {
    "text": pa.string(),
    "text[]": pa.list_(pa.string()),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "double precision": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}


class Job(NamedTuple):
    """A Parquet file to append to `table`. `long_columns` is None if the file has not been examined for long text."""

    table: Table
    path: Path
    long_columns: frozenset[str] | None


def write_job(batch: TableBatch, path: Path) -> Job | None:
    """Store `batch` at `path`, or return None if it has no rows. A Parquet file is hard-linked, not copied."""
    if isinstance(batch.rows, Path):
        os.link(batch.rows, path)
        return Job(batch.table, path, batch.table.long_columns)
    if not len(batch.rows):
        return None
    rows = to_arrow_table(batch.table, batch.rows)
    write_parquet(batch.table, rows, path)
    return Job(batch.table, path, find_long_columns(rows))


def to_arrow_schema(table: Table) -> pa.Schema:
    """Return the Arrow schema of `table`, whose column types must be keys of ARROW_TYPES."""
    return pa.schema([(name, ARROW_TYPES[sql_type]) for name, sql_type in table.columns.items()])


def to_arrow_table(table: Table, rows: pa.Table | Sequence[Mapping[str, Any]]) -> pa.Table:
    """Return `rows` as an Arrow table. Dicts get the column types of `table`."""
    if isinstance(rows, pa.Table):
        return rows
    if unknown_names := set().union(*rows) - set(table.columns):
        raise ValueError(f"{table.relation} has no column {sorted(unknown_names)}")
    return pa.Table.from_pylist(rows, to_arrow_schema(table))


def write_parquet(table: Table, rows: pa.Table, path: Path) -> None:
    """Write `rows` to the job file at `path`. It is read only once, so it has no compression and no statistics."""
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if pa.types.is_string(column.type) and any(map(_contains_nul, column.chunks)):
            raise WholesumError(
                "NUL-IN-TEXT",
                f"Column {name} of {table.schema}.{table.name} has a NUL character, which PostgreSQL cannot store.",
                "Remove it from the input.",
            )
    pq.write_table(rows, path, compression="none", use_dictionary=False, write_statistics=False)


def _contains_nul(strings: pa.StringArray) -> bool:
    _, offsets, data = strings.buffers()
    if not data or not len(strings):
        return False
    bounds = np.frombuffer(offsets, np.int32)
    text = np.frombuffer(data, np.uint8)[bounds[strings.offset] : bounds[strings.offset + len(strings)]]
    return np.count_nonzero(text) < len(text)

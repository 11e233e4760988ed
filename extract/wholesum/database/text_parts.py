"""Finds long text in Arrow data and splits it into parts that DuckDB stores inline. See `long_text`."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.database.text_splitting import BYTE_COUNT_COLUMN, MIN_LONG_BYTES, find_part_offsets


def find_long_columns(rows: pa.Table) -> frozenset[str]:
    """Return the names of the string columns that contain a value of `MIN_LONG_BYTES` or more."""
    return frozenset(
        name
        for name, column in zip(rows.column_names, rows.columns, strict=True)
        if pa.types.is_string(column.type)
        and any(len(chunk) and np.diff(_get_offsets(chunk)).max() >= MIN_LONG_BYTES for chunk in column.chunks)
    )


def find_long_parquet_columns(path: Path) -> frozenset[str]:
    """Apply `find_long_columns` to the Parquet file at `path`."""
    return frozenset().union(*map(find_long_columns, _read_batches(path)))


def count_parquet_rows(path: Path) -> int:
    """Return the number of rows in the Parquet file at `path`, from its footer."""
    return pq.read_metadata(path).num_rows


def is_valid_parquet(path: Path) -> bool:
    """Return whether all strings in the Parquet file at `path` are valid UTF-8."""
    try:
        for rows in _read_batches(path):
            rows.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def split_parquet(source: Path, destination: Path, columns: Collection[str]) -> None:
    """Copy `source`, which has rows, with `columns` as lists of parts and their size in `BYTE_COUNT_COLUMN`."""
    batches = (_split_columns(rows, columns) for rows in _read_batches(source))
    first = next(batches)
    with pq.ParquetWriter(
        destination, first.schema, compression="none", use_dictionary=False, write_statistics=False
    ) as writer:
        writer.write_table(first)
        for rows in batches:
            writer.write_table(rows)


def _read_batches(path: Path) -> Iterator[pa.Table]:
    with pq.ParquetFile(path) as file:
        for index in range(file.num_row_groups):
            if file.metadata.row_group(index).num_rows:
                yield file.read_row_group(index, use_threads=False)


def _split_columns(rows: pa.Table, columns: Collection[str]) -> pa.Table:
    byte_counts = np.zeros(len(rows), np.int64)
    for index, name in enumerate(rows.column_names):
        if name in columns:
            chunks = rows[name].chunks
            byte_counts += np.concatenate([np.diff(_get_offsets(chunk)) for chunk in chunks])
            rows = rows.set_column(index, name, pa.chunked_array(map(_split_strings, chunks)))
    byte_count_array = pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(byte_counts)])
    return rows.append_column(BYTE_COUNT_COLUMN, byte_count_array)


def _get_offsets(strings: pa.StringArray) -> np.ndarray:
    return np.frombuffer(strings.buffers()[1], np.int32)[strings.offset : strings.offset + len(strings) + 1]


def _split_strings(strings: pa.StringArray) -> pa.ListArray:
    """The parts share the data buffer of `strings`. A null stays null, and an empty string has one part."""
    offsets, data = _get_offsets(strings), strings.buffers()[2]
    part_counts = strings.is_valid().cast(pa.int8()).to_numpy().astype(np.int32)
    starts, inner_starts = offsets[:-1][part_counts > 0], []
    for row in np.flatnonzero((np.diff(offsets) >= MIN_LONG_BYTES) & (part_counts > 0)).tolist():
        start, end = offsets[row : row + 2].tolist()
        part_offsets = find_part_offsets(memoryview(data).cast("B")[start:end])
        part_counts[row] = len(part_offsets)
        inner_starts += [start + offset for offset in part_offsets[1:]]
    bounds = np.sort(np.concatenate([starts, inner_starts, offsets[-1:]])).astype(np.int32)
    parts = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), data)
    list_offsets = np.concatenate([[0], np.cumsum(part_counts)]).astype(np.int32)
    buffers = [strings.is_valid().buffers()[1], pa.py_buffer(list_offsets)]
    return pa.Array.from_buffers(pa.list_(pa.string()), len(strings), buffers, children=[parts])

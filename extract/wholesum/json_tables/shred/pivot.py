"""Pivots a table's spilled segments into its named columns."""

import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.json_tables import model
from wholesum.json_tables.layout import ROLE_OF_KIND, STRUCTURAL_ROLES, Column, TableLayout
from wholesum.json_tables.model import KIND_BITS, Key, TablePath
from wholesum.json_tables.shred.shredder import Cells

ARROW_TYPES = {"bigint": pa.int64(), "boolean": pa.bool_(), "text": pa.string(), "double precision": pa.float64()}
GROUP_BYTES = 24 << 20
GROUP_CELLS = 4 << 20


class SegmentIndex(NamedTuple):
    """The positions of one table's segments in the spill files. Each array has an item for every chunk."""

    offsets: np.ndarray
    sizes: np.ndarray
    # How many rows the table has before the chunk, earlier loads included.
    rows_before: np.ndarray


class PivotJob(NamedTuple):
    """What a worker needs to write the new rows of `table` to the Parquet file at `output_path`."""

    table: TableLayout
    spill_directory: Path
    segments: SegmentIndex
    # `rows_before` of the parent and of each child.
    relatives: dict[TablePath, np.ndarray]
    output_path: Path


def build_arrow_schema(table: TableLayout) -> pa.Schema:
    """Return the Arrow schema of `table`."""
    return pa.schema(
        pa.field(column.name, ARROW_TYPES[column.sql_type], not column.is_required) for column in table.columns
    )


def open_parquet_writer(table: TableLayout, path: Path) -> pq.ParquetWriter:
    """Open `path` for the rows of `table`: uncompressed, with dictionaries for text."""
    texts = [column.name for column in table.columns if column.sql_type == "text"]
    return pq.ParquetWriter(
        path,
        build_arrow_schema(table),
        compression="none",
        use_dictionary=texts,
        write_statistics=False,
        store_schema=False,
    )


def pivot_table(job: PivotJob) -> Iterator[pa.Table]:
    """Yield the new rows of `job.table`, one row group at a time."""
    pivoter = _Pivoter(job)
    group: list[tuple[int, Cells]] = []
    size = rows = 0
    for chunk in np.flatnonzero(job.segments.sizes).tolist():
        with (job.spill_directory / str(chunk)).open("rb", buffering=0) as file:
            cells = pickle.loads(os.pread(file.fileno(), job.segments.sizes[chunk], job.segments.offsets[chunk]))
        group.append((chunk, cells))
        size, rows = size + job.segments.sizes[chunk], rows + len(cells.per_row)
        if size > GROUP_BYTES or rows * len(job.table.columns) > GROUP_CELLS:
            yield from pivoter.iter_tables(group)
            group, size, rows = [], 0, 0
    if rows:
        yield from pivoter.iter_tables(group)


class _Pivoter:
    def __init__(self, job: PivotJob) -> None:
        self.job, self.table, self.schema = job, job.table, build_arrow_schema(job.table)
        self.column_indices = {(column.key, column.role): index for index, column in enumerate(job.table.columns)}
        # For each key and kind: the index of its column.
        self.key_indices = {key: index for index, key in enumerate(job.table.labels)}
        self.routes = np.zeros((len(self.key_indices), 1 << KIND_BITS), np.int64)
        for key, index in self.key_indices.items():
            for kind in ROLE_OF_KIND:
                self.routes[index, kind] = self.column_indices.get((key, self.table.get_role(key, kind)), 0)

    def iter_tables(self, group: list[tuple[int, Cells]]) -> Iterator[pa.Table]:
        per_row = np.concatenate([cells.per_row for _, cells in group])
        strings = pa.concat_arrays([cells.strings for _, cells in group])
        targets, words = self._route_cells(group)
        keys_by_role = self._compute_keys(group, len(per_row))
        ends = np.concatenate([[0], np.cumsum(per_row)])
        # Sparse rows in a wide table would make one grid too large.
        step = max(1, 2 * GROUP_CELLS // len(self.table.columns))
        for start in range(0, len(per_row), step):
            rows = slice(start, min(start + step, len(per_row)))
            cells, row_count = slice(ends[rows.start], ends[rows.stop]), rows.stop - start
            indices = targets[cells] * row_count + np.repeat(np.arange(row_count), per_row[rows])
            grid = np.zeros((len(self.table.columns), row_count), np.int64)
            is_set = np.zeros(grid.shape, bool)
            grid.ravel()[indices], is_set.ravel()[indices] = words[cells], True
            for role, values in keys_by_role.items():
                grid[self.column_indices[None, role]] = values[rows]
            yield pa.Table.from_arrays(self._build_arrays(grid, is_set, strings), schema=self.schema)

    def _route_cells(self, group: list[tuple[int, Cells]]) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's column index, and its word with chunk-local indices made global."""
        targets, words, string_count = [], [], 0
        # An append may have no object for a key that had one before.
        links = [key for key in self.table.labels if (*self.table.path, (key, "object")) in self.job.relatives]
        for chunk, cells in group:
            local_indices = {key: index for index, key in enumerate(cells.keys)}
            shifts = np.zeros((len(local_indices), 1 << KIND_BITS), np.int64)
            shifts[:, model.STRING :] = string_count
            for key in local_indices.keys() & links:
                shifts[local_indices[key], model.OBJECT] = self.job.relatives[(*self.table.path, (key, "object"))][
                    chunk
                ]
            slots = cells.slots.astype(np.intp)
            shifted = cells.words + shifts.ravel()[slots]
            if widened := [local_indices[key] for key in self.table.widened_keys if key in local_indices]:
                is_widened = np.zeros(shifts.shape, bool)
                is_widened[widened, model.INTEGER] = True
                indices = np.flatnonzero(is_widened.ravel()[slots])
                shifted[indices] = shifted[indices].astype(np.float64).view(np.int64)
            targets.append(self.routes[[self.key_indices[key] for key in local_indices]].ravel()[slots])
            words.append(shifted)
            string_count += len(cells.strings)
        return np.concatenate(targets), np.concatenate(words)

    def _compute_keys(self, group: list[tuple[int, Cells]], row_count: int) -> dict[str, np.ndarray]:
        keys_by_role = {}
        if self.table.find_column("id"):
            keys_by_role["id"] = np.arange(1, row_count + 1) + self.job.segments.rows_before[group[0][0]]
        if model.is_array(self.table.path):
            parent_offsets = self.job.relatives[self.table.path[:-1]]
            owners = np.concatenate(
                [cells.array_owners.astype(np.int64) + parent_offsets[chunk] + 1 for chunk, cells in group]
            )
            lengths = np.concatenate([cells.array_lengths for _, cells in group])
            keys_by_role["parent"] = np.repeat(owners, lengths)
            keys_by_role["pos"] = np.arange(row_count) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        return keys_by_role

    def _build_arrays(self, grid: np.ndarray, is_set: np.ndarray, strings: pa.StringArray) -> list[pa.Array]:
        validity = np.packbits(is_set, axis=1, bitorder="little")
        row_count = grid.shape[1]

        def build_booleans(values: np.ndarray, valid: pa.Buffer | None = None) -> pa.Array:
            return pa.Array.from_buffers(
                pa.bool_(), row_count, [valid, pa.py_buffer(np.packbits(values, bitorder="little"))]
            )

        def build_array(index: int, column: Column) -> pa.Array:
            valid = None if column.role in STRUCTURAL_ROLES else pa.py_buffer(validity[index])
            if column.role == "n":
                return build_booleans(is_set[index])
            if column.role == "bool":
                return build_booleans(grid[index] != 0, valid)
            if column.role == "empty":
                texts = self.column_indices[column.key, "string"]
                offsets, indices = np.frombuffer(strings.buffers()[1], np.int32), grid[texts]
                return build_booleans(is_set[texts] & (offsets[indices] == offsets.take(indices + 1, mode="clip")))
            if column.role == "kind":
                is_value = is_set[self._list_column_indices(model.ELEMENT)].any(axis=0)
                return pa.array(["object", "value"]).take(is_value.astype(np.int8))
            kind = pa.float64() if column.role == "number" else pa.int64()
            words = pa.Array.from_buffers(kind, row_count, [valid, pa.py_buffer(grid[index])])
            return strings.take(words) if column.sql_type == "text" else words

        return [build_array(index, column) for index, column in enumerate(self.table.columns)]

    def _list_column_indices(self, key: Key) -> list[int]:
        return [index for (owner, _), index in self.column_indices.items() if owner == key]

"""Converts input files to one Parquet file for each table. The input is read once, unless it has maps."""

import operator
import os
import pickle
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wholesum.common.process_pool import WorkerPool, disable_garbage_collection, open_worker_pool
from wholesum.common.progress import open_progress_bar
from wholesum.database.text_parts import find_long_columns
from wholesum.json_tables import model
from wholesum.json_tables.layout import SCALAR_ROLES, Layout
from wholesum.json_tables.model import WORKER_DIED_HINT, InputFile, Limits, Maps, TablePath
from wholesum.json_tables.shred import chunks
from wholesum.json_tables.shred.chunks import Chunk, Inputs, NotOneArrayError
from wholesum.json_tables.shred.duplicate_keys import count_repeated_values
from wholesum.json_tables.shred.inference import extend_layout
from wholesum.json_tables.shred.input_counts import InputCounts, check_coverage, count_input
from wholesum.json_tables.shred.numbers import has_inexact_numbers
from wholesum.json_tables.shred.parsing import check_depth, parse_exactly, parse_with_orjson
from wholesum.json_tables.shred.pivot import PivotJob, SegmentIndex, open_parquet_writer, pivot_table
from wholesum.json_tables.shred.shredder import Cells, DepthLimitError, Summary, shred_records
from wholesum.json_tables.shred.statistics import SchemaStatistics, count_table_values
from wholesum.json_tables.tables import check_reconciled
from wholesum.registry.model import ReconciliationResult
from wholesum.registry.pii import Finding, Scanner

MAX_WORKERS = 8


@dataclass
class Conversion:
    """The result of `convert_inputs`. `record_counts` has an item for each input file."""

    layout: Layout
    statistics: SchemaStatistics
    record_counts: list[int]
    # The tables that this load adds rows to, or creates.
    parquet_files: dict[TablePath, Path]
    findings: list[Finding]
    inputs: Inputs
    # For each of `parquet_files`, its columns with long text.
    long_columns: dict[TablePath, frozenset[str]]
    # What the inputs contain, counted independently of parsing and shredding.
    expected: InputCounts
    # The values that were left out because a later member of the same object has the same key and value.
    overridden_count: int

    def reconcile(self, record_count: int, value_count: int) -> list[ReconciliationResult]:
        """Compare the numbers of records and values that arrived with those in the input's bytes."""
        detail = "Repeated in their object, with the same key and value." if self.overridden_count else None
        return [
            ReconciliationResult("records", self.expected.record_count, record_count),
            ReconciliationResult("values", self.expected.value_count, value_count, self.overridden_count, detail),
        ]

    def check_counts(self) -> None:
        """Raise unless the shredder's own counts reconcile. For a load with no database to count."""
        value_count = sum(count_table_values(path, table) for path, table in self.statistics.tables.items())
        check_reconciled(self.reconcile(sum(self.record_counts), value_count), "Report this as a bug.")


def convert_inputs(
    input_files: Sequence[InputFile],
    previous: Layout,
    limits: Limits,
    named_maps: Collection[str],
    directory: Path,
    worker_count: int,
) -> Conversion:
    """Shred and scan `input_files`, and write the Parquet files to `directory`.

    `previous` is the layout to append to, or an empty one. A `worker_count` of 0 means one worker for each core.
    """
    inputs, pinned_keys, maps = (
        Inputs(input_files, limits.max_record_mb),
        previous.list_column_keys(),
        dict(previous.get_maps()),
    )
    # The limits never drop below what an earlier load used.
    limits = limits._replace(
        max_keys=max([limits.max_keys, *map(len, pinned_keys.values())]),
        max_tables=max(limits.max_tables, len(pinned_keys)),
    )
    size = sum(file.path.stat().st_size for file in input_files)
    worker_count = worker_count or min(MAX_WORKERS, os.cpu_count() or 1)
    if size < chunks.CHUNK_BYTES // 2:
        worker_count = 1
    with tempfile.TemporaryDirectory(dir=directory) as spills, open_worker_pool(worker_count, WORKER_DIED_HINT) as pool:
        while True:
            statistics = SchemaStatistics(maps, pinned_keys, limits, named_maps)
            spill = _Spill(Path(tempfile.mkdtemp(dir=spills)), input_files)
            try:
                spill.fill(pool, inputs, statistics, maps, limits, size)
            except NotOneArrayError as error:
                inputs.sequences.add(error.file)
            else:
                if not statistics.new_maps:
                    break
                maps = maps | statistics.new_maps
            shutil.rmtree(spill.directory, ignore_errors=True)
        check_coverage(input_files, spill.chunks)
        overridden_count = spill.count_overridden(pool, inputs)
        layout = extend_layout(previous, statistics)
        layout.largest_chunk_bytes = max(layout.largest_chunk_bytes, spill.largest_chunk_bytes)
        jobs = spill.plan_jobs(previous, layout, directory)
        scanner, long_columns = Scanner(), {}
        partitions = _partition_jobs(jobs, 2 * worker_count if worker_count > 1 else 1)
        for partition_scanner, partition_long_columns in pool.map(
            _write_tables, ((partition,) for partition in partitions)
        ):
            scanner.merge(partition_scanner)
            long_columns.update(partition_long_columns)
    parquet_files = {job.table.path: job.output_path for job in jobs}
    record_counts, findings = list(spill.record_counts.values()), scanner.findings()
    return Conversion(
        layout,
        statistics,
        record_counts,
        parquet_files,
        findings,
        inputs,
        long_columns,
        spill.expected,
        overridden_count,
    )


class _Spill:
    """One pass over the input: a file of segments for each chunk, and the position of each table's segments."""

    def __init__(self, directory: Path, input_files: Sequence[InputFile]) -> None:
        self.directory = directory
        self.record_counts = dict.fromkeys(input_files, 0)
        self.largest_chunk_bytes = 0
        self.expected = InputCounts(0, 0)
        self.chunks: list[Chunk] = []
        # The indices of the chunks that gave fewer values than they contain.
        self._short_indices: set[int] = set()
        self._table_indices: dict[TablePath, int] = {}
        # For each chunk, a row for each segment: table index, offset, size, row count.
        self._index: list[np.ndarray] = []

    def fill(
        self, pool: WorkerPool, inputs: Inputs, statistics: SchemaStatistics, maps: Maps, limits: Limits, size: int
    ) -> None:
        tasks = ((chunk, maps, limits, self.directory / str(index)) for index, chunk in enumerate(inputs))
        chunks_until_map = 0
        with open_progress_bar("Reading", size, "B") as bar, closing(pool.map(_shred_chunk, tasks)) as results:
            for chunk, summaries, positions, counts in results:
                self._add_counts(chunk, summaries, counts)
                statistics.add(summaries)
                self.record_counts[chunk.file] += summaries[0].row_count
                table_indices = [
                    self._table_indices.setdefault(summary.path, len(self._table_indices)) for summary in summaries
                ]
                self._index.append(np.column_stack([table_indices, positions]))
                self.largest_chunk_bytes = max(self.largest_chunk_bytes, chunk.size)
                bar.update(chunk.size)
                # A new map invalidates the pass. Reading as far again for more maps keeps the total linear.
                chunks_until_map = chunks_until_map or len(self._index) * bool(statistics.new_maps)
                if chunks_until_map and len(self._index) >= 2 * chunks_until_map - 1:
                    return

    def _add_counts(self, chunk: Chunk, summaries: list[Summary], counts: InputCounts) -> None:
        self.expected = InputCounts(*map(operator.add, self.expected, counts))
        if sum(count_table_values(summary.path, summary) for summary in summaries) < counts.value_count:
            self._short_indices.add(len(self.chunks))
        self.chunks.append(chunk)

    def count_overridden(self, pool: WorkerPool, inputs: Inputs) -> int:
        """Count the values that duplicate keys repeat, or raise if they differ. Only short chunks are parsed again."""
        if not self._short_indices:
            return 0
        tasks = ((chunk,) for index, chunk in enumerate(inputs) if index in self._short_indices)
        return sum(pool.map(count_repeated_values, tasks))

    def plan_jobs(self, previous: Layout, layout: Layout, directory: Path) -> list[PivotJob]:
        index = np.zeros((len(self._table_indices), len(self._index), 3), np.int64)
        for chunk_index, positions in enumerate(self._index):
            index[positions[:, 0], chunk_index] = positions[:, 1:]
        segments = {}
        relatives: dict[TablePath, dict[TablePath, np.ndarray]] = {path: {} for path in self._table_indices}
        for path, table_index in self._table_indices.items():
            offsets, sizes, rows = index[table_index].T
            earlier = previous.tables[path].row_count if path in previous.tables else 0
            segments[path] = SegmentIndex(offsets, sizes, np.cumsum(rows) - rows + earlier)
            if path:
                relatives[path][path[:-1]] = segments[path[:-1]].rows_before
                relatives[path[:-1]][path] = segments[path].rows_before
        return [
            PivotJob(table, self.directory, segments[path], relatives[path], directory / f"{table.file_stem}.parquet")
            for path, table in layout.tables.items()
            if path in segments
        ]


def _shred_chunk(
    chunk: Chunk, maps: Maps, limits: Limits, spill_path: Path
) -> tuple[Chunk, list[Summary], list[tuple[int, int, int]], InputCounts]:
    with disable_garbage_collection():
        try:
            segments = _shred_with_orjson(chunk, maps, limits) or list(
                shred_records(parse_exactly(chunk), maps, limits)
            )
        except DepthLimitError:
            check_depth(chunk)
            raise
    positions = []
    with spill_path.open("wb", buffering=1 << 16) as file:
        for summary, cells in segments:
            start = file.tell()
            pickle.dump(cells, file, protocol=5)
            positions.append((start, file.tell() - start, summary.row_count))
    return chunk._replace(text=None), [summary for summary, _ in segments], positions, count_input(chunk)


def _shred_with_orjson(chunk: Chunk, maps: Maps, limits: Limits) -> list[tuple[Summary, Cells | None]] | None:
    """Return the segments of `chunk`, or None if they may be inexact. Only a float can be a rounded number."""
    if (parsed := parse_with_orjson(chunk)) is None:
        return None
    records, text = parsed
    try:
        segments = list(shred_records(records, maps, limits))
    except OverflowError:
        return None
    has_floats = any(kind == model.NUMBER for summary, _ in segments for _, kind in summary.counts)
    return None if has_floats and has_inexact_numbers(text) else segments


def _partition_jobs(jobs: list[PivotJob], count: int) -> list[list[PivotJob]]:
    """Split `jobs` into at most `count` partitions of about equal size, the largest first."""
    partitions: list[list[PivotJob]] = [[] for _ in range(count)]
    sizes = [0] * len(partitions)
    for job in sorted(jobs, key=lambda job: -job.segments.sizes.sum()):
        smallest_index = sizes.index(min(sizes))
        partitions[smallest_index].append(job)
        sizes[smallest_index] += job.segments.sizes.sum()
    return [partition for partition in partitions if partition]


def _write_tables(jobs: list[PivotJob]) -> tuple[Scanner, dict[TablePath, frozenset[str]]]:
    scanner, long_columns = Scanner(), {job.table.path: frozenset[str]() for job in jobs}
    for job in jobs:
        table = job.table
        scanner.scan_names(key for key in table.labels if isinstance(key, str))
        scanned = {
            index: model.format_member_path(table.path, column.key)
            for index, column in enumerate(table.columns)
            if column.key is not None and column.role in SCALAR_ROLES[1:]
        }
        position = table.find_column("pos")
        with open_parquet_writer(table, job.output_path) as writer:
            for rows in pivot_table(job):
                writer.write_table(rows)
                long_columns[table.path] |= find_long_columns(rows)
                positions = rows.column(table.columns.index(position)) if position else None
                scanner.scan_rows([(name, rows.column(index)) for index, name in scanned.items()], positions)
    return scanner, long_columns

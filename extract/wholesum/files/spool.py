"""Stores batches on disk until the column types are known, so that memory does not grow with the input."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.files.raw_table import Batch

# DuckDB reads a job's row groups in parallel, and stores them fastest at its own row group size.
GROUP_ROWS = 122_880
GROUP_BYTES = 32 << 20
GROUPS_PER_JOB = 4

BatchConverter = Callable[[pa.RecordBatch], pa.Table]


class Spool:
    """A sequence of Arrow files in `directory`, which the caller deletes."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.row_count = 0
        self._paths: list[Path] = []

    def add(self, arrays: Batch) -> None:
        """Append one batch."""
        batch = pa.RecordBatch.from_arrays(list(arrays.values()), list(arrays))
        if batch.num_rows:
            self._paths.append(self.directory / f"batch-{len(self._paths)}.arrow")
            with pa.OSFile(bytes(self._paths[-1]), "wb") as file, pa.ipc.new_stream(file, batch.schema) as writer:
                writer.write_batch(batch)
            self.row_count += batch.num_rows

    def iter_arrays(self, label: str) -> Iterator[pa.Array]:
        """Yield the column `label` of each batch, as nulls where the batch lacks it."""
        for batch in map(_read_batch, self._paths):
            yield batch[label] if label in batch.schema.names else pa.nulls(batch.num_rows, pa.string())

    def write_jobs(self, convert_batch: BatchConverter) -> list[Path]:
        """Convert the batches, write them as Parquet files, and delete them. Returns the files in row order."""
        row_groups, job_paths = _iter_row_groups(self._iter_converted(convert_batch)), list[Path]()
        for first_group in row_groups:
            job_paths.append(self.directory / f"job-{len(job_paths)}.parquet")
            with pa.OSFile(bytes(job_paths[-1]), "wb") as file, pq.ParquetWriter(
                file, first_group.schema, compression="none", use_dictionary=False, write_statistics=False
            ) as writer:
                for row_group in chain([first_group], islice(row_groups, GROUPS_PER_JOB - 1)):
                    writer.write_table(row_group, GROUP_ROWS)
        return job_paths

    def _iter_converted(self, convert_batch: BatchConverter) -> Iterator[pa.Table]:
        def convert_file(path: Path) -> pa.Table:
            rows = convert_batch(_read_batch(path))
            path.unlink()
            return rows

        # Arrow releases the GIL, so the next two batches are converted while one is written.
        with ThreadPoolExecutor(2) as pool:
            futures = []
            for path in self._paths:
                futures.append(pool.submit(convert_file, path))
                if len(futures) > 2:
                    yield futures.pop(0).result()
            yield from (future.result() for future in futures)


def _iter_row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    remainder: list[pa.Table] = []
    for table in tables:
        rows = pa.concat_tables([*remainder, table])
        while rows.num_rows >= GROUP_ROWS or (rows.num_rows and rows.nbytes >= GROUP_BYTES):
            yield rows[:GROUP_ROWS]
            rows = rows[GROUP_ROWS:]
        remainder = [rows] if rows.num_rows else []
    yield from remainder


def _read_batch(path: Path) -> pa.RecordBatch:
    with pa.memory_map(bytes(path)) as file:
        return pa.ipc.open_stream(file).read_next_batch()

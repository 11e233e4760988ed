"""Collects the cells of skipped rows as a table of their own, and scans them for personal data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from wholesum.database.schema import Table
from wholesum.database.text_parts import find_long_columns
from wholesum.files import text_arrays
from wholesum.files.raw_table import SkippedRows, SkipReason
from wholesum.files.spool import Spool
from wholesum.landing.resources import TableBatch
from wholesum.registry.model import get_skipped_relation
from wholesum.registry.pii import Scanner
from wholesum.registry.pii.arrays import from_texts
from wholesum.registry.pii.headers import find_header_rule

COLUMNS = {"row_number": "bigint", "column_number": "bigint", "reason": "text", "value": "text"}
# How many rows of each `SkippedRows` are searched for headers and keys.
MAX_HEADER_SEARCH_ROWS = 200


class SkippedCells:
    """The non-empty skipped cells of the table `relation`, spooled in `directory`."""

    def __init__(self, relation: tuple[str, str], directory: Path) -> None:
        self.table = Table(*get_skipped_relation(relation), COLUMNS)
        self._spool = Spool(directory)

    @property
    def cell_count(self) -> int:
        """The number of cells that were added."""
        return self._spool.row_count

    def add_rows(self, rows: SkippedRows, scanner: Scanner | None) -> None:
        """Spool the non-empty cells of `rows` in row order, and pass them to `scanner`."""
        block = [text_arrays.normalize_text(array)[0] for array in rows.block]
        row_indices, column_indices = np.nonzero(np.column_stack(list(map(text_arrays.has_text, rows.block))))
        values = pa.concat_arrays(block).take(_to_bigint_array(column_indices * len(rows.row_numbers) + row_indices))
        reasons = from_texts([rows.reason]).take(_to_bigint_array(np.zeros(len(values))))
        arrays = _to_bigint_array(rows.row_numbers[row_indices]), _to_bigint_array(column_indices + 1), reasons, values
        self._spool.add(dict(zip(COLUMNS, arrays, strict=True)))
        if scanner:
            for number, array in enumerate(block, start=1):
                scanner.scan(f"(skipped rows, column {number})", array)
            if rows.reason not in (SkipReason.HEADER, SkipReason.REPEATED_HEADER):
                _scan_under_headers(rows._replace(block=block), scanner)

    def iter_batches(self) -> Iterator[TableBatch]:
        """Yield the cells. It empties the spool, so call it once."""
        long_columns: set[str] = set()

        def convert_batch(batch: pa.RecordBatch) -> pa.Table:
            long_columns.update(find_long_columns(cells := pa.Table.from_batches([batch])))
            return cells

        for path in self._spool.write_jobs(convert_batch):
            yield TableBatch(self.table._replace(long_columns=frozenset(long_columns)), path)


def _scan_under_headers(rows: SkippedRows, scanner: Scanner) -> None:
    """Treat a cell such as `Surname` as the header of the cells below it, and as the key of the one to its right."""
    columns = [array[:MAX_HEADER_SEARCH_ROWS].to_pylist() for array in rows.block]
    for row_index, row in enumerate(zip(*columns, strict=True)):
        # A cell that is alone in its row is a title or a note.
        if sum(map(bool, row)) < 2:
            continue
        for column_index, cell in enumerate(row):
            if cell and find_header_rule(cell):
                column = f"(skipped rows, column {column_index + 1} from row {rows.row_numbers[row_index]})"
                scanner.add_headers(column, [cell])
                scanner.scan(column, rows.block[column_index][row_index + 1 :])
                scanner.scan(column, text_arrays.to_text_array(row[column_index + 1 : column_index + 2]))


def _to_bigint_array(numbers: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers.astype(np.int64))])

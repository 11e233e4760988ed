"""Converts the rows of a CSV file or a sheet to labelled columns, and counts every row that it skips."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa

from wholesum.common.cells import CellRange, DeclaredTable, format_column_letters
from wholesum.common.errors import WholesumError
from wholesum.files import text_arrays
from wholesum.files.options import Options
from wholesum.files.raw_table import (
    INCOMPLETE_EXPORT_HINT,
    Batch,
    Block,
    RawTable,
    SkippedRows,
    SkipReason,
    check_column_count,
)
from wholesum.files.readers import boundaries, layout
from wholesum.files.readers.headers import Header, make_unique_labels
from wholesum.files.readers.layout import Row
from wholesum.files.readers.row_numbers import RowNumbers
from wholesum.files.readers.totals import TotalFinder
from wholesum.registry.pii.arrays import take_rows

HEAD_ROWS = 100
TAIL_ROWS = 200
KEEP_HINT = "To load all rows, use --keep-footer."
SKIP_WARNINGS = {
    SkipReason.ABOVE_DATA: "Skipped {} above the data. If the header is elsewhere, use --header-row.",
    SkipReason.HEADER: "The column names combine {}. For a header of one row, use --header-row.",
    SkipReason.REPEATED_HEADER: f"Skipped {{}}, where the header is repeated. {KEEP_HINT}",
    SkipReason.TOTAL: f"Skipped {{}} as a total or subtotal: the numbers are sums of other rows. {KEEP_HINT}",
    SkipReason.FOOTER: f"Skipped {{}} as a footer. {KEEP_HINT}",
    SkipReason.OTHER_TABLE: "Skipped {}, where another table starts. Load it with its own --header-row and --name.",
}


def to_block(rows: Sequence[Row]) -> Block:
    """Transpose `rows`. Short rows are padded with nulls."""
    columns = list(zip_longest(*rows)) or [("",) * len(rows)]
    return [text_arrays.to_text_array(column) for column in columns]


class Grid:
    """Finds the header in `head`, the first of `rows`. `iter_batches` takes the blocks from `data_start` on.

    `merged_ranges` and `declared_tables` are those of a workbook's sheet.
    """

    def __init__(
        self,
        rows: Iterator[Row],
        options: Options,
        merged_ranges: Sequence[CellRange] = (),
        declared_tables: Sequence[DeclaredTable] = (),
    ) -> None:
        self.options, self.table = options, RawTable()
        self._declared_tables = sorted(declared_tables, key=lambda table: table.cells)
        declared_start = self._declared_tables[0].cells.first_row if declared_tables else 0
        self.head = list(islice(rows, max(options.header_row or declared_start, options.data_row or 0) + HEAD_ROWS))
        if not any(map(layout.count_values, self.head)):
            _reject_empty_head(len(self.head), rows)
        self._header_indices, self._header_texts = self._find_header(merged_ranges)
        self._header_rows = [self.head[index] for index in self._header_indices]
        self.header = self._header_texts[: max(map(len, self._header_rows), default=0)]
        self.data_start = min(max(self._header_indices.stop, (options.data_row or 0) - 1), len(self.head))
        self.last_data_row = 0
        # A column with neither a name nor a value is omitted.
        self.used_columns = set(layout.list_used_columns(self._header_rows))
        check_column_count(len(self.used_columns))
        self._labels: list[str] = []
        self._skipped = {reason: RowNumbers() for reason in SkipReason}
        self._false_totals = RowNumbers()
        # The indices of the rows that were skipped from `data_start` on. Only `list_data_rows` needs them.
        self._skipped_indices: list[np.ndarray] = []
        self._cell_count = 0
        sample = self._check_head()
        self._name_columns = layout.find_name_columns(self.header, sample)
        self._total_finder = TotalFinder(sample, lambda index: self.table.iter_consumed_arrays(self.get_label(index)))

    def _find_header(self, merged_ranges: Sequence[CellRange]) -> tuple[range, list[str]]:
        """Return the indices of the header's rows, which end where the data starts, and each column's text."""
        header_row = self.options.header_row
        if header_row == 0:
            return range(0), []
        if header_row and (header_row > len(self.head) or not layout.count_values(self.head[header_row - 1])):
            raise WholesumError(
                "NO-HEADER", f"Row {header_row} is empty, so it cannot be the header.", "Check --header-row."
            )
        start, is_header = (header_row - 1, True) if header_row else layout.find_header(self.head)
        declared_start = None if header_row else self._find_declared_header()
        if not is_header and declared_start is None:
            self.table.warnings.append(
                f"Row {start + 1} looks like data, so the columns are numbered. If it is the header, use"
                f" --header-row {start + 1}."
            )
            return range(start, start), []
        header = Header(self.head, start if declared_start is None else declared_start, merged_ranges)
        if not header_row and declared_start is None:
            header.extend_up()
            header.extend_down((self.options.data_row or len(self.head)) - 1)
        return header.row_indices, header.combine_rows()

    def _find_declared_header(self) -> int | None:
        for table in self._declared_tables[:1]:
            if table.header_row_count and any(map(layout.count_values, self.head[table.cells.first_row :][:1])):
                return table.cells.first_row
        return None

    def _check_head(self) -> list[Row]:
        """Report other tables before their rows fail as too wide. Returns the rows of `head` that are this table's."""
        sample = self.head[self.data_start :]
        if self.options.keep_footer:
            return sample
        if len(self._declared_tables) > 1 and self.options.header_row is None:
            raise _make_tables_error([table.cells.first_row + 1 for table in self._declared_tables])
        block = to_block(sample)
        sample = sample[: self._find_table_end(block, _count_row_values(block), self.data_start)]
        if column := boundaries.find_adjacent_table(self.header, sample):
            self.table.warnings.append(
                f"It may have two tables side by side, the second from column {format_column_letters(column)}. They"
                " are loaded as one. To separate them, save each in its own file or sheet."
            )
        return sample

    def _find_table_end(self, block: Block, value_counts: np.ndarray, row_offset: int) -> int | None:
        """Return the index in `block` of another table's header. Raises SEVERAL-TABLES unless the user chose one."""
        declared = (table.cells.first_row - row_offset for table in self._declared_tables if table.header_row_count)
        starts = sorted(
            {index for index in declared if 0 <= index < len(value_counts)}.union(
                boundaries.iter_table_starts(block, value_counts, self._header_rows)
            )
        )
        # The rows before the first data row are not a table.
        starts = [index for index in starts if self.last_data_row or value_counts[:index].any()]
        if starts and self.options.header_row is None:
            first_number = self._header_indices.stop if self._header_rows else 0
            raise _make_tables_error([first_number, *(row_offset + index + 1 for index in starts)])
        return starts[0] if starts else None

    def include_trailing_column(self) -> None:
        """Keep the unnamed column after a single delimiter at the end of a CSV header. Several are only padding."""
        if [bool(cell.strip()) for cell in self.header[-2:]] == [True, False]:
            self.used_columns.add(len(self.header) - 1)
            self.table.warnings.append(
                f"The header ends with a separator, so the last column has no name, and is column_{len(self.header)}."
            )

    def get_label(self, index: int) -> str:
        """Return the unique label of the column at `index`."""
        if index >= len(self._labels):
            # Twice the width, so that a table that widens row by row does not relabel for each column.
            texts = zip_longest(range(max(2 * index + 1, len(self._header_texts))), self._header_texts)
            labels = make_unique_labels([text or f"column {column + 1}" for column, text in texts])
            self._labels = make_unique_labels([*self._labels, *labels[len(self._labels) :]])
        return self._labels[index]

    def list_data_rows(self) -> np.ndarray:
        """Return the zero-based indices of the rows that `iter_batches` has yielded."""
        skipped_indices = np.concatenate([np.empty(0, np.int64), *self._skipped_indices])
        return np.setdiff1d(np.arange(self.data_start, self.last_data_row), skipped_indices, assume_unique=True)

    def iter_batches(self, blocks: Iterator[Block], count_rows: Callable[[int], int]) -> Iterator[Batch]:
        """Yield the data rows of `blocks`, then set the labels, counts and warnings of `table`.

        `count_rows` receives the number of parsed rows, and returns an independent count of the input's rows.
        """
        self._skip_head()
        row_offset, has_ended = self.data_start, False
        for block, is_last in _align_blocks(blocks):
            value_counts = _count_row_values(block)
            self._cell_count += int(value_counts.sum())
            end = 0 if has_ended else None
            if not has_ended and not self.options.keep_footer:
                end = self._find_table_end(block, value_counts, row_offset)
            has_ended = end is not None
            if end != 0:
                rows = [array[:end] for array in block]
                yield from self._iter_batch(rows, value_counts[:end], row_offset, is_last or has_ended)
            if end is not None:
                self._skip_rows(SkipReason.OTHER_TABLE, block, np.arange(end, len(value_counts)), row_offset)
            row_offset += len(value_counts)
        self._report_rows(count_rows(row_offset))

    def _report_rows(self, input_row_count: int) -> None:
        table, skipped = self.table, {reason: rows for reason, rows in self._skipped.items() if rows.count}
        table.labels = [self.get_label(index) for index in sorted(self.used_columns)]
        table.input_row_count = input_row_count - (len(self._header_rows) == 1)
        table.input_cell_count = self._cell_count
        table.skipped_row_count = sum(rows.count for rows in skipped.values())
        table.skipped_detail = "; ".join(f"{key}: {rows.format_ranges()}" for key, rows in skipped.items()) or None
        table.warnings += [SKIP_WARNINGS[key].format(rows) for key, rows in skipped.items() if key in SKIP_WARNINGS]
        if self._total_finder.has_ambiguous_last_row:
            table.warnings.append(
                f"Loaded row {self.last_data_row} as data, but it may be a total: its numbers are the sums of the rows"
                " above. If it is, label it Total in the file."
            )
        if self._false_totals.count:
            table.warnings.append(
                f"Loaded {self._false_totals} as data: the label is that of a total, but the numbers are not the sums"
                " of the rows above. Exclude any total when you aggregate."
            )

    def _skip_head(self) -> None:
        """Skip the rows before `data_start`. A header of several rows counts too, since its names can omit cells."""
        for index, row in enumerate(self.head[: self.data_start]):
            if not layout.count_values(row):
                self._skipped[SkipReason.EMPTY].add([index + 1])
        above = [index for index in range(self.data_start) if layout.count_values(self.head[index])]
        for reason, indices in (
            (SkipReason.ABOVE_DATA, [index for index in above if index not in self._header_indices]),
            (SkipReason.HEADER, list(self._header_indices) if len(self._header_rows) > 1 else []),
        ):
            if indices:
                block, numbers = to_block([self.head[index] for index in indices]), np.array(indices) + 1
                self._cell_count += int(_count_row_values(block).sum())
                self._skipped[reason].add(numbers)
                self.table.store_skipped_rows(SkippedRows(reason, numbers, block))
        # A skipped row next to the header may be a part of it that was not recognized.
        start = max(0, self._header_indices.start - 1)
        rows = [row for row in self.head[start : self.data_start] if layout.count_values(row) > 1]
        if len(rows) > 1 or len(self._header_rows) > 1:
            for index, cells in enumerate(zip_longest(*rows, *self._header_rows, fillvalue="")):
                self.table.header_cells[self.get_label(index)] = list(dict.fromkeys(filter(str.strip, cells)))

    def _skip_rows(self, reason: SkipReason, block: Block, indices: np.ndarray, row_offset: int) -> None:
        """Skip the rows of `block` at `indices`. Those with no value count as empty."""
        if not len(indices):
            return
        self._skipped_indices.append(indices + row_offset)
        has_value = _count_row_values([take_rows(array, indices) for array in block]) > 0
        self._skipped[SkipReason.EMPTY].add(indices[~has_value] + row_offset + 1)
        if len(indices := indices[has_value]):
            self._skipped[reason].add(indices + row_offset + 1)
            rows = [take_rows(array, indices) for array in block]
            self.table.store_skipped_rows(SkippedRows(reason, indices + row_offset + 1, rows))

    def _iter_batch(self, block: Block, value_counts: np.ndarray, row_offset: int, is_last: bool) -> Iterator[Batch]:
        is_data = value_counts > 0
        self._skip_rows(SkipReason.EMPTY, block, np.flatnonzero(~is_data), row_offset)
        if not self.options.keep_footer:
            for reason, indices in self._iter_non_data_rows(block, is_data, row_offset, is_last):
                indices = indices[is_data[indices]]
                self._skip_rows(reason, block, indices, row_offset)
                is_data[indices] = False
        if not len(indices := np.flatnonzero(is_data)):
            return
        self.last_data_row = row_offset + int(indices[-1]) + 1
        block = [take_rows(array, indices) for array in block]
        new_columns = set(range(len(block))) - self.used_columns
        self.used_columns |= {index for index in new_columns if text_arrays.has_text(block[index]).any()}
        check_column_count(len(self.used_columns))
        self.table.presumed_name_labels = frozenset(map(self.get_label, self._name_columns & self.used_columns))
        yield {self.get_label(index): array for index, array in enumerate(block) if index in self.used_columns}

    def _iter_non_data_rows(
        self, block: Block, is_data: np.ndarray, row_offset: int, is_last: bool
    ) -> Iterator[tuple[SkipReason, np.ndarray]]:
        """Yield indices of `block` to skip. The caller clears them in `is_data` before it resumes the generator."""
        yield SkipReason.REPEATED_HEADER, boundaries.find_repeated_headers(block, self._header_rows)
        for table in self._declared_tables:
            end = table.cells.last_row + 1 - row_offset
            yield SkipReason.TOTAL, np.arange(max(0, end - table.totals_row_count), min(end, len(is_data)))
        if is_last and is_data.any():
            # Many formatted empty rows can follow a footer.
            end = int(np.flatnonzero(is_data)[-1]) + 1
            start = max(0, end - TAIL_ROWS)
            yield SkipReason.FOOTER, np.arange(start + layout.find_footer(boundaries.to_rows(block, start, end)), end)
        indices = np.flatnonzero(is_data)
        totals, false_totals = self._total_finder.find_totals([take_rows(array, indices) for array in block], is_last)
        self._false_totals.add(indices[false_totals] + row_offset + 1)
        yield SkipReason.TOTAL, indices[totals]


def _count_row_values(block: Block) -> np.ndarray:
    """Return the number of non-empty cells in each row."""
    value_counts = np.zeros(len(block[0]), np.int16)
    for array in block:
        value_counts += text_arrays.has_text(array)
    return value_counts


def _make_tables_error(header_numbers: list[int]) -> WholesumError:
    """`header_numbers` has the row number of each table's header, or 0 for a first table with none."""
    if len(set(header_numbers)) < len(header_numbers):
        return WholesumError(
            "SEVERAL-TABLES",
            f"It has several tables side by side, in row {max(header_numbers, key=header_numbers.count)}.",
            "Move each to its own sheet. To load them as one table, use --keep-footer.",
        )
    numbers = RowNumbers()
    numbers.add(list(filter(None, header_numbers)))
    return WholesumError(
        "SEVERAL-TABLES",
        f"It has several tables, with a header in {numbers}.",
        f"Load each with its own name, as in --header-row {header_numbers[0]} --name first and --header-row"
        f" {header_numbers[1]} --name second. To load all rows as one table, use --keep-footer.",
    )


def _reject_empty_head(empty_count: int, rows: Iterator[Row]) -> None:
    for number, row in enumerate(rows, start=empty_count + 1):
        if layout.count_values(row):
            raise WholesumError("NO-HEADER", f"It is empty until row {number}.", f"Use --header-row {number}.")
    raise WholesumError("EMPTY-FILE", "It is empty.", INCOMPLETE_EXPORT_HINT)


def _align_blocks(blocks: Iterator[Block]) -> Iterator[tuple[Block, bool]]:
    """Yield each block, and whether it is the last. The last contains all rows that may be in the footer.

    An empty row near the end of a block moves to the next, together with the header that may follow it.
    """
    previous: Block = []
    for block in blocks:
        if previous and len(block[0]) < TAIL_ROWS:
            block = _concat_blocks(previous, block)
        elif previous:
            start = max(1, len(previous[0]) - layout.MAX_PREAMBLE_ROWS)
            if len(empty_indices := np.flatnonzero(_count_row_values([array[start:] for array in previous]) == 0)):
                end = start + int(empty_indices[0])
                block = _concat_blocks([array[end:] for array in previous], block)
                previous = [array[:end] for array in previous]
            yield previous, False
        previous = block
    if previous:
        yield previous, True


def _concat_blocks(upper: Block, lower: Block) -> Block:
    def get_column(block: Block, index: int) -> pa.Array:
        return block[index] if index < len(block) else pa.nulls(len(block[0]), pa.string())

    return [
        pa.concat_arrays([get_column(upper, index), get_column(lower, index)])
        for index in range(max(len(upper), len(lower)))
    ]

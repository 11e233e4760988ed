"""Finds all rows of a header, and combines them into one label for each column."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, groupby

from wholesum.common.cells import CellRange
from wholesum.files.readers import layout
from wholesum.files.readers.layout import Row

MAX_HEADER_ROWS = 8
# A longer text that is alone in its row is a title.
MAX_GROUP_LABEL_LENGTH = 40
# Excludes values such as `<0.5` and `5 kg`.
WORD = re.compile(r"[^\d]*[^\W\d_]")


class Header:
    """The header that includes `rows[index]`. `row_indices` has only that row until an `extend` method is called."""

    def __init__(self, rows: Sequence[Row], index: int, merged_ranges: Iterable[CellRange] = ()) -> None:
        self.row_indices = range(index, index + 1)
        self._width = max(map(len, rows[max(0, index - MAX_HEADER_ROWS) : index + MAX_HEADER_ROWS]))
        self._rows = [
            [*(" ".join(cell.split()) for cell in row), *[""] * (self._width - len(row))][: self._width]
            for row in rows[: index + MAX_HEADER_ROWS + layout.SAMPLE_ROWS]
        ]
        self._merged_ranges = [cells for cells in merged_ranges if abs(cells.first_row - index) < MAX_HEADER_ROWS]
        # The header can be repeated further down.
        below = [row for row in layout.sample_rows_below(self._rows, index) if row != self._rows[index]]
        below = [row for position, row in enumerate(below) if not position or row != below[0]]
        self._typed_columns = layout.find_typed_columns(below)
        used_columns = layout.list_used_columns([self._rows[index], *below])
        self._first_column = used_columns[0]
        self._text_columns = [column for column in used_columns if column not in self._typed_columns]

    def extend_up(self) -> None:
        """Include the rows above that name groups of columns."""
        while self.row_indices.start and len(self.row_indices) < MAX_HEADER_ROWS and self._has_upper_row():
            self.row_indices = range(self.row_indices.start - 1, self.row_indices.stop)

    def extend_down(self, end: int) -> None:
        """Include the rows below, before the index `end`, that have subordinate names or units."""
        while self.row_indices.stop < end and len(self.row_indices) < MAX_HEADER_ROWS and self._has_lower_row():
            self.row_indices = range(self.row_indices.start, self.row_indices.stop + 1)

    def combine_rows(self) -> list[str]:
        """Return the text of each column: its cells from top to bottom, including those that span it."""
        rows = self._fill_spans()
        if len(rows) > 1 and self._is_blank_in_typed_columns(self._rows[self.row_indices[-1]]):
            # The cells above such a row are captions of their own rows.
            return [
                cells[-1] if column in self._text_columns and cells[-1] else _join_cells(cells)
                for column, cells in enumerate(zip(*rows, strict=True))
            ]
        return list(map(_join_cells, zip(*rows, strict=True)))

    def _has_upper_row(self) -> bool:
        index = self.row_indices.start - 1
        row, lower = self._rows[index], self._rows[index + 1]
        columns = layout.list_used_columns([row])
        if not columns or columns[-1] <= self._first_column or layout.is_comment(row):
            return False
        if any(_is_value(row[column]) for column in columns):
            return False
        if len(columns) == 1 and len(row[columns[0]]) > MAX_GROUP_LABEL_LENGTH:
            return False
        if any(cells.first_row == index and cells.first_column > self._first_column for cells in self._merged_ranges):
            return True
        if any(not lower[column] for column in columns if column in self._typed_columns):
            return True
        if len(columns) == 1 or not lower[columns[0]]:
            return len(columns) > 2 or any(lower[columns[-1] + 1 :])
        # Two cells at the left edge are a key and its value, as in `Exported by,us`.
        is_pair = columns == [self._first_column, self._first_column + 1]
        return not is_pair and not any(row[column].endswith(":") for column in columns)

    def _has_lower_row(self) -> bool:
        index = self.row_indices.stop
        candidates = self._rows[self.row_indices.start : index + 1]
        below = [row for row in layout.sample_rows_below(self._rows, index) if row not in candidates]
        if not below or not any(row := self._rows[index]):
            return False
        if any(cells.first_row in self.row_indices and cells.last_row >= index for cells in self._merged_ranges):
            return True
        if not self._typed_columns:
            return self._is_below_merged_cell(row)
        cells = {column: row[column] for column in self._typed_columns if row[column]}
        if not cells:
            return self._is_staggered(row, below)
        if not all(layout.is_heading(cell, [other[column] for other in below]) for column, cell in cells.items()):
            return False
        labels = self.combine_rows()
        typed_labels = [labels[column] for column in self._typed_columns]
        if any(not labels[column] or typed_labels.count(labels[column]) > 1 for column in cells):
            return True
        words = [cell for cell in cells.values() if WORD.match(cell) or cell == "%"]
        if self._text_columns and row[self._text_columns[0]] in ("", labels[self._text_columns[0]]):
            return bool(words) or len(cells) > 1
        return len(set(words)) == len(self._typed_columns) > 1

    def _is_below_merged_cell(self, row: Row) -> bool:
        return any(
            cells.last_row == self.row_indices[-1]
            and layout.count_values(row[cells.first_column : cells.last_column + 1]) > 1
            and layout.count_values(self._rows[cells.last_row]) < layout.count_values(row)
            for cells in self._merged_ranges
        )

    def _is_blank_in_typed_columns(self, row: Row) -> bool:
        return len(self._typed_columns) > 1 and not any(row[column] for column in self._typed_columns)

    def _is_staggered(self, row: Row, below: Sequence[Row]) -> bool:
        """Return whether `row` names the leading text columns, below the row that names the typed ones."""
        leading_columns = [column for column in self._text_columns if column < min(self._typed_columns)]
        upper = self._rows[self.row_indices[-1]]
        # pandas writes the name of each level of the columns there.
        has_captions = len({self._rows[index][self._first_column] for index in self.row_indices} - {""}) > 1
        # A single cell can also be the title of a section.
        if layout.count_values(row) < 2 and len(self.row_indices) < 2:
            return False
        return (
            self._is_blank_in_typed_columns(row)
            and bool(leading_columns)
            and (has_captions or not all(upper[column] for column in leading_columns))
            and all(row[column] and row[column] not in (other[column] for other in below) for column in leading_columns)
            and not any(map(self._is_blank_in_typed_columns, below[:-1]))
        )

    def _fill_spans(self) -> list[list[str]]:
        """Return the header's rows, with each cell copied to the columns that it spans."""
        rows = [list(self._rows[index]) for index in self.row_indices]
        merged_ranges = [cells for cells in self._merged_ranges if cells.first_row in self.row_indices]
        for cells in merged_ranges:
            row = rows[cells.first_row - self.row_indices.start]
            for column in range(cells.first_column + 1, min(cells.last_column + 1, self._width)):
                row[column] = row[column] or row[column - 1]
        if merged_ranges:
            return rows
        # Without merged cells, a text spans the blank cells to its right that have a text below them.
        group_starts: set[int] = set()
        for row_offset, row in enumerate(rows[:-1]):
            group_starts.update(layout.list_used_columns([row]))
            lower_columns = set(layout.list_used_columns(rows[row_offset + 1 :]))
            for column in sorted(lower_columns - group_starts - {0}):
                if column - 1 in lower_columns or column - 1 in self._typed_columns:
                    row[column] = row[column - 1]
        return rows


def _is_value(cell: str) -> bool:
    return layout.classify_cell(cell) == "number" and not layout.YEAR.fullmatch(cell)


def _join_cells(cells: Iterable[str]) -> str:
    return " ".join(cell for cell, _ in groupby(filter(None, cells)))


def make_unique_labels(texts: Sequence[str]) -> list[str]:
    """Number the repeated `texts` from left to right. A text such as `rate 2` in the header keeps its own column."""

    def get_key(text: str) -> str:
        return " ".join(re.findall(r"[^\W_]+|%", text.lower())) or text

    header_keys, used_keys, labels = set(map(get_key, texts)), set[str](), []
    for text in texts:
        label, numbered_labels = text, (f"{text} {number}" for number in count(2))
        while get_key(label) in used_keys or (label != text and get_key(label) in header_keys):
            label = next(numbered_labels)
        used_keys.add(get_key(label))
        labels.append(label)
    return labels

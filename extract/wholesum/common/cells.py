"""What the xlsx, xls and ods readers have in common: typed cells, and the metadata of a sheet.

Every cell is a string, so that one implementation finds the table in a sheet and in a CSV file. Its class is the type
that the workbook stores. A plain `str` is a text cell, and "" is an empty cell.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, Protocol

# The limits of the xlsx format, which spreadsheets also apply to ods.
MAX_ROWS, MAX_CELLS_IN_ROW = 1_048_576, 16_384


class NumberText(str):
    """A numeric cell. A point in it is a decimal separator."""

    __slots__ = ()


class DateText(str):
    """A date, timestamp, time or duration cell, in ISO 8601 notation."""

    __slots__ = ()


class BooleanText(str):
    """A boolean cell: `TRUE` or `FALSE`."""

    __slots__ = ()


class CodeText(str):
    """A numeric cell as its zero mask displays it, such as 0301 or 046-89-9847."""

    __slots__ = ()


class FootnotedText(str):
    """A text cell whose footnote marks were removed."""

    __slots__ = ()


class FootnotedNumber(NumberText):
    """A text cell that is a plain number without its footnote marks."""

    __slots__ = ()


TRUE, FALSE = BooleanText("true"), BooleanText("false")


class CellRange(NamedTuple):
    """A rectangle of cells. The indices are zero-based and inclusive."""

    first_row: int
    first_column: int
    last_row: int
    last_column: int


class DeclaredTable(NamedTuple):
    """A range that the workbook declares as a table. `cells` includes its header and totals rows."""

    name: str
    cells: CellRange
    header_row_count: int
    totals_row_count: int


class Sheet(NamedTuple):
    """A worksheet. `part` is the reader's key for it."""

    name: str
    part: str
    is_hidden: bool


class SheetStructure(NamedTuple):
    """The metadata that is needed before the rows are read."""

    merged_ranges: list[CellRange]
    declared_tables: list[DeclaredTable]


@dataclass
class SheetStatistics:
    """What `iter_rows` records about a sheet. All indices are zero-based."""

    row_element_count: int = 0
    # The sheet's own number for the last row that has a value.
    last_row_number: int = 0
    # Only rows that have a value.
    hidden_row_indices: list[int] = field(default_factory=list)
    hidden_column_indices: set[int] = field(default_factory=set)
    # By column index: formulas that are read as empty, and results of 0 that may be placeholders.
    uncalculated_counts: Counter[int] = field(default_factory=Counter)
    unverified_zero_counts: Counter[int] = field(default_factory=Counter)


class WorkbookReader(Protocol):
    """An open workbook. Every method raises BAD-WORKBOOK where the file is malformed."""

    sheets: list[Sheet]

    def close(self) -> None:
        """Release the file."""

    def is_empty(self, sheet: Sheet) -> bool:
        """Return whether `sheet` has no value."""

    def read_structure(self, sheet: Sheet) -> SheetStructure:
        """Return the merged ranges and the declared tables of `sheet`."""

    def iter_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[list[str]]:
        """Yield every row from row 1 to the last one that has a value, and update `statistics`."""


@cache
def parse_column_letters(letters: str) -> int:
    """Return the index of the column named `letters`: 0 for A."""
    return (parse_column_letters(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


def format_column_letters(index: int) -> str:
    """Return the name of the column at `index`: A for 0."""
    return format_column_letters(index // 26 - 1) + chr(ord("A") + index % 26) if index >= 0 else ""


def parse_range(reference: str) -> CellRange:
    """Parse a reference such as A1:C5 or B2. Raises ValueError if it is outside the limits of a sheet."""
    indices = []
    addresses = reference.replace("$", "").upper().split(":")
    for address in addresses[0], addresses[-1]:
        letters = address.rstrip("0123456789")
        indices += [int(address[len(letters) :]) - 1, parse_column_letters(letters)]
    cells = CellRange(*indices)
    if min(cells) < 0 or cells.last_row >= MAX_ROWS or cells.last_column >= MAX_CELLS_IN_ROW:
        raise ValueError(f"The range {reference} is outside the sheet.")
    return cells


def iter_padded_rows(rows: Iterator[tuple[int, list[str], bool]], statistics: SheetStatistics) -> Iterator[list[str]]:
    """Implement `iter_rows` for `rows`, which gives the number, the cells and the hidden flag of each stored row."""
    for row_number, row, is_hidden in rows:
        if any(map(str.strip, row)):
            if not statistics.last_row_number < row_number <= MAX_ROWS:
                raise ValueError(f"Row number {row_number} is out of order or above {MAX_ROWS}.")
            yield from (list[str]() for _ in range(row_number - statistics.last_row_number - 1))
            if is_hidden:
                statistics.hidden_row_indices.append(row_number - 1)
            statistics.last_row_number = row_number
            yield row

"""Gives the rows of a sheet to the layout code, and declares each column's type from the types of its data cells."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import zip_longest

import numpy as np

from wholesum.common import cells
from wholesum.common.xlsx import Workbook
from wholesum.files.inference.column_types import is_null_marker
from wholesum.files.inference.dates import MONTH_NAMES
from wholesum.files.options import Options
from wholesum.files.readers.row_counts import count_sheet_rows

GROUP_CELLS = 50_000
MAX_LISTED_ITEMS = 5


class _Kind(IntEnum):
    """The kind of a cell. Those from `PLAIN_NUMBER_TEXT` on are text cells."""

    EMPTY = 0
    NUMBER = 1
    FOOTNOTED_NUMBER = 2
    DATE = 3
    BOOLEAN = 4
    CODE = 5
    # Written as a numeric cell with the same value would be, so a conversion cannot merge it with another value.
    PLAIN_NUMBER_TEXT = 6
    LOCAL_NUMBER_TEXT = 7
    DATE_TEXT = 8
    OTHER_TEXT = 9
    NULL_MARKER = 10


_KINDS_BY_CLASS: dict[type, _Kind] = {
    cells.NumberText: _Kind.NUMBER,
    cells.FootnotedNumber: _Kind.FOOTNOTED_NUMBER,
    cells.DateText: _Kind.DATE,
    cells.BooleanText: _Kind.BOOLEAN,
    cells.CodeText: _Kind.CODE,
}
_MONTH = f"(?:{'|'.join(MONTH_NAMES)})"
# Each group is named after a `_Kind`. Three decimals could be a group of thousands.
_TEXT_KINDS = re.compile(
    r"\s*(?:(?P<PLAIN_NUMBER_TEXT>-?(?:0|[1-9]\d{0,14})(?:\.(?!\d{3}\b)\d*[1-9])?)|(?P<CODE>0\d+|\d{16,})"
    r"|(?P<DATE_TEXT>(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    rf"|(?i:\d\d?\.?[- ]{_MONTH}\.?[- ]|{_MONTH}\.? \d\d?,? )\d{{4}})(?:,?[ T]\d\d?:.*)?)"
    r"|(?P<LOCAL_NUMBER_TEXT>[-+(\u2212\u2013]? ?[.,]?\d(?:[\d.,\s'\u2019]*\d)?(?:[eE][-+]?\d+)?[-)]?))\s*"
)
_NUMBER_TEXT_KINDS = {_Kind.PLAIN_NUMBER_TEXT, _Kind.LOCAL_NUMBER_TEXT}


class TypedGrid:
    """One pass over the sheet `sheet_name`. `workbook` must stay open, and the methods need `rows` to be consumed."""

    def __init__(self, workbook: cells.WorkbookReader, sheet_name: str) -> None:
        self._workbook = workbook
        self._sheet = next(sheet for sheet in workbook.sheets if sheet.name == sheet_name)
        self._statistics = cells.SheetStatistics()
        # By column index: the first row index and the kinds of each group of rows.
        self._kinds: defaultdict[int, list[tuple[int, bytes]]] = defaultdict(list)
        self._footnoted_columns: set[int] = set()
        self._used_columns: set[int] = set()
        self.merged_ranges, self.declared_tables = workbook.read_structure(self._sheet)
        self.rows = self._iter_rows()

    def count_rows(self) -> int:
        """Return the number of rows up to the last one with a value, by a count that is independent of the parser."""
        row_count = self._statistics.last_row_number
        if isinstance(self._workbook, Workbook):
            # A row element that the parser dropped would otherwise count as an empty row.
            with self._workbook.open_sheet_xml(self._sheet) as stream:
                row_count += count_sheet_rows(stream) - self._statistics.row_element_count
        return row_count

    def describe_column(
        self, column_index: int, data_row_indices: np.ndarray, options: Options
    ) -> tuple[str | None, list[str]]:
        """Return the column's entry in `RawTable.declared_types`, and its warnings, which follow "Column NAME"."""
        all_kinds = np.zeros(self._statistics.last_row_number, np.uint8)
        for row_offset, group_kinds in self._kinds[column_index]:
            all_kinds[row_offset : row_offset + len(group_kinds)] = np.frombuffer(group_kinds, np.uint8)
        data_kinds = all_kinds[data_row_indices]
        kinds = set(map(_Kind, np.flatnonzero(np.bincount(data_kinds)))) - {_Kind.EMPTY, _Kind.NULL_MARKER}
        if _Kind.CODE in kinds:
            return "text", []
        if kinds & {_Kind.NUMBER, _Kind.FOOTNOTED_NUMBER}:
            if _Kind.LOCAL_NUMBER_TEXT not in kinds:
                return "number", []
            row_indices = data_row_indices[data_kinds == _Kind.LOCAL_NUMBER_TEXT]
            return "text", [
                f"stays text: it has numeric cells, and text cells in another notation ({_list_rows(row_indices)} of"
                " the sheet). Enter those as numbers."
            ]
        if kinds & {_Kind.DATE, _Kind.BOOLEAN} or not kinds:
            return None, []
        return _describe_text_column(kinds, options)

    def list_warnings(self) -> list[str]:
        """Return the warnings about the sheet. They name a column by its letters, and contain no value."""
        statistics, warnings = self._statistics, []
        if self._sheet.is_hidden:
            warnings.append("The sheet is hidden in the workbook.")
        if row_indices := statistics.hidden_row_indices:
            warnings.append(f"Hidden or filtered rows were read like the others: {_list_rows(row_indices)}.")
        if column_indices := statistics.hidden_column_indices & self._used_columns:
            warnings.append(f"Hidden columns were read like the others: {_list_columns(column_indices)}.")
        if counts := statistics.uncalculated_counts:
            warnings.append(
                f"{counts.total():,} formula(s) have no stored result, and are null, in {_list_columns(counts)}."
                " Recalculate the workbook in a spreadsheet, and save it."
            )
        if counts := statistics.unverified_zero_counts:
            warnings.append(
                f"{counts.total():,} formula(s) in {_list_columns(counts)} have the stored result 0, which may be a"
                " placeholder. Recalculate the workbook in a spreadsheet, and save it."
            )
        if self._footnoted_columns:
            warnings.append(f"Superscript footnote marks were removed in {_list_columns(self._footnoted_columns)}.")
        return warnings

    def _iter_rows(self) -> Iterator[list[str]]:
        row_offset = 0
        for group in group_rows(self._workbook.iter_rows(self._sheet, self._statistics), GROUP_CELLS):
            for index, column in enumerate(zip_longest(*group, fillvalue="")):
                if any(column):
                    self._record_kinds(index, row_offset, column)
            row_offset += len(group)
            yield from group

    def _record_kinds(self, column_index: int, row_offset: int, column: Sequence[str]) -> None:
        classes = set(map(type, column))
        if classes & {cells.FootnotedText, cells.FootnotedNumber}:
            self._footnoted_columns.add(column_index)
        if classes <= _KINDS_BY_CLASS.keys():
            kinds = bytes(map(_KINDS_BY_CLASS.__getitem__, map(type, column)))
        else:
            texts = {cell for cell in column if type(cell) not in _KINDS_BY_CLASS}
            text_kinds = {text: _classify_text(text) for text in texts}
            kinds = bytes([_KINDS_BY_CLASS.get(type(cell)) or text_kinds[cell] for cell in column])
        self._kinds[column_index].append((row_offset, kinds))
        self._used_columns.add(column_index)


def group_rows(rows: Iterable[list[str]], cell_count: int) -> Iterator[list[list[str]]]:
    """Yield consecutive `rows` in groups of about `cell_count` cells, counting the padding of short rows."""
    group, column_count = [], 1
    for row in rows:
        group.append(row)
        column_count = max(column_count, len(row))
        if len(group) * column_count >= cell_count:
            yield group
            group, column_count = [], 1
    if group:
        yield group


def _classify_text(text: str) -> _Kind:
    if match := _TEXT_KINDS.fullmatch(text):
        return _Kind[str(match.lastgroup)]
    if not text.strip():
        return _Kind.EMPTY
    return _Kind.NULL_MARKER if is_null_marker(text) else _Kind.OTHER_TEXT


def _describe_text_column(kinds: set[_Kind], options: Options) -> tuple[str | None, list[str]]:
    """Text cells stay text, unless an option gives the notation of the numbers or dates in them."""
    if kinds <= _NUMBER_TEXT_KINDS:
        warning = "stays text: its cells are stored as text. If they are numbers, use --decimal . or --decimal ,"
        return (None, []) if options.decimal else ("text", [warning])
    if kinds == {_Kind.DATE_TEXT}:
        warning = "stays text: its cells are stored as text. If they are dates, use --date-order dmy, mdy or ymd."
        return ("string", []) if options.date_order else ("text", [warning])
    return "text", []


def _list_rows(row_indices: Sequence[int] | np.ndarray) -> str:
    return _list_items("row", [str(index + 1) for index in row_indices[:MAX_LISTED_ITEMS]], len(row_indices))


def _list_columns(column_indices: Iterable[int]) -> str:
    letters = list(map(cells.format_column_letters, sorted(column_indices)))
    return _list_items("column", letters[:MAX_LISTED_ITEMS], len(letters))


def _list_items(noun: str, first_items: list[str], item_count: int) -> str:
    remainder = f" and {item_count - len(first_items):,} more" if item_count > len(first_items) else ""
    return f"{noun}{'s' * (item_count > 1)} {', '.join(first_items)}{remainder}"

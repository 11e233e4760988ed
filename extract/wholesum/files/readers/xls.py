"""Reads the typed cells of an Excel 97-2003 workbook with xlrd."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import xlrd

from wholesum.common import cells, number_formats
from wholesum.common.cells import CellRange, Sheet, SheetStatistics, SheetStructure
from wholesum.common.errors import WholesumError
from wholesum.common.number_formats import Formatter
from wholesum.common.rich_text import join_runs

# The value of `Font.escapement`.
SUPERSCRIPT = 1
# xlrd reports a damaged record with whichever exception its parser meets.
PARSE_ERRORS = (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, AssertionError, LookupError, ValueError)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (*PARSE_ERRORS, ArithmeticError, AttributeError, TypeError, RuntimeError):
        raise WholesumError(
            "BAD-WORKBOOK",
            "It is not a valid xls workbook, or it has a password.",
            "Open it in a spreadsheet, and save it as xlsx or CSV, with no password.",
        ) from None


class XlsWorkbook:
    """A `cells.WorkbookReader` for xls. xlrd gives the stored result of a formula as an ordinary cell."""

    def __init__(self, path: Path) -> None:
        with _translate_errors():
            # By default, xlrd logs to standard output.
            self._book = xlrd.open_workbook(
                file_contents=path.read_bytes(),
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
            )
            self._formatters = [self._make_formatter(style.format_key) for style in self._book.xf_list]
            self.sheets = [
                Sheet(name, name, bool(visibility))
                for name, visibility in zip(self._book.sheet_names(), self._book._sheet_visibility, strict=False)
            ]

    def close(self) -> None:
        """Release the file's contents."""
        self._book.release_resources()

    def is_empty(self, sheet: Sheet) -> bool:
        """Return whether `sheet` has no value."""
        return not any(map(any, self.iter_rows(sheet, SheetStatistics())))

    def read_structure(self, sheet: Sheet) -> SheetStructure:
        """Return the merged ranges of `sheet`. xlrd does not read declared tables."""
        with _translate_errors():
            ranges = self._book.sheet_by_name(sheet.name).merged_cells
        return SheetStructure(sorted(CellRange(top, left, end - 1, right - 1) for top, end, left, right in ranges), [])

    def iter_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[list[str]]:
        """Yield every row from row 1 to the last one that has a value. An empty cell is ""."""
        with _translate_errors():
            source = self._book.sheet_by_name(sheet.name)
            statistics.hidden_column_indices |= {index for index, column in source.colinfo_map.items() if column.hidden}
            hidden_indices = {index for index, row in source.rowinfo_map.items() if row.hidden}
            rows = (
                (index + 1, self._read_row(source, index), index in hidden_indices) for index in range(source.nrows)
            )
            yield from cells.iter_padded_rows(rows, statistics)

    def _read_row(self, source: xlrd.sheet.Sheet, row_index: int) -> list[str]:
        row = [
            self._read_cell(cell, source.rich_text_runlist_map.get((row_index, column_index)))
            for column_index, cell in enumerate(source.row(row_index))
        ]
        while row and not row[-1]:
            row.pop()
        return row

    def _read_cell(self, cell: xlrd.sheet.Cell, runs: list[tuple[int, int]] | None) -> str:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return self._formatters[cell.xf_index](repr(cell.value)) if math.isfinite(cell.value) else "#NUM!"
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return cells.TRUE if cell.value else cells.FALSE
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        if not runs:
            return str(cell.value)
        # Each run is an offset in UTF-16 code units, and a font index.
        encoded, first_font = cell.value.encode("utf-16-le"), self._book.xf_list[cell.xf_index].font_index
        return join_runs(
            (encoded[2 * start : 2 * end].decode("utf-16-le"), self._book.font_list[font].escapement == SUPERSCRIPT)
            for (start, font), (end, _) in pairwise([(0, first_font), *runs, (len(encoded), 0)])
            if start < end
        )

    def _make_formatter(self, format_id: int) -> Formatter:
        stored_format = self._book.format_map.get(format_id)
        code = (stored_format and stored_format.format_str) or number_formats.BUILT_IN_FORMATS.get(format_id, "")
        epoch = number_formats.EPOCH_1904 if self._book.datemode else number_formats.EPOCH_1900
        return (
            number_formats.make_mask_formatter(code)
            or number_formats.make_date_formatter(code, epoch)
            or number_formats.format_number
        )

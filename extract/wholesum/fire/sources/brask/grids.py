"""Reads the cells of a saved table: a workbook, a web page, CSV or pasted text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from wholesum.common.cells import NumberText, SheetStatistics
from wholesum.common.delimiters import detect_delimiters, split_rows
from wholesum.common.encoding import decode_text
from wholesum.common.errors import WholesumError
from wholesum.common.xlsx import Workbook
from wholesum.fire.responses import make_limit_error, make_response_error

MAX_BYTES = 20 << 20
MAX_CELLS = 1_000_000

# A number is one only in a workbook. Text is trimmed.
Cell = str | float
Grid = list[list[Cell]]


def iter_grids(content: bytes, name: str, find_header: Callable[[Grid], object]) -> Iterator[Grid]:
    """Yield each sheet, each HTML table, or the text split at each delimiter for which `find_header` succeeds."""
    if len(content) > MAX_BYTES:
        raise make_limit_error(name, f"{MAX_BYTES >> 20} MB")
    if content.startswith(b"PK"):
        yield from _iter_sheets(content, name)
        return
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise make_response_error(name, "is an old or encrypted Excel file", "Save it as xlsx or CSV.")
    text = decode_text(content, name).removeprefix("\ufeff")
    if re.search("<table", text, re.I):
        yield from _iter_html_tables(text, name)
        return
    try:
        for delimiter in detect_delimiters(text, lambda rows: bool(find_header(_build_grid(rows, name)))):
            yield _build_grid(split_rows(text, delimiter), name)
    except csv.Error as error:
        raise make_response_error(name, f"cannot be read as CSV: {error}") from None


def split_lines(content: bytes, name: str) -> list[str]:
    """Decode `content` and return its lines."""
    return decode_text(content, name).removeprefix("\ufeff").splitlines()


def _build_grid(rows: Iterable[Iterable[str]], name: str) -> Grid:
    grid, cell_count = [], 0
    for row in rows:
        grid.append([_normalize_cell(value) for value in row])
        cell_count += len(grid[-1]) or 1
        if cell_count > MAX_CELLS:
            raise make_limit_error(name, f"{MAX_CELLS} cells")
    return grid


def _normalize_cell(text: str) -> Cell:
    return float(text) if isinstance(text, NumberText) else " ".join(text.split())


def _iter_sheets(content: bytes, name: str) -> Iterator[Grid]:
    try:
        with closing(Workbook(io.BytesIO(content), MAX_BYTES, is_verbatim=True)) as workbook:
            for sheet in workbook.sheets:
                yield _build_grid(workbook.iter_rows(sheet, SheetStatistics()), name)
    except WholesumError as error:
        if error.code == "TOO-LARGE":
            raise make_limit_error(name, f"{MAX_BYTES >> 20} MB unpacked") from None
        if error.code == "BAD-WORKBOOK":
            raise make_response_error(name, "is not a readable xlsx workbook", "Save it as xlsx or CSV.") from None
        raise


def _iter_html_tables(text: str, name: str) -> Iterator[Grid]:
    import lxml.html

    page = lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for line_break in page.iter("br"):
        line_break.tail = " " + (line_break.tail or "")
    # The text outside the tables can hold the cut-off date.
    outside_text = " ".join(page.xpath("//text()[not(ancestor::table[not(.//table)] or ancestor::script)]"))
    for table in page.xpath("//table[not(.//table)]"):
        yield [*_build_grid(map(_iter_html_cells, table.iter("tr")), name), [], [_normalize_cell(outside_text)]]


def _iter_html_cells(row: Any) -> Iterator[str]:
    for cell in row.xpath("td|th"):
        yield cell.text_content()
        span = cell.get("colspan", "")
        yield from [""] * (min(int(span), 1000) - 1 if span.isdecimal() else 0)

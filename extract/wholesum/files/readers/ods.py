"""Reads the typed cells of an OpenDocument spreadsheet with odfpy, which keeps the document in memory."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any
from xml.sax import SAXException, handler

from defusedxml.sax import make_parser
from odf.load import LoadParser
from odf.namespaces import NUMBERNS, OFFICENS, STYLENS, TABLENS, TEXTNS
from odf.opendocument import OpenDocument

from wholesum.common import cells, number_formats
from wholesum.common.cells import MAX_CELLS_IN_ROW, MAX_ROWS, CellRange, Sheet, SheetStatistics, SheetStructure
from wholesum.common.errors import WholesumError
from wholesum.common.number_formats import Formatter
from wholesum.common.rich_text import join_runs
from wholesum.common.xlsx import check_expanded_size
from wholesum.files.readers.formats import ODS

# odfpy needs about ten times the size of the XML in memory.
MAX_EXPANDED_BYTES = 128 << 20
# A few bytes of XML can repeat a value in every cell of a sheet, or a space any number of times.
MAX_SHEET_CELLS, MAX_REPEATED_SPACES = 20_000_000, 32_767
CALCEXTNS = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
COLUMN_GROUPS = ("table-header-columns", "table-columns", "table-column-group")
DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
WHITESPACE_ELEMENTS = {"s": " ", "tab": "\t", "line-break": "\n"}

# An element of odfpy, which has no type annotations.
Node = Any


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, SAXException, LookupError, ValueError, EOFError, RuntimeError, TypeError):
        raise WholesumError(
            "BAD-WORKBOOK",
            "It is not a valid ods workbook, or it has a password.",
            "Open it in a spreadsheet, and save it as xlsx or CSV, with no password.",
        ) from None


class OdsWorkbook:
    """A `cells.WorkbookReader` for ods. Raises TOO-LARGE above `max_expanded_bytes` or `MAX_EXPANDED_BYTES`."""

    def __init__(self, path: Path, max_expanded_bytes: int) -> None:
        with _translate_errors():
            document = _load_document(path, min(max_expanded_bytes, MAX_EXPANDED_BYTES))
            self._styles = {
                style.attributes.get((STYLENS, "name")): style
                for style in chain(document.styles.childNodes, document.automaticstyles.childNodes)
                if _get_name(style)
            }
            self._formatters: dict[str | None, Formatter] = {}
            spreadsheets = list(_iter_children(document.body, "spreadsheet"))
            self._tables = {
                table.attributes[TABLENS, "name"]: table for table in _iter_children(spreadsheets[0], "table")
            }
            self.sheets = [
                Sheet(name, name, self._get_property(table, TABLENS, "display") == "false")
                for name, table in self._tables.items()
            ]

    def close(self) -> None:
        """Release the document."""
        self._tables.clear()

    def is_empty(self, sheet: Sheet) -> bool:
        """Return whether `sheet` has no value."""
        return not any(map(any, self.iter_rows(sheet, SheetStatistics())))

    def read_structure(self, sheet: Sheet) -> SheetStructure:
        """Return the merged ranges of `sheet`. The format has no tables with a totals row."""
        merged_ranges = []
        with _translate_errors():
            for row_index, _, row in _iter_repeated(self._iter_row_nodes(sheet), "rows"):
                for column_index, _, cell in _iter_repeated(_iter_cell_nodes(row), "columns"):
                    height, width = _get_count(cell, "rows-spanned"), _get_count(cell, "columns-spanned")
                    if height * width > 1:
                        last_row = min(row_index + height, MAX_ROWS) - 1
                        last_column = min(column_index + width, MAX_CELLS_IN_ROW) - 1
                        merged_ranges.append(CellRange(row_index, column_index, last_row, last_column))
        return SheetStructure(merged_ranges, [])

    def iter_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[list[str]]:
        """Yield every row from row 1 to the last one that has a value. An empty cell is ""."""
        with _translate_errors():
            yield from cells.iter_padded_rows(self._iter_stored_rows(sheet, statistics), statistics)

    def _iter_row_nodes(self, sheet: Sheet) -> Iterator[Node]:
        return _iter_children(self._tables[sheet.part], "table-row", ROW_GROUPS)

    def _iter_stored_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[tuple[int, list[str], bool]]:
        column_styles: list[str | None] = []
        columns = _iter_children(self._tables[sheet.part], "table-column", COLUMN_GROUPS)
        for first_index, count, column in _iter_repeated(columns, "columns"):
            indices = range(first_index, min(first_index + count, MAX_CELLS_IN_ROW))
            column_styles += [column.attributes.get((TABLENS, "default-cell-style-name"))] * len(indices)
            statistics.hidden_column_indices.update(indices if _is_hidden(column) else ())
        column_styles += [None] * (MAX_CELLS_IN_ROW - len(column_styles))
        cell_count = 0
        for first_index, count, node in _iter_repeated(self._iter_row_nodes(sheet), "rows"):
            row = self._read_row(node, column_styles, statistics)
            cell_count += len(row) * count
            if cell_count > MAX_SHEET_CELLS:
                raise WholesumError("TOO-LARGE", f"A sheet has more than {MAX_SHEET_CELLS:,} cells.", "Save it as CSV.")
            for index in range(first_index, first_index + count) if row else ():
                yield index + 1, list(row), _is_hidden(node)

    def _read_row(self, node: Node, column_styles: list[str | None], statistics: SheetStatistics) -> list[str]:
        row: list[str] = []
        for index, count, cell in _iter_repeated(_iter_cell_nodes(node), "columns"):
            if (OFFICENS, "value-type") not in cell.attributes and not cell.childNodes:
                if (TABLENS, "formula") in cell.attributes:
                    statistics.uncalculated_counts[index] += count
                continue
            if text := self._read_cell(cell, cell.attributes.get((TABLENS, "style-name"), column_styles[index])):
                if index + count > MAX_CELLS_IN_ROW:
                    raise ValueError(f"Column index {index + count - 1} is above {MAX_CELLS_IN_ROW}.")
                row += [""] * (index - len(row)) + [text] * count
        return row

    def _read_cell(self, cell: Node, style_name: str | None) -> str:
        attributes = cell.attributes
        is_error = attributes.get((CALCEXTNS, "value-type")) == "error"
        value_type = None if is_error else attributes.get((OFFICENS, "value-type"))
        if value_type in ("float", "percentage", "currency"):
            if style_name not in self._formatters:
                self._formatters[style_name] = self._make_formatter(style_name)
            return self._formatters[style_name](attributes[OFFICENS, "value"])
        if value_type == "date":
            return number_formats.format_timestamp(datetime.fromisoformat(attributes[OFFICENS, "date-value"]))
        if value_type == "time":
            return _parse_duration(attributes[OFFICENS, "time-value"])
        if value_type == "boolean":
            # pandas writes a boolean in the attribute for numbers.
            value = attributes.get((OFFICENS, "boolean-value")) or attributes[OFFICENS, "value"]
            return cells.TRUE if value.lower() in ("true", "1") else cells.FALSE
        runs = []
        for paragraph in _iter_children(cell, "p"):
            runs += [("\n", False), *self._iter_runs(paragraph, False)]
        return attributes.get((OFFICENS, "string-value")) or join_runs(runs[1:])

    def _iter_runs(self, parent: Node, is_superscript: bool) -> Iterator[tuple[str, bool]]:
        for node in parent.childNodes:
            name = _get_name(node)
            if not name:
                yield node.data, is_superscript
            elif name in WHITESPACE_ELEMENTS:
                count = min(int(node.attributes.get((TEXTNS, "c"), 1)), MAX_REPEATED_SPACES)
                yield WHITESPACE_ELEMENTS[name] * count, is_superscript
            elif name != "annotation":
                position = self._get_property(node, STYLENS, "text-position")
                yield from self._iter_runs(
                    node, bool(re.match("super|[1-9]", position)) if position else is_superscript
                )

    def _get_property(self, node: Node, namespace: str, name: str) -> str | None:
        """Return a formatting property from the style of `node`."""
        style = self._styles.get(node.attributes.get((node.qname[0], "style-name"), ""))
        groups = filter(_get_name, style.childNodes if style else ())
        return next(filter(None, (group.attributes.get((namespace, name)) for group in groups)), None)

    def _make_formatter(self, style_name: str | None) -> Formatter:
        """Translate the number style of a cell style to an Excel format code, if it is a zero mask."""
        style = self._styles.get(style_name or "")
        data_style = style and self._styles.get(style.attributes.get((STYLENS, "data-style-name"), ""))
        numbers = list(_iter_children(data_style, "number")) if _get_name(data_style) == "number-style" else []
        attributes = numbers[0].attributes if numbers else {}
        if attributes.get((NUMBERNS, "decimal-places"), "0") != "0" or attributes.get((NUMBERNS, "grouping")) == "true":
            return number_formats.format_number
        tokens = ["0"] * min(int(attributes.get((NUMBERNS, "min-integer-digits"), 1)), 99)
        # The position of an embedded text is the number of digits to its right.
        for text in _iter_children(numbers[0], "embedded-text") if numbers else ():
            index = len(tokens) - 1 - int(text.attributes[NUMBERNS, "position"])
            if index in range(len(tokens)):
                tokens[index] += "".join(f"\\{character}" for character in str(text) or " ")
        return number_formats.make_mask_formatter("".join(tokens)) or number_formats.format_number


def _load_document(path: Path, max_expanded_bytes: int) -> OpenDocument:
    """Parse the styles and the content. odfpy's own `load` prints a parse error, and returns a truncated document."""
    document = OpenDocument(ODS, add_generator=False)
    with zipfile.ZipFile(path) as archive:
        check_expanded_size(archive, max_expanded_bytes)
        for member in ["styles.xml"] * ("styles.xml" in archive.namelist()) + ["content.xml"]:
            document._parsing = member
            parser = make_parser()
            parser.setFeature(handler.feature_namespaces, True)
            parser.setContentHandler(LoadParser(document))
            with archive.open(member) as stream:
                parser.parse(stream)
    return document


def _get_name(node: Node) -> str:
    """Return the local name of an element, or "" for text and for None."""
    return str(getattr(node, "qname", ("", ""))[1])


def _iter_children(parent: Node, name: str, group_names: tuple[str, ...] = ()) -> Iterator[Node]:
    for node in parent.childNodes:
        if _get_name(node) == name:
            yield node
        elif _get_name(node) in group_names:
            yield from _iter_children(node, name, group_names)


def _iter_cell_nodes(row: Node) -> Iterator[Node]:
    return (node for node in row.childNodes if _get_name(node) in ("table-cell", "covered-table-cell"))


def _get_count(node: Node, name: str) -> int:
    return max(1, int(node.attributes.get((TABLENS, f"number-{name}"), 1)))


def _iter_repeated(nodes: Iterator[Node], axis: str) -> Iterator[tuple[int, int, Node]]:
    """Yield the first index and the repeat count of each of `nodes`, with the node. `axis` is rows or columns."""
    index = 0
    for node in nodes:
        count = _get_count(node, f"{axis}-repeated")
        yield index, count, node
        index += count


def _is_hidden(node: Node) -> bool:
    return node.attributes.get((TABLENS, "visibility")) in ("collapse", "filter")


def _parse_duration(text: str) -> str:
    match = DURATION.fullmatch(text)
    if not match:
        raise ValueError("A time value is not an ISO 8601 duration.")
    sign, *fields = match.groups()
    seconds = sum(float(field or 0) * factor for field, factor in zip(fields, (86_400, 3_600, 60, 1), strict=True))
    return number_formats.format_duration(-seconds if sign else seconds)

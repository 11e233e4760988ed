"""Reads the typed cells of an xlsx workbook, by streaming its XML.

openpyxl's streaming reader is slower (benchmarks/files.py), and does not expose merged ranges, hidden rows, declared
tables, or formulas with no stored result.
"""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring

from wholesum.common import cells, number_formats
from wholesum.common.cells import MAX_CELLS_IN_ROW, DeclaredTable, Sheet, SheetStatistics, SheetStructure
from wholesum.common.errors import WholesumError
from wholesum.common.number_formats import Formatter
from wholesum.common.rich_text import join_runs
from wholesum.common.xml_stream import MAX_ELEMENT_BYTES, get_local_name, iter_elements

SEARCH_BLOCK_BYTES, MAX_MATCH_BYTES = 1 << 20, 1 << 14
TRUE_VALUES = ("1", "true")
ESCAPED_CHARACTER = re.compile("_x(00[01][0-9A-F]|005F)_")
MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
# Captures the column of a numeric formula cell whose stored result is not 0.
CALCULATED_FORMULA = re.compile(rb'<c r="([A-Z]+)\d+"[^>]*><f[^>]*(?:/>|>[^<]*</f>)<v>(?!0?<)')


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, EOFError, RuntimeError):
        raise WholesumError(
            "BAD-WORKBOOK", "It is not a valid xlsx workbook.", "Open it in a spreadsheet, and save it as xlsx or CSV."
        ) from None


def check_expanded_size(archive: zipfile.ZipFile, max_expanded_bytes: int) -> None:
    """Raise TOO-LARGE if the members of the workbook `archive` have more than `max_expanded_bytes` in total."""
    expanded_bytes = sum(member.file_size for member in archive.infolist())
    if expanded_bytes > max_expanded_bytes:
        raise WholesumError(
            "TOO-LARGE",
            f"It expands to {expanded_bytes >> 20:,} MB, over its limit of {max_expanded_bytes >> 20:,} MB.",
            "Save its sheets as CSV.",
        )


class Workbook:
    """An open workbook. Raises TOO-LARGE above `max_expanded_bytes`, and BAD-WORKBOOK wherever it is malformed.

    It is a `cells.WorkbookReader`. With `is_verbatim`, zero masks are ignored, and a row ends at its last stored cell
    instead of its last value.
    """

    def __init__(self, file: Path | IO[bytes], max_expanded_bytes: int, is_verbatim: bool = False) -> None:
        self._is_verbatim = is_verbatim
        self._epoch = number_formats.EPOCH_1900
        self._needs_calculation = False
        self._calculated_columns: dict[str, set[int]] = {}
        self.sheets: list[Sheet] = []
        with _translate_errors():
            self._zip = zipfile.ZipFile(file)
            check_expanded_size(self._zip, max_expanded_bytes)
            main_part = dict(self._read_relationships("").values())["officeDocument"]
            relationships = self._read_relationships(main_part)
            self._parts = dict(relationships.values())
            for element in self._iter_elements(main_part, "sheets", "workbookPr", "calcPr"):
                if element.get("date1904") in TRUE_VALUES:
                    self._epoch = number_formats.EPOCH_1904
                self._needs_calculation |= element.get("fullCalcOnLoad") in TRUE_VALUES
                self.sheets += [
                    Sheet(sheet.attrib["name"], part, sheet.get("state") in ("hidden", "veryHidden"))
                    for sheet in element
                    for part_type, part in (relationships[value] for key, value in sheet.items() if key.endswith("}id"))
                    if part_type == "worksheet"
                ]

    def close(self) -> None:
        """Close the ZIP file."""
        self._zip.close()

    @contextmanager
    def open_sheet_xml(self, sheet: Sheet) -> Iterator[IO[bytes]]:
        """Yield the XML of `sheet` as a binary stream."""
        with _translate_errors(), self._zip.open(sheet.part) as stream:
            yield stream

    def is_empty(self, sheet: Sheet) -> bool:
        """Return whether `sheet` has no value."""
        return not any(map(any, self.iter_rows(sheet, SheetStatistics())))

    def read_structure(self, sheet: Sheet) -> SheetStructure:
        """Return the merged ranges and the declared tables of `sheet`."""
        with _translate_errors():
            relationships = self._read_relationships(sheet.part).values()
            return SheetStructure(
                sorted(map(cells.parse_range, self._search_xml(sheet, MERGED_RANGE))),
                [self._read_table(part) for part_type, part in relationships if part_type == "table"],
            )

    def iter_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[list[str]]:
        """Yield every row from row 1 to the last one that has a value. An empty cell is ""."""
        with _translate_errors():
            yield from cells.iter_padded_rows(self._iter_stored_rows(sheet, statistics), statistics)

    def _iter_stored_rows(self, sheet: Sheet, statistics: SheetStatistics) -> Iterator[tuple[int, list[str], bool]]:
        row_number = 0
        for element in self._iter_elements(sheet.part, "row", "col", depth=2):
            is_hidden = element.get("hidden") in TRUE_VALUES
            if element.tag.endswith("row"):
                statistics.row_element_count += 1
                row_number = int(element.get("r", row_number + 1))
                yield row_number, self._read_row(element, sheet, statistics), is_hidden
            elif is_hidden:
                first, last = (min(int(element.attrib[key]), MAX_CELLS_IN_ROW) for key in ("min", "max"))
                statistics.hidden_column_indices.update(range(max(first - 1, 0), last))

    def _read_row(self, element: Element, sheet: Sheet, statistics: SheetStatistics) -> list[str]:
        # A function call for each cell would slow down this loop, so it is not split further.
        strings, formatters, format_number = self._shared_strings, self._formatters, number_formats.format_number
        parse_column_letters = cells.parse_column_letters
        row: list[str] = []
        index = -1
        for cell in element:
            address = cell.get("r")
            index = parse_column_letters(address.rstrip("0123456789")) if address else index + 1
            if not len(cell):
                continue
            cell_type, last = cell.get("t"), cell[-1]
            text = last.text if last.tag[-2:] == "}v" or cell_type == "inlineStr" else cell.findtext("{*}v")
            if cell_type == "inlineStr":
                text = _read_rich_text(last if last.tag[-3:] == "}is" else next(cell.iterfind("{*}is"), last))
            elif (not text or text == "0") and cell[0].tag[-2:] == "}f" and self._is_uncalculated(cell, sheet, index):
                statistics.uncalculated_counts[index] += 1
                continue
            elif not text:
                continue
            elif cell_type == "s":
                text = strings[int(text)]
            elif cell_type is None or cell_type == "n":
                if text == "0" and self._needs_calculation and len(cell) > 1:
                    statistics.unverified_zero_counts[index] += 1
                text = formatters.get(cell.get("s", "0"), format_number)(text)
            else:
                text = _read_other_value(text, cell_type)
            if text:
                if index != len(row):
                    _pad_row(row, index)
                row.append(text)
        return row + [""] * (min(index + 1, MAX_CELLS_IN_ROW) - len(row)) if self._is_verbatim else row

    def _is_uncalculated(self, cell: Element, sheet: Sheet, column_index: int) -> bool:
        """Return whether the formula `cell`, whose stored result is empty or 0, was never calculated.

        XlsxWriter stores 0 for such a formula, and requests a calculation on load. Some writers request one and also
        store real results, so 0 is a result in a column that has other results.
        """
        if not cell.findtext("{*}v"):
            return cell.get("t") != "str"
        if not self._needs_calculation or cell.get("t", "n") != "n":
            return False
        if sheet.part not in self._calculated_columns:
            letters = self._search_xml(sheet, CALCULATED_FORMULA)
            self._calculated_columns[sheet.part] = set(map(cells.parse_column_letters, letters))
        return column_index not in self._calculated_columns[sheet.part]

    def _search_xml(self, sheet: Sheet, pattern: re.Pattern[bytes]) -> set[str]:
        """Return the distinct captures of `pattern` in the XML of `sheet`, at a fraction of the cost of parsing it."""
        captures, overlap = set[bytes](), b""
        with self._zip.open(sheet.part) as stream:
            while block := stream.read(SEARCH_BLOCK_BYTES):
                text = overlap + block
                captures.update(match[1] for match in pattern.finditer(text) if match.end() < len(text) - 2)
                overlap = text[-MAX_MATCH_BYTES:]
        return set(map(bytes.decode, captures))

    def _read_table(self, part: str) -> DeclaredTable:
        with self._zip.open(part) as stream:
            table = fromstring(stream.read(MAX_ELEMENT_BYTES))
        return DeclaredTable(
            table.get("displayName", ""),
            cells.parse_range(table.attrib["ref"]),
            int(table.get("headerRowCount", 1)),
            int(table.get("totalsRowCount", 0)),
        )

    def _iter_elements(self, part: str, *names: str, depth: int = 1) -> Iterator[Element]:
        with self._zip.open(part) as stream:
            yield from (element for element in iter_elements(stream, depth) if get_local_name(element) in names)

    def _read_relationships(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the type and the target part of each relationship of `part`, by id."""
        directory, name = posixpath.split(part)
        relationships_part = posixpath.join(directory, "_rels", f"{name}.rels")
        if relationships_part not in self._zip.namelist():
            return {}
        return {
            element.attrib["Id"]: (
                element.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(directory, element.attrib["Target"])).lstrip("/"),
            )
            for element in self._iter_elements(relationships_part, "Relationship")
        }

    @cached_property
    def _shared_strings(self) -> list[str]:
        part = self._parts.get("sharedStrings")
        return list(map(_read_rich_text, self._iter_elements(part, "si"))) if part else []

    @cached_property
    def _formatters(self) -> dict[str, Formatter]:
        """By style index, for the styles that display a number as a date, a time or a zero-padded code."""
        part, format_codes, formatters = self._parts.get("styles"), dict(number_formats.BUILT_IN_FORMATS), {}
        for element in self._iter_elements(part, "numFmts", "cellXfs") if part else ():
            for index, child in enumerate(element):
                format_id = int(child.get("numFmtId", 0))
                if child.tag.endswith("numFmt"):
                    format_codes[format_id] = child.get("formatCode", "")
                elif formatter := self._make_formatter(format_codes.get(format_id, "")):
                    formatters[str(index)] = formatter
        return formatters

    def _make_formatter(self, format_code: str) -> Formatter | None:
        mask_formatter = None if self._is_verbatim else number_formats.make_mask_formatter(format_code)
        return mask_formatter or number_formats.make_date_formatter(format_code, self._epoch)


def _pad_row(row: list[str], length: int) -> None:
    if not len(row) < length < MAX_CELLS_IN_ROW:
        raise ValueError(f"Column index {length} is out of order or above {MAX_CELLS_IN_ROW}.")
    row += [""] * (length - len(row))


def _read_other_value(text: str, cell_type: str) -> str:
    """Convert a boolean, an ISO 8601 date, an error or the text result of a formula."""
    if cell_type == "b":
        return cells.TRUE if text in TRUE_VALUES else cells.FALSE
    if cell_type == "d":
        return cells.DateText(text.removesuffix("Z").replace("T", " ").strip().removesuffix(" 00:00:00"))
    return _unescape_text(text)


def _read_rich_text(element: Element) -> str:
    if len(element) == 1 and element[0].tag[-2:] == "}t":
        return _unescape_text(element[0].text or "")
    # Phonetic guides, in rPh, are not part of the text.
    return join_runs(
        (_unescape_text(run.findtext("{*}t", "")), run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None)
        for run in (element, *element.iterfind("{*}r"))
        if run.findtext("{*}t")
    )


def _unescape_text(text: str) -> str:
    return ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text

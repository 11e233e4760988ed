"""The expected side of a file's reconciliation: rows counted from the bytes, with none of the readers' code."""

import codecs
import csv
import re
from pathlib import Path
from typing import IO

import numpy as np

BLOCK_BYTES = 1 << 20
# How far before a value its key is searched for.
KEY_BYTES = 4096
SHEET_ROW_TAG = re.compile(rb"<(?:[\w.-]+:)?row[\s/>]")
# Text that can look like a row tag and is not one.
XML_LITERAL = re.compile(rb"<!--.*?-->|<!\[CDATA\[.*?]]>", re.DOTALL)
SHEET_DATA_END = re.compile(rb"</(?:[\w.-]+:)?sheetData\s*>|<(?:[\w.-]+:)?sheetData\s*/>")
JSON_ESCAPE = re.compile(rb"\\.", re.DOTALL)
FEATURES_KEY = re.compile(rb'"features"\s*:\s*\Z')


def count_unquoted_lines(path: Path, delimiter: str, has_quoting: bool) -> int | None:
    """Count the lines of an ASCII-compatible file, ignoring line feeds after an odd number of quotes.

    Returns None if a quote opens inside a field. That, UTF-16 and lone carriage returns need `count_csv_rows`.
    """
    line_count, quote_count, last_byte = 0, 0, b"\n"
    precedes_field = np.zeros(256, bool)
    precedes_field[list(b'\n"' + delimiter.encode())] = True
    with path.open("rb") as file:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        while block := file.read(BLOCK_BYTES):
            data = np.frombuffer(block, np.uint8)
            if has_quoting and (quote_count % 2 or b'"' in block):
                quotes = np.flatnonzero(data == ord('"'))
                opening = quotes[quote_count % 2 :: 2]
                if not precedes_field[np.where(opening > 0, data[opening - 1], last_byte[0])].all():
                    return None
                quotes_before = quote_count + np.searchsorted(quotes, np.flatnonzero(data == ord("\n")))
                line_count += int(np.count_nonzero(quotes_before & 1 == 0))
                quote_count += len(quotes)
            else:
                line_count += int(np.count_nonzero(data == ord("\n")))
            last_byte = block[-1:]
    return line_count + (last_byte != b"\n")


def count_csv_rows(
    path: Path,
    encoding: str,
    delimiter: str,
    has_quoting: bool,
    skips_spaces: bool,
    escape: str | None = None,
    has_undoubled_quotes: bool = False,
) -> int:
    """Count the rows of any delimited file, empty ones included, in one pass of the standard library's parser."""
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        quoting = csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE
        # `"55""` ends its field, although the parser would read an escaped quote.
        inch_mark = re.compile(rf'(?<=[^"{re.escape(delimiter)}])""(?= *(?:[{re.escape(delimiter)}\r\n]|$))')
        lines = (inch_mark.sub('"', line) for line in file) if has_undoubled_quotes else file
        rows = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=skips_spaces, escapechar=escape)
        return sum(1 for _ in rows)


def count_sheet_rows(stream: IO[bytes]) -> int:
    """Count the `row` start tags in a worksheet's sheetData. The anchors of controls, after it, use that name too."""
    row_count, remainder = 0, b""
    while block := stream.read(BLOCK_BYTES):
        # Without its NUL bytes, the markup of UTF-16 is ASCII.
        text = XML_LITERAL.sub(b"", remainder + block.replace(b"\0", b""))
        # A comment, CDATA section or tag that is still open is carried over to the next block.
        end = text.find(b"<!") if b"<![" in text or b"<!--" in text else max(0, text.rfind(b"<"))
        if b"sheetData" in text and (data_end := SHEET_DATA_END.search(text, 0, end)):
            return row_count + len(SHEET_ROW_TAG.findall(text, 0, data_end.start()))
        row_count += len(SHEET_ROW_TAG.findall(text, 0, end))
        remainder = text[end:]
    return row_count


def count_features(stream: IO[bytes]) -> int:
    """Count the objects in the top-level `features` array of a well-formed GeoJSON document."""
    feature_count = depth = quote_count = 0
    in_features, previous = False, b""
    while block := stream.read(BLOCK_BYTES):
        # An odd run of backslashes escapes the first byte of the next block.
        if (len(block) - len(block.rstrip(b"\\"))) % 2:
            block += stream.read(1)
        data = np.frombuffer(JSON_ESCAPE.sub(b"__", block), np.uint8)
        quotes, folded = np.flatnonzero(data == ord('"')), data | 0x20
        offsets = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
        offsets = offsets[(quote_count + np.searchsorted(quotes, offsets)) & 1 == 0]
        is_open = folded[offsets] == ord("{")
        depths = depth + np.cumsum(np.where(is_open, 1, -1))
        elements, start = offsets[is_open & (depths == 3)], 0
        # Each of these opens the value of a top-level member.
        for offset in offsets[is_open & (depths == 2)].tolist():
            end = int(np.searchsorted(elements, offset))
            feature_count += in_features * (end - start)
            before = (previous + block[max(0, offset - KEY_BYTES) : offset])[-KEY_BYTES:]
            in_features, start = bool(FEATURES_KEY.search(before)), end
        feature_count += in_features * (len(elements) - start)
        depth = int(depths[-1]) if len(depths) else depth
        quote_count, previous = quote_count + len(quotes), (previous + block)[-KEY_BYTES:]
    return feature_count

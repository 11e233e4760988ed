"""Detects the dialect of a delimited file: its delimiter, its escapes, and R's row names."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from wholesum.common.delimiters import DELIMITERS, Rows, detect_delimiters, split_rows

SAMPLE_ROWS = 100
SCAN_BYTES = 1 << 20
MAX_ESCAPED_LINES = 1_000
ROW_NAME_LABEL = "row name"
# A locale whose delimiter is a semicolon saves a single column with no quotes around `1,5` or `Hansen, Ola`.
SINGLE_COLUMN_VALUES = (re.compile(r" ?-?[\d. ]+(,\d+)? ?"), re.compile(r'[^\d\t;|,"]+(, [^\d\t;|,"]+)?'))
DECIMAL_COMMA_NUMBER = re.compile(r"[^\d,]{0,4}\d[\d.\s]*,\d+[^\d,]{0,4}")
# R's write.table, with its default arguments.
SPACE_DELIMITED_HEADER = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]')
NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[-+]\d+)?")
YEAR = re.compile(r"(19|20)\d\d")


def detect_delimiter(sample: str) -> str:
    """Return the delimiter of the file that starts with `sample`."""
    if declaration := re.match(r'"?sep=(.)"?\s*[\r\n]', sample):
        return declaration[1]
    if SPACE_DELIMITED_HEADER.match(sample) and all(
        len(row) != 1 for row in islice(split_rows(sample, " "), SAMPLE_ROWS)
    ):
        return " "
    lines = [line for line in sample.splitlines()[:SAMPLE_ROWS] if line.strip()]
    if lines[1:] and "," not in lines[0] and any(all(map(form.fullmatch, lines[1:])) for form in SINGLE_COLUMN_VALUES):
        return ";"
    for best in detect_delimiters(sample, _count_consistent_rows):
        return next(
            (other for other in DELIMITERS[: DELIMITERS.index(best)] if _has_priority(sample, other, best)), best
        )
    # A file of one column is read with a delimiter that it does not contain, if there is one.
    return next((delimiter for delimiter in DELIMITERS if delimiter not in sample), DELIMITERS[0])


def _count_consistent_rows(rows: Rows) -> int:
    """Return the highest number of rows that have the same number of fields, if that is more than one."""
    widths = [len(row) for row in islice(rows, SAMPLE_ROWS) if row]
    row_count = max(Counter(width for width in widths if width > 1).values(), default=0)
    # A list with a comma in a few of its lines is still one column.
    is_single_column = widths[:1] == [1] and row_count * 2 < widths.count(1) and widths.count(1) > 2
    return 0 if is_single_column else row_count


def _has_priority(sample: str, candidate: str, best: str) -> bool:
    """Return whether `candidate` is the delimiter, although short rows or titles give `best` more consistent rows."""
    rows, best_rows = (list(islice(split_rows(sample, delimiter), SAMPLE_ROWS)) for delimiter in (candidate, best))
    widths, best_widths = ([len(row) for row in table if len(row) > 1] for table in (rows, best_rows))
    if len(widths) * 2 <= len(best_widths):
        return False
    splits_as_many_rows = len(widths) >= len(best_widths)
    if best != ",":
        return splits_as_many_rows and (candidate == "\t" or max(widths) > max(best_widths))

    def has_only_value_commas(cell: str, allows_prose: bool) -> bool:
        return bool(DECIMAL_COMMA_NUMBER.fullmatch(cell)) or allows_prose and not re.search(r",\S", cell)

    return all(
        has_only_value_commas(cell, splits_as_many_rows or len(row) == 1) for row in rows for cell in row if "," in cell
    )


def list_single_column_warnings(values: Sequence[str]) -> list[str]:
    """Return a warning if `values`, the first of a file that is read as one column, look like several columns."""

    def has_equal_widths(delimiter: str | None) -> bool:
        widths = {len(value.split(delimiter)) for value in values}
        return len(values) > 1 and len(widths) == 1 and widths != {1}

    if any(", " in value for value in values):
        return ["It is read as one column. If its commas separate columns, use --delimiter ,"]
    if any(map(has_equal_widths, DELIMITERS)):
        return ["It is read as one column, because each line is in quotes. If it has several, remove those quotes."]
    if has_equal_widths(None) and any(map(NUMBER.fullmatch, values[-1].split())):
        return ["It is read as one column. If its spaces separate columns, use --delimiter ' '"]
    return []


def has_spaced_delimiters(sample: str, delimiter: str) -> bool:
    """Return whether a space follows every delimiter, as in `a, b, c`."""
    lines = "\n".join(re.sub('"[^"]*"', '"', sample).splitlines()[:SAMPLE_ROWS])
    return f"{delimiter} " in lines and not re.search(f"{re.escape(delimiter)}[^ \n]", lines)


def detect_escaped_characters(path: Path, encoding: str, sample: str, delimiter: str) -> str:
    """Return the characters that a backslash escapes in the file at `path`, or "" if backslashes are text.

    Some line must be valid only with escapes, and the file must be invalid without them.
    """
    lines = list(islice(_iter_escaped_lines(path, encoding, delimiter), MAX_ESCAPED_LINES))
    if not lines:
        return ""
    sample_lines = sample.splitlines()[:SAMPLE_ROWS]
    widths = Counter(_count_fields(line, delimiter, None) for line in sample_lines if line and "\\" not in line)
    width = max(widths, key=lambda width: (widths[width], width), default=0) or _count_fields(lines[0], delimiter, "\\")
    # In a quoted field that continues on another line, only an escape explains this sequence.
    inner_quote = re.compile(rf'\\"[^"\s{re.escape(delimiter)}]')

    def is_valid_only_with_escapes(line: str) -> bool:
        literal_width, escaped_width = (_count_fields(line, delimiter, escape) for escape in (None, "\\"))
        if literal_width:
            return literal_width != width == escaped_width
        return bool(escaped_width or inner_quote.search(line))

    if not any(map(is_valid_only_with_escapes, lines)) or _is_valid_without_escapes(path, encoding, delimiter, width):
        return ""
    characters = f'"{delimiter}\r\n'
    # R and PHP escape a quote, but not a backslash.
    has_literal_backslash = set(re.findall(r"(?s)\\(.)", "".join([sample, *lines]))) - set(characters + "\\Nnrt0Z'")
    return characters if has_literal_backslash else characters + "\\"


def _iter_escaped_lines(path: Path, encoding: str, delimiter: str) -> Iterator[str]:
    """Yield the lines that have a backslash before a quote or `delimiter`."""
    with path.open("rb") as binary_file:
        if not any(b"\\" in block for block in iter(lambda: binary_file.read(SCAN_BYTES), b"")):
            return
    escape = re.compile(rf'\\["{re.escape(delimiter)}]')
    with path.open(encoding=encoding, errors="replace") as file:
        while text := file.read(SCAN_BYTES) + file.readline(SCAN_BYTES):
            if escape.search(text):
                yield from filter(escape.search, text.split("\n"))


def _is_valid_without_escapes(path: Path, encoding: str, delimiter: str, width: int) -> bool:
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        try:
            rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            return not any(any(row[width:]) for row in rows)
        except csv.Error:
            return False


def _count_fields(line: str, delimiter: str, escape: str | None) -> int:
    """Return the number of fields in `line`, or 0 if it is not a complete, valid row."""
    try:
        return len(next(csv.reader([line], delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=True)))
    except csv.Error:
        return 0


def has_row_names(rows: Sequence[Sequence[str]], delimiter: str, has_quoted_header: bool) -> bool:
    """Return whether `rows`, the first of a file, are a header and rows that start with a name that it omits."""
    header, *body = [row for row in rows if row] or [[]]
    if not body or not all(header) or any(len(row) != len(header) + 1 for row in body):
        return False
    names = [row[0] for row in body]
    if not all(names) or len(set(names)) < len(names) or not any(row[-1].strip() for row in body):
        return False
    is_numbered = names == [str(number) for number in range(1, len(names) + 1)]
    # An unquoted decimal comma, or `Hansen, Ola`, also adds a field to every row.
    if delimiter == "," and not has_quoted_header:
        return False
    if is_numbered or delimiter == " ":
        return len(header) > 1 or has_quoted_header
    # Otherwise the first row may be a title, above a header of words or years.
    has_value = any(NUMBER.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in body[0][1:])
    return len(header) > 1 and has_value and not any(map(NUMBER.fullmatch, header))

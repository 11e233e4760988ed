"""The quoting that Python's CSV reader lacks: `""` as an empty string, literal backslashes, and undoubled quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from wholesum.files.text_arrays import EMPTY_STRING
from wholesum.registry.pii.arrays import find_matching_rows, get_offsets_and_bytes

# A lone surrogate, which decoded text never contains.
SENTINEL = "\ud800"
# The pattern of `find_joined_rows` grows with the number of columns.
MAX_PATTERN_COLUMNS = 200


def uses_minimal_quoting(sample: str, delimiter: str) -> bool:
    """Return whether only values that need quotes have them. A writer that quotes others also writes null as `""`."""
    ordinary_character = f'[^"\r\n{re.escape(delimiter)}]'
    return not any(re.fullmatch(f'"{ordinary_character}+"', quoted) for quoted in re.findall('(?:"[^"]*")+', sample))


def insert_sentinels(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Replace each `""` between delimiters with `SENTINEL`."""
    field_character = f"[^\r\n{re.escape(delimiter)}]"
    quoted_empty_field = re.compile(f'(?<!{field_character})""(?!{field_character})')
    return (quoted_empty_field.sub(SENTINEL, line) for line in lines)


def resolve_sentinels(row: list[str]) -> list[str]:
    """Replace `SENTINEL` with an empty string, or with a quote where it is part of a longer value."""
    return [EMPTY_STRING if cell == SENTINEL else cell.replace(SENTINEL, '"') for cell in row]


def escape_literal_backslashes(lines: Iterable[str], escaped_characters: str) -> Iterator[str]:
    """Double each backslash that precedes none of `escaped_characters`, because the CSV reader would drop it."""

    def escape_sequence(match: re.Match[str]) -> str:
        return match[0] if match[1] and match[1] in escaped_characters else match[0].replace("\\", "\\\\")

    sequence = re.compile(r"(?s)\\(.?)")
    return (sequence.sub(escape_sequence, line) for line in lines)


def split_undoubled_quotes(line: str, delimiter: str, skips_spaces: bool) -> list[str] | None:
    """Split one `line` whose inner quotes are not doubled. Returns None if a quoted field has no end in it."""
    separator = re.escape(delimiter)
    padding = "" if delimiter == " " else " *"
    field = re.compile(
        (" *+" if skips_spaces else "")
        + rf'(?:"(?P<doubled>(?:[^"]|"")*+)"{padding}'
        # `"Big" Joe` only starts with a quotation.
        + rf'|(?P<literal>(?!")[^{separator}]*+|"[^"{separator}]*+" [^"{separator}]*+)'
        + rf'|"(?P<undoubled>.*?)"{padding})(?:(?P<separator>{separator})|\Z)'
    )
    row, offset, line = [], 0, line.rstrip("\r\n")
    while match := field.match(line, offset):
        # A writer that doubles some quotes doubles all, so that field is truncated or continues on the next line.
        if '""' in (match["undoubled"] or ""):
            return None
        row.append((match["doubled"] or "").replace('""', '"') or match["literal"] or match["undoubled"] or "")
        if not match["separator"]:
            return row
        offset = match.end()
    return None


def find_joined_rows(columns: Sequence[pa.Array], delimiter: str) -> list[int]:
    """Return the indices of the rows in which a value is the end of one row, any complete rows, and another's start."""
    # In prose, a space follows a comma or a semicolon.
    separator = rf"\x{ord(delimiter):02x}"
    field = rf"(?:[^\s{separator}][^\n{separator}]*|\r)?"
    indices: set[int] = set()
    for index, array in enumerate(columns if 1 < len(columns) <= MAX_PATTERN_COLUMNS else []):
        if b"\n" in get_offsets_and_bytes(array)[1].tobytes():
            end = rf"[^\n{separator}]*(?:{separator}{field}){{{len(columns) - index - 1}}}\n"
            complete_row = rf"{field}(?:{separator}{field}){{{len(columns) - 1}}}\n"
            start = rf"(?:{field}{separator}){{{index}}}{field}"
            indices.update(find_matching_rows(array, f"^{end}(?:{complete_row})*{start}$").tolist())
    return sorted(indices)

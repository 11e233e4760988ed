"""Locates the header and the footer among the rows of a sheet or a CSV file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile, zip_longest

from wholesum.files.inference import dates, numbers
from wholesum.files.inference.column_types import is_null_marker
from wholesum.registry.pii import redact_identifiers
from wholesum.registry.pii.headers import is_name_list, is_personal_name

Row = Sequence[str]

MAX_PREAMBLE_ROWS = 30
SAMPLE_ROWS = 20
YEAR = re.compile(r"(19|20)\d\d")
NOTE = re.compile(r"(?i)(sources?|kilder?|font[ei]|not[ae]s?|merknad(er)?)\s*:|[*©#]|```|\(\d+ rows?\b")


def count_values(row: Row) -> int:
    """Return the number of cells in `row` that are not blank."""
    return sum(1 for cell in row if cell.strip())


def list_used_columns(rows: Iterable[Row]) -> list[int]:
    """Return the ascending indices of the columns that have a value in `rows`."""
    return sorted({column for row in rows for column, cell in enumerate(row) if cell.strip()})


def is_heading(cell: str, cells_below: Sequence[str]) -> bool:
    """Return whether `cell` differs in kind from `cells_below`, which are mostly numbers or dates."""
    if YEAR.fullmatch(cell):
        return not any(map(YEAR.fullmatch, cells_below))
    return classify_cell(cell) == "label" and cell not in cells_below


def classify_cell(cell: str) -> str | None:
    """Return "number", "date" or "label", or None for a blank cell or a null marker."""
    if not cell.strip() or is_null_marker(cell):
        return None
    return _classify_shape(re.sub(r"[0-9]", "9", cell.strip()[:80]))


@lru_cache(maxsize=4096)
def _classify_shape(shape: str) -> str:
    return "number" if numbers.is_number(shape) else "date" if dates.match_date(shape) else "label"


def find_typed_columns(rows: Sequence[Row]) -> dict[int, str]:
    """Return the kind of each column that has mostly numbers or mostly dates, by index."""
    counts: dict[int, Counter[str]] = {}
    for row in rows:
        for column, kind in enumerate(map(classify_cell, row)):
            if kind:
                counts.setdefault(column, Counter())[kind] += 1
    most_common_kinds = {column: count.most_common(1)[0][0] for column, count in counts.items()}
    return {column: kind for column, kind in most_common_kinds.items() if kind != "label"}


def _get_typical_value_count(rows: Sequence[Row]) -> int:
    value_counts = Counter(count for count in map(count_values, rows) if count)
    return max(value_counts, key=lambda count: (value_counts[count], count), default=0)


def find_header(rows: Sequence[Row]) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that row is a header."""
    value_counts = [count_values(row) for row in rows]
    # Titles can outnumber the rows of a short table, so they do not count as typical.
    typical_count = _get_typical_value_count(
        [row for row, value_count in zip(rows, value_counts, strict=True) if value_count > 1]
    )
    first = next(index for index, value_count in enumerate(value_counts) if value_count)
    start = next(
        (
            index
            for index, value_count in enumerate(value_counts)
            if value_count > 1 and value_count * 2 > typical_count
        ),
        first,
    )
    if start - first > MAX_PREAMBLE_ROWS:
        start = first
    for index in range(start + 1, min(start + MAX_PREAMBLE_ROWS, len(rows) - 1)):
        extra_cells = value_counts[index] - max(value_counts[start:index])
        if _is_better_header(rows, index, extra_cells):
            # Two columns above a wider table are keys and values that describe it.
            is_preamble = extra_cells > 0 and max(value_counts[start:index]) <= 2
            if rows[index] == rows[start] or (not is_preamble and _is_table(rows[start:index])):
                break
            start = index
    if not _is_data(rows[start], sample_rows_below(rows, start)):
        return start, True
    # A header with unnamed columns can be mistaken for a title.
    above = rows[start - 1] if start else []
    if count_values(above) > 1 or (count_values(above) == 1 and not above[0].strip() and typical_count == 2):
        return start - 1, True
    return start, False


def find_name_columns(header: Row, below: Sequence[Row]) -> set[int]:
    """Return the indices of the columns of personal names, if `header` is empty or has only text below it."""
    if header and find_typed_columns(below[:SAMPLE_ROWS]):
        return set()
    columns = zip_longest(header, *below, fillvalue="")
    return {column for column, cells in enumerate(columns) if is_name_list(cells)}


def sample_rows_below(rows: Sequence[Row], index: int) -> list[Row]:
    """Return the rows with a value among the `SAMPLE_ROWS` rows after `index`."""
    return [row for row in rows[index + 1 : index + 1 + SAMPLE_ROWS] if count_values(row)]


def is_comment(row: Row) -> bool:
    """Return whether `row` starts with `# `."""
    return bool(row) and row[0].startswith("# ")


def _is_better_header(rows: Sequence[Row], index: int, extra_cells: int) -> bool:
    """Require two of three signs: more cells than the rows above, a gap above the row, and typed values below it."""
    row = rows[index]
    follows_comments = not is_comment(row) and all(is_comment(above) for above in rows[:index] if count_values(above))
    is_separated = follows_comments or not count_values(rows[index - 1])
    if extra_cells < (0 if is_separated else 1):
        return False
    if any(cell.strip() and classify_cell(cell) != "label" and not YEAR.fullmatch(cell) for cell in row):
        return False
    typed_columns = find_typed_columns(sample_rows_below(rows, index))
    labels_typed_column = any(column < len(row) and classify_cell(row[column]) == "label" for column in typed_columns)
    return labels_typed_column or (
        is_separated and extra_cells > 0 and not _is_data(row, sample_rows_below(rows, index))
    )


def _is_table(rows: Sequence[Row]) -> bool:
    """Return whether `rows` are a header directly above at least two rows of typed values."""
    header, *below = takewhile(count_values, rows)
    return any(
        column < len(header)
        and is_heading(header[column], cells := [row[column] for row in below if column < len(row)])
        and list(map(classify_cell, cells)).count(kind) > 1
        for column, kind in find_typed_columns(below).items()
    )


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    if any(redact_identifiers(cell) != cell for cell in row):
        return True
    name_columns = {column for column, cell in enumerate(row) if is_personal_name(cell)}
    if name_columns and name_columns & find_name_columns(row, below):
        return True
    typed_columns = {column: kind for column, kind in find_typed_columns(below).items() if column < len(row)}
    cells = {column: row[column].strip() for column in typed_columns if classify_cell(row[column])}
    if not cells or any(classify_cell(cell) != typed_columns[column] for column, cell in cells.items()):
        return False
    if all(map(YEAR.fullmatch, cells.values())):
        return all(
            YEAR.fullmatch(other[column_index].strip())
            for other in below
            for column_index in cells
            if other[column_index:] and other[column_index]
        )
    # A header can number months, weeks or ages.
    is_sequence = list(cells.values()) in ([str(n + first) for n in range(len(cells))] for first in (0, 1))
    return not (is_sequence and len(cells) > 2 and classify_cell(row[0]) == "label")


def find_footer(rows: Sequence[Row]) -> int:
    """Return the index of the footer's first row among a table's last `rows`, or `len(rows)` if there is no footer."""
    typical_count, end = _get_typical_value_count([row for row in rows if count_values(row) > 1]), len(rows)
    if not typical_count:
        return end
    typed_columns = find_typed_columns(rows)
    for index in reversed(range(1, len(rows))):
        row = rows[index]
        if not count_values(row):
            # Every row below this empty row is sparse, or the loop would have ended.
            end = index
            continue
        column, cell = next((column, cell.strip()) for column, cell in enumerate(row) if cell.strip())
        has_value = any(classify_cell(row[column_index]) == kind for column_index, kind in typed_columns.items())
        if (
            count_values(row) > min(2, max(1, typical_count // 2))
            or has_value
            or (column in typed_columns and classify_cell(cell) != "label")
        ):
            break
        max_word_count = max(
            (len(other[column].split()) for other in rows[:index] if count_values(other) > 1), default=0
        )
        is_prose = typical_count > 2 and len(cell.split()) > max(3, max_word_count + 1)
        # Past the first column, one word can stand for a missing number.
        is_misfit = column in typed_columns and (column == 0 or " " in cell)
        if end == index + 1 and count_values(row) == 1 and (NOTE.match(cell) or is_misfit or is_prose):
            end = index
    return end

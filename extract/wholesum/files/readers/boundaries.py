"""Finds the rows below a table's header that repeat it, or that start another table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from wholesum.files import text_arrays
from wholesum.files.raw_table import Block
from wholesum.files.readers import layout
from wholesum.files.readers.headers import WORD
from wholesum.files.readers.layout import Row

# The header of another table, and the rows that are compared with it.
LOOKAHEAD_ROWS = 6


def to_rows(block: Block, start: int, end: int) -> list[Row]:
    """Return the rows of `block` from index `start` to before `end`, with "" for an empty cell."""
    return list(zip(*([cell or "" for cell in array[start:end].to_pylist()] for array in block), strict=True))


def _get_key(row: Row) -> list[tuple[int, str]]:
    """Concatenated files repeat their byte-order mark with their header."""
    return [(column, row[column].strip().lstrip("\ufeff").strip('"')) for column in layout.list_used_columns([row])]


def find_repeated_headers(block: Block, header_rows: Sequence[Row]) -> np.ndarray:
    """Return the indices of the rows of `block` that equal one of `header_rows`. One equal cell is not enough."""
    indices = set[int]()
    for key in map(_get_key, header_rows):
        if len(key) < 2 or key[-1][0] >= len(block):
            continue
        # Comparing lengths excludes nearly every row at little cost.
        is_candidate = np.ones(len(block[0]), bool)
        for column, text in key[:4]:
            is_candidate &= text_arrays.get_lengths(block[column]) >= len(text.encode())
        if not is_candidate.any():
            continue
        column, text = key[-1]
        candidates = pc.indices_nonzero(pc.match_substring(block[column], text)).to_pylist()
        indices.update(
            index
            for index in candidates
            if is_candidate[index] and _get_key(to_rows(block, index, index + 1)[0]) == key
        )
    return np.array(sorted(indices), np.int64)


def iter_table_starts(block: Block, value_counts: np.ndarray, header_rows: Sequence[Row]) -> Iterator[int]:
    """Yield the index of each other header that follows an empty row, with or without titles in between.

    `value_counts` has the number of non-empty cells in each row of `block`.
    """
    empty_indices = np.flatnonzero(value_counts == 0)
    if not len(empty_indices):
        return
    wide_indices, header_keys = np.flatnonzero(value_counts > 1), list(map(_get_key, header_rows))
    positions = np.unique(np.searchsorted(wide_indices, empty_indices))
    for index in wide_indices[positions[positions < len(wide_indices)]].tolist():
        if index + 2 < len(value_counts) and value_counts[index + 1] > 1 and value_counts[index + 2] > 1:
            row, *below = to_rows(block, index, index + LOOKAHEAD_ROWS)
            if _get_key(row) not in header_keys and _is_header(row, below):
                yield index


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if not all(layout.YEAR.fullmatch(cell) or layout.classify_cell(cell) == "label" for cell in cells):
        return False
    typed_columns = layout.find_typed_columns(below)
    headings = [
        row[column]
        for column, kind in typed_columns.items()
        if layout.is_heading(row[column], cells_below := [other[column] for other in below])
        and (WORD.match(row[column]) or layout.YEAR.fullmatch(row[column]))
        and list(map(layout.classify_cell, cells_below)).count(kind) > 1
    ]
    return len(set(headings)) * 2 > len(typed_columns) and headings != [cell for cell in cells if cell.isdigit()][:1]


def find_adjacent_table(header: Row, below: Sequence[Row]) -> int | None:
    """Return the first column of what may be a second table: past an empty column, with another number of rows."""
    columns = layout.list_used_columns([header, *below])
    for position in range(2, len(columns) - 1):
        column = columns[position]
        if column > columns[position - 1] + 1 and column not in layout.find_typed_columns(below):
            left, right = (
                [index for index, row in enumerate(below) if layout.count_values(row[side]) > 1]
                for side in (slice(column), slice(column, None))
            )
            if len(left) != len(right) and all(rows and rows == list(range(len(rows))) for rows in (left, right)):
                return column
    return None

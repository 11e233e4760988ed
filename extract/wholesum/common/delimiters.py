"""Detects the delimiter of CSV-like text, for people's files, saved cross tables and seeds."""

import csv
import io
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

# In order of precedence for a tie: a comma is the most likely to be part of a value.
DELIMITERS = "\t;|,"
MAX_HEADER_LINES = 20

Rows = Iterator[list[str]]


class Header(NamedTuple):
    """A header line: its zero-based index, its delimiter, and its lower-case column names."""

    line_index: int
    delimiter: str
    names: list[str]


def split_rows(text: str, delimiter: str) -> Rows:
    """Parse `text` leniently, ignoring the spaces after each delimiter."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def detect_delimiters(text: str, score_rows: Callable[[Rows], int]) -> list[str]:
    """Return the delimiters in `text` whose rows get the highest positive score, in order of precedence."""
    scores = {delimiter: score_rows(split_rows(text, delimiter)) for delimiter in DELIMITERS if delimiter in text}
    return [delimiter for delimiter, score in scores.items() if 0 < score == max(scores.values())]


def find_header(lines: Sequence[str], required_columns: Collection[str]) -> Header | None:
    """Return the first of `MAX_HEADER_LINES` lines that has all `required_columns`, ignoring case and quotes."""

    def has_required_columns(rows: Rows) -> bool:
        return {name.strip() for name in next(rows)}.issuperset(required_columns)

    for index, line in enumerate(lines[:MAX_HEADER_LINES]):
        text = line.lower().replace('"', "")
        for delimiter in detect_delimiters(text, has_required_columns):
            return Header(index, delimiter, [name.strip() for name in text.split(delimiter)])
    return None

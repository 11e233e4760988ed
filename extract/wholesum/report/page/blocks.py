"""The elements of a section. Their text is unescaped: the template escapes it."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

MAX_DISPLAYED_ROWS = 100
Figure = dict[str, Any]

# The CSS class of each status. Any other status is neutral.
STATUS_CLASSES = {
    **dict.fromkeys(("reconciled", "completed", "passed", "clear"), "good"),
    **dict.fromkeys(("waived", "reviewed", "accepted", "running"), "noted"),
    **dict.fromkeys(("incomplete", "flagged", "pending", "unscanned"), "warn"),
    **dict.fromkeys(("mismatch", "failed"), "bad"),
}


class Badge(NamedTuple):
    """A table cell that shows a status in its color."""

    status: str


class Table(NamedTuple):
    """The first rows of a result that has `total_row_count` rows, all of which `list_command` prints."""

    id: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    total_row_count: int = 0
    list_command: str = ""


class Chart(NamedTuple):
    """Plotly figures by name. If there are several, the reader selects one."""

    id: str
    title: str
    views: dict[str, Figure]
    note: str = ""


class Section(NamedTuple):
    """A part of the page, with a link in the navigation bar."""

    id: str
    title: str
    blocks: Sequence[Table | Chart]
    statistics: Sequence[str] = ()
    note: str = ""


def is_number(value: Any) -> bool:
    """Return whether `value` is formatted and aligned as a number."""
    return isinstance(value, int | float | Decimal)


def format_value(value: Any) -> str:
    """Return the text of a cell: at most four decimals, a time to the minute, and a dash for None."""
    if value is None:
        return "–"
    if is_number(value):
        return f"{value:,.4f}".rstrip("0").rstrip(".")
    return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else str(value)


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by the singular or plural of `noun`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""Rows as a table, CSV or JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from wholesum.common.encoding import escape_formula

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Escape the characters in `text` that a terminal would interpret as commands."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def format_cell(value: Any) -> str:
    """Return `value` as text: null is empty, and a number has no trailing zeros."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dict | list):
        return format_json(value)
    return str(value)


def format_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return `rows` as aligned text under a header. Columns that contain numbers are right-aligned."""
    import tabulate

    # tabulate takes these two options only as module attributes.
    vars(tabulate).update(MIN_PADDING=0, PRESERVE_WHITESPACE=True)
    rows = list(rows)
    alignments = [
        "right" if any(type(row[index]) in (int, float, Decimal) for row in rows) else "left"
        for index in range(len(columns))
    ]
    header, *cells = ([_format_table_cell(value) for value in row] for row in [columns, *rows])
    return tabulate.tabulate(cells, header, disable_numparse=True, colalign=alignments if rows else None)


def _format_table_cell(value: Any) -> str:
    if isinstance(value, datetime):
        value = value.replace(microsecond=0)
    return escape_control_characters(format_cell(value)).replace("\n", "\\n").replace("\t", "\\t")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream `rows` to stdout as CSV, with spreadsheet formulas escaped."""
    writer = csv.writer(sys.stdout)
    writer.writerow(map(escape_formula, columns))
    writer.writerows([format_cell(escape_formula(value)) for value in row] for row in rows)


def format_json(value: Any) -> str:
    """Return `value` as strict JSON. Dates, non-finite numbers and other types become strings."""
    return json.dumps(_to_json_value(value), ensure_ascii=False).encode(errors="backslashreplace").decode()


def _to_json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return str(value)
    if isinstance(value, Decimal):
        if value == int(value):
            return int(value)
        # A decimal that a float would round stays exact, as text.
        return float(value) if Decimal(repr(float(value))) == value else format_cell(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int | float) else str(value)

"""Quoting that is the same on DuckDB and PostgreSQL."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from wholesum.common.errors import WholesumError

# The drivers' own parameters are not used. DuckDB 0.8.1 imports pandas for the first one, which takes 0.26 s, longer
# than most commands, and its SQL `prepare` rejects DDL and scripts. psycopg2 also inserts literals on the client.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\?""", re.DOTALL)


def quote_identifier(*parts: str) -> str:
    """`quote_identifier("law", "ig_act")` gives `"law"."ig_act"`."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def quote_literal(value: object) -> str:
    """Return `value` as an SQL literal. Types other than numbers, dates and None become text."""
    if value is None:
        return "null"
    if isinstance(value, int):
        return f"({value})" if value < 0 else str(value)
    if isinstance(value, float):
        return f"cast('{value!r}' as double precision)"
    if isinstance(value, datetime):
        return f"{'timestamptz' if value.tzinfo else 'timestamp'} '{value.isoformat(sep=' ')}'"
    if isinstance(value, date):
        return f"date '{value.isoformat()}'"
    text = str(value)
    if "\0" in text:
        raise WholesumError("NUL-IN-TEXT", "A value contains a NUL character, which SQL does not allow.", "Remove it.")
    return "'" + text.replace("'", "''") + "'"


def bind_parameters(sql: str, parameters: Sequence[object]) -> str:
    """Replace each `?` of `sql` that is outside quotes and comments by the literal of its parameter."""
    if not parameters:
        return sql
    offsets = [match.start() for match in _TOKEN.finditer(sql) if match[0] == "?"]
    parts: list[str] = []
    start = 0
    for offset, value in zip(offsets, parameters, strict=True):
        parts += sql[start:offset], quote_literal(value)
        start = offset + 1
    return "".join(parts) + sql[start:]

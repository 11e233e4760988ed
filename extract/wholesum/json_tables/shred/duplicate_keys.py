"""Rejects an object that has two values for one key, of which a parser would keep only the last."""

import json
import re
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.json_tables.model import escape_text
from wholesum.json_tables.shred.chunks import Chunk, format_position
from wholesum.registry.pii import redact_identifiers

STRING_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|[{}]')
MAX_DISPLAYED_KEY_LENGTH = 80


def count_repeated_values(chunk: Chunk) -> int:
    """Count the values in `chunk` that repeat an equal member of their object, with all that is nested in them.

    Raises INGEST-JSON-PARSE-ERROR, with the line and the key, if the values of a duplicate key differ.
    """
    text = chunk.read()[chunk.in_array :].decode()
    repeated_count = object_count = 0

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeated_count, object_count
        object_count += 1
        if len(members := dict(pairs)) < len(pairs):
            members = {}
            for index, (key, value) in enumerate(pairs):
                if key in members and members[key] != value:
                    raise _make_error(chunk, key, len(text[: _find_key_offset(text, object_count, index)].encode()))
                repeated_count += _count_values(value) if key in members else 0
                members[key] = value
        return members

    # Numbers are compared as bytes: int() rejects very long ones, float() rounds, and True equals 1.
    decoder = json.JSONDecoder(
        object_pairs_hook=build_object, parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode
    )
    offset = 0
    while offset < len(text):
        offset = offset + 1 if text[offset] in " \t\r\n,]" else decoder.raw_decode(text, offset)[1]
    return repeated_count


def _count_values(value: Any) -> int:
    children = value.values() if type(value) is dict else value if type(value) is list else ()
    return 1 + sum(map(_count_values, children))


def _find_key_offset(text: str, object_number: int, key_index: int) -> int:
    """Return the offset of a key in the object that is closed as number `object_number`, counted from 1."""
    key_offsets: list[list[int]] = []
    for match in STRING_OR_BRACE.finditer(text):
        if match[2]:
            key_offsets[-1].append(match.start())
        elif match[0] == "{":
            key_offsets.append([])
        elif match[0] == "}":
            if not (object_number := object_number - 1):
                break
            key_offsets.pop()
    return key_offsets[-1][key_index]


def _make_error(chunk: Chunk, key: str, offset: int) -> WholesumError:
    position = format_position(chunk.file, chunk.offset + chunk.in_array + offset)
    name = escape_text(redact_identifiers(key)[:MAX_DISPLAYED_KEY_LENGTH])
    return WholesumError(
        "INGEST-JSON-PARSE-ERROR",
        f'{position}: the duplicate key "{name}" has another value than earlier in its object.',
        "Rename one of the two, or put their values in an array. Nothing was landed.",
    )

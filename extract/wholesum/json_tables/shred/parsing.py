"""Parses a chunk's records: with orjson, or with the standard library where orjson would round a number or fails."""

import io
import json
import re
from itertools import filterfalse
from typing import Any

import numpy as np
import orjson

from wholesum.common.errors import WholesumError
from wholesum.json_tables.model import MAX_DEPTH, NON_FINITE_NUMBERS
from wholesum.json_tables.shred.chunks import WHITESPACE, Chunk, format_position, scan_structure
from wholesum.json_tables.shred.numbers import parse_fraction, parse_integer

# orjson recurses without a limit, and this depth is well within the stack size.
MAX_SAFE_DEPTH = 5000
SKIP_WHITESPACE = re.compile(r"[ \t\r\n]*")
# Common causes of a parse error, by the text at its offset.
CAUSES = {
    ("//", "/*", "#"): "JSON has no comments",
    ("```",): "a Markdown fence is not JSON",
    ("'", "“"): "JSON strings take straight double quotes",
    ("\ufeff",): "this is a byte order mark, as where files were joined, so pass each file separately",
}


def parse_with_orjson(chunk: Chunk) -> tuple[list[Any], bytes] | None:
    """Return the records of `chunk` and their text, or None if orjson rejects it. Long numbers become floats."""
    text = _read_bracketed(chunk)
    documents = [text] if chunk.in_array else list(filterfalse(bytes.isspace, io.BytesIO(text)))
    if any(map(_has_many_brackets, (document for document in documents if len(document) > 4 * MAX_SAFE_DEPTH))):
        check_depth(chunk)
    try:
        return _extract_records(chunk, list(map(orjson.loads, documents))), text
    except orjson.JSONDecodeError:
        return None


def parse_exactly(chunk: Chunk) -> list[Any]:
    """Return the records of `chunk`, or raise with the line and column of the error.

    Several times slower than orjson, but it preserves long numbers, and accepts NaN, Infinity and multi-line records.
    """
    try:
        text = _read_bracketed(chunk).decode()
    except UnicodeDecodeError as error:
        raise _make_parse_error(chunk, error.start, "the text is not UTF-8", "Save the file as UTF-8.") from None
    decoder = json.JSONDecoder(
        parse_int=parse_integer, parse_float=parse_fraction, parse_constant=NON_FINITE_NUMBERS.__getitem__
    )
    values, start, previous = [], _skip_whitespace(text, 0), None
    try:
        while start < len(text):
            value, end = decoder.raw_decode(text, start)
            values.append(value)
            previous, start = start, _skip_whitespace(text, end)
        return _extract_records(chunk, values)
    except RecursionError:
        check_depth(chunk)
        raise
    except json.JSONDecodeError as error:
        offset, problem = error.pos, error.msg.removesuffix(" at").removesuffix(" starting")
        problem = problem[0].lower() + problem[1:]
        is_ndjson = previous is not None and "\n" not in text[previous:start].rstrip()
        if is_ndjson and "\n" in text[start:offset]:
            offset, problem = text.index("\n", start), "the line ends before its record does"
    before, rest = text[max(0, offset - 200) : offset].rstrip(), text[offset : offset + 3]
    if before.endswith(",") and rest.startswith(("]", "}")):
        problem += "; JSON allows no comma before a closing bracket"
    problem += next((f"; {cause}" for start, cause in CAUSES.items() if rest.startswith(start)), "")
    raise _make_parse_error(chunk, len(text[:offset].encode()), problem)


def check_depth(chunk: Chunk) -> None:
    """Raise if a value in `chunk` is nested more than MAX_DEPTH levels deep."""
    offsets, _, depths = scan_structure(_read_bracketed(chunk))
    excess_indices = np.flatnonzero(depths > MAX_DEPTH + chunk.in_array)
    if len(excess_indices):
        position = format_position(chunk.file, chunk.offset + int(offsets[excess_indices[0]]))
        raise WholesumError(
            "INGEST-UNSUPPORTED-INPUT-FORMAT",
            f"{position}: values are nested more than {MAX_DEPTH} levels deep, or a bracket is never closed.",
            "Flatten the record, or store its deep part as a string. Nothing was landed.",
        )


def _read_bracketed(chunk: Chunk) -> bytes:
    text = chunk.read()
    return b"[" + text[1:] + b"]" * (not chunk.is_last) if chunk.in_array else text


def _extract_records(chunk: Chunk, values: list[Any]) -> list[Any]:
    if not chunk.in_array:
        return values
    if not values[0] and (text := chunk.read()).translate(None, WHITESPACE) != b"[]":
        raise _make_parse_error(chunk, len(text) - len(text[1:].lstrip(WHITESPACE)), "expecting value")
    return values[0]


def _has_many_brackets(document: bytes) -> bool:
    # Setting this bit turns [ into {.
    return np.count_nonzero(np.frombuffer(document, np.uint8) | 0x20 == ord("{")) > MAX_SAFE_DEPTH


def _skip_whitespace(text: str, start: int) -> int:
    match = SKIP_WHITESPACE.match(text, start)
    return match.end() if match else start


def _make_parse_error(chunk: Chunk, offset: int, problem: str, hint: str = "Correct the JSON there.") -> WholesumError:
    position = format_position(chunk.file, chunk.offset + offset)
    return WholesumError("INGEST-JSON-PARSE-ERROR", f"{position}: {problem}.", f"{hint} Nothing was landed.")

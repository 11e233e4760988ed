"""The types and constants that shredding, the views and reconstruction share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from wholesum.common.home import Home

# A member's key. The integers denote values that have no key in the document, and cannot equal a real key.
Key: TypeAlias = str | int
ELEMENT = 0  # A record or array element that is not an object.
ENTRIES = 1  # The members that an object keeps as rows of a child table, not as columns.
ENTRY_KEY = 2  # The key of such a member.

# The path from the records to one table: each segment is a key, and "object" or "array".
TablePath: TypeAlias = tuple[tuple[Key, str], ...]

# For each object that is stored as a map, the keys that are still columns.
Maps: TypeAlias = Mapping[TablePath, frozenset[str]]

# A value's kind: its JSON type, split wherever the split decides a column.
NULL, BOOL, INTEGER, PAST_DOUBLE, PAST_18_DIGITS, NUMBER, OBJECT, ARRAY, STRING, EMPTY, ESCAPED, DECIMAL = range(12)
KIND_BITS = 4
CONTAINERS = {OBJECT: "object", ARRAY: "array"}

MAX_DEPTH = 100
MAX_COLUMNS = 1600
WORKER_DIED_HINT = "Free some memory, or lower workers under [json] in the settings. Nothing was landed."


@dataclass(frozen=True, slots=True)
class NumberText:
    """The source text of a number that fits neither a 64-bit integer nor a double."""

    text: str


class NonFiniteNumber(float):
    """NaN or an infinity. orjson writes a plain float with such a value as null, and passes a subclass to `default`."""

    @property
    def text(self) -> str:
        """The constant that Python's `json` module writes."""
        return json.dumps(self)


# One instance of each, because containers compare their items by identity first, and NaN differs from itself.
NON_FINITE_NUMBERS = {text: NonFiniteNumber(text) for text in ("NaN", "Infinity", "-Infinity")}


class InputFile(NamedTuple):
    """An input at `path`. Messages refer to it by `name`."""

    name: str
    path: Path


class Limits(NamedTuple):
    """The size limits of one load."""

    max_keys: int
    max_tables: int
    max_record_mb: int

    @classmethod
    def from_settings(cls, home: Home) -> "Limits":
        """Read the limits from the `[json]` settings of `home`."""
        settings = home.settings.json
        max_keys = min(max(1, settings.max_keys), MAX_COLUMNS)
        return cls(max_keys, max(1, settings.max_tables), max(1, settings.max_record_mb))


def is_array(path: TablePath) -> bool:
    """Return whether the table at `path` has one row for each array element."""
    return bool(path) and path[-1][1] == "array"


def is_object(path: TablePath) -> bool:
    """Return whether every row at `path` is an object. Records and array elements can have any type."""
    return bool(path) and path[-1][1] == "object"


def format_segment(key: Key) -> str:
    """Return the name of `key` in a manifest path."""
    return key if isinstance(key, str) else {ELEMENT: "value", ENTRIES: "entries", ENTRY_KEY: "key"}[key]


def format_path(path: TablePath) -> str:
    """Return `path` as in the manifest, such as `stops[]` or `root`."""
    return ".".join(format_segment(key) + "[]" * (kind == "array") for key, kind in path) if path else "root"


def escape_text(text: str) -> str:
    """Return `text` with JSON escapes and no quotes. Databases reject NUL and unpaired surrogates."""
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="backslashreplace").decode()


def format_member_path(path: TablePath, key: Key) -> str:
    """Return the path of the member `key` of the table at `path`, such as `stops[].at`."""
    segments = [format_path(path)] * bool(path) + [format_segment(key)] * (key != ELEMENT)
    return make_storable(".".join(segments) or "value")


def make_storable(name: str) -> str:
    """Escape the NUL characters and unpaired surrogates of `name`."""
    return name.replace("\0", "\\u0000").encode(errors="backslashreplace").decode()

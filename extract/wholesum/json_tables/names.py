"""Names that are valid and distinct in DuckDB, PostgreSQL, Exasol and case-insensitive file systems."""

import hashlib
import json
import re
from collections.abc import Iterable
from itertools import count
from pathlib import PurePath

from wholesum.json_tables.model import TablePath, format_segment

MAX_NAME_BYTES = 63
POSTGRES_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
UNSAFE_IN_TABLE = re.compile("[^A-Za-z0-9_-]")
# dbt can quote none of these in a table's name.
UNSAFE_IN_STEM = re.compile('["{}\0-\x1f\x7f\ud800-\udfff]')
UNSAFE_IN_COLUMN = re.compile("[|\0-\x1f\x7f\ud800-\udfff]")


class Namespace:
    """Allocates names that are unique, ignoring case, and at most `max_bytes` long."""

    def __init__(self, reserved_names: Iterable[str] = (), max_bytes: int = MAX_NAME_BYTES) -> None:
        self._reserved_names = {name.lower() for name in reserved_names}
        self._max_bytes = max_bytes

    def claim(self, preferred_name: str, identity: object, suffix: str = "") -> str:
        """Return `preferred_name + suffix`. If that is in use or too long, insert a hash of `identity`."""
        name = preferred_name + suffix
        for attempt in count():
            if name.lower() not in self._reserved_names and len(name.encode()) <= self._max_bytes:
                break
            hash_suffix = f"_{_hash_identity([identity, attempt])}{suffix}"
            name = _truncate_name(preferred_name, self._max_bytes - len(hash_suffix)) + hash_suffix
        self._reserved_names.add(name.lower())
        return name


def _truncate_name(name: str, max_bytes: int) -> str:
    """Remove the middle of `name`, because the end of a path is its most specific part."""
    text, head_bytes = name.encode(), max_bytes // 3
    if len(text) <= max_bytes:
        return name
    return (text[:head_bytes] + b"__" + text[head_bytes + 2 - max_bytes :]).decode(errors="ignore")


def _hash_identity(identity: object) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]


def escape_percent(text: str, unsafe: re.Pattern[str]) -> str:
    """Replace each character of `text` that matches `unsafe` by its UTF-8 bytes as `%XX`."""
    return unsafe.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode(errors="surrogatepass")), text)


def make_table_name(stem: str, path: TablePath) -> str:
    """Return the contract's name for the table at `path`, before collisions are resolved."""
    segments = (escape_percent(format_segment(key), UNSAFE_IN_TABLE) + "_arr" * (kind == "array") for key, kind in path)
    return "_".join([stem, *segments])


def make_root_name(stem: str) -> str:
    """Return the name of the root table. It is claimed first, so only its length can change it."""
    return Namespace().claim(stem, ())


def make_file_stem(stem: str, path: TablePath) -> str:
    """Return the contract's Parquet file stem for the table at `path`, before collisions are resolved."""
    segments = (escape_percent(format_segment(key), UNSAFE_IN_TABLE) + "[]" * (kind == "array") for key, kind in path)
    return ".".join([stem, *segments])


def make_column_name(key: str, reserved: Iterable[str]) -> str:
    """Return the column name for `key`. A name in `reserved` gets a trailing underscore."""
    if not key:
        return "_empty"
    return escape_percent(key, UNSAFE_IN_COLUMN) + "_" * (key.lower() in reserved)


def extract_stem(filename: str) -> str:
    """Return `filename` without its extension and `.gz`, escaped for use as a table name."""
    stem = PurePath(re.sub(r"(?i)(?<=.)\.gz$", "", filename)).stem
    return escape_percent(stem, UNSAFE_IN_STEM) or "records"


def normalize_family_name(name: str) -> str:
    """Return `name` as the prefix of a schema name that needs no quoting: lower case, 40 bytes at most."""
    slug = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_") or _hash_identity(name)
    if not slug[0].isalpha() or f"{slug}_".startswith("pg_"):
        slug = f"n_{slug}"
    return slug if len(slug) <= 40 else f"{slug[:31].rstrip('_')}_{_hash_identity(slug)}"

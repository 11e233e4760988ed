"""Reads GeoJSON. Each feature is a row with its id, its properties, its geometry as GeoJSON text, and the CRS."""

import codecs
import json
import mmap
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import ijson
import orjson

from wholesum.common.errors import WholesumError
from wholesum.files import text_arrays
from wholesum.files.raw_table import Batch, RawTable, check_column_count
from wholesum.files.readers.row_counts import count_features
from wholesum.registry.pii import redact_identifiers

BLOCK_BYTES, BLOCK_ROWS = 4 << 20, 10_000
MAX_DEPTH = 200
MAX_DISPLAYED_KEY_LENGTH = 80
STANDARD_MEMBERS = {"type", "id", "properties", "geometry", "geometry_name", "bbox", "crs"}
GEOMETRY_MEMBERS = {"type", "coordinates", "geometries", "bbox", "crs"}
DEFAULT_CRS = "urn:ogc:def:crs:OGC:1.3:CRS84"
# No property's label starts with a space, so these cannot collide with one.
FEATURE_ID, GEOMETRY, CRS = " feature id", " geometry", " crs"
# Python writes these constants, which ijson rejects. It reads them as numbers that no writer produces.
SENTINELS = {"NaN": "0E-999999999", "Infinity": "1E+999999999", "-Infinity": "-1E+999999999"}
CONSTANTS = {sentinel: constant for constant, sentinel in SENTINELS.items()}
# Up to the next constant outside a string, in steps of bounded size.
UNTIL_CONSTANT = re.compile(rb'((?:[^"NI]{1,256}+|"(?:[^"\\]++|\\.)*+"){0,256}+)(NaN|Infinity|[NI])?', re.S)


def read_geojson(path: Path) -> RawTable:
    """Read the FeatureCollection or Feature at `path`."""
    table = RawTable(unscanned_labels={GEOMETRY, CRS})
    table.batches = _iter_batches(path, table)
    return table


class _ConstantReplacer:
    """A stream of `content` with `SENTINELS` in place of the constants."""

    def __init__(self, content: mmap.mmap, offset: int) -> None:
        self._content, self._offset, self._pending = content, offset, bytearray()

    def tell(self) -> int:
        return self._offset

    def read(self, size: int) -> bytes:
        while len(self._pending) < size and (match := UNTIL_CONSTANT.match(self._content, self._offset)) and match[0]:
            ending = (match[2] or b"").decode()
            self._pending += match[1] + SENTINELS.get(ending, ending).encode()
            self._offset = match.end()
        block = bytes(self._pending[:size])
        del self._pending[:size]
        return block


@contextmanager
def _open_json(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for ijson."""
    with _open_without_bom(path) as file:
        if not _contains_any(path, b"NaN", b"Infinity"):
            yield file
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield cast(BinaryIO, _ConstantReplacer(content, file.tell()))


def _contains_any(path: Path, *words: bytes) -> bool:
    window, overlap = b"", max(map(len, words))
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            window = window[-overlap:] + chunk
            if any(word in window for word in words):
                return True
    return False


@contextmanager
def _open_without_bom(path: Path) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        yield file


def _read_member(path: Path, name: str) -> Any:
    # A byte search detects an absent member faster than a full pass of the parser.
    if not _contains_any(path, f'"{name}"'.encode()):
        return None
    with _open_json(path) as file:
        return next(ijson.items(file, name), None)


def _check_depth(path: Path) -> None:
    """Check the nesting from the brackets alone, because the parser's memory is quadratic in the depth."""
    other_bytes, translation = bytes(set(range(256)) - set(b"[]{}")), bytes.maketrans(b"{", b"[")
    with path.open("rb") as file:
        while chunk := file.read(BLOCK_BYTES):
            if b"[" * MAX_DEPTH in chunk.translate(translation, other_bytes):
                raise _make_error(f"It is nested more than {MAX_DEPTH} levels deep.")


def _make_error(problem: str) -> WholesumError:
    return WholesumError("BAD-GEOJSON", problem, "Export it again, or load it as it is with `wholesum json ingest`.")


def _iter_batches(path: Path, table: RawTable) -> Iterator[Batch]:
    value_types: defaultdict[str, set[type]] = defaultdict(set)
    rows: list[dict[str, Any]] = []
    feature_number = block_start = 0
    _check_depth(path)
    try:
        prefix = {"FeatureCollection": "features.item", "Feature": ""}.get(str(_read_member(path, "type")))
        if prefix is None:
            raise _make_error("It is neither a FeatureCollection nor a Feature.")
        crs = _get_crs_name(_read_member(path, "crs")) or DEFAULT_CRS
        with _open_json(path) as file:
            for feature_number, feature in enumerate(_iter_features(file, prefix), start=1):
                rows.append(_flatten_feature(feature, feature_number, crs, isinstance(file, _ConstantReplacer)))
                if not _is_only_coordinates(feature.get("geometry") or {}):
                    table.unscanned_labels.discard(GEOMETRY)
                if file.tell() - block_start >= BLOCK_BYTES or len(rows) == BLOCK_ROWS:
                    yield _to_batch(rows, value_types)
                    rows, block_start = [], file.tell()
        if not feature_number and _read_member(path, "features") != []:
            raise _make_error("It has no list of features.")
        yield _to_batch(rows, value_types)
    except (ijson.JSONError, orjson.JSONEncodeError, ValueError, RecursionError):
        # The parser's own message quotes the text around the error.
        raise _make_error(f"It is not valid JSON, or is nested too deeply, after feature {feature_number}.") from None
    with _open_without_bom(path) as file:
        table.input_row_count = count_features(file) if prefix else 1
    table.labels = [label for label in value_types if label not in (GEOMETRY, CRS)] + [GEOMETRY, CRS]
    for label, types in value_types.items():
        types.discard(type(None))
        if types != {bool}:
            table.declared_types[label] = "number" if types <= {int, Decimal} else "string"


def _iter_features(file: BinaryIO, prefix: str) -> Iterator[Any]:
    """Yield the features at `prefix`. Raises BAD-GEOJSON if one has two values for a key, at any depth."""
    # ijson parses ahead, so each duplicate is reported when the feature that contains its object is reached.
    duplicates: dict[int, tuple[Any, str]] = {}

    class CheckedObject(dict[str, Any]):
        def __setitem__(self, key: str, value: Any) -> None:
            if (first := self.setdefault(key, value)) is not value and repr(first) != repr(value):
                duplicates[id(self)] = self, key

    def find_duplicate_key(value: Any) -> str | None:
        if id(value) in duplicates:
            return duplicates[id(value)][1]
        children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return next((key for key in map(find_duplicate_key, children) if key is not None), None)

    for number, feature in enumerate(ijson.items(file, prefix, map_type=CheckedObject), start=1):
        if duplicates and (key := find_duplicate_key(feature)) is not None:
            name = json.dumps(redact_identifiers(key)[:MAX_DISPLAYED_KEY_LENGTH], ensure_ascii=False)
            message = f"Feature {number} has the duplicate key {name}, with different values."
            raise WholesumError("BAD-GEOJSON", message, "Rename one of the two, or put their values in an array.")
        yield feature


def _is_only_coordinates(geometry: Any) -> bool:
    return (
        isinstance(geometry, dict)
        and GEOMETRY_MEMBERS.issuperset(geometry)
        and all(map(_is_only_coordinates, geometry.get("geometries") or ()))
    )


def _get_crs_name(crs: Any) -> str | None:
    properties = crs.get("properties") if isinstance(crs, dict) else None
    return str(properties.get("name") or _to_text(crs)) if isinstance(properties, dict) else _to_text(crs)


def _flatten_feature(feature: Any, feature_number: int, crs: str, has_constants: bool) -> dict[str, Any]:
    if not isinstance(feature, dict) or not isinstance(feature.get("properties") or {}, dict):
        raise _make_error(f"Feature {feature_number} is not an object with properties.")
    values = feature.get("properties") or {}
    if min(values, default="a") < "!":
        values = {f"_{key}" if key[:1] == " " else key: value for key, value in values.items()}
    if "id" in feature:
        values = {FEATURE_ID: feature["id"], **values}
    if not STANDARD_MEMBERS.issuperset(feature):
        # Some writers put further attributes beside the properties.
        values |= {f" {key} member": value for key, value in feature.items() if key not in STANDARD_MEMBERS}
    if geometry := feature.get("geometry"):
        values[GEOMETRY] = (
            _serialize_json(geometry) if has_constants else orjson.dumps(geometry, default=float).decode()
        )
        values[CRS] = _get_crs_name(feature.get("crs")) or crs
    return values


def _to_text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, str):
        return value or text_arrays.EMPTY_STRING
    if type(value) in (int, Decimal):
        return CONSTANTS.get(text := str(value), text)
    return _serialize_json(value)


def _serialize_json(value: Any) -> str:
    """Return compact JSON. A number is written as a float only if that is the same number."""
    if isinstance(value, dict):
        members = (f"{_serialize_json(key)}:{_serialize_json(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_serialize_json, value)) + "]"
    if isinstance(value, Decimal):
        text, shortest = str(value), repr(float(value))
        return CONSTANTS.get(text) or (shortest if Decimal(shortest) == value else text)
    return str(value) if type(value) is int else orjson.dumps(value).decode()


def _to_texts(values: list[Any], types: set[type]) -> list[str | None]:
    """Return `_to_text` of each value, with no Python call for each if they all have one scalar type."""
    if types == {str} and all(values):
        return values
    if types <= {int, Decimal}:
        texts = list(map(str, values))
        return list(map(CONSTANTS.get, texts, texts))
    return list(map(_to_text, values))


def _to_batch(rows: list[dict[str, Any]], value_types: defaultdict[str, set[type]]) -> Batch:
    labels, columns = dict.fromkeys([*chain.from_iterable(rows), GEOMETRY]), {}
    check_column_count(len(labels))
    for label in labels:
        values = [row.get(label) for row in rows]
        value_types[label] |= (types := set(map(type, values)))
        columns[label] = text_arrays.to_text_array(_to_texts(values, types))
    return columns

"""Converts the columns of a Parquet file to types that both databases have, or else to text."""

import json
import math
import struct
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa

from wholesum.database.infinite_dates import get_ticks
from wholesum.files import text_arrays
from wholesum.files.readers.parquet_instants import format_instants, is_instant_type


class Leaf(NamedTuple):
    """A physical column. If `texts` is set, it replaces Arrow's values, and `is_text` tells whether they stay text."""

    logical_type: str
    texts: Iterator[str | None] | None = None
    is_text: bool = False


def list_leaf_types(data_type: pa.DataType) -> list[pa.DataType]:
    """Return the type of each physical Parquet column that stores `data_type`."""
    data_type = getattr(data_type, "storage_type", data_type)
    fields = map(data_type.field, range(data_type.num_fields))
    return [leaf_type for field in fields for leaf_type in list_leaf_types(field.type)] or [data_type]


def convert_array(array: pa.Array, leaves: Iterator[Leaf]) -> pa.Array:
    """Convert `array`, and consume its physical columns from `leaves`."""
    array = _unwrap_array(array)
    if array.type.num_fields:
        values = _list_json_values(array, leaves)
        return text_arrays.to_text_array(
            [None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values]
        )
    leaf = next(leaves)
    if leaf.texts is None:
        return _convert_leaf(array, leaf.logical_type)
    texts = text_arrays.to_text_array(list(islice(leaf.texts, len(array))))
    return texts if leaf.is_text else _convert_timestamps(texts.cast(array.type))


def _unwrap_array(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        return _unwrap_array(array.dictionary_decode())
    return _unwrap_array(array.storage) if isinstance(array, pa.ExtensionArray) else array


def _convert_leaf(array: pa.Array, logical_type: str) -> pa.Array:
    data_type, types = array.type, pa.types
    if types.is_boolean(data_type) or (types.is_decimal128(data_type) and 0 <= data_type.scale <= data_type.precision):
        return array
    if types.is_integer(data_type):
        return array.cast(pa.decimal128(20, 0) if types.is_uint64(data_type) else pa.int64())
    if types.is_floating(data_type):
        # A direct cast would turn a single-precision 0.1 into 0.10000000149.
        return array if types.is_float64(data_type) else array.cast(pa.string()).cast(pa.float64())
    if types.is_date(data_type):
        return array.cast(pa.date32())
    if types.is_timestamp(data_type):
        return _convert_timestamps(array)
    if types.is_duration(data_type):
        return text_arrays.to_text_array(
            [None if ticks is None else f"{ticks} {data_type.unit}" for ticks in array.view(pa.int64()).to_pylist()]
        )
    if types.is_binary(data_type) or types.is_large_binary(data_type) or types.is_fixed_size_binary(data_type):
        format_value = {"UUID": _format_uuid, "Interval": _format_interval}.get(logical_type, _format_binary)
        return text_arrays.to_text_array(
            [None if value is None else format_value(value) for value in array.to_pylist()]
        )
    return array.cast(pa.string())


def _convert_timestamps(array: pa.Array) -> pa.Array:
    target_type = pa.timestamp("us", array.type.tz and "UTC")
    ticks, is_infinite = get_ticks(array)
    if not is_infinite.any():
        return array.cast(target_type)
    microseconds = np.where(is_infinite, 0, ticks).astype(f"datetime64[{array.type.unit}]").astype("datetime64[us]")
    ticks = np.where(is_infinite, np.sign(ticks) * np.iinfo(np.int64).max, microseconds.view(np.int64))
    return pa.array(ticks, mask=array.is_null().to_numpy(zero_copy_only=False)).view(target_type)


def _format_uuid(value: bytes) -> str:
    return str(UUID(bytes=value))


def _format_interval(value: bytes) -> str:
    """Return a literal that both databases cast to `interval`."""
    months, days, milliseconds = struct.unpack("<iiI", value)
    minutes, milliseconds = divmod(milliseconds, 60_000)
    return f"{months} months {days} days {minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def _format_binary(value: bytes) -> str:
    """Return UTF-8 as text, so that it is scanned, and other bytes as hex. Old writers store strings as binary."""
    text = value.decode(errors="replace")
    if "\0" in text or "\ufffd" in text or text.startswith("\\x"):
        return f"\\x{value.hex()}"
    return text or text_arrays.EMPTY_STRING


def _list_json_values(array: pa.Array, leaves: Iterator[Leaf]) -> list[Any]:
    array = _unwrap_array(array)
    values: list[Any]
    if pa.types.is_struct(array.type):
        names = [field.name for field in array.type]
        children = [_list_json_values(child, leaves) for child in array.flatten()]
        values = [dict(zip(names, row, strict=True)) for row in zip(*children, strict=True)]
    elif pa.types.is_fixed_size_list(array.type):
        items, size = _list_json_values(array.values, leaves), array.type.list_size
        values = [items[index * size : (index + 1) * size] for index in range(array.offset, array.offset + len(array))]
    elif array.type.num_fields:
        items = _list_json_values(array.values, leaves)
        if pa.types.is_map(array.type):
            items = [list(entry.values()) for entry in items]
        values = [items[start:end] for start, end in pairwise(array.offsets.to_pylist())]
    else:
        return _list_json_leaves(array, next(leaves))
    return [None if is_null else value for value, is_null in zip(values, array.is_null().to_pylist(), strict=True)]


def _list_json_leaves(array: pa.Array, leaf: Leaf) -> list[Any]:
    if leaf.texts is not None:
        return list(islice(leaf.texts, len(array)))
    if is_instant_type(array.type) and get_ticks(array)[1].any():
        return format_instants(array)
    values = (array if pa.types.is_integer(array.type) else _convert_leaf(array, leaf.logical_type)).to_pylist()
    if pa.types.is_floating(array.type):
        # JSON has no such numbers. As strings, both databases cast them to a double.
        return [value if value is None or math.isfinite(value) else json.dumps(value) for value in values]
    return list(values)

"""Shreds records into one segment for each table.

A segment lists its cells row by row, regardless of key. The work for a table is then a fixed number of vectorized
steps for any number of columns, and no column needs a name or type before the entire input has been read.
"""

import re
from array import array
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wholesum.json_tables import model
from wholesum.json_tables.model import CONTAINERS, ELEMENT, ENTRIES, ENTRY_KEY, KIND_BITS, Key, Limits, Maps, TablePath

PYTHON_KINDS = {
    type(None): model.NULL,
    bool: model.BOOL,
    int: model.INTEGER,
    float: model.NUMBER,
    model.NonFiniteNumber: model.NUMBER,
    str: model.STRING,
    dict: model.OBJECT,
    list: model.ARRAY,
    model.NumberText: model.DECIMAL,
}
TYPE_ADDRESSES = np.array(sorted(map(id, PYTHON_KINDS)), np.uintp)
KIND_BY_ADDRESS = np.array([PYTHON_KINDS[kind] for kind in sorted(PYTHON_KINDS, key=id)], np.uint8)
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
NO_STRINGS = pa.Array.from_buffers(pa.string(), 0, [None, pa.py_buffer(bytes(4)), pa.py_buffer(b"")])


class Cells(NamedTuple):
    """The cells of one segment.

    A cell's slot is its key's index and its kind. Its word is the value's 64 bits, its index in `strings`, its
    array's length, or its object's row in the child table, counted from 1 within the chunk.
    """

    keys: list[Key]
    per_row: np.ndarray
    slots: np.ndarray
    words: np.ndarray
    strings: pa.StringArray
    # In array tables: the length of each array, and the row that owns it.
    array_lengths: np.ndarray
    array_owners: np.ndarray


class Summary(NamedTuple):
    """The statistics of one segment."""

    path: TablePath
    row_count: int
    # Each key with the kind of its first value, in order of first appearance.
    first_kinds: dict[Key, int]
    counts: dict[tuple[Key, int], int]
    # The first record, counted within the chunk, with an escaped string or a number kept as text.
    first_records: dict[tuple[Key, int], int]


class DepthLimitError(Exception):
    """A record is nested more than MAX_DEPTH levels deep."""


class _Rows(NamedTuple):
    path: TablePath
    values: list[Any]
    records: np.ndarray
    array_lengths: np.ndarray = np.empty(0, np.int32)
    array_owners: np.ndarray = np.empty(0, np.int32)


def shred_records(records: list[Any], maps: Maps, limits: Limits) -> Iterator[tuple[Summary, Cells | None]]:
    """Yield the segment of each table, parents first.

    Past one of `limits`, cells or tables are omitted. `SchemaStatistics` then detects a map, and the pass restarts.
    """
    queue = deque([_Rows((), records, np.arange(len(records), dtype=np.int32))])
    for _ in range(limits.max_tables + 1):
        if not queue:
            return
        rows = queue.popleft()
        if sum(key != ENTRIES for key, _ in rows.path) >= model.MAX_DEPTH:
            raise DepthLimitError
        yield _shred_table(rows, maps.get(rows.path), limits.max_keys, queue)


def _shred_table(
    rows: _Rows, column_keys: frozenset[str] | None, max_keys: int, queue: deque[_Rows]
) -> tuple[Summary, Cells | None]:
    keys, key_indices, per_row, value_list = _flatten_rows(rows, column_keys)
    kinds = _classify_values(value_list)
    # Keys are numbered as they appear, so each first appearance is a new maximum.
    first_indices = np.searchsorted(np.maximum.accumulate(key_indices), np.arange(len(keys)))
    first_kinds = dict(zip(keys[: max_keys + 4], kinds[first_indices].tolist(), strict=False))
    if sum(isinstance(key, str) for key in first_kinds) > max_keys:
        return Summary(rows.path, len(per_row), first_kinds, {}, {}), None

    values = np.fromiter(value_list, object, len(value_list))
    present_kinds = np.flatnonzero(np.bincount(kinds)).tolist()
    words = np.ones(len(values), np.int64)
    _fill_numbers(values, kinds, present_kinds, words)
    strings = _fill_strings(values, kinds, present_kinds, words)
    slots = key_indices << KIND_BITS | kinds
    slot_counts = np.bincount(slots)
    used_slots = np.flatnonzero(slot_counts)
    counts, first_records, row_of_cell = {}, {}, None
    for slot, total in zip(used_slots.tolist(), slot_counts[used_slots].tolist(), strict=True):
        key, kind = keys[slot >> KIND_BITS], slot % (1 << KIND_BITS)
        counts[key, kind] = total
        if kind not in CONTAINERS and kind < model.ESCAPED:
            continue
        if row_of_cell is None:
            row_of_cell = np.repeat(np.arange(len(per_row), dtype=np.int32), per_row)
        indices = np.flatnonzero(slots == slot)
        owners = row_of_cell[indices]
        if kind not in CONTAINERS:
            first_records[key, kind] = int(rows.records[owners[0]])
            continue
        path, children, records = (*rows.path, (key, CONTAINERS[kind])), values[indices].tolist(), rows.records[owners]
        if kind == model.OBJECT:
            words[indices] = np.arange(1, total + 1)
            queue.append(_Rows(path, children, records))
        else:
            words[indices] = lengths = np.fromiter(map(len, children), np.int32, total)
            queue.append(_Rows(path, list(chain.from_iterable(children)), np.repeat(records, lengths), lengths, owners))
    cells = Cells(keys, per_row, slots.astype(np.uint16), words, strings, rows.array_lengths, rows.array_owners)
    return Summary(rows.path, len(per_row), first_kinds, counts, first_records), cells


def _flatten_rows(
    rows: _Rows, column_keys: frozenset[str] | None
) -> tuple[list[Key], np.ndarray, np.ndarray, list[Any]]:
    """Return the distinct keys, each cell's key index, each row's cell count, and each cell's value."""
    objects = rows.values
    if not model.is_object(rows.path):
        types = set(map(type, objects))
        if types and dict not in types:
            return [ELEMENT], np.zeros(len(objects), np.int32), np.ones(len(objects), np.int32), objects
        if len(types) > 1:
            objects = [value if type(value) is dict else {ELEMENT: value} for value in objects]
    if column_keys is not None:
        objects = [_fold_entries(members, column_keys) for members in objects]
    shapes = _Shapes()
    key_indices: list[bytes] = []
    values: list[Any] = []
    # One pass over the objects, because cache misses dominate the cost.
    for members in objects:
        key_indices.append(shapes[tuple(members)])
        values += members.values()
    per_row = np.fromiter(map(len, key_indices), np.int32, len(key_indices)) >> 2
    return list(shapes.indices_by_key), np.frombuffer(b"".join(key_indices), np.int32), per_row, values


class _Shapes(dict[tuple[Key, ...], bytes]):
    """Caches the key indices for each tuple of keys. Most objects share their keys with many others."""

    def __init__(self) -> None:
        self.indices_by_key: dict[Key, int] = defaultdict(count().__next__)

    def __missing__(self, keys: tuple[Key, ...]) -> bytes:
        key_indices = self[keys] = array("i", map(self.indices_by_key.__getitem__, keys)).tobytes()
        return key_indices


def _classify_values(values: list[Any]) -> np.ndarray:
    """Return each value's kind. An object array stores addresses, so one vectorized search maps all the types."""
    types = np.fromiter(map(type, values), object, len(values))
    return KIND_BY_ADDRESS[np.searchsorted(TYPE_ADDRESSES, np.frombuffer(types.tobytes(), np.uintp))]


def _fold_entries(members: dict[Key, Any], column_keys: frozenset[str]) -> dict[Key, Any]:
    """Move the members that are not in `column_keys` into an array of entries."""
    folded, entries = {}, []
    for key, value in members.items():
        if key in column_keys or type(key) is int:
            folded[key] = value
        else:
            entries.append({ENTRY_KEY: key, **value} if type(value) is dict else {ENTRY_KEY: key, ELEMENT: value})
    if entries:
        folded[ENTRIES] = entries
    return folded


def _fill_numbers(values: np.ndarray, kinds: np.ndarray, present_kinds: list[int], words: np.ndarray) -> None:
    if model.BOOL in present_kinds:
        indices = np.flatnonzero(kinds == model.BOOL)
        words[indices] = values[indices].astype(bool)
    if model.NUMBER in present_kinds:
        indices = np.flatnonzero(kinds == model.NUMBER)
        words[indices] = values[indices].astype(np.float64).view(np.int64)
    if model.INTEGER in present_kinds:
        indices = np.flatnonzero(kinds == model.INTEGER)
        words[indices] = integers = values[indices].astype(np.int64)
        sizes = np.abs(integers).view(np.uint64)
        if sizes.max() > np.uint64(2**53):
            kinds[indices[sizes > np.uint64(2**53)]] = model.PAST_DOUBLE
            kinds[indices[sizes >= np.uint64(10**18)]] = model.PAST_18_DIGITS


def _fill_strings(values: np.ndarray, kinds: np.ndarray, present_kinds: list[int], words: np.ndarray) -> pa.StringArray:
    if model.DECIMAL in present_kinds:
        indices = np.flatnonzero(kinds == model.DECIMAL)
        values[indices] = [number.text for number in values[indices]]
    elif model.STRING not in present_kinds:
        return NO_STRINGS
    indices = np.flatnonzero(kinds >= model.STRING)
    words[indices] = np.arange(len(indices))
    strings = _convert_storable_strings(values[indices])
    if strings is None:
        for cell in indices.tolist():
            if UNSTORABLE.search(values[cell]):
                values[cell], kinds[cell] = model.escape_text(values[cell]), model.ESCAPED
        strings = pa.array(values[indices], pa.string())
    offsets = np.frombuffer(strings.buffers()[1], np.int32, len(indices) + 1)
    kinds[indices[offsets[1:] == offsets[:-1]]] = model.EMPTY
    return strings


def _convert_storable_strings(texts: np.ndarray) -> pa.StringArray | None:
    try:
        strings = pa.array(texts, pa.string())
    except UnicodeError:
        return None
    text = np.frombuffer(strings.buffers()[2], np.uint8)
    return strings if np.count_nonzero(text) == len(text) else None

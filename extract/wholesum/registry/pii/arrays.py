"""Vectorised operations on Arrow's buffers. None builds an array from Python objects, which would import pandas."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii.identifiers import CARD_PREFIXES, PHONE_PREFIXES
from wholesum.registry.pii.normalization import normalize_buffers

_MIN_IDENTIFIER = 10**9
_FODSELSNUMMER_WEIGHTS = np.array([[3, 7, 6, 1, 8, 9, 4, 5, 2, 1, 0], [5, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1]], np.uint16)
_DATE = re.compile(rb"(\d{4}-\d\d-\d\d|\d\d[./]\d\d[./]\d{4})([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:\d\d)?)?)?")
_DOUBLED = np.array([0, 2, 4, 6, 8, 1, 3, 5, 7, 9], np.uint8)


def from_texts(texts: Sequence[str]) -> pa.Array:
    """Return a string array of `texts`. Lone surrogates are replaced."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def normalize_values(text: pa.Array) -> pa.Array:
    """Return `text` after `normalize_buffers`. If any value changes, nulls become empty."""
    offsets, data = get_offsets_and_bytes(text)
    new_offsets, new_data = normalize_buffers(offsets, data)
    if new_data is data:
        return text
    buffers = [None, pa.py_buffer(new_offsets.astype(np.int32)), pa.py_buffer(new_data)]
    return pa.Array.from_buffers(text.type, len(text), buffers)


def combine_chunks(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return `values` as one array."""
    if not isinstance(values, pa.ChunkedArray):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


def get_integers(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return the signed integers `values`, which have no null."""
    array, width = combine_chunks(values), values.type.bit_width // 8
    return np.frombuffer(array.buffers()[1] or b"", f"i{width}", len(array), array.offset * width)


def sample_rows(text: pa.Array, size: int) -> tuple[pa.Array, float]:
    """Return at most `size` evenly spaced non-empty values of `text`, and how many rows each stands for."""
    if len(text) <= size:
        return text, 1
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, text.offset * 4)
    rows = np.flatnonzero(offsets[1:] != offsets[:-1])
    if len(rows) <= size:
        return take_rows(text, rows), 1
    return take_rows(text, rows[np.arange(size) * len(rows) // size]), len(rows) / size


def format_integers(array: pa.Array, include_short: bool) -> pa.Array | None:
    """Return as text the integer values that are long enough to be an identifier, or all with `include_short`."""
    if pa.types.is_decimal(array.type):
        return array.cast(pa.string())
    type_code = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    width = array.type.bit_width // 8
    values = np.frombuffer(array.buffers()[1], f"{type_code}{width}", len(array), array.offset * width)
    if not include_short and values.max() < _MIN_IDENTIFIER:
        return None
    is_selected = values >= (0 if include_short else _MIN_IDENTIFIER)
    if type_code == "f":
        with np.errstate(invalid="ignore"):
            is_selected &= (values == np.floor(values)) & (values < 1e19)
    if array.null_count:
        is_selected &= _unpack_mask(array.is_valid())
    integers = values[is_selected].astype(np.uint64)
    return pa.Array.from_buffers(pa.uint64(), len(integers), [None, pa.py_buffer(integers)]).cast(pa.string())


def _unpack_mask(mask: pa.Array) -> np.ndarray:
    def unpack_bits(buffer: pa.Buffer) -> np.ndarray:
        bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=mask.offset + len(mask), bitorder="little")
        return bits[mask.offset :].view(bool)

    validity, values = mask.buffers()
    return unpack_bits(values) & unpack_bits(validity) if mask.null_count else unpack_bits(values)


def find_matching_rows(values: pa.Array, pattern: str) -> np.ndarray:
    """Return the indices of the binary `values` in which RE2 finds `pattern`."""
    if not len(values):
        return np.empty(0, np.int64)
    return np.flatnonzero(_unpack_mask(pc.match_substring_regex(values, pattern, ignore_case=True)))


def take_rows(values: pa.Array, indices: np.ndarray) -> pa.Array:
    """Return the `values` at the ascending, distinct int64 `indices`."""
    if len(indices) == len(values):
        return values
    return values.take(pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)]))


def get_offsets_and_bytes(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets, starting at 0, and the data bytes of a string or binary array."""
    _, offset_buffer, data = values.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(values) + 1, values.offset * 4)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def iter_digit_runs(values: pa.Array) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield the isolated runs of digits in `values`, grouped by each length that an identifier can have.

    A group is the length and, for each run, the index of its value, its digits, and whether its checksum is valid.
    """
    offsets, data = get_offsets_and_bytes(values)
    # Line breaks separate the values, and pad both ends for look-behind and look-ahead.
    text = np.concatenate([[10, 10], np.insert(data, offsets[1:], 10), [10, 10]], dtype=np.uint8, casting="unsafe")
    value_starts = offsets[:-1] + np.arange(2, len(values) + 2)
    digits = text - np.uint8(48)
    is_digit = digits < 10
    edges = np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    long_enough = ends - starts >= 10
    starts, ends = starts[long_enough], ends[long_enough]

    def is_letter(indices: np.ndarray) -> np.ndarray:
        return (text[indices] | 32) - np.uint8(97) < 26

    is_decimals = ((text[starts - 1] | 2) == ord(".")) & is_digit[starts - 2]  # after "." or ","
    is_isolated = ~(is_letter(starts - 1) | is_letter(ends) | is_decimals)
    starts, lengths = starts[is_isolated], (ends - starts)[is_isolated]
    for length in (10, 11, *sorted({*CARD_PREFIXES, *PHONE_PREFIXES})):
        indices = starts[lengths == length]
        if len(indices):
            runs = np.lib.stride_tricks.sliding_window_view(digits, length)[indices]
            yield length, np.searchsorted(value_starts, indices, "right") - 1, runs, _validate_check_digits(runs)


def _validate_check_digits(runs: np.ndarray) -> np.ndarray:
    length = runs.shape[1]
    if length <= 11:
        first, second = (np.einsum("ij,j", runs, weights[-length:]) % 11 == 0 for weights in _FODSELSNUMMER_WEIGHTS)
        is_month = runs[:, -9] & 0b1010 == 0  # its first digit is 0 or 1, or 4 or 5 in an H-number
        return first & second & is_month
    prefixes = runs[:, 0] * 10 + runs[:, 1]
    is_phone = (prefixes == 0) & np.isin(runs[:, 2] * 10 + runs[:, 3], PHONE_PREFIXES.get(length, ()))
    is_valid = np.isin(prefixes, CARD_PREFIXES.get(length, ()))
    candidates = runs[is_valid]
    is_valid[is_valid] = (candidates[:, ::-2].sum(axis=1) + _DOUBLED[candidates[:, -2::-2]].sum(axis=1)) % 10 == 0
    return is_valid | is_phone


def can_skip_prefilter(text: pa.Array) -> bool:
    """Return True if `text` cannot contain an identifier, as in most columns of codes, amounts, dates and labels."""
    offsets, data = get_offsets_and_bytes(text)
    if ord("@") in data:
        return False
    lengths = np.diff(offsets)
    width = lengths.max()
    if width < 10:
        # Of the rest, only an IP address is this short.
        dots = np.flatnonzero(data == ord("."))
        close = np.flatnonzero(dots[2:] - dots[:-2] <= 6)
        return not (
            np.searchsorted(offsets, dots[close], "right") == np.searchsorted(offsets, dots[close + 2], "right")
        ).any()
    if len(data) == width * np.count_nonzero(lengths) and _DATE.fullmatch(data[:width].tobytes()):
        is_digit = (data - np.uint8(48) < 10).reshape(-1, width)
        separators = data.reshape(-1, width)[:, ~is_digit[0]]
        return bool((is_digit == is_digit[0]).all() and (separators == separators[0]).all())
    # Digits, or the colons of an IPv6 address.
    return not (data - np.uint8(48) <= 10).any()


def is_all_digits(values: pa.Array) -> bool:
    """Return whether `values` contain ASCII digits and no other bytes."""
    data = get_offsets_and_bytes(values)[1]
    return bool(len(data) and data.min() >= ord("0") and data.max() <= ord("9"))

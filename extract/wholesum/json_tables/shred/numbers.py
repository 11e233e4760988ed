"""Decides which numbers fit a 64-bit integer or a double. The others keep their text."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.json_tables.model import NumberText

# A double holds every number of 15 significant digits, and 17 identify any double.
MIN_LONG_DIGITS, MAX_DOUBLE_DIGITS = 16, 17
# Below this, 16 digits have 9 decimals or more, so they are a double printed by `%.17g` or `%.16g`, not an amount.
MAX_PADDED_MAGNITUDE = 1e7
# The largest power of ten that is an exact double.
MAX_EXACT_DECIMALS = 22
POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(MAX_EXACT_DECIMALS + 1)])
NUMBER = re.compile(rb"\d+(\.\d+)?([eE][+-]?\d+)?(?=[\s,\]}]|\Z)")
PRECEDES_NUMBER = np.array([byte in b" \t\r\n:,[" for byte in range(256)])


def parse_integer(text: str) -> int | NumberText:
    """Return `text` as an integer if it fits 64 bits."""
    return int(text) if len(text) < 19 or len(text) < 21 and -(2**63) <= int(text) < 2**63 else NumberText(text)


def parse_fraction(text: str) -> float | NumberText:
    """Return `text`, which has a fraction or an exponent, as a float if that float prints as the same number."""
    value = float(text)
    digit_count = len(text.lower().partition("e")[0].replace(".", "").strip("-0"))
    if not digit_count or digit_count < MIN_LONG_DIGITS and 1e-307 < abs(value) < 1e308:
        return value
    with suppress(InvalidOperation):
        exact = Decimal(text)
        if Decimal(repr(value)) == exact:
            return value
        may_be_padded = digit_count <= MAX_DOUBLE_DIGITS and abs(value) < MAX_PADDED_MAGNITUDE
        if may_be_padded and Decimal(f"{value:.{digit_count}g}") == exact:
            return value
    return NumberText(text)


def has_inexact_numbers(text: bytes) -> bool:
    """Return whether `text` has a number that must keep its text. One inside a string can count, which only costs time.

    Vectorized steps clear nearly all numbers, and `parse_integer` or `parse_fraction` decides each of the rest.
    """
    padded = b"  " + text + b"  "
    data = np.frombuffer(padded, np.uint8)
    # The runs of digits, points and slashes, which are adjacent in ASCII.
    in_run = data - np.uint8(ord(".")) <= ord("9") - ord(".")
    edges = np.flatnonzero(in_run[1:] != in_run[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    is_long = ends - starts >= MIN_LONG_DIGITS
    # orjson rejects a number above a double's range, but rounds one below it. Its exponent has three digits.
    exponents = np.flatnonzero(data[starts[1:] - 1] == ord("-")) + 1
    exponents = exponents[(ends[exponents] - starts[exponents] >= 3) & (starts[exponents] - ends[exponents - 1] == 2)]
    is_long[exponents - 1] = True
    starts, ends = starts[is_long], ends[is_long]
    is_number = PRECEDES_NUMBER[data[starts - 1 - (data[starts - 1] == ord("-"))]]
    starts, ends = starts[is_number], ends[is_number]
    if len(starts):
        # A string can contain a run that is no number.
        with suppress(pa.ArrowInvalid):
            starts = starts[~_find_exact_runs(data, starts, ends)]
    for start in starts.tolist():
        if match := NUMBER.match(padded, start):
            literal = "-" * (padded[start - 1] == ord("-")) + match[0].decode()
            if isinstance((parse_fraction if match.lastindex else parse_integer)(literal), NumberText):
                return True
    return False


def _find_exact_runs(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return a mask of the runs `data[start:end]` that certainly fit an integer or a double."""
    offsets = np.column_stack([starts, ends]).ravel()
    spans = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, data))])
    runs = spans.take(np.arange(0, len(offsets), 2))
    lengths, points = ends - starts, pc.find_substring(runs, ".").to_numpy()
    is_small_integer = (points < 0) & (lengths + (data[starts] == ord("9")) < 20)
    decimal_counts = lengths - points - 1
    is_checkable = (points >= 0) & (decimal_counts >= 2) & (decimal_counts <= MAX_EXACT_DECIMALS) & (lengths < 40)
    values = np.where(is_checkable, runs.view(pa.large_string()).cast(pa.float64()).to_numpy(), 0)
    scales = POWERS_OF_TEN[decimal_counts * is_checkable]
    product, remainder = _multiply_exactly(values, scales)
    # The text minus its double, in units of the last digit. Up to 17 digits it is below 12, so two digits give it.
    last_digits = data[ends - 1] - ord("0")
    residues = np.minimum(product, 1e18).astype(np.int64) % 100 + (product - np.floor(product)) + remainder
    errors = (data[ends - 2] - ord("0")) * 10.0 + last_digits - residues
    errors -= 100 * np.rint(errors / 100)
    # The text is the double's shortest form if dropping its last digit, up or down, gives another double.
    distances = np.minimum(np.abs(errors - last_digits), np.abs(errors + 10 - last_digits))
    is_shortest = distances > 0.501 * np.spacing(values) * scales
    is_printed = (np.abs(errors) < 0.499) & (product < 0.999e17) & (is_shortest | (values < MAX_PADDED_MAGNITUDE))
    is_exact = is_small_integer | is_checkable & (is_printed | (product < 0.999e15))
    return is_exact & (data[ends] | 0x20 != ord("e"))


def _multiply_exactly(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rounded products and their rounding errors, by Dekker's algorithm."""

    def split_mantissa(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = values * (2.0**27 + 1)
        high = scaled - (scaled - values)
        return high, values - high

    (left_high, left_low), (right_high, right_low), product = split_mantissa(left), split_mantissa(right), left * right
    return (
        product,
        left_high * right_high - product + left_high * right_low + left_low * right_high + left_low * right_low,
    )

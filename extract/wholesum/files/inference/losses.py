"""Finds the cases in which converting a column to numbers would merge distinct values, or invent a sign or digits."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.files.inference.numbers import MAX_INTEGER_DIGITS, MINUS_SIGNS, NumberConverter, can_fit_double
from wholesum.registry.pii.arrays import find_matching_rows, take_rows

# A spreadsheet saves an integer of this many digits in scientific notation, rounded to six digits.
MIN_ROUNDED_ID_DIGITS = 12


class NumberColumn(NamedTuple):
    """A column of numbers: the match of each shape, a reader of its trimmed batches, and its converter."""

    matches: Sequence[re.Match[str]]
    iter_arrays: Callable[[], Iterator[pa.Array]]
    converter: NumberConverter


def find_loss(column: NumberColumn, is_declared: bool, accounting_signs: bool) -> str | None:
    """Return the cause for which `column` must stay text, or None. `is_declared` means that the input typed it."""
    if column.converter.has_accounting_signs and not accounting_signs and not _has_sign_convention(column):
        return (
            "parentheses or a trailing hyphen may mark a negative number, but too few values agree on that."
            " If they do, use --accounting-signs."
        )
    if column.converter.sql_type != "double precision":
        return None
    if not is_declared and _has_rounded_ids(column.matches):
        return (
            "it has long integers beside numbers in scientific notation, which may be ids that a spreadsheet has"
            " rounded. Export the column as text."
        )
    if not is_declared and not all(match["exponent"] or can_fit_double(match) for match in column.matches):
        return "some of its numbers need double precision, and others have more digits than that."
    if any(map(_can_exceed_range, column.matches)) and _is_out_of_range(column):
        return "some of its numbers are too large or too small for double precision."
    if max(map(_count_digits, column.matches)) > MAX_INTEGER_DIGITS and _has_merged_doubles(column):
        return "some of its numbers differ in more digits than double precision has, and would become equal."
    return None


def _count_digits(match: re.Match[str]) -> int:
    return sum(map(str.isdigit, match["integer"])) + len(match["fraction"] or "")


def _has_sign_convention(column: NumberColumn) -> bool:
    """Return whether at least two distinct values are written as `(4)` or `4-`, and no negative in another way."""
    suffixes = {match["after"] for match in column.matches}
    if {")", "-"} <= suffixes or any((match["sign"] or "+")[0] in "-" + MINUS_SIGNS for match in column.matches):
        return False
    # A column of only `(1)` and `(2)`, or `2019-` and `2021-`, is one of references or open ranges.
    if None not in suffixes and all(not match["fraction"] and not match["group"] for match in column.matches):
        return False
    signed_values: set[str] = set()
    for array in column.iter_arrays():
        signed_values.update(pc.unique(take_rows(array, find_matching_rows(array, r"[-)]$")))[:2].to_pylist())
        if len(signed_values) > 1:
            return True
    return False


def _has_rounded_ids(matches: Sequence[re.Match[str]]) -> bool:
    fixed_point = [match for match in matches if not match["exponent"]]
    if len(fixed_point) == len(matches) or any(match["fraction"] for match in fixed_point):
        return False
    return any(_count_digits(match) >= MIN_ROUNDED_ID_DIGITS for match in fixed_point)


def _to_doubles(column: NumberColumn, array: pa.Array) -> np.ndarray:
    """Return the values of `array`, which has no nulls, as doubles."""
    doubles = column.converter.convert(array)
    return np.frombuffer(doubles.buffers()[1], np.float64, len(doubles)) if len(doubles) else np.empty(0)


def _can_exceed_range(match: re.Match[str]) -> bool:
    """A double ranges from 1e-324 to 1e308, which takes a three-digit exponent or over 200 digits to exceed."""
    return sum(map(str.isdigit, match["exponent"] or "")) > 2 or _count_digits(match) > 200


def _is_out_of_range(column: NumberColumn) -> bool:
    """Return whether a value overflows, or a value that is not zero underflows."""
    for array in column.iter_arrays():
        doubles = _to_doubles(column, take_rows(array, find_matching_rows(array, r"^[^eE]*[1-9]")))
        if not doubles.all() or np.isinf(doubles).any():
            return True
    return False


def _has_merged_doubles(column: NumberColumn) -> bool:
    """Return whether two values that differ as decimals are the same double. It keeps 8 bytes for each row."""
    doubles = np.concatenate([_to_doubles(column, pc.unique(array).drop_null()) for array in column.iter_arrays()])
    doubles.sort()
    repeated = doubles[1:][doubles[1:] == doubles[:-1]]
    if not len(repeated):
        return False
    texts_by_double: dict[float, str] = {}
    for array in column.iter_arrays():
        values = pc.unique(array).drop_null()
        doubles = _to_doubles(column, values)
        indices = np.flatnonzero(repeated[np.searchsorted(repeated[:-1], doubles)] == doubles)
        texts = column.converter.normalize_array(take_rows(values, indices)).to_pylist()
        for double, text in zip(doubles[indices].tolist(), texts, strict=True):
            if (first := texts_by_double.setdefault(double, text)) != text and Decimal(first) != Decimal(text):
                return True
    return False

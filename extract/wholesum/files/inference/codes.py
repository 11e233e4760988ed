"""Detects columns of codes that look like numbers. The shapes exclude most columns before a value is read."""

import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii.arrays import find_matching_rows

# An outline number has no sign, no thousands separator, and no leading zero after its point.
_OUTLINE_SHAPE = re.compile(r"(?:0|9{1,4})(?:[.,](?P<item>0|9{1,3}))?")
# Prices end in .50 or .90 far more often than an outline has that many items.
_MIN_LONG_LIST_ITEMS = 50
_ADDRESS_SHAPE = re.compile(r"9{1,3}(?:\.[09]99){3}")
_OCTET = r"(?:[01]?\d?\d|2[0-4]\d|25[0-5])"


def has_colliding_codes(shapes: Counter[str], arrays: Iterable[pa.Array]) -> bool:
    """Return whether the column could be outline numbers of which two, such as 1.1 and 1.10, are equal as numbers."""
    matches = [match for shape in shapes if (match := _OUTLINE_SHAPE.fullmatch(shape))]
    if len(matches) < len(shapes) or len({len(match["item"]) for match in matches if match["item"]}) < 2:
        return False
    codes = {code for array in arrays for code in pc.unique(array).to_pylist() if code}
    for code in codes:
        item = code.replace(",", ".").partition(".")[2]
        if len(item) == 3 and item.endswith("00") and code[:-2] in codes:
            return True
        is_collision = len(item) > 1 and item.endswith("0") and code[:-1] in codes
        if is_collision and (int(item) < _MIN_LONG_LIST_ITEMS or f"{code[: -len(item)]}{int(item) - 1}" in codes):
            return True
    return False


def is_ip_address_column(shapes: Counter[str], arrays: Iterable[pa.Array]) -> bool:
    """Return whether most values are IPv4 addresses. At most one in 60 amounts in the billions is a valid one."""
    half = shapes.total() / 2
    if sum(count for shape, count in shapes.items() if _ADDRESS_SHAPE.fullmatch(shape)) < half:
        return False
    return sum(len(find_matching_rows(array, rf"^{_OCTET}(?:\.{_OCTET}){{3}}$")) for array in arrays) > half

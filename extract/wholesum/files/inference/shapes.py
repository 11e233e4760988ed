"""The shape of a value has 9 for every digit, except a zero that starts a run of digits.

`0301` has the shape `0999`, and `-12,50` has `-99,99`. A column of a million numbers or dates has only a few shapes,
so the type inference matches its patterns against those, and not against the values.
"""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii.arrays import get_offsets_and_bytes


def to_shapes(array: pa.Array) -> pa.Array:
    """Return the shape of each value in `array`. A null has the empty shape."""
    offsets, data = get_offsets_and_bytes(array)
    distance_to_nine = np.uint8(ord("9")) - data
    is_digit = distance_to_nine < 10
    follows_digit = np.zeros(len(data) + 1, bool)
    follows_digit[1:] = is_digit
    follows_digit[offsets] = False
    shape_bytes = data + distance_to_nine * (is_digit & (follows_digit[:-1] | (distance_to_nine != 9)))
    return pa.Array.from_buffers(pa.string(), len(array), [None, pa.py_buffer(offsets), pa.py_buffer(shape_bytes)])


def count_shapes(array: pa.Array, max_shapes: int) -> Counter[str] | None:
    """Count the values of each shape. Returns None if there are more than `max_shapes` shapes."""
    counts = pc.value_counts(to_shapes(array))
    if len(counts) > max_shapes:
        return None
    return Counter(dict(zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)))

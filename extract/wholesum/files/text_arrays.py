"""Operations on Arrow string arrays. None calls `pa.array` or `pa.scalar`, which import pandas."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii.arrays import from_texts, get_offsets_and_bytes

# The first bytes of the combining accents in UTF-8.
ACCENT_BYTES = (b"\xcc", b"\xcd")
NO_BREAK_SPACE = "\u00a0"


class _EmptyString(str):
    """Equal to "", but not converted to null."""


EMPTY_STRING = _EmptyString()


def to_text_array(texts: Sequence[str | None]) -> pa.Array:
    """Return `texts` as an array. None and "" become null, and only `EMPTY_STRING` stays an empty string."""
    array = from_texts([text or "" for text in texts])
    is_valid = has_text(array)
    empty_indices = np.flatnonzero(~is_valid)
    is_valid[empty_indices] = [texts[index] is EMPTY_STRING for index in empty_indices.tolist()]
    return _set_validity(array, is_valid)


def get_lengths(array: pa.Array) -> np.ndarray:
    """Return the length of each value in bytes."""
    return np.diff(get_offsets_and_bytes(array)[0])


def has_text(array: pa.Array) -> np.ndarray:
    """Return a boolean mask of the values that are neither null nor empty."""
    return get_lengths(array) > 0


def replace_empty_with_null(array: pa.Array) -> pa.Array:
    """Return `array` with null for each empty string."""
    return _set_validity(array, has_text(array))


def _set_validity(array: pa.Array, is_valid: np.ndarray) -> pa.Array:
    offsets, data = get_offsets_and_bytes(array)
    validity = np.packbits(is_valid, bitorder="little")
    return pa.Array.from_buffers(pa.string(), len(array), list(map(pa.py_buffer, (validity, offsets, data))))


def normalize_text(array: pa.Array) -> tuple[pa.Array, int]:
    """Return `array` in NFC and without NUL, which PostgreSQL cannot store, and the number of NULs removed."""
    content = get_offsets_and_bytes(array)[1].tobytes()
    nul_count = content.count(0) if 0 in content else 0
    if nul_count:
        array = pc.replace_substring(array, "\0", "")
    if any(byte in content for byte in ACCENT_BYTES):
        values = array.to_pylist()
        array = to_text_array([text if text is None else normalize("NFC", text) or EMPTY_STRING for text in values])
    return array, nul_count


def trim_spaces(array: pa.Array) -> pa.Array:
    """Replace no-break spaces with spaces and trim each value. A value that is then empty becomes null."""
    return replace_empty_with_null(pc.utf8_trim_whitespace(pc.replace_substring(array, NO_BREAK_SPACE, " ")))


def has_trimmable_spaces(array: pa.Array) -> bool:
    """Return whether `trim_spaces` would remove or replace a space."""
    offsets, data = get_offsets_and_bytes(array)
    content, no_break = data.tobytes(), NO_BREAK_SPACE.encode()
    # A search for one byte is much faster than one for two.
    if no_break[0] in content and no_break in content:
        return True
    if b" " not in content:
        return False
    # An empty value shares its offset with a neighbour, whose first or last byte is then checked twice.
    first_offsets, last_offsets = offsets[offsets < len(data)], offsets[offsets > 0] - 1
    return bool((data[first_offsets] == ord(" ")).any() or (data[last_offsets] == ord(" ")).any())

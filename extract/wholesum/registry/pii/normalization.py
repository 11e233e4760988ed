"""Maps Unicode spaces, dashes, full-width forms and percent-encoding to the ASCII that the patterns expect."""

import re

import numpy as np

_SPACES = [0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]
_DASHES = [*range(0x2010, 0x2016), 0x2212]
_INVISIBLE = [0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), 0x2060, *range(0x2066, 0x206A), 0xFEFF]
_KEEP, _DELETE = 0, 255
# The ASCII byte that replaces each code point of the Basic Multilingual Plane.
_REPLACEMENTS = np.full(0x10000, _KEEP, np.uint8)
_REPLACEMENTS[_SPACES], _REPLACEMENTS[_DASHES], _REPLACEMENTS[_INVISIBLE] = ord(" "), ord("-"), _DELETE
_REPLACEMENTS[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)
# The first UTF-8 bytes of those code points.
_LEAD_BYTES = b"\xc2\xe2\xe3\xef"
_HEX_VALUES = np.full(256, -256, np.int32)
_HEX_VALUES[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]
# Encoders leave letters and digits alone, so `5%30` is not an escape.
_IS_ENCODED = np.array([byte >= 32 and not bytes([byte]).isalnum() for byte in range(256)])
_MAY_CHANGE = re.compile("[%\t\xa0\xad\u2000-\u3000\ufeff-\uff5e]")

# The offsets and the data bytes of an Arrow string array.
Buffers = tuple[np.ndarray, np.ndarray]


def normalize_buffers(offsets: np.ndarray, data: np.ndarray) -> Buffers:
    """Return the buffers of the normalized values. The second is `data` itself if no value changes."""
    content = data.tobytes()
    # Twice, for a URL that is a parameter of another.
    for _ in range(2):
        if b"%" in content:
            offsets, data = _decode_percent_escapes(offsets, data)
            content = data.tobytes()
    if b"\t" in content:
        data = np.where(data == ord("\t"), np.uint8(ord(" ")), data)
    for lead_byte in b"" if content.isascii() else _LEAD_BYTES:
        if lead_byte in content:
            offsets, data = _replace_code_points(offsets, data, lead_byte)
    return offsets, data


def normalize_text(text: str) -> str:
    """Return `text` as `normalize_buffers` changes it."""
    if not _MAY_CHANGE.search(text):
        return text
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return normalize_buffers(np.array([0, len(data)]), data)[1].tobytes().decode(errors="replace")


def _find_sequences(offsets: np.ndarray, data: np.ndarray, first_byte: int, length: int) -> np.ndarray:
    """Return the indices of `first_byte` at which `length` bytes remain in the same value."""
    starts = np.flatnonzero(data == first_byte)
    return starts[starts + length <= offsets[np.searchsorted(offsets, starts, "right")]]


def _decode_percent_escapes(offsets: np.ndarray, data: np.ndarray) -> Buffers:
    starts = _find_sequences(offsets, data, ord("%"), 3)
    decoded = _HEX_VALUES[data[starts + 1]] * 16 + _HEX_VALUES[data[starts + 2]]
    is_escape = _IS_ENCODED[decoded.clip(0)]
    starts = starts[is_escape]
    return _edit_bytes(offsets, data, starts, decoded[is_escape], [starts + 1, starts + 2])


def _replace_code_points(offsets: np.ndarray, data: np.ndarray, lead_byte: int) -> Buffers:
    length = 2 if lead_byte < 0xE0 else 3
    starts = _find_sequences(offsets, data, lead_byte, length)
    code_points, is_valid = np.full(len(starts), lead_byte & 0x0F), np.ones(len(starts), bool)
    for index in range(1, length):
        code_points = code_points << 6 | data[starts + index] & 0x3F
        is_valid &= data[starts + index] >> 6 == 2
    replacements = _REPLACEMENTS[code_points]
    is_replaced = is_valid & (replacements != _KEEP)
    starts, replacements = starts[is_replaced], replacements[is_replaced]
    deleted = [starts[replacements == _DELETE], *(starts + index for index in range(1, length))]
    return _edit_bytes(offsets, data, starts, replacements, deleted)


def _edit_bytes(
    offsets: np.ndarray, data: np.ndarray, indices: np.ndarray, replacements: np.ndarray, deleted: list[np.ndarray]
) -> Buffers:
    """Return the buffers with `replacements` at `indices`, and without the bytes at the indices in `deleted`."""
    if not len(indices):
        return offsets, data
    edited, deleted_indices = data.copy(), np.sort(np.concatenate(deleted), kind="stable")
    edited[indices] = replacements
    return offsets - np.searchsorted(deleted_indices, offsets), np.delete(edited, deleted_indices)

"""Splits long text into parts that DuckDB stores inline, without importing Arrow. See `long_text`."""

# The size of a row's split values, or null in a padding row. No dataset column can have this name.
BYTE_COUNT_COLUMN = "|long_bytes"
PART_BYTES = 4000
MIN_LONG_BYTES = PART_BYTES + 1


def find_part_offsets(text: bytes | memoryview) -> list[int]:
    """Return the offset of each part of UTF-8 `text`. No part exceeds `PART_BYTES` or starts inside a character."""
    offsets = [0]
    while (offset := offsets[-1] + PART_BYTES) < len(text):
        while text[offset] & 0xC0 == 0x80:
            offset -= 1
        offsets.append(offset)
    return offsets


def split_text(text: bytes) -> list[bytes]:
    """Split UTF-8 `text` at `find_part_offsets`."""
    if len(text) <= PART_BYTES:
        return [text]
    offsets = find_part_offsets(text)
    return [text[start:end] for start, end in zip(offsets, [*offsets[1:], len(text)], strict=True)]

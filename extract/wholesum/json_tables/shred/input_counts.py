"""The expected side of a JSON load's reconciliation: counts taken from the bytes, with none of the loader's code."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholesum.common.errors import WholesumError
from wholesum.json_tables.model import InputFile
from wholesum.json_tables.shred.chunks import Chunk

WORD_BITS = 64
# The intermediate arrays of a block of this size stay in the CPU cache.
BLOCK_BYTES = 1 << 16


class InputCounts(NamedTuple):
    """`value_count` includes every scalar, null, object and array, at any depth."""

    record_count: int
    value_count: int


def count_input(chunk: Chunk) -> InputCounts:
    """Count the records and values of a well-formed `chunk`, with bit masks that have one bit for each byte."""
    # The first byte of an array's chunk is the array's own bracket or comma.
    text = chunk.read()
    data = np.frombuffer(text, np.uint8)[chunk.in_array :]
    quotes, opens, closes, colons, commas, visible = _classify_bytes(data)
    if b"\\" in text:
        escaped = _find_escaped_offsets(data)
        quotes ^= _set_bits(escaped[data[escaped] == ord('"')], len(quotes))
    # Set from an opening quote to the byte before the closing one.
    in_string = _compute_prefix_xor(quotes)
    outside = ~(in_string | quotes)
    brackets = (opens | closes) & outside
    literals = visible & outside & ~(brackets | colons | commas)
    after_literal = literals << np.uint64(1)
    after_literal[1:] |= literals[:-1] >> np.uint64(WORD_BITS - 1)
    scalar_starts = (quotes & in_string) | (literals & ~after_literal)

    offsets = _find_set_bits(brackets)
    is_open = data[offsets] | 0x20 == ord("{")
    # The brackets of a record itself: those that open to depth 1, or close to depth 0.
    is_outermost = np.cumsum(2 * is_open.view(np.int8) - 1, dtype=np.int32) == is_open
    in_container = _compute_prefix_xor(_set_bits(offsets[is_outermost], len(quotes)))
    return InputCounts(
        record_count=int(np.count_nonzero(is_outermost & is_open)) + _count_bits(scalar_starts & ~in_container),
        # A string that is a key has a colon after it.
        value_count=int(np.count_nonzero(is_open)) + _count_bits(scalar_starts) - _count_bits(colons & outside),
    )


def _find_escaped_offsets(data: np.ndarray) -> np.ndarray:
    """Return the offset after each backslash that is at an even index of its run of backslashes."""
    offsets = np.flatnonzero(data[:-1] == ord("\\"))
    run_starts = np.maximum.accumulate(np.where(np.diff(offsets, prepend=-2) > 1, offsets, 0))
    return offsets[(offsets - run_starts) & 1 == 0] + 1


def _classify_bytes(data: np.ndarray) -> np.ndarray:
    """Return the bit masks of quotes, opening brackets, closing brackets, colons, commas and non-whitespace."""
    masks = np.zeros((6, -(-len(data) // WORD_BITS) * 8), np.uint8)
    for start in range(0, len(data), BLOCK_BYTES):
        block = data[start : start + BLOCK_BYTES]
        # Setting this bit maps [ to { and ] to }.
        folded = block | 0x20
        comparisons = zip((block, folded, folded, block, block), b'"{}:,', strict=True)
        for mask, matches in zip(masks, [*(left == right for left, right in comparisons), block > 32], strict=True):
            packed = np.packbits(matches, bitorder="little")
            mask[start // 8 : start // 8 + len(packed)] = packed
    return masks.view("<u8")


def _find_set_bits(words: np.ndarray) -> np.ndarray:
    packed = words.view(np.uint8)
    indices = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed[indices], bitorder="little").view(bool))
    return indices[bits >> 3] << 3 | bits & 7


def _set_bits(offsets: np.ndarray, word_count: int) -> np.ndarray:
    """Return a mask in which the bits at the distinct `offsets` are set."""
    words = np.zeros(word_count, np.uint64)
    np.add.at(words, offsets // WORD_BITS, np.uint64(1) << (offsets % WORD_BITS).astype(np.uint64))
    return words


def _compute_prefix_xor(words: np.ndarray) -> np.ndarray:
    """Set each bit to the parity of the bits up to and including it."""
    words = words.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    carries = np.bitwise_xor.accumulate(words >> np.uint64(WORD_BITS - 1))
    words[1:] ^= -carries[:-1]
    return words


def _count_bits(words: np.ndarray) -> int:
    packed = words.view(np.uint8)
    return sum(int(np.count_nonzero(packed & (1 << bit))) for bit in range(8))


def check_coverage(files: Sequence[InputFile], chunks: Sequence[Chunk]) -> None:
    """Raise NOT-RECONCILED unless `chunks` cover each of `files` once, from its first value to its end."""
    chunks_by_file: dict[InputFile, list[Chunk]] = {file: [] for file in files}
    for chunk in chunks:
        chunks_by_file[chunk.file].append(chunk)
    for file, parts in chunks_by_file.items():
        is_contiguous = all(left.offset + left.size == right.offset for left, right in pairwise(parts))
        if not (parts and parts[0].is_first and parts[-1].is_last and is_contiguous):
            raise WholesumError(
                "NOT-RECONCILED",
                f"The chunks that were read do not cover {file.name}.",
                "Nothing was landed. Report this as a bug.",
            )

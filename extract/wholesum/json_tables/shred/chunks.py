"""Splits an input into chunks of complete records, without parsing it."""

import codecs
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from wholesum.common.errors import WholesumError
from wholesum.json_tables.model import InputFile

CHUNK_BYTES = 4 << 20
WHITESPACE = b" \t\r\n"
# Inside a value, a comma or colon would separate the two tokens, so this only matches between top-level values.
BETWEEN_VALUES = re.compile(rb'[}\]"\delNy][ \t\r]*+\n\s*+(?=[{\["\dtfnNI-])')
# Records with no line break between them, as Kinesis Firehose writes them. It can also match inside a string.
ADJACENT_OBJECTS = re.compile(rb"}\s*+{")
# ZIP, bzip2, xz and Zstandard.
COMPRESSED_SIGNATURE = re.compile(rb"PK\x03\x04|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd")
IS_STRUCTURAL = bytes(byte in b'"[]{},' for byte in range(256))
DEPTH_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class Chunk(NamedTuple):
    """A byte range of an input. `text` is None if a worker can read the range from the file itself.

    A chunk of a top-level array starts at the bracket or comma before its first element.
    """

    file: InputFile
    offset: int
    size: int
    text: bytes | None
    in_array: bool
    is_last: bool
    is_first: bool

    def read(self) -> bytes:
        """Return the chunk's bytes, as UTF-8."""
        if self.text is not None:
            return self.text
        with self.file.path.open("rb") as stream:
            stream.seek(self.offset)
            return stream.read(self.size)


class NotOneArrayError(Exception):
    """A value follows the first array of `file`, so that array is a record and the file is a sequence."""

    def __init__(self, file: InputFile) -> None:
        self.file = file


class Inputs:
    """The chunks of all `files`, in order. `sequences` are the files whose first record is an array."""

    def __init__(self, files: Sequence[InputFile], max_record_mb: int) -> None:
        self.files, self.max_record_mb = files, max_record_mb
        self.sequences: set[InputFile] = set()

    def __iter__(self) -> Iterator[Chunk]:
        for file in self.files:
            yield from _read_chunks(file, self.max_record_mb, file in self.sequences)

    def find_sequences(self) -> None:
        """Fill `sequences` in advance, for a reader that cannot restart on `NotOneArrayError`."""
        for file in self.files:
            try:
                all(chunk.in_array for chunk in _read_chunks(file, self.max_record_mb, is_sequence=False))
            except NotOneArrayError:
                self.sequences.add(file)


def _read_chunks(file: InputFile, max_record_mb: int, is_sequence: bool) -> Iterator[Chunk]:
    with _open_input(file) as (stream, is_seekable):
        buffer, offset = stream.read(CHUNK_BYTES), 0
        if buffer.startswith(codecs.BOM_UTF8):
            buffer, offset = buffer[3:], 3
        while buffer and not buffer.strip(WHITESPACE):
            buffer, offset = stream.read(CHUNK_BYTES), offset + len(buffer)
        if not buffer:
            raise WholesumError("INGEST-UNSUPPORTED-INPUT-FORMAT", f"{file.name} is empty.", "Check the export.")
        text = buffer.lstrip(WHITESPACE)
        buffer, offset = text, offset + len(buffer) - len(text)
        in_array = buffer.startswith(b"[") and not is_sequence
        first_offset = offset
        while buffer:
            # Doubling keeps the search for the end of a long record linear.
            next_block = stream.read(CHUNK_BYTES if len(buffer) < 2 * CHUNK_BYTES else len(buffer) // 2)
            boundary = (
                _find_array_boundary(file, buffer, next_block)
                if in_array
                else _find_sequence_boundary(buffer, next_block)
            )
            if (boundary or len(buffer)) > (max_record_mb << 20) + 2 * CHUNK_BYTES:
                raise WholesumError(
                    "INGEST-UNSUPPORTED-INPUT-FORMAT",
                    f"{format_position(file, offset)}: a record is larger than {max_record_mb} MB,"
                    " or is never closed.",
                    "Save its parts as an array or as NDJSON, or raise max_record_mb under [json] in the settings.",
                )
            if boundary:
                content = None if is_seekable else buffer[:boundary]
                yield Chunk(file, offset, boundary, content, in_array, not next_block, offset == first_offset)
            buffer, offset = buffer[boundary:] + next_block, offset + boundary


def _find_sequence_boundary(buffer: bytes, next_block: bytes) -> int:
    if not next_block:
        return len(buffer)
    for start in (len(buffer) - (1 << 16), len(buffer) // 2, 0):
        if match := BETWEEN_VALUES.search(buffer, max(start, 0)):
            return match.end()
    if not ADJACENT_OBJECTS.search(buffer):
        return 0
    offsets, _, depths = scan_structure(buffer)
    ends = offsets[depths == 0]
    return int(ends[-1]) + 1 if len(ends) else 0


def _find_array_boundary(file: InputFile, buffer: bytes, next_block: bytes) -> int:
    offsets, symbols, depths = scan_structure(b"[" + buffer[1:])
    closed = np.flatnonzero(depths == 0)
    if len(closed) and buffer[offsets[closed[0]] + 1 :].strip(WHITESPACE):
        raise NotOneArrayError(file)
    if not next_block:
        return len(buffer)
    commas = offsets[(depths == 1) & (symbols == ord(","))]
    return int(commas[-1]) if len(commas) else 0


def scan_structure(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the offset and byte of each bracket and comma outside strings, and the depth after it."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    offsets = np.flatnonzero(np.frombuffer(text.translate(IS_STRUCTURAL), bool))
    symbols = np.frombuffer(text, np.uint8)[offsets]
    is_quote = symbols == ord('"')
    outside = np.flatnonzero(~(np.logical_xor.accumulate(is_quote) | is_quote))
    symbols = symbols[outside]
    return offsets[outside], symbols, np.cumsum(DEPTH_STEP[symbols], dtype=np.int32)


def format_position(file: InputFile, offset: int) -> str:
    """Return the name, line and column of byte `offset`. Only errors pay for counting lines."""
    line, column = 1, 1
    with _open_input(file) as (stream, _):
        while offset > 0 and (block := stream.read(min(offset, CHUNK_BYTES))):
            block, offset = block[:offset], offset - len(block)
            if b"\n" in block:
                line, column = line + block.count(b"\n"), 1
            column += len(block.rpartition(b"\n")[2].decode("utf-8-sig", "ignore"))
    return f"{file.name}, line {line}, column {column}"


@contextmanager
def _open_input(file: InputFile) -> Iterator[tuple[Any, bool]]:
    """Yield `file` as a UTF-8 stream, and whether its offsets are those of the file."""
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(file.path.open("rb"))
            raw_stream = stream
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            if COMPRESSED_SIGNATURE.match(stream.peek(10)):
                raise WholesumError(
                    "INGEST-UNSUPPORTED-INPUT-FORMAT",
                    f"{file.name} is compressed, and not with gzip.",
                    "Decompress it first, or pipe its content to --input -.",
                )
            encoding = json.detect_encoding(stream.peek(4)[:4])
            if not encoding.startswith("utf-8"):
                stream = codecs.EncodedFile(stream, "utf-8", encoding)
            yield stream, stream is raw_stream
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError) as error:
        problem = "is not JSON text" if isinstance(error, UnicodeError) else "is a damaged or truncated gzip file"
        raise WholesumError(
            "INGEST-UNSUPPORTED-INPUT-FORMAT", f"{file.name} {problem}.", "Export it again, as UTF-8 JSON."
        ) from None

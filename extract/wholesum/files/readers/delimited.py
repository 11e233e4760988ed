"""Reads CSV and TSV. Arrow parses the chunks with regular quotes and widths, and Python's strict reader the others."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from wholesum.common.encoding import detect_encoding
from wholesum.common.errors import WholesumError
from wholesum.files.options import Options
from wholesum.files.raw_table import Batch, RawTable, check_column_count
from wholesum.files.readers import dialects, layout, quoting
from wholesum.files.readers.grid import HEAD_ROWS, TAIL_ROWS, Block, Grid, RowNumbers, to_block
from wholesum.files.readers.row_counts import count_csv_rows, count_unquoted_lines

BLOCK_BYTES = 8 << 20
SAMPLE_BYTES = 1 << 18
MAX_ROW_BYTES = 32 << 20
MAX_FIELDS = 20_000
MARKUP = re.compile(r'(?i)\s*(<\?xml|<!doctype|<(html|head|body|table)[ >]|\[\s*\{|\{\s*")')
# DOS programs end a file with Ctrl-Z.
END_OF_FILE_MARKER = b"\x1a"
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0e-\x19]")


def read_delimited(path: Path, options: Options) -> RawTable:
    """Read the file at `path`. Its encoding, delimiter and header are detected unless `options` sets them."""
    return _Reader(path, options).read()


def _read_encoding_sample(path: Path) -> bytes:
    """Return the first chunk that is not ASCII, because ASCII is valid in every candidate encoding."""
    with path.open("rb") as file:
        while (sample := file.read(SAMPLE_BYTES)) and sample.isascii():
            pass
        # End on a complete character, in UTF-16 too.
        while not sample[-1:].isascii() and len(sample) < 2 * SAMPLE_BYTES and (extra_bytes := file.read(2)):
            sample += extra_bytes
    return sample


class _Reader:
    def __init__(self, path: Path, options: Options) -> None:
        csv.field_size_limit(MAX_ROW_BYTES)
        self.path, self.options = path, options
        self.encoding = codecs.lookup(options.encoding or detect_encoding(_read_encoding_sample(path), "It")).name
        with path.open(encoding=self.encoding, errors="replace", newline="") as file:
            sample = file.read(SAMPLE_BYTES).removeprefix("\ufeff")
        if MARKUP.match(sample) and not options.delimiter:
            raise WholesumError(
                "NOT-A-TABLE",
                "It contains HTML, XML or JSON, not delimited text.",
                "If a download failed, fetch it again. Load JSON with `wholesum json ingest`.",
            )
        if len(CONTROL_CHARACTERS.findall(sample)) > 10 + len(sample) // 20 and not options.encoding:
            raise WholesumError(
                "NOT-TEXT", "It is binary, or UTF-16 with no byte-order mark.", "If it is text, use --encoding."
            )
        self.delimiter = options.delimiter or dialects.detect_delimiter(sample)
        self.skips_spaces = dialects.has_spaced_delimiters(sample, self.delimiter)
        self.escaped_characters = (
            "" if options.no_quotes else dialects.detect_escaped_characters(path, self.encoding, sample, self.delimiter)
        )
        self.escape = "\\" if self.escaped_characters else None
        self.starts_with_quote = sample.startswith('"')
        self.warnings: list[str] = []
        if not options.encoding and not self.encoding.startswith("utf"):
            self.warnings.append(
                f"It is not valid UTF-8, so it is read as {self.encoding}. If its accented letters are wrong, name its"
                " encoding with --encoding, or correct the invalid bytes."
            )
        if self.escape:
            self.warnings.append("A backslash before a quote or a delimiter is read as an escape.")
        self.undoubled_rows, self.joined_rows = RowNumbers(), RowNumbers()
        self.keeps_empty_strings = not options.no_quotes and quoting.uses_minimal_quoting(sample, self.delimiter)
        self.row_count = self.width = 0
        # Whether the current chunk has a quote.
        self.has_quotes = False
        self.short_rows = RowNumbers()
        # The last short rows may belong to the footer.
        self.last_short_rows: deque[int] = deque()

    def read(self) -> RawTable:
        head = (row for rows in self._parse_chunks(SAMPLE_BYTES, skip_rows=None) for row in rows)
        grid = Grid(self._add_row_name_label(head), self.options)
        grid.table.warnings[:0] = self.warnings
        self.width = len(grid.header) or max(map(len, grid.head[grid.data_start :]), default=1)
        self.row_count = 0
        grid.include_trailing_column()
        if self.width == 1 and not self.options.delimiter:
            grid.table.warnings += dialects.list_single_column_warnings([row[0] for row in grid.head if row])
        grid.table.batches = self._iter_batches(grid)
        return grid.table

    def _add_row_name_label(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        """Return `rows`, with a label at the start of the header if R's row names are the first column."""
        head = list(islice(rows, HEAD_ROWS))
        is_allowed = not self.options.ragged and self.options.header_row in (None, 1)
        if is_allowed and head[:1] != [[]] and dialects.has_row_names(head, self.delimiter, self.starts_with_quote):
            head[0].insert(0, dialects.ROW_NAME_LABEL)
            self.warnings.append(
                "The header has one field less than the rows, so the first column is read as R's row names, row_name."
                " If it is the last column that has no name, use --ragged."
            )
        return chain(head, rows)

    def _iter_batches(self, grid: Grid) -> Iterator[Batch]:
        has_quoting = not self.options.no_quotes

        def count_rows(parsed_count: int) -> int:
            if line_count.result() == parsed_count:
                return parsed_count
            return count_csv_rows(
                self.path,
                self.encoding,
                self.delimiter,
                has_quoting,
                self.skips_spaces,
                self.escape,
                bool(self.undoubled_rows.count),
            )

        with ThreadPoolExecutor(1) as pool:
            line_count = pool.submit(count_unquoted_lines, self.path, self.delimiter, has_quoting)
            yield from grid.iter_batches(self._iter_blocks(grid), count_rows)
        self.short_rows.add([number for number in self.last_short_rows if number <= grid.last_data_row])
        if self.short_rows.count:
            grid.table.warnings.append(f"Fields are missing at the end of {self.short_rows}. They are null.")
        if self.undoubled_rows.count:
            grid.table.warnings.append(f"Quotes that are not doubled were kept as text in {self.undoubled_rows}.")
        if self.joined_rows.count:
            grid.table.warnings.append(
                f"A quoted value in {self.joined_rows} has line breaks and delimiters, as if it contained other rows."
                " If its quotes are ordinary text, such as ditto marks, use --no-quotes."
            )

    def _iter_blocks(self, grid: Grid) -> Iterator[Block]:
        for parsed in self._parse_chunks(BLOCK_BYTES, skip_rows=grid.data_start):
            if isinstance(parsed, pa.Table):
                block = [column.combine_chunks() if column.num_chunks > 1 else column.chunk(0) for column in parsed]
            elif parsed:
                block = to_block(self._check_row_widths(parsed))
            else:
                continue
            if self.has_quotes:
                indices = quoting.find_joined_rows(block, self.delimiter)
                self.joined_rows.add([self.row_count - len(block[0]) + index + 1 for index in indices])
            yield block

    def _check_row_widths(self, rows: list[list[str]]) -> list[list[str]]:
        for number, row in enumerate(rows, start=self.row_count - len(rows) + 1):
            if len(row) == self.width:
                continue
            if not layout.count_values(row):
                row.clear()
            elif len(row) < self.width:
                self.last_short_rows.append(number)
                if len(self.last_short_rows) > TAIL_ROWS:
                    self.short_rows.add([self.last_short_rows.popleft()])
            elif not layout.count_values(row[self.width :]):
                del row[self.width :]
            elif not self.options.ragged:
                raise WholesumError(
                    "RAGGED-ROW",
                    f"Row {number} has {len(row)} fields, but the table has {self.width} columns.",
                    f"Put quotes around values that contain {self.delimiter!r}. If the wrong header or delimiter was"
                    " detected, use --header-row or --delimiter. To load the extra fields as further columns, use"
                    " --ragged.",
                )
        return rows

    def _parse_chunks(self, chunk_bytes: int, skip_rows: int | None) -> Iterator[Any]:
        """Yield each chunk as a list of rows or, after the first `skip_rows` rows, as an Arrow table if possible."""
        remainder = b""
        for chunk, is_last in self._iter_chunks(chunk_bytes):
            data = remainder + chunk
            self.has_quotes = not self.options.no_quotes and b'"' in data
            end = len(data) if is_last else _find_last_line_end(data, len(data))
            if (
                skip_rows is not None
                and self.row_count >= skip_rows
                and (arrow_result := self._parse_with_arrow(data, end, is_last))
            ):
                table, end = arrow_result
                self.row_count += table.num_rows
                yield table
            else:
                rows, end = self._parse_with_python(data[:end], is_last)
                self.row_count += len(rows)
                yield rows[max(0, (skip_rows or 0) - self.row_count + len(rows)) :]
            remainder = data[end:]
            if len(remainder) > MAX_ROW_BYTES:
                raise self._make_quote_error(self.row_count + 1, f"is longer than {MAX_ROW_BYTES >> 20} MB")

    def _iter_chunks(self, chunk_bytes: int) -> Iterator[tuple[bytes, bool]]:
        """Yield each chunk as UTF-8, and whether it is the last. The first is short, because Python parses it."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        with self.path.open("rb") as file:
            chunk, is_first = file.read(SAMPLE_BYTES >> 3), True
            while chunk:
                next_chunk = file.read(chunk_bytes)
                if self.encoding != "utf-8":
                    try:
                        chunk = decoder.decode(chunk, not next_chunk).encode()
                    except UnicodeError:
                        raise self._make_encoding_error() from None
                if not next_chunk and chunk.endswith(END_OF_FILE_MARKER):
                    # A line break keeps the row count equal to the file's line count.
                    chunk = chunk.rstrip(END_OF_FILE_MARKER) + b"\r"
                yield chunk.removeprefix(codecs.BOM_UTF8) if is_first else chunk, not next_chunk
                chunk, is_first = next_chunk, False

    def _parse_with_arrow(self, data: bytes, end: int, is_last: bool) -> tuple[pa.Table, int] | None:
        """Return the rows and their byte count. Arrow is lenient, so it returns None if a quote is inside a field."""
        if self.escape and b"\\" in data:
            return None
        if self.has_quotes:
            text = np.frombuffer(data, np.uint8, end)
            quotes = np.flatnonzero(text == ord('"'))
            while len(quotes) % 2 and not is_last:
                end = _find_last_line_end(data, int(quotes[-1]))
                quotes = quotes[: np.searchsorted(quotes, end)]
            is_boundary = np.zeros(256, bool)
            is_boundary[list(b'\r\n"' + self.delimiter.encode())] = True
            adjacent_offsets = np.concatenate([np.maximum(quotes[::2] - 1, 0), np.minimum(quotes[1::2] + 1, end - 1)])
            if len(quotes) % 2 or not is_boundary[text[adjacent_offsets]].all():
                return None
        # Arrow would strip a byte-order mark from the start of any block.
        if self.skips_spaces or not end or data.startswith(codecs.BOM_UTF8):
            return None
        names = list(map(str, range(self.width)))
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)[:end]),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=end + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.has_quotes and '"',
                    newlines_in_values=self.has_quotes,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=not self.keeps_empty_strings,
                ),
            )
            return table, end
        return None

    def _parse_with_python(self, data: bytes, is_last: bool) -> tuple[list[list[str]], int]:
        """Return the complete rows in `data`, and their byte count."""
        lines, rows, line_count_parsed = data.splitlines(keepends=True), list[list[str]](), 0
        has_sentinels = self.keeps_empty_strings and b'""' in data
        is_exhausted = False

        def iter_lines(start: int) -> Iterator[str]:
            nonlocal is_exhausted
            is_exhausted = False
            yield from (lines[index].decode() for index in range(start, len(lines)))
            is_exhausted = True

        while (start := line_count_parsed) < len(lines):
            reader = self._create_csv_reader(iter_lines(start), has_sentinels)
            try:
                for row in reader:
                    if len(row) > MAX_FIELDS:
                        check_column_count(len(row))
                    rows.append(quoting.resolve_sentinels(row) if has_sentinels else row)
                    line_count_parsed = start + reader.line_num
            except UnicodeError:
                raise self._make_encoding_error(len(rows)) from None
            except csv.Error:
                # The reader fails after the last line only if a quoted field is still open.
                if is_exhausted and not is_last:
                    break
                number = self.row_count + len(rows) + 1
                if not (row := self._parse_undoubled_quotes(lines[line_count_parsed].decode(), number)):
                    problem = "opens a quote that is never closed" if is_exhausted else "has text after a closing quote"
                    raise self._make_quote_error(number, problem) from None
                rows.append(row)
                line_count_parsed += 1
        return rows, sum(map(len, lines[:line_count_parsed]))

    def _create_csv_reader(self, lines: Iterator[str], has_sentinels: bool) -> Any:
        if self.escape:
            lines = quoting.escape_literal_backslashes(lines, self.escaped_characters)
        return csv.reader(
            quoting.insert_sentinels(lines, self.delimiter) if has_sentinels else lines,
            delimiter=self.delimiter,
            escapechar=self.escape,
            quoting=csv.QUOTE_NONE if self.options.no_quotes else csv.QUOTE_MINIMAL,
            skipinitialspace=self.skips_spaces,
            strict=True,
        )

    def _parse_undoubled_quotes(self, line: str, number: int) -> list[str]:
        """Parse `line`, which the strict reader rejected, as row `number`. Returns [] unless it fills the columns."""
        row = quoting.split_undoubled_quotes(line, self.delimiter, self.skips_spaces)
        # `width` is 0 while the header is searched for. A title or a note has no delimiter.
        if not row or self.escape or (self.width not in (0, len(row)) and self.delimiter in line):
            return []
        if self.width and any('"' in cell for cell in row):
            self.undoubled_rows.add([number])
        return row

    def _make_quote_error(self, number: int, problem: str) -> WholesumError:
        return WholesumError(
            "BAD-QUOTES",
            f"Row {number} {problem}.",
            "Check that the file is complete, and correct that row. If its quotes are ordinary text, use --no-quotes.",
        )

    def _make_encoding_error(self, row_offset: int = 0) -> WholesumError:
        return WholesumError(
            "NOT-TEXT",
            f"From row {self.row_count + row_offset + 1} on, not all of it is {self.encoding} text.",
            "Save it as UTF-8, or name its encoding with --encoding.",
        )


def _find_last_line_end(data: bytes, limit: int) -> int:
    """Return the offset after the last line break before `limit`. A final CR may be the first half of CRLF."""
    return data.rfind(b"\n", 0, limit) + 1 or data.rfind(b"\r", 0, max(limit - 1, 0)) + 1

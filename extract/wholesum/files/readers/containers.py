"""Unpacks the tabular members of a gzip or ZIP file, within a size limit."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.files.readers import formats

MAX_EXPANDED_BYTES = 16 << 30
# This limit applies only to a file that expands to more than `SMALL_FILE_BYTES`.
MAX_COMPRESSION_RATIO, SMALL_FILE_BYTES = 200, 64 << 20
MAX_MEMBERS = 200
BLOCK_BYTES = 1 << 20
TABLE_SUFFIXES = {".csv", ".txt", ".dat", ".psv", ".xls", ".ods", *formats.TYPES_BY_SUFFIX}
# What macOS and Office add to a directory.
METADATA_MEMBER = re.compile(r"(^|/)(__MACOSX/|\.[^/.]|~\$)|/$")
DOCUMENTATION_MEMBER = re.compile(r"(?i)(^|/)(read_?me|les_?meg|leggimi|licen[sc]e|copying)[^/]*\.txt$")
# RuntimeError is zipfile's error for a password or an unsupported compression method.
UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


class Members(NamedTuple):
    """The names of a container's tables, and the number of its other files. A gzip file has one, named ""."""

    names: list[str]
    skipped_count: int = 0

    def list_warnings(self) -> list[str]:
        """Return a warning if some files are not loaded."""
        files = f"{self.skipped_count:,} other file{'s' * (self.skipped_count > 1)}"
        return [f"Skipped {files} in the ZIP file, whose names are not those of tables."] if self.skipped_count else []


def list_members(path: Path, content_type: str) -> Members:
    """Return the members of the container at `path`. Raises if a ZIP file has no table, or is above a limit."""
    if content_type == formats.GZIP:
        return Members([""])
    with _translate_errors(), zipfile.ZipFile(path) as archive:
        files = [info for info in archive.infolist() if not METADATA_MEMBER.search(info.filename)]
    tables = [
        info
        for info in files
        if PurePosixPath(info.filename).suffix.lower() in TABLE_SUFFIXES
        and not DOCUMENTATION_MEMBER.search(info.filename)
    ]
    names = [info.filename for info in tables]
    if not names:
        raise WholesumError(
            "UNSUPPORTED-FORMAT",
            "It is a ZIP file with no CSV, TSV, workbook, Parquet or GeoJSON file in it.",
            "Unpack it, and add the files themselves.",
        )
    if len(names) > MAX_MEMBERS:
        raise WholesumError("TOO-LARGE", f"It contains more than {MAX_MEMBERS} tables.", "Unpack it first.")
    if len(set(names)) < len(names):
        raise WholesumError("BAD-CONTAINER", "Two of its files have the same name.", "Unpack it, and rename one.")
    _check_expanded_size(path, sum(info.file_size for info in tables))
    return Members(names, len(files) - len(tables))


def join_part(member: str, inner_part: str | None) -> str | None:
    """Return the stored `part` of a dataset, from its `member` and its part of that member, such as a sheet."""
    return "/".join(filter(None, [member, inner_part])) or None


def split_part(members: Members, part: str | None) -> tuple[str, str | None]:
    """Return the arguments of `join_part` that give `part`."""
    member = max((name for name in members.names if f"{part}/".startswith(f"{name}/")), key=len, default="")
    return member, (part[len(member) + 1 :] or None) if member and part else part


@contextmanager
def unpack_member(
    path: Path, content_type: str, member: str, temp_directory: Path | None
) -> Iterator[tuple[Path, str]]:
    """Yield the path and the content type of a copy of `member`, which is deleted after the block."""
    with TemporaryDirectory(prefix="wholesum-", dir=temp_directory) as directory:
        # Only the suffix of `member`, one of `TABLE_SUFFIXES`, is used in the path.
        member_path = Path(directory, f"member{PurePosixPath(member).suffix}")
        with _translate_errors(), ExitStack() as stack, member_path.open("wb") as target:
            source: IO[bytes] | gzip.GzipFile
            if member:
                source = stack.enter_context(stack.enter_context(zipfile.ZipFile(path)).open(member))
            else:
                source = gzip.open(path)
                stack.callback(source.close)
            while block := source.read(BLOCK_BYTES):
                _check_expanded_size(path, target.tell() + len(block))
                target.write(block)
        yield member_path, _detect_member_type(member_path)


def _detect_member_type(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(4096)
    # The archive does not keep a gzip file's name, so GeoJSON is recognized by its content.
    if re.match(rb'(?s)(\xef\xbb\xbf)?\s*\{.*"FeatureCollection"', head):
        return formats.GEOJSON
    content_type = formats.detect_content_type(path)
    if content_type in formats.CONTAINER_TYPES or head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise WholesumError("UNSUPPORTED-FORMAT", "It contains a tar, gzip or ZIP file.", "Unpack it first.")
    return content_type


def _check_expanded_size(path: Path, size_bytes: int) -> None:
    max_bytes = min(MAX_EXPANDED_BYTES, max(MAX_COMPRESSION_RATIO * path.stat().st_size, SMALL_FILE_BYTES))
    if size_bytes > max_bytes:
        raise WholesumError(
            "TOO-LARGE",
            f"It expands to more than {max_bytes >> 20:,} MB, the limit for a compressed file of its size.",
            "If that is expected, unpack it first.",
        )


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except UNPACKING_ERRORS:
        raise WholesumError(
            "BAD-CONTAINER",
            "It cannot be unpacked: it is truncated or damaged, or has a password or an unsupported compression.",
            "Download it again, or unpack it with another program.",
        ) from None

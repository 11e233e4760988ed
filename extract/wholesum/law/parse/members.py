"""Lists and reads the members of an input, which is a ZIP or one loose file, and parses their names."""

import hashlib
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.law.parse.model import ParseError, parse_date

# The largest act, the Civil Code, is 14 MB.
MAX_MEMBER_BYTES = 128 << 20
# Real exports have a compression ratio of 5 to 30.
MAX_EXPANSION = 400
SUFFIXES = (".xml", ".akn", ".json", ".zip")

_DAY = r"\d{4}-?\d\d-?\d\d"
_NAME = re.compile(rf"(?:({_DAY})_)?([0-9A-Z]{{6,12}})_(?:(ORIGINALE)|VIGENZA_({_DAY}))(?:_V(\d{{1,6}})(?!\d))?", re.I)
_DIRECTORY = re.compile(r"(.+)_(\d{5,8})_([^_]+)")
_ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, EOFError, zlib.error, lzma.LZMAError)


class NameMetadata(NamedTuple):
    """What a member's file name states. The order of the fields is part of `document_id`."""

    gu_date: date | None = None
    codice: str | None = None
    is_original: bool = False
    named_date: date | None = None
    version_number: int | None = None
    # The website names a file after the requested day, on which its text was therefore in force.
    asked_date: date | None = None


class DirectoryMetadata(NamedTuple):
    """What a directory name such as `LEGGE_19900807_241` states. The order of the fields is part of `document_id`."""

    act_type: str | None = None
    act_date: date | None = None
    act_number: str | None = None


class InputFile(NamedTuple):
    """A ZIP or a loose file. `name` is the result of `get_input_name` for its original path."""

    path: Path
    sha256: str
    name: str


class Member(NamedTuple):
    """One document of `file`."""

    file: InputFile
    name: str
    size_bytes: int
    # None for a loose file.
    entry: zipfile.ZipInfo | None = None
    # The limit that it exceeds, if it must not be opened.
    size_error: str | None = None


@lru_cache(maxsize=1 << 12)
def parse_member_name(name: str) -> NameMetadata:
    """Parse the last component of the member `name`. An unknown pattern gives empty metadata."""
    match = _NAME.match(name.rpartition("/")[2])
    if not match:
        return NameMetadata()
    number = int(match[5]) if match[5] else None
    # An export of the text in force calls its only member V0, whichever version that is.
    number = number or 0 if match[3] else number or None
    day = parse_date(match[4])
    return NameMetadata(parse_date(match[1]), match[2].upper(), bool(match[3]), day, number, None if match[5] else day)


def parse_directory(name: str) -> DirectoryMetadata:
    """Parse the directory of the member `name`. An unknown pattern gives empty metadata."""
    match = _DIRECTORY.fullmatch(name.rpartition("/")[0].rpartition("/")[2])
    return DirectoryMetadata(match[1], parse_date(match[2]), match[3]) if match else DirectoryMetadata()


def is_system_file(name: str) -> bool:
    """Return True for the files that file managers add to directories and ZIPs."""
    base = name.rpartition("/")[2]
    return base.startswith(".") or base.lower() in ("thumbs.db", "desktop.ini") or "__MACOSX/" in name


def find_input_paths(paths: Iterable[Path], warnings: list[str]) -> list[Path]:
    """Replace each directory in `paths` with its law files. Skipped files are reported in `warnings`."""
    return [file for path in paths for file in _expand_path(path, warnings)]


def _expand_path(path: Path, warnings: list[str]) -> list[Path]:
    if not path.exists():
        raise WholesumError("FILE-NOT-FOUND", f"{path} does not exist.", "Check the path. Nothing was ingested.")
    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.rglob("*")) if file.is_file() and not is_system_file(file.as_posix())]
    law_files = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not law_files:
        raise WholesumError(
            "NO-LAW-FILES",
            f"{path} contains no {', '.join(SUFFIXES)} file.",
            "Name an export ZIP, or a directory of acts.",
        )
    if skipped := sorted(set(files) - set(law_files)):
        warnings.append(f"{len(skipped)} file(s) in {path} are not XML, JSON or ZIP and were skipped: {skipped[0]}")
    return law_files


def get_input_name(path: Path) -> str:
    """Return the last two components of `path`: the directory of an unpacked export identifies the act."""
    return f"{path.absolute().parent.name}/{path.name}".encode(errors="replace").decode().lstrip("/")


def hash_file(path: Path) -> str:
    """Return the SHA-256 of the file at `path`."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def list_members(file: InputFile) -> list[Member]:
    """Return the members of `file` by act and version, so that each is parsed right after the most similar one."""
    size_bytes = file.path.stat().st_size
    loose = [Member(file, file.name, size_bytes)]
    with file.path.open("rb") as stream:
        if stream.read(2) != b"PK":
            return loose
    try:
        with zipfile.ZipFile(file.path) as archive:
            entries = [entry for entry in archive.infolist() if not (entry.is_dir() or is_system_file(entry.filename))]
    except _ZIP_ERRORS:
        # The parser quarantines it, like any other truncated file.
        return loose
    if sum(entry.file_size for entry in entries) > max(MAX_EXPANSION * size_bytes, 16 << 20):
        return [Member(file, file.name, 0, size_error=f"would grow more than {MAX_EXPANSION} times when unpacked")]
    members = [Member(file, entry.filename.replace("\\", "/"), entry.file_size, entry) for entry in entries]
    return sorted(members, key=_get_sort_key)


def _get_sort_key(member: Member) -> tuple[str, int, str]:
    return get_act_key(member), parse_member_name(member.name).version_number or 0, member.name


def get_act_key(member: Member) -> str:
    """Return a key that is equal for members that, by their names, are versions of one act in one format."""
    directory, _, base = member.name.rpartition("/")
    match = _NAME.match(base)
    return f"{directory}/{match[2] if match else ''}{base[-4:]}"


class MemberReader:
    """Reads members, and keeps the last ZIP open. Forked processes may share a reader that has not read yet."""

    def __init__(self) -> None:
        self._archive: zipfile.ZipFile | None = None

    def read(self, member: Member) -> bytes:
        """Return the content of `member`. Raises `ParseError`."""
        if member.size_error or member.size_bytes > MAX_MEMBER_BYTES:
            raise ParseError("too_large", member.size_error or f"is larger than {MAX_MEMBER_BYTES >> 20} MB")
        if member.entry is None:
            return member.file.path.read_bytes()
        if member.entry.flag_bits & 1:
            raise ParseError("damaged", "is encrypted")
        if member.entry.header_offset < 0:
            raise ParseError("damaged", "cannot be unpacked (its offset is negative)")
        if self._archive is None or self._archive.filename != str(member.file.path):
            self.close()
            self._archive = zipfile.ZipFile(member.file.path)
        try:
            with self._archive.open(member.entry) as stream:
                return stream.read(member.size_bytes + 1)
        except _ZIP_ERRORS as error:
            raise ParseError("damaged", f"cannot be unpacked ({error})") from error

    def close(self) -> None:
        """Close the open ZIP, if any."""
        if self._archive is not None:
            self._archive.close()
            self._archive = None

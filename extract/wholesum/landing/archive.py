"""Every input, kept unchanged under its SHA-256."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout

from wholesum.common.errors import WholesumError
from wholesum.common.gitignore import write_home_gitignore
from wholesum.common.home_directory import create_home_directory

CHUNK_BYTES = 1 << 20


class Archived(NamedTuple):
    """An object in the archive."""

    sha256: str
    size_bytes: int
    path: Path


class Archive:
    """The content-addressed store under `root`. Writes are atomic, so they need no session."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.incoming = root / "incoming"

    def get_path(self, sha256: str) -> Path:
        """Return the path of the object `sha256`, whether or not it exists."""
        return self.root / sha256[:2] / sha256

    def put_file(self, source: Path) -> Archived:
        """Archive a copy of the file `source`."""
        with source.open("rb") as stream:
            return self.put_stream(stream)

    def put_stream(self, stream: BinaryIO) -> Archived:
        """Archive the remaining content of `stream`."""
        return self.put_chunks(iter(partial(stream.read, CHUNK_BYTES), b""))

    def put_bytes(self, content: bytes) -> Archived:
        """Archive `content`."""
        return self.put_chunks([content])

    def put_chunks(self, chunks: Iterable[bytes]) -> Archived:
        """Archive the concatenation of `chunks`. An existing object is overwritten, which repairs a damaged one."""
        create_home_directory(self.root.parent)
        write_home_gitignore(self.root.parent)
        self.incoming.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with tempfile.TemporaryDirectory(dir=self.incoming) as temp_directory, FileLock(Path(temp_directory, "lock")):
            partial_path = Path(temp_directory, "object")
            with partial_path.open("wb") as copy:
                for chunk in chunks:
                    digest.update(chunk)
                    copy.write(chunk)
                copy.flush()
                os.fsync(copy.fileno())
                size = copy.tell()
            path = self.get_path(digest.hexdigest())
            path.parent.mkdir(exist_ok=True)
            partial_path.replace(path)
        return Archived(path.name, size, path)

    def is_intact(self, sha256: str) -> bool:
        """Return whether the object `sha256` exists and matches its hash."""
        try:
            with self.get_path(sha256).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest() == sha256
        except FileNotFoundError:
            return False

    def get_verified_path(self, sha256: str) -> Path:
        """Return the path of the object `sha256`. Raises ARCHIVE-DAMAGED unless it is intact."""
        if not self.is_intact(sha256):
            raise WholesumError(
                "ARCHIVE-DAMAGED",
                f"The archive object {self.get_path(sha256)} is missing or no longer matches its hash.",
                "Copy the original file, or a backup, to that path and run the same command again.",
            )
        return self.get_path(sha256)

    def list_hashes(self) -> Iterator[str]:
        """Return the hashes of all objects, sorted."""
        return (path.name for path in sorted(self.root.glob("??/*")))

    def remove(self, sha256: str) -> None:
        """Delete the object `sha256` if it exists."""
        self.get_path(sha256).unlink(missing_ok=True)

    def discard_abandoned(self) -> None:
        """Delete the partial copies of killed processes. A running writer keeps its copy locked."""
        for partial_path in self.incoming.glob("*/object"):
            try:
                with FileLock(partial_path.with_name("lock"), timeout=0):
                    partial_path.unlink(missing_ok=True)
            except (Timeout, FileNotFoundError):
                continue

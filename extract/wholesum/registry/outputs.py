"""Writes and deletes the files that commands leave outside the home, and records them in `outputs.json` there.

A file is replaced or deleted only if it was written for the same dataset, and still has the recorded SHA-256. The files
of a restricted dataset are ignored by git, and readable by their owner alone.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common import gitignore
from wholesum.common.home import Home
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.disclosure import is_restricted

# Text, or a file to move.
Content = str | Path
# Release 1 recorded no hashes. It wrote each listing just before the files in it.
LISTING_TOLERANCE_SECONDS = 2


class Owner(NamedTuple):
    """`key` is the lineage of a dataset, or another stable name for files that belong to no dataset."""

    key: str
    is_restricted: bool = False

    @classmethod
    def from_datasets(cls, datasets: list[Dataset]) -> "Owner":
        """Return the owner of files that contain the rows or names of `datasets`."""
        return cls(datasets[0].lineage, any(map(is_restricted, datasets)))


def hash_content(content: Content) -> str:
    """Return the SHA-256 of a text or a file."""
    if isinstance(content, str):
        return hashlib.sha256(content.encode()).hexdigest()
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _normalize_path(path: Path) -> Path:
    return path.parent.resolve() / path.name


class OutputFiles:
    """The recorded output files of a home. The caller holds the home's writer lock."""

    def __init__(self, home: Home, catalog: Catalog) -> None:
        self._path = home.path / "outputs.json"
        stored = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        # By path: `owner`, `kind`, and the `hashes` that the file may have. Two while it is being replaced.
        self._records: dict[Path, dict[str, Any]] = {Path(name): record for name, record in stored.items()}
        self._removed_keys = {dataset.lineage for dataset in catalog.all.values()}
        self._removed_keys -= {dataset.lineage for dataset in catalog.list_live()}
        self._migrate_listings(home, catalog)

    def list_paths(self, owner_key: str, kind: str | None = None) -> list[Path]:
        """Return the recorded files of an owner. `kind` is `artifact` or `dbt`."""
        records = self._records.items()
        return [path for path, record in records if record["owner"] == owner_key and kind in (None, record["kind"])]

    def list_replaceable_paths(self, owner_key: str) -> list[Path]:
        """Return the recorded files of an owner, and those that removed datasets have left."""
        keys = {owner_key, *self._removed_keys}
        return [path for path, record in self._records.items() if record["owner"] in keys]

    def can_write(self, owner: Owner, path: Path, content: Content | None = None) -> bool:
        """Return whether writing `content` to `path` would lose nothing of the user's or of another dataset."""
        if not path.exists() and not path.is_symlink():
            return not any(parent.exists() and not parent.is_dir() for parent in path.parents[:2])
        record = self._records.get(_normalize_path(path), {"owner": owner.key, "hashes": []})
        if not path.is_file() or record["owner"] not in (owner.key, *self._removed_keys):
            return False
        digest = hash_content(path)
        return digest in record["hashes"] or content is not None and digest == hash_content(content)

    def can_ignore(self, owner: Owner, paths: Iterable[Path]) -> bool:
        """Return whether git can be kept from staging `paths`, or need not be."""
        if not owner.is_restricted:
            return True
        return not any(
            gitignore.has_foreign_gitignore(directory) or not gitignore.list_tracked_names(directory).isdisjoint(names)
            for directory, names in _group_by_directory(paths).items()
        )

    def choose_directory(self, owner: Owner, directory: Path, files: Mapping[str, Content | None], name: str) -> Path:
        """Return `directory` if `files` fit there, or else the first subdirectory `name`, `name-2`... where they do."""
        directory.mkdir(parents=True, exist_ok=True)
        for subdirectory in chain(["", name], (f"{name}-{number}" for number in count(2))):
            targets = {directory / subdirectory / relative: content for relative, content in files.items()}
            if all(self.can_write(owner, *item) for item in targets.items()) and self.can_ignore(owner, targets):
                break
        return directory / subdirectory

    def write_files(self, owner: Owner, files: Mapping[Path, Content], kind: str = "artifact") -> None:
        """Write `files`, for which `can_write` and `can_ignore` hold. They are recorded first, for a purge."""
        for directory in {path.parent for path in files}:
            directory.mkdir(parents=True, exist_ok=True)
        contents = {_normalize_path(path): content for path, content in files.items()}
        for path, content in contents.items():
            earlier = self._records.get(path, {}).get("hashes", [])
            self._records[path] = {"owner": owner.key, "kind": kind, "hashes": [hash_content(content), *earlier]}
        self._save()
        patterns = _list_patterns(list(contents))
        if owner.is_restricted:
            for directory, lines in patterns.items():
                gitignore.add_patterns(directory, lines)
        for path, content in contents.items():
            # A partial file would be taken for the user's, so the content arrives by a rename.
            temporary_path = _get_temporary_path(path)
            if isinstance(content, str):
                temporary_path.touch(0o600 if owner.is_restricted else 0o666)
                temporary_path.write_bytes(content.encode())
            else:
                if owner.is_restricted:
                    content.chmod(0o600)
                shutil.move(content, temporary_path)
            temporary_path.replace(path)
            del self._records[path]["hashes"][1:]
        self._save()
        if not owner.is_restricted:
            for directory, lines in patterns.items():
                gitignore.remove_patterns(directory, lines)

    def record_files(self, owner_key: str, files: Mapping[Path, str], kind: str) -> None:
        """Record the unrecorded `files` that exist, with the text that Wholesum generates for them."""
        for path, text in files.items():
            if path.is_file():
                record = {"owner": owner_key, "kind": kind, "hashes": [hash_content(text)]}
                self._records.setdefault(_normalize_path(path), record)
        self._save()

    def delete_files(self, paths: Iterable[Path], release_edited: bool = False) -> list[Path]:
        """Delete the recorded `paths`, and return those that were kept because the user has edited them.

        `release_edited` also deletes the records of those.
        """
        edited, deleted = [], []
        for path in map(_normalize_path, paths):
            is_edited = path.exists() and not (path.is_file() and hash_content(path) in self._records[path]["hashes"])
            if is_edited:
                edited.append(path)
            else:
                deleted.append(path)
                path.unlink(missing_ok=True)
                _get_temporary_path(path).unlink(missing_ok=True)
        for directory, lines in _list_patterns(deleted).items():
            gitignore.remove_patterns(directory, lines)
        for path in deleted + edited * release_edited:
            del self._records[path]
        self._save()
        for directory in {path.parent for path in deleted if ".append-" in path.parent.name}:
            with suppress(OSError):
                directory.rmdir()
        return edited

    def _save(self) -> None:
        temporary_path = self._path.with_suffix(".tmp")
        temporary_path.write_text(json.dumps({str(path): record for path, record in self._records.items()}))
        temporary_path.replace(self._path)

    def _migrate_listings(self, home: Home, catalog: Catalog) -> None:
        """Take over `json/<family>.listing` of release 1. A file belongs to the last load that started before it."""
        listings = sorted(home.path.glob("json/*.listing"))
        started: dict[Path, float] = {}
        for listing in listings:
            loads = [dataset for dataset in catalog.all.values() if f"json/{listing.name}" in dataset.owned.listings]
            for path in filter(Path.is_file, map(_normalize_path, map(Path, json.loads(listing.read_bytes())))):
                modified = path.stat().st_mtime
                earlier = [dataset for dataset in loads if dataset.entry.started_at.timestamp() <= modified] or loads
                if earlier and earlier[-1].entry.started_at.timestamp() > started.get(path, 0):
                    started[path] = earlier[-1].entry.started_at.timestamp()
                    is_edited = modified > listing.stat().st_mtime + LISTING_TOLERANCE_SECONDS
                    hashes = [] if is_edited else [hash_content(path)]
                    self._records[path] = {"owner": earlier[-1].lineage, "kind": "artifact", "hashes": hashes}
                    if is_restricted(earlier[-1]) and not gitignore.has_foreign_gitignore(path.parent):
                        gitignore.add_patterns(path.parent, [gitignore.format_pattern(path.name)])
        if listings:
            self._save()
        for listing in listings:
            listing.unlink()


def _get_temporary_path(path: Path) -> Path:
    return path.with_name(f".wholesum-{hash_content(ascii(path.name))[:16]}.tmp")


def _list_patterns(paths: list[Path]) -> dict[Path, list[bytes]]:
    groups = _group_by_directory([*paths, *map(_get_temporary_path, paths)])
    return {directory: list(map(gitignore.format_pattern, names)) for directory, names in groups.items()}


def _group_by_directory(paths: Iterable[Path]) -> dict[Path, list[str]]:
    groups: dict[Path, list[str]] = {}
    for path in paths:
        groups.setdefault(path.parent, []).append(path.name)
    return groups

"""Keeps files out of git, in any repository around them, including one that is created later."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from wholesum.common.errors import WholesumError

HEADER = b"# Written by Wholesum: these files may hold personal data."
# A .gitignore that Wholesum created ignores itself, because the file names in it can be personal data.
OWN_PREFIX = HEADER + b"\n/.gitignore\n/.gitignore.tmp\n"
HOME_PATTERNS = (
    *("/archive/", "/journal.ndjson*", "/wholesum.duckdb*", "/dbt/", "/scratch/", "/validation/", "/json/"),
    *("/outputs.*", "/views-not-kept.sql", "/writer.*"),
)


def list_tracked_names(directory: Path) -> set[str]:
    """Return the paths under `directory` that git tracks. Git stages a change to those whatever .gitignore says."""
    try:
        listing = subprocess.run(["git", "ls-files", "-z"], cwd=directory, capture_output=True, check=False).stdout
    except (FileNotFoundError, NotADirectoryError):
        return set()
    return set(map(os.fsdecode, listing.split(b"\0")[:-1]))


def require_untracked(path: Path) -> None:
    """Raise if git tracks `path`, which is to receive personal data."""
    if path.name in list_tracked_names(path.parent):
        raise WholesumError(
            "OUTPUT-TRACKED",
            f"Git tracks {path}, and what would be written there may contain personal data.",
            "Give another path, or allow it with `wholesum files review`.",
        )


def has_foreign_gitignore(directory: Path) -> bool:
    """Return whether `directory` has a .gitignore that Wholesum did not create, and that git can therefore stage."""
    path = directory / ".gitignore"
    return path.exists() and not path.read_bytes().startswith(OWN_PREFIX)


def format_pattern(name: str) -> bytes:
    """Return the .gitignore line that matches the file `name` in the same directory."""
    escaped = re.sub(rb"[][*?\\ ]", rb"\\\g<0>", os.fsencode(name))
    return b"/" + re.sub(rb"[\r\n]", b"?", escaped)


def add_patterns(directory: Path, patterns: Iterable[bytes]) -> None:
    """Append the `patterns` that the .gitignore of `directory` lacks, and create that file if there is none."""
    path = directory / ".gitignore"
    content = path.read_bytes() if path.exists() else b""
    existing = set(content.splitlines())
    if missing := [pattern for pattern in patterns if pattern not in existing]:
        prefix = OWN_PREFIX if not content else b"" if content.endswith(b"\n") else b"\n"
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(prefix + b"".join(pattern + b"\n" for pattern in missing))


def remove_patterns(directory: Path, patterns: Iterable[bytes]) -> None:
    """Remove `patterns` from a .gitignore that Wholesum created, and delete it once it lists nothing."""
    path, obsolete = directory / ".gitignore", set(patterns)
    if not path.exists() or has_foreign_gitignore(directory):
        return
    lines = path.read_bytes().removeprefix(OWN_PREFIX).splitlines()
    if not (remaining := [line for line in lines if line not in obsolete]):
        path.unlink()
    elif remaining != lines:
        temp_path = path.with_name(".gitignore.tmp")
        temp_path.touch(0o600)
        temp_path.write_bytes(OWN_PREFIX + b"".join(line + b"\n" for line in remaining))
        temp_path.replace(path)


def write_home_gitignore(home_path: Path) -> None:
    """Ignore all that Wholesum keeps in the home. Files are named one by one, as the user's may be beside them."""
    add_patterns(home_path, (pattern.encode() for pattern in HOME_PATTERNS))

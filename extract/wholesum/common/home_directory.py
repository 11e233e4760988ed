"""Creates a home that other local users cannot read."""

import os
import stat
from pathlib import Path

# What `wholesum init`, a git clone or a plain `dbt build` leave in a directory before it has any data.
UNUSED_HOME_NAMES = {".gitkeep", ".gitignore", "settings.toml", "dbt", "wholesum.duckdb", "wholesum.duckdb.wal"}
DATA_NAMES = ("archive", "journal.ndjson", "dbt", "json", "validation", "wholesum.duckdb", "wholesum.duckdb.wal")


def create_home_directory(path: Path) -> None:
    """Create the home at `path` with mode 700. Call it before writing anything under `path`.

    An existing directory gets that mode only while it is unused, so a mode that its owner sets later is kept.
    """
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if set(os.listdir(path)) <= UNUSED_HOME_NAMES:
        _restrict_to_owner(path)


def restrict_home_contents(path: Path) -> None:
    """Make the data of a new home private where `path` is not, because it also contains the user's own files."""
    if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        for name in DATA_NAMES:
            if "." not in name:
                (path / name).mkdir(mode=0o700, exist_ok=True)
            if (path / name).exists():
                _restrict_to_owner(path / name)


def _restrict_to_owner(path: Path) -> None:
    status = path.stat()
    if status.st_uid == os.geteuid():
        path.chmod(status.st_mode & stat.S_IRWXU)

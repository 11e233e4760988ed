"""Replaces the live DuckDB file by a rebuilt one."""

from collections.abc import Collection
from pathlib import Path

from wholesum.common.home import Home
from wholesum.database.base import get_lock_wait_seconds
from wholesum.database.swap.duckdb_copy import copy_database
from wholesum.database.table import RelationName

UNCOPIED_FILE = "views-not-kept.sql"


def swap_file(home: Home, rebuilt: Path, skipped: Collection[RelationName] = ()) -> list[str]:
    """Copy into `rebuilt` each live object that it lacks, except `skipped`, and rename it over the live file.

    Return a warning for each object that cannot be copied.
    """
    live, saved = home.duckdb_path.resolve(), home.path / UNCOPIED_FILE
    uncopied = copy_database(live, rebuilt, get_lock_wait_seconds(home), skipped)
    if uncopied:
        with saved.open("a", encoding="utf-8") as file:
            file.writelines(f"{sql.rstrip().rstrip(';')};\n" for sql in uncopied.values())
    rebuilt.chmod(live.stat().st_mode)
    rebuilt.replace(live)
    return [f"{name} no longer fits what it reads, so it was not kept. Its SQL is in {saved}." for name in uncopied]

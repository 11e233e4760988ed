"""Which release's readers loaded a dataset. No earlier reader is kept, so a replay can give another table.

The journal has the version of the first load. Each database has the version that filled its own tables.
"""

from wholesum.database.base import Database
from wholesum.registry.datasets import Dataset

# Raise it in each release that reads some file, layer or JSON input differently. Release 1 recorded none.
READER_VERSION = 2


def has_current_reader(dataset: Dataset) -> bool:
    """Return whether the journaled load of `dataset` used the current readers."""
    return dataset.entry.payload["registry"].get("reader_version") == READER_VERSION


def record_reader_version(database: Database, run_id: str) -> None:
    """Record that the current readers have loaded the run `run_id` into `database`."""
    database.execute("delete from raw_registry.reader_versions where run_id = ?", run_id)
    database.execute(
        "insert into raw_registry.reader_versions (run_id, reader_version) values (?, ?)", run_id, READER_VERSION
    )


def list_current_run_ids(database: Database) -> set[str]:
    """Return the ids of the runs that the current readers have loaded into `database`."""
    if ("raw_registry", "reader_versions") not in database.list_relations():
        return set()
    sql = "select run_id from raw_registry.reader_versions where reader_version = ?"
    return {run_id for run_id, in database.fetch_all(sql, READER_VERSION)}

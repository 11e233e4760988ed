"""The kinds of law runs, and which files the journal lists as ingested. `status` imports it, so it stays light."""

from collections.abc import Iterable

from wholesum.landing.journal import Entry, Journal
from wholesum.law.parse.revision import PARSER_VERSION

DOWNLOAD, INGEST, EXCLUDE = "law.download", "law.ingest", "law.exclude"
# An element of a journal payload's `files`, with the keys `sha256` and `name`.
FileRecord = dict[str, str]


def list_pending_files(journal: Journal) -> list[FileRecord]:
    """Return the files that `law ingest` with no path would load."""
    files = (
        {"sha256": file["sha256"], "name": file["name"]}
        for entry in journal.list_completed(DOWNLOAD, INGEST)
        for file in entry.payload["files"]
    )
    return filter_new_files(journal, files)


def list_current_runs(journal: Journal) -> list[Entry]:
    """Return the completed ingests that used this `PARSER_VERSION`."""
    return [entry for entry in journal.list_completed(INGEST) if entry.payload["parser_version"] == PARSER_VERSION]


def filter_new_files(journal: Journal, files: Iterable[FileRecord]) -> list[FileRecord]:
    """Return the distinct `files` that this `PARSER_VERSION` has not ingested."""
    ingested = {_get_file_key(file) for entry in list_current_runs(journal) for file in entry.payload["files"]}
    return list({key: file for file in files if (key := _get_file_key(file)) not in ingested}.values())


def _get_file_key(file: FileRecord) -> tuple[str, str]:
    """A loose file's name identifies its version, so it is part of the key. A ZIP's name is not."""
    name = file["name"].rpartition("/")[2]
    return file["sha256"], "" if name.lower().endswith(".zip") else name

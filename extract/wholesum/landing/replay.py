"""Unapplied runs: completed in the journal, but failed in one database.

Such a run has the status `failed` in `raw_landing.runs`, with the journal's sequence number and with the details of
the failure in `result_json`. The journal is not changed, since another database may be able to apply the run.
"""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database
from wholesum.landing.journal import Entry, Journal

# These stop the command and are not attributed to the run that was being replayed.
FATAL_CODES = {"BAD-SETTING", "DATABASE-UNREACHABLE", "FORMAT-TOO-NEW", "INTERRUPTED", "WAREHOUSE-BUSY"}
# Connection lost, read-only server, deadlock or serialization failure, lock timeout, and server shutdown.
FATAL_SQLSTATES = ("08", "25006", "40", "55P03", "57P")
# Insufficient resources, statement timeout, and I/O error.
TRANSIENT_SQLSTATES = ("53", "57014", "58")
DUCKDB_IO_ERROR = re.compile("IO Error|No space left on device|Disk quota exceeded|File too large")
# The keys that a replay adds to a run's result.
STATE_KEYS = ("removed_parts", "error_code", "is_transient")


class UnappliedRun(NamedTuple):
    """A run that a database lacks, and why."""

    entry: Entry
    error: WholesumError
    # The next writing command retries it.
    is_retry_due: bool


class ReplayPolicy:
    """What the domains know about the relations between runs. In this default, all runs are independent."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def project_entry(self, home: Home, entry: Entry) -> Entry:
        """Return what the database of `home` may store of `entry`."""
        return entry

    def sync_database(self, home: Home) -> None:
        """Update the database of `home` after it has caught up with the journal."""

    def list_scopes(self, entry: Entry) -> set[str]:
        """Return a key for each dataset or raw schema that `entry` writes."""
        return set()

    def has_dependency(self, entry: Entry, earlier: Entry) -> bool:
        """Return whether applying `entry` without `earlier` would give wrong rows."""
        return False

    def list_removed_parts(self, entry: Entry) -> list[str]:
        """Return the sorted ids of the inputs of `entry` that later decisions have removed."""
        return []

    def reduce_payload(self, entry: Entry) -> dict[str, Any] | None:
        """Return the payload of `entry` without its removed parts, or None if nothing remains to apply."""
        return None

    def delete_run_metadata(self, database: Database, entry: Entry) -> None:
        """Delete what `database` lists for `entry` outside `raw_landing.runs`, now that it has failed there."""

    def get_removal_hint(self, entry: Entry) -> str:
        """Return a sentence that says how to remove `entry`."""
        return ""

    def describe_error(self, unapplied: UnappliedRun) -> WholesumError:
        """Return the error that names `unapplied` to the user."""
        entry, error = unapplied.entry, unapplied.error
        return WholesumError(
            "RUN-NOT-APPLIED",
            f"The {entry.kind} run {entry.run_id} is not applied to this database ({error.code}). {error.message}",
            f"Fix the cause and run `wholesum build`, which retries it. {self.get_removal_hint(entry)}".rstrip(),
        )


def is_fatal(error: BaseException) -> bool:
    """Return whether `error` concerns the connection or the installation, and so would fail any run."""
    if isinstance(error, WholesumError) and error.code in FATAL_CODES:
        return True
    if hasattr(error, "pgcode"):
        # psycopg2 gives no SQLSTATE when the connection is lost.
        if error.pgcode is None:
            return type(error).__name__ in ("OperationalError", "InterfaceError", "DatabaseError")
        return error.pgcode.startswith(FATAL_SQLSTATES)
    return error.__cause__ is not None and is_fatal(error.__cause__)


def is_transient(error: BaseException) -> bool:
    """Return whether `error` can disappear with no change to the run or the schema, such as a full disk."""
    if isinstance(error, OSError) or (getattr(error, "pgcode", None) or "").startswith(TRANSIENT_SQLSTATES):
        return True
    if type(error).__module__ == "duckdb" and DUCKDB_IO_ERROR.search(str(error)):
        return True
    return error.__cause__ is not None and is_transient(error.__cause__)


def to_failed_entry(unapplied: UnappliedRun, removed_parts: Collection[str]) -> Entry:
    """Return the row of `raw_landing.runs` that records `unapplied`."""
    error = unapplied.error
    result = {"removed_parts": list(removed_parts), "error_code": error.code, "is_transient": unapplied.is_retry_due}
    return unapplied.entry._replace(status="failed", result=result, error=error.message)


def to_reduced_entry(entry: Entry, removed_parts: Collection[str]) -> Entry:
    """Return the row of `raw_landing.runs` for a run that was applied without `removed_parts`."""
    return entry._replace(result={"removed_parts": list(removed_parts), **entry.result})


def read_unapplied_runs(database: Database, policy: ReplayPolicy) -> dict[str, UnappliedRun]:
    """Return the unapplied runs of `database` by run id, in journal order."""
    runs = {}
    for run_id, seq, status, result_json, message in database.fetch_all(
        "select run_id, journal_seq, status, result_json, error_message from raw_landing.runs"
        " where result_json like '%removed_parts%' order by journal_seq"
    ):
        entry, result = policy.journal.get(run_id), json.loads(result_json)
        if entry is None or entry.seq != seq or "removed_parts" not in result:
            continue
        recorded_parts, removed_parts = set(result["removed_parts"]), set(policy.list_removed_parts(entry))
        if status == "failed":
            is_retry_due = result["is_transient"] or recorded_parts != removed_parts
            runs[run_id] = UnappliedRun(entry, WholesumError(result["error_code"], message), is_retry_due)
        elif recorded_parts - removed_parts:
            error = WholesumError("INPUT-RESTORED", "It was applied without an input that has since been restored.")
            runs[run_id] = UnappliedRun(entry, error, True)
    return runs

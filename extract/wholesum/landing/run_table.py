"""A database's record of the journal: the owning home, and the runs that have been applied."""

import json

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.long_text import delete_rows, insert_rows
from wholesum.database.long_text_migration import migrate_long_text
from wholesum.database.ownership import derive_format_1_ownership
from wholesum.database.quoting import quote_literal
from wholesum.database.schema import ensure_tables, get_raw_table, load_raw_tables
from wholesum.landing.journal import FORMAT_VERSION, Entry, Journal, check_format


def record_run(database: Database, entry: Entry) -> None:
    """Insert or replace the row of `entry` in `raw_landing.runs`."""
    row = {
        "run_id": entry.run_id,
        "kind": entry.kind,
        "status": entry.status,
        "journal_seq": entry.seq,
        "started_at": entry.started_at,
        "finished_at": entry.finished_at,
        "payload_json": json.dumps(entry.payload),
        "result_json": json.dumps(entry.result),
        # A file name can contain bytes that are not valid UTF-8.
        "error_message": entry.error and entry.error.replace("\0", "").encode(errors="replace").decode(),
    }
    delete_rows(database, "raw_landing", "runs", f"run_id = {quote_literal(entry.run_id)}")
    insert_rows(database, get_raw_table("landing", "runs"), [row])


def invalidate_builds(database: Database, entry: Entry) -> None:
    """Mark the domain of `entry` as not built, because `entry` was applied after later runs."""
    database.execute(
        "update raw_landing.builds set journal_seq = ? where journal_seq >= ? and domain = ?",
        entry.seq - 1,
        entry.seq,
        entry.kind.partition(".")[0],
    )


def prepare_database(database: Database, journal: Journal) -> None:
    """Create the missing raw tables, and upgrade `journal` and `database` to FORMAT_VERSION.

    The caller owns the transaction. The journal is upgraded first, so after a kill an older release rejects the
    home while the database is still unchanged.
    """
    if ("raw_landing", "owner") in database.list_relations():
        check_owner(database, journal)
    journal.upgrade_format()
    ensure_tables(database, load_raw_tables().values())
    if database.fetch_scalar("select format_version from raw_landing.owner") == 1:
        derive_format_1_ownership(database)
        database.execute("update raw_landing._dlt_loads set schema_name = 'wholesum', status = 0")
        migrate_long_text(database, journal.path.parent / "scratch")
        database.execute("update raw_landing.owner set format_version = ?", FORMAT_VERSION)


def get_journal_position(database: Database) -> int:
    """Return the number of the last journal line that `database` has applied."""
    return database.fetch_scalar("select coalesce(max(journal_seq), 0) from raw_landing.runs")


def get_owner_id(database: Database) -> str | None:
    """Return the id of the home that loads `database`. Raises FORMAT-TOO-NEW if a later release wrote it."""
    for home_id, version in database.fetch_all("select home_id, format_version from raw_landing.owner"):
        check_format(version, "The warehouse")
        return home_id
    return None


def check_owner(database: Database, journal: Journal) -> None:
    """Raise WRONG-HOME if another journal loaded `database`. A home with no journal may build any database."""
    if get_owner_id(database) not in (None, journal.home_id) and journal.home_id:
        raise make_wrong_home_error(journal)


def make_wrong_home_error(journal: Journal) -> WholesumError:
    """Return the error for a database that another journal than `journal` loaded."""
    return WholesumError(
        "WRONG-HOME",
        f"This database was loaded from another journal than {journal.path}.",
        "Set WHOLESUM_HOME to the home that loaded it, or use an empty database. To only build, use a new home.",
    )


def claim_database(database: Database, journal: Journal) -> None:
    """Record `journal` as the owner of `database`. Two journals would interleave runs that neither could rebuild.

    Call it after `prepare_database`, which rejects another journal's database.
    """
    if not journal.home_id:
        return
    if get_owner_id(database) is None:
        database.execute("insert into raw_landing.owner values (?, ?)", journal.home_id, FORMAT_VERSION)
    if has_other_runs(database, journal):
        raise make_journal_behind_error(journal)


def has_other_runs(database: Database, journal: Journal) -> bool:
    """Return whether `database` has a run that `journal` lacks, as a restored or copied journal can."""
    applied_runs = set(
        database.fetch_all("select journal_seq, run_id from raw_landing.runs where status = 'completed'")
    )
    return get_journal_position(database) > journal.last_seq or not applied_runs <= {
        (run.seq, run.run_id) for run in journal.list_completed()
    }


def make_journal_behind_error(journal: Journal) -> WholesumError:
    """Return the error for a database with runs that `journal` lacks."""
    return WholesumError(
        "JOURNAL-BEHIND",
        f"The database has runs that {journal.path} lacks.",
        "Restore the newest journal, or run `wholesum rebuild` to return to this journal's state.",
    )

import json
import os
import shutil
import signal
from datetime import date, datetime

import pyarrow as pa
import pytest

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.schema import Table
from wholesum.landing.journal import Journal
from wholesum.landing.session import open_locked_session

NOTES = Table("raw_test", "notes", {"n": "bigint", "note": "text"})


def add_notes(run):
    for note in run.payload["notes"]:
        run.add(NOTES, [{"n": 1, "note": note}])
    return {"count": len(run.payload["notes"])}


def open_test_session(home):
    return open_locked_session(home, lambda kind: add_notes)


def load_notes(warehouse, *notes, **options):
    with warehouse.activate() as home, open_test_session(home) as session:
        return session.run("test.add", {"notes": notes}, **options)


def fetch_notes(warehouse):
    return [note for note, in warehouse.fetch_all("select note from raw_test.notes order by note")]


def test_values_and_names_land_unchanged_and_by_name(warehouse):
    columns = {"a|n": "text", 'é "{x}" ?%s': "text", "d": "date", "at": "timestamptz", "f": "double precision"}
    table = Table("raw_test", "odd.name %2E", columns)
    texts = ["", None, "\uf02612", "2020-01-01T00:00:00Z", 'a,"b"\r\n\\.\nc', "\\N"]
    moment = datetime(2020, 1, 2, 3, 4, 5, 6)
    rows = [dict(zip(columns, [text, "x", date(1701, 1, 1), moment, 0.1 + 0.2], strict=True)) for text in texts]
    reordered = pa.Table.from_pylist(rows).select(list(reversed(columns)))
    load_notes(warehouse, apply=lambda run: run.add(table, reordered))
    assert warehouse.fetch_records(f"select * from {table.relation}") == rows
    assert warehouse.fetch_scalar("select count(*) from raw_landing._dlt_loads") == 1


def test_a_failed_job_lands_nothing_and_the_retry_keeps_the_run_id(warehouse):
    load_notes(warehouse, "first")

    def add_invalid_job(run):
        add_notes(run)
        run.add(NOTES, pa.table({"n": ["not a number"]}))

    with pytest.raises(WholesumError, match="The database answered") as raised:
        load_notes(warehouse, "second", apply=add_invalid_job)
    assert "not a number" not in raised.value.message
    assert fetch_notes(warehouse) == ["first"]
    failed = warehouse.fetch_scalar("select run_id from raw_landing.runs where status = 'failed'")
    assert load_notes(warehouse, "second").run_id == failed
    assert fetch_notes(warehouse) == ["first", "second"]
    assert warehouse.fetch_all("select status from raw_landing.runs") == [("completed",)] * 2


def test_nul_is_rejected_on_both_databases(warehouse):
    with pytest.raises(WholesumError, match="Column note .* NUL"):
        load_notes(warehouse, "a\0b")


def test_an_undeclared_column_is_not_dropped_silently(duckdb_warehouse):
    with pytest.raises(ValueError, match="surprise"):
        load_notes(duckdb_warehouse, apply=lambda run: run.add(NOTES, [{"surprise": 1}]))


@pytest.mark.parametrize("journal_commits", [False, True])
def test_a_kill_around_the_commit_lands_once_or_not_at_all(warehouse, journal_commits):
    load_notes(warehouse, "first")
    complete = Journal.complete

    def kill_process(*arguments):
        if journal_commits:
            complete(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            Journal.complete = kill_process
            load_notes(warehouse, "second")
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert fetch_notes(warehouse) == ["first"]
    load_notes(warehouse, "third")
    assert fetch_notes(warehouse) == ["first", *["second"] * journal_commits, "third"]
    assert warehouse.fetch_scalar("select count(*) from raw_landing.runs where status = 'running'") == 0


def test_the_other_database_replays_the_journal(duckdb_warehouse, make_warehouse):
    load_notes(duckdb_warehouse, "a", "b")
    other = make_warehouse("postgres")
    other.home.journal_path.write_bytes(duckdb_warehouse.home.journal_path.read_bytes())
    for _ in range(2):
        with other.activate() as home, open_test_session(home) as session:
            session.replay_pending_runs()
    assert fetch_notes(other) == ["a", "b"]
    assert other.fetch_all("select * from raw_landing.runs") == duckdb_warehouse.fetch_all(
        "select * from raw_landing.runs"
    )


def test_a_line_truncated_by_a_kill_is_ignored_and_overwritten(duckdb_warehouse):
    load_notes(duckdb_warehouse, "a")
    with duckdb_warehouse.home.journal_path.open("a") as journal:
        journal.write('{"at": "20')
    load_notes(duckdb_warehouse, "b")
    assert [entry.result for entry in Journal(duckdb_warehouse.home.journal_path).list_completed()] == [
        {"count": 1}
    ] * 2


def set_newer_format(lines):
    return [json.dumps(json.loads(lines[0]) | {"format_version": 99}), *lines[1:]]


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda lines: [], "WRONG-HOME"),
        (lambda lines: lines[:1], "JOURNAL-BEHIND"),
        (lambda lines: [lines[0], "{oops", lines[2]], "JOURNAL-DAMAGED"),
        (set_newer_format, "FORMAT-TOO-NEW"),
    ],
)
def test_a_journal_that_does_not_match_the_database_is_rejected(duckdb_warehouse, edit, code):
    load_notes(duckdb_warehouse, "a")
    path = duckdb_warehouse.home.journal_path
    path.write_text("".join(f"{line}\n" for line in edit(path.read_text().splitlines())))
    with pytest.raises(WholesumError) as raised:
        load_notes(duckdb_warehouse, "b")
    assert raised.value.code == code
    assert fetch_notes(duckdb_warehouse) == ["a"]


def test_a_newer_warehouse_is_rejected(warehouse):
    load_notes(warehouse, "a")
    warehouse.execute("update raw_landing.owner set format_version = 99")
    with pytest.raises(WholesumError, match="format version 99"):
        load_notes(warehouse, "b")


def test_a_second_writer_waits_and_then_names_the_first(duckdb_warehouse):
    duckdb_warehouse.env["WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS"] = "0.1"
    with open_test_session(duckdb_warehouse.home), pytest.raises(WholesumError, match=f"process {os.getpid()}"):
        load_notes(duckdb_warehouse, "a")


def test_a_copy_of_the_home_that_diverged_is_rejected(duckdb_warehouse, tmp_path):
    load_notes(duckdb_warehouse, "a")
    shutil.copy(duckdb_warehouse.home.journal_path, tmp_path)
    with open_test_session(Home(tmp_path)) as copy:
        copy.run("test.add", {"notes": ["in the copy"]})
    load_notes(duckdb_warehouse, "b")
    shutil.copy(tmp_path / "journal.ndjson", duckdb_warehouse.home.path)
    with pytest.raises(WholesumError, match="has runs that"):
        load_notes(duckdb_warehouse, "c")


def test_a_rejected_load_leaves_an_analysts_home_free_to_build(warehouse):
    load_notes(warehouse, "a")
    warehouse.home.journal_path.unlink()
    with pytest.raises(WholesumError, match="another journal"):
        load_notes(warehouse, "b")
    with warehouse.activate() as home, open_test_session(home) as session:
        session.replay_pending_runs()


def test_a_scratch_directory_that_predates_the_home_is_not_emptied(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch/thesis.txt").write_text("mine")
    for _ in range(2):
        with pytest.raises(WholesumError, match="did not create"), open_test_session(Home(tmp_path)):
            pass
    assert (tmp_path / "scratch/thesis.txt").read_text() == "mine"

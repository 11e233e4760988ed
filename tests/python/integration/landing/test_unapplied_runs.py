"""A run that a database cannot apply fails alone, is named, and can be retried or removed."""

import errno
import json
from contextlib import contextmanager
from unittest import mock

import pytest

from support.law_acts import Act, write_export
from wholesum.common.errors import WholesumError
from wholesum.database.base import Database, connect_database
from wholesum.demo.samples import DATA
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal
from wholesum.replay_policy import list_unapplied_run_errors
from wholesum.workspace import open_session


def add_csv(warehouse, directory, name, *options, text=None, status=0):
    (directory / f"{name}.csv").write_text(text or f"item,price\n{name},1\n")
    return warehouse.run("files", "add", directory / f"{name}.csv", *options, "--json", status=status).json


def ingest_json(warehouse, directory, records, *options, status=0):
    (directory / "rides.json").write_text(json.dumps(records))
    arguments = ["--input", directory / "rides.json", "--name", "rides", "--artifact-dir", directory / "artifacts"]
    return warehouse.run("json", "ingest", *arguments, *options, "--json", status=status).json


def get_last_run(warehouse):
    return Journal(warehouse.home.journal_path).list_completed()[-1]


def list_errors(warehouse):
    with warehouse.activate() as home, connect_database(home) as database:
        return list_unapplied_run_errors(database, Journal(home.journal_path))


def retry_runs(warehouse):
    with warehouse.activate() as home, open_session(home) as session:
        session.retry_unapplied_runs()


@contextmanager
def fail_commit_after_journal():
    """Fail every commit from the moment that the journal has completed a run."""
    complete, execute = Journal.complete, Database.execute
    completed = []

    def complete_run(*arguments):
        completed.append(True)
        return complete(*arguments)

    def execute_statement(database, sql, *parameters):
        if sql == "commit" and completed:
            execute(database, "rollback")
            raise WholesumError("DATABASE-ERROR", "The database answered: Out of Memory Error")
        execute(database, sql, *parameters)

    with mock.patch.object(Journal, "complete", complete_run), mock.patch.object(
        Database, "execute", execute_statement
    ):
        yield


def corrupt_object(warehouse, sha256):
    """Return a function that restores the archive object."""
    path = Archive(warehouse.home.archive_path).get_path(sha256)
    content = path.read_bytes()
    path.write_bytes(b"damaged")
    return lambda: path.write_bytes(content)


def test_a_run_whose_name_is_taken_fails_alone_and_is_retried(warehouse, tmp_path):
    with fail_commit_after_journal():
        error = add_csv(warehouse, tmp_path, "budget", status=1)["errors"][0]
    run_id = get_last_run(warehouse).run_id
    assert run_id in error["message"] and "files remove" in error["hint"]
    warehouse.execute("create schema if not exists main; create table main.budget as select 'mine' as item")

    [warning] = add_csv(warehouse, tmp_path, "prices")["warnings"]
    assert run_id in warning and "NAME-TAKEN" in warning
    assert [run_id in error.message for error in list_errors(warehouse)] == [True]
    statuses = dict(warehouse.fetch_all("select table_name, status from app.data_sources"))
    assert statuses == {"budget": "failed", "prices": "completed"}
    retry_runs(warehouse)
    assert warehouse.fetch_all("select * from main.budget") == [("mine",)]

    warehouse.execute("alter table main.budget rename to my_budget")
    retry_runs(warehouse)
    assert warehouse.fetch_all("select * from main.budget") == [("budget", 1)]
    assert not list_errors(warehouse)
    assert warehouse.fetch_all("select distinct status from app.data_sources") == [("completed",)]


@pytest.mark.parametrize("is_recorded", [False, True])
def test_removing_an_unapplied_dataset_keeps_the_table_that_took_its_name(warehouse, tmp_path, is_recorded):
    with fail_commit_after_journal():
        add_csv(warehouse, tmp_path, "budget", status=1)
    warehouse.execute("create schema if not exists main; create table main.budget as select 'mine' as item")
    if is_recorded:
        retry_runs(warehouse)
    assert warehouse.run("files", "remove", "budget", "--json").json["warnings"] == []
    assert warehouse.fetch_all("select * from main.budget") == [("mine",)]
    assert not list_errors(warehouse) and not warehouse.fetch_all("select id from app.data_sources")


def test_an_append_waits_for_the_run_that_it_builds_on(warehouse, tmp_path):
    ingest_json(warehouse, tmp_path, [{"ride": 1}])
    ingest_json(warehouse, tmp_path, [{"ride": 2, "stops": ["Pier"]}], "--append")
    second = get_last_run(warehouse)
    ingest_json(warehouse, tmp_path, [{"ride": 3}], "--append")
    expected = warehouse.fetch_all("select _id, ride from rides_src.rides order by 1")
    for schema in ("rides_view", "rides_view_internal", "rides_src"):
        warehouse.execute(f"drop schema if exists {schema} cascade")
    for table in ("raw_landing.runs", "raw_registry.datasets", "raw_registry.proofs"):
        warehouse.execute(f"delete from {table}")
    restore_object = corrupt_object(warehouse, second.inputs[0])

    assert (
        second.run_id in ingest_json(warehouse, tmp_path, [{"ride": 4}], "--append", status=1)["errors"][0]["message"]
    )
    assert warehouse.fetch_all("select ride from rides_src.rides") == [(1,)]
    assert ["RUN-BLOCKED" in error.message for error in list_errors(warehouse)] == [False, True]

    restore_object()
    retry_runs(warehouse)
    assert warehouse.fetch_all("select _id, ride from rides_src.rides order by 1") == expected
    assert not list_errors(warehouse)


def test_a_full_disk_is_retried_by_the_next_command(warehouse, tmp_path):
    with fail_commit_after_journal():
        add_csv(warehouse, tmp_path, "budget", status=1)
    with mock.patch.object(Database, "insert_parquet", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        retry_runs(warehouse)
    assert len(list_errors(warehouse)) == 1
    assert add_csv(warehouse, tmp_path, "prices")["warnings"] == []
    assert warehouse.fetch_all("select * from main.budget") == [("budget", 1)]


@pytest.mark.parametrize(
    "sql",
    [
        "select pg_terminate_backend(pg_backend_pid())",
        "do 'begin raise lock_not_available; end'",
        "do 'begin raise deadlock_detected; end'",
    ],
)
def test_a_lost_connection_or_lock_timeout_is_not_attributed_to_the_run(make_warehouse, tmp_path, sql):
    warehouse = make_warehouse("postgres")
    with fail_commit_after_journal():
        add_csv(warehouse, tmp_path, "budget", status=1)
    fault = mock.patch.object(Database, "insert_parquet", lambda database, *_: database.execute(sql))
    with fault, pytest.raises(WholesumError):
        retry_runs(warehouse)
    assert not list_errors(warehouse)
    add_csv(warehouse, tmp_path, "prices")
    assert warehouse.fetch_all("select * from main.budget") == [("budget", 1)]


@pytest.mark.long
def test_rows_too_wide_for_postgres_do_not_block_it(duckdb_warehouse, postgres, tmp_path):
    header, values = (",".join(f"{prefix}{number}" for number in range(1600)) for prefix in ("c", "1"))
    add_csv(duckdb_warehouse, tmp_path, "wide", text=f"{header}\n{values}\n")
    run_id = get_last_run(duckdb_warehouse).run_id
    postgres.recreate_database("too_wide")
    duckdb_warehouse.env |= postgres.get_environment("too_wide") | {"WHOLESUM_TARGET": "postgres"}
    duckdb_warehouse.home = duckdb_warehouse.home._replace(target="postgres", postgres_database="too_wide")
    assert run_id in add_csv(duckdb_warehouse, tmp_path, "prices")["warnings"][0]
    duckdb_warehouse.run("files", "remove", "wide")
    assert not list_errors(duckdb_warehouse)
    assert duckdb_warehouse.fetch_all("select table_name from app.data_sources") == [("prices",)]


def test_a_removal_that_fails_on_replay_blocks_a_later_load_of_that_name(make_warehouse, tmp_path):
    warehouse = make_warehouse("postgres")
    add_csv(warehouse, tmp_path, "budget")
    with fail_commit_after_journal():
        warehouse.run("files", "remove", "budget", status=1)
    warehouse.execute("create view mine as select * from main.budget")
    [error] = add_csv(warehouse, tmp_path, "budget", text="item,price\nnew,2\n", status=1)["errors"]
    assert "VIEWS-DEPEND" in error["message"]
    warehouse.execute("drop view mine")
    add_csv(warehouse, tmp_path, "budget", text="item,price\nnew,2\n")
    assert warehouse.fetch_all("select * from main.budget") == [("new", 2)]


def test_fire_undo_removes_an_unapplied_run_until_it_is_undone(warehouse):
    with fail_commit_after_journal():
        warehouse.run(
            "fire", "import", "brask", DATA / "fire/brask_causes.csv", "--dim", "cause", "--no-build", status=1
        )
    load = get_last_run(warehouse)
    restore_object = corrupt_object(warehouse, load.inputs[0])
    retry_runs(warehouse)
    assert f"fire undo {load.run_id}" in list_errors(warehouse)[0].hint
    warehouse.run("fire", "undo", load.run_id, "--no-build")
    assert not list_errors(warehouse)

    assert load.run_id in warehouse.run("fire", "undo", get_last_run(warehouse).run_id, "--no-build").stderr
    restore_object()
    retry_runs(warehouse)
    assert not list_errors(warehouse) and warehouse.fetch_scalar("select count(*) from raw_fire.slices")


def test_law_exclude_lets_the_other_files_of_an_unapplied_run_land(warehouse, tmp_path):
    acts = {number: Act(number).add_version("2001-03-01", {"1": f"1. Testo {number}."}) for number in (7, 8)}
    paths = [write_export(tmp_path / f"{number}.zip", act.make_members()) for number, act in acts.items()]
    with fail_commit_after_journal():
        warehouse.run("law", "ingest", *paths, "--no-build", status=1)
    damaged, intact = (file["sha256"] for file in get_last_run(warehouse).payload["files"])
    restore_object = corrupt_object(warehouse, damaged)
    files_sql = "select file_sha256 from raw_normattiva.members"

    warehouse.run("law", "exclude", damaged[:12], "--reason", "Damaged.", "--no-build")
    assert warehouse.fetch_all(files_sql) == [(intact,)] and not list_errors(warehouse)
    restore_object()
    warehouse.run("law", "exclude", damaged[:12], "--undo", "--no-build")
    assert sorted(warehouse.fetch_all(files_sql)) == sorted([(damaged,), (intact,)]) and not list_errors(warehouse)

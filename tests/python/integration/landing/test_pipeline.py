"""Wholesum's own dlt pipeline, and the order of a handler's steps."""

import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import dlt
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dlt.pipeline.trace import load_trace

from support.stock_destinations import StockDestination
from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.schema import Table
from wholesum.landing.journal import Journal
from wholesum.landing.resources import TableBatch, create_source
from wholesum.landing.session import open_locked_session

SECRET = "kari_nordmann"
TABLE = Table("raw_test", SECRET, {SECRET: "text"})


def make_source(*values, after_batch=lambda: None):
    def read_batches():
        for value in values:
            yield TableBatch(TABLE, [{SECRET: value}])
            after_batch()

    return create_source("sample", [TABLE], read_batches)


def extract_payload(run):
    run.extract(make_source(*run.payload["values"]))


def run_handler(warehouse, *values, **options):
    with warehouse.activate() as home, open_locked_session(home, lambda kind: extract_payload) as session:
        return session.run("files.add", {"values": values}, **options)


def fetch_values(warehouse):
    return [value for value, in warehouse.fetch_all(f"select * from {TABLE.relation} order by 1")]


def get_working_directory(warehouse):
    return warehouse.home.path / "pipelines/wholesum_files"


def assert_not_stored(warehouse, text):
    paths = list(get_working_directory(warehouse).rglob("*"))
    assert paths
    assert not [path for path in paths if text in path.name or path.is_file() and text.encode() in path.read_bytes()]


def test_a_load_is_recorded_by_dlt_and_leaves_no_data(warehouse):
    entry = run_handler(warehouse, SECRET)

    directory = get_working_directory(warehouse)
    [package] = directory.glob("load/loaded/*")
    loads = warehouse.fetch_all("select load_id, schema_name, status, run_id from raw_landing._dlt_loads")
    assert loads == [(package.name, "wholesum_files", 0, entry.run_id)]
    steps = [(step.step, step.step_exception) for step in load_trace(str(directory)).steps]
    assert steps == [("extract", None), ("load", None)]
    assert fetch_values(warehouse) == [SECRET]
    assert_not_stored(warehouse, SECRET)
    assert directory.stat().st_mode & 0o077 == 0


def test_the_handlers_sql_surrounds_the_package_in_one_transaction(warehouse):
    run_handler(warehouse, "old")

    def replace_rows(run):
        extract_payload(run)
        run.begin_transaction().execute(f"delete from {TABLE.relation}")
        row_count = run.load_package().fetch_scalar(f"select count(*) from {TABLE.relation}")
        if row_count != 2:
            raise WholesumError("NOT-RECONCILED", SECRET)
        return {"row_count": row_count}

    with pytest.raises(WholesumError, match=SECRET):
        run_handler(warehouse, "a", apply=replace_rows)
    assert fetch_values(warehouse) == ["old"]
    assert warehouse.fetch_scalar("select count(*) from raw_landing._dlt_loads") == 1
    assert not list(get_working_directory(warehouse).glob("load/*/*"))
    assert load_trace(str(get_working_directory(warehouse))).steps[-1].step_exception
    assert run_handler(warehouse, "a", "b", apply=replace_rows).result == {"row_count": 2}
    assert fetch_values(warehouse) == ["a", "b"]


@pytest.mark.parametrize("error", [WholesumError("BAD", SECRET), TypeError(SECRET), KeyboardInterrupt(SECRET)])
def test_an_extraction_error_is_raised_unwrapped_and_earlier_checkpoints_remain(duckdb_warehouse, error):
    def fail_after_checkpoint(run):
        def read_batches():
            yield TableBatch(TABLE, [{SECRET: "committed"}])
            run.commit_checkpoint()
            yield TableBatch(TABLE, [{SECRET: SECRET}])
            raise error

        run.extract(create_source("sample", [TABLE], read_batches))

    with pytest.raises(type(error)) as raised:
        run_handler(duckdb_warehouse, apply=fail_after_checkpoint)
    assert raised.value is error
    assert fetch_values(duckdb_warehouse) == ["committed"]
    assert_not_stored(duckdb_warehouse, SECRET)


def test_runs_are_logged_by_kind_id_and_error_code(duckdb_warehouse, caplog):
    with caplog.at_level(logging.DEBUG, "wholesum"):
        run_id = run_handler(duckdb_warehouse, SECRET).run_id
        with pytest.raises(WholesumError, match=SECRET):
            run_handler(duckdb_warehouse, "\0")
    assert {f"Starting files.add run {run_id}.", f"Committed files.add run {run_id}."} <= set(caplog.messages)
    assert "was not loaded: NUL-IN-TEXT" in caplog.text and SECRET not in caplog.text


def test_parquet_files_undeclared_tables_and_empty_tables_of_the_selected_resources(duckdb_warehouse):
    child, empty, skipped = (TABLE._replace(name=name) for name in ("a.b|c", "empty", "skipped"))

    def extract_tables(run):
        def read_batches():
            pq.write_table(pa.table({SECRET: ["child"]}), path := run.temp_directory / "child.parquet")
            yield TableBatch(child, path)
            path.unlink()
            yield TableBatch(empty, [])
            yield TableBatch(skipped, [{SECRET: "skipped"}])

        run.extract(create_source("sample", [empty, skipped], read_batches).with_resources("empty"))

    run_handler(duckdb_warehouse, apply=extract_tables)
    sql = "select table_name from information_schema.tables where table_schema = 'raw_test' order by 1"
    assert duckdb_warehouse.fetch_all(sql) == [("a.b|c",), ("empty",)]
    assert duckdb_warehouse.fetch_all(f"select * from {child.relation}") == [("child",)]


def test_ctrl_c_interrupts_the_load_step(duckdb_warehouse, monkeypatch):
    paths = []

    def send_interrupt(database, relation, path):
        paths.append(path)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Database, "insert_parquet", send_interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_handler(duckdb_warehouse, "a", "b")
    assert len(paths) == 1
    assert duckdb_warehouse.fetch_all("select status from raw_landing.runs") == [("failed",)]


def test_a_package_left_by_a_kill_has_no_data_and_is_not_loaded(duckdb_warehouse):
    if not (child := os.fork()):
        try:
            Database.insert_parquet = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
            run_handler(duckdb_warehouse, SECRET)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert list(get_working_directory(duckdb_warehouse).glob("load/normalized/*"))
    assert_not_stored(duckdb_warehouse, SECRET)

    run_handler(duckdb_warehouse, "new")
    assert fetch_values(duckdb_warehouse) == ["new"]
    assert not list(get_working_directory(duckdb_warehouse).glob("load/normalized/*"))


def test_a_withheld_run_does_not_connect_and_a_lazy_run_replays_it_first(duckdb_warehouse):
    def reject_export(run):
        extract_payload(run)
        run.withhold({"count": 1})
        raise WholesumError("PII-REFUSED", "Withheld.")

    def connect_during_extraction(run):
        def read_batches():
            with run.connect() as database:
                row_count = database.fetch_scalar(f"select count(*) from {TABLE.relation}")
            yield TableBatch(TABLE, [{SECRET: f"{row_count} before"}])

        run.extract(create_source("sample", [TABLE], read_batches))

    with pytest.raises(WholesumError, match="^Withheld.$"):
        run_handler(duckdb_warehouse, "withheld", apply=reject_export, connect_lazily=True)
    assert not duckdb_warehouse.home.duckdb_path.exists()
    assert [entry.result for entry in Journal(duckdb_warehouse.home.journal_path).list_completed()] == [{"count": 1}]

    run_handler(duckdb_warehouse, apply=connect_during_extraction, connect_lazily=True)
    assert fetch_values(duckdb_warehouse) == ["1 before", "withheld"]


def test_a_lazy_run_that_fails_before_connecting_is_recorded(duckdb_warehouse):
    with pytest.raises(WholesumError, match="NUL"):
        run_handler(duckdb_warehouse, "\0", connect_lazily=True)
    assert duckdb_warehouse.fetch_all("select status from raw_landing.runs") == [("failed",)]


def test_the_users_dlt_configuration_is_neither_read_nor_changed(duckdb_warehouse, tmp_path, monkeypatch, capfd):
    destination = StockDestination("filesystem", tmp_path)
    monkeypatch.setenv("RUNTIME__LOG_LEVEL", "ERROR")
    monkeypatch.setenv("RUNTIME__SLACK_INCOMING_HOOK", SECRET)
    with destination.open_pipeline() as pipeline:
        for name in ("FULL_REFRESH", "SCHEMA__NAMING", "LOAD__WORKERS", "EXTRACT__NEXT_ITEM_MODE", "PROGRESS"):
            monkeypatch.setenv(name, "invalid")
        run_handler(duckdb_warehouse, "a")
        monkeypatch.undo()
        assert dlt.current.pipeline() is pipeline
    assert logging.getLogger("dlt").level == logging.ERROR
    assert fetch_values(duckdb_warehouse) == ["a"]
    assert_not_stored(duckdb_warehouse, SECRET)
    assert capfd.readouterr() == ("", "")


def test_a_server_thread_loads_silently_while_the_users_pipeline_runs(duckdb_warehouse, tmp_path, capfd):
    is_extracting, may_continue = Event(), Event()

    def wait_for_user_pipeline():
        is_extracting.set()
        assert may_continue.wait(60)

    def extract_with_pause(run):
        run.extract(make_source("ours", after_batch=wait_for_user_pipeline))

    destination = StockDestination("filesystem", tmp_path)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_handler, duckdb_warehouse, apply=extract_with_pause)
        assert is_extracting.wait(60)
        try:
            destination.run(make_source("theirs"))
        finally:
            may_continue.set()
        future.result()
    assert (fetch_values(duckdb_warehouse), destination.read_rows(SECRET)) == (["ours"], [{SECRET: "theirs"}])
    assert capfd.readouterr() == ("", "")

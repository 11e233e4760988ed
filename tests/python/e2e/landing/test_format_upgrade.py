"""A format 1 home is upgraded by its first write, and a new home is private."""

import os
import signal
import stat

import pytest

from support.stored_homes import restore_home
from wholesum.common.home import Home
from wholesum.landing import journal, run_table
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal
from wholesum.workspace import open_session


def read_versions(warehouse):
    header = Journal(warehouse.home.journal_path).header
    return header["format_version"], warehouse.fetch_scalar("select format_version from raw_landing.owner")


def replay_journal(warehouse):
    with warehouse.activate() as home, open_session(home) as session:
        session.replay_pending_runs()


def test_reading_keeps_format_1_and_writing_changes_only_the_version(duckdb_warehouse):
    restore_home(duckdb_warehouse, "format_1_project")
    content = duckdb_warehouse.home.journal_path.read_bytes()
    duckdb_warehouse.run("files", "list")
    duckdb_warehouse.run("status", status=None)
    assert read_versions(duckdb_warehouse) == (1, 1)
    replay_journal(duckdb_warehouse)
    assert read_versions(duckdb_warehouse) == (2, 2)
    assert duckdb_warehouse.home.journal_path.read_bytes() == content.replace(
        b'"format_version": 1', b'"format_version": 2', 1
    )


def test_the_loads_of_format_1_get_dlts_columns(duckdb_warehouse):
    restore_home(duckdb_warehouse, "format_1_project")
    loads = duckdb_warehouse.fetch_all("select load_id, run_id, inserted_at from raw_landing._dlt_loads order by 1")
    replay_journal(duckdb_warehouse)
    sql = "select load_id, run_id, inserted_at, schema_name, status from raw_landing._dlt_loads order by 1"
    assert loads and duckdb_warehouse.fetch_all(sql) == [(*load, "wholesum", 0) for load in loads]


def test_a_reader_of_format_1_rejects_the_journal_and_the_database(warehouse, tmp_path, monkeypatch):
    (tmp_path / "prices.csv").write_text("item,price\ntea,1\n")
    warehouse.run("files", "add", tmp_path / "prices.csv")
    monkeypatch.setattr(journal, "FORMAT_VERSION", 1)
    assert warehouse.run("build", "--json", status=1).json["errors"][0]["code"] == "FORMAT-TOO-NEW"
    warehouse.home.journal_path.unlink()
    assert warehouse.run("build", "--json", status=1).json["errors"][0]["code"] == "FORMAT-TOO-NEW"


def test_a_kill_between_the_journal_and_the_database_upgrade_is_finished_later(duckdb_warehouse):
    restore_home(duckdb_warehouse, "format_1_project")
    if not (child := os.fork()):
        try:
            run_table.claim_database = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
            replay_journal(duckdb_warehouse)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert read_versions(duckdb_warehouse) == (2, 1)
    replay_journal(duckdb_warehouse)
    assert read_versions(duckdb_warehouse) == (2, 2)


def test_the_ownership_derived_for_format_1_equals_that_of_a_replay(duckdb_warehouse):
    restore_home(duckdb_warehouse, "format_1_project")
    duckdb_warehouse.execute(
        "create table rides_src.notes as select 1 as n; create view rides_view.mine as select 1 as n"
    )
    sql = "select schema_name, relation_name from raw_registry.relations order by 1, 2"
    replay_journal(duckdb_warehouse)
    derived = duckdb_warehouse.fetch_all(sql)
    duckdb_warehouse.home.duckdb_path.unlink()
    replay_journal(duckdb_warehouse)
    assert derived == duckdb_warehouse.fetch_all(sql) and ("main", "budget") in derived


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def permissive_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


@pytest.mark.usefixtures("permissive_umask")
@pytest.mark.parametrize("existing_files", [None, [], [".gitkeep", "settings.toml"]])
@pytest.mark.parametrize("first_writer", ["session", "archive"])
def test_a_new_home_is_private(tmp_path, existing_files, first_writer):
    home = Home(tmp_path / "home")
    if existing_files is not None:
        home.path.mkdir()
        for name in existing_files:
            (home.path / name).touch()
    if first_writer == "archive":
        Archive(home.archive_path).put_bytes(b"content")
    with open_session(home):
        assert get_mode(home.path) == 0o700

    home.path.chmod(0o750)
    with open_session(home):
        assert get_mode(home.path) == 0o750


@pytest.mark.usefixtures("permissive_umask")
def test_a_directory_with_the_users_files_keeps_its_mode_and_the_data_is_private(duckdb_warehouse):
    (duckdb_warehouse.home.path / "prices.csv").write_text("item,price\ntea,1\n")
    duckdb_warehouse.home.path.chmod(0o755)
    duckdb_warehouse.run("files", "add", duckdb_warehouse.home.path / "prices.csv")
    assert get_mode(duckdb_warehouse.home.path) == 0o755
    paths = duckdb_warehouse.home.archive_path, duckdb_warehouse.home.journal_path, duckdb_warehouse.home.duckdb_path
    assert [get_mode(path) for path in paths] == [0o700, 0o600, 0o600]

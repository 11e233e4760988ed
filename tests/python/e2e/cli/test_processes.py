"""Commands as real processes: locks, imports and shell completion."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from wholesum.database.base import connect_database


def test_the_process_that_locks_the_duckdb_file_is_named(duckdb_warehouse):
    duckdb_warehouse.env["WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS"] = "0.1"
    script = "import duckdb, sys; connection = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, duckdb_warehouse.home.duckdb_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert f"process {process.pid}" in duckdb_warehouse.run("query", "select 1", status=1).stderr


def test_concurrent_commands_are_serialized(warehouse, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text(f"{name},n\nx,1\n")
    processes = [warehouse.spawn("files", "add", tmp_path / f"{name}.csv") for name in "abc"]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 3
    assert warehouse.fetch_scalar("select count(*) from app.data_sources where status = 'completed'") == 3


def test_a_writer_waits_for_a_reader_of_the_duckdb_file(duckdb_warehouse, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{name},n\nx,1\n")
    duckdb_warehouse.run("files", "add", tmp_path / "a.csv")
    with connect_database(duckdb_warehouse.home):
        writer = duckdb_warehouse.spawn("files", "add", tmp_path / "b.csv")
        while (
            duckdb_warehouse.home.path.joinpath("writer.pid").read_text() != str(writer.pid) and writer.poll() is None
        ):
            time.sleep(0.05)
        time.sleep(0.5)
        assert writer.poll() is None
    assert writer.wait() == 0
    assert duckdb_warehouse.fetch_all("select * from b") == [("x", 1)]


def test_the_shell_completes_commands():
    env = os.environ | {"_WHOLESUM_COMPLETE": "bash_complete", "COMP_WORDS": "wholesum law hi", "COMP_CWORD": "2"}
    assert (
        subprocess.run([Path(sys.executable).with_name("wholesum")], env=env, capture_output=True).stdout
        == b"plain,history\n"
    )


@pytest.mark.parametrize(
    "statement",
    [
        "from wholesum.cli.main import run; run(['status']); run(['query', 'select 1'])",
        "import wholesum; api = wholesum.Warehouse(); api.law, api.fire, api.json, api.files",
    ],
)
def test_start_up_imports_no_heavy_library(duckdb_warehouse, tmp_path, statement):
    (tmp_path / "a.csv").write_text("a,n\nx,1\n")
    duckdb_warehouse.run("files", "add", tmp_path / "a.csv")
    script = f"{statement}; import sys; print([*{{'dbt', 'dlt', 'numpy', 'pyarrow', 'pydantic'}} & {{*sys.modules}}])"
    environment = os.environ | duckdb_warehouse.home.environment
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).splitlines()[-1] == b"[]"

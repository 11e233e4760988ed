"""Two plain dbt runs at once on PostgreSQL."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from support.pgbouncer import run_pgbouncer
from wholesum.demo.samples import DATA

BLOCKER_KEY = 4711
TIMEOUT_SECONDS = 240


@pytest.fixture
def warehouse(make_warehouse):
    return make_warehouse("postgres")


@pytest.fixture
def blocker(warehouse, postgres):
    """Holds an advisory lock that the user's model `blocked` waits for, until the connection is closed."""
    sql = f"select 1 as id from pg_advisory_xact_lock_shared({BLOCKER_KEY})"
    (warehouse.project / "models/blocked.sql").write_text("{{ config(materialized='table') }}" + sql)
    with closing(psycopg2.connect(postgres.get_url(warehouse.home.postgres_database))) as connection:
        connection.cursor().execute("select pg_advisory_xact_lock(%s)", [BLOCKER_KEY])
        yield connection


@pytest.fixture
def start_dbt(warehouse, tmp_path):
    processes = []

    def start_process(*arguments):
        directory = tmp_path / str(len(processes))
        directory.mkdir()
        command = [Path(sys.executable).with_name("dbt"), *arguments, "--vars", "run_lock_expiry_seconds: 3"]
        environment = os.environ | warehouse.env | {"DBT_TARGET_PATH": str(directory), "DBT_LOG_PATH": str(directory)}
        with open(directory / "output", "w") as output:
            process = subprocess.Popen(command, cwd=warehouse.project, env=environment, stdout=output, stderr=output)
        process.read_output = (directory / "output").read_text
        processes.append(process)
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.wait()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def wait_until_blocked(warehouse):
    wait_until(lambda: warehouse.fetch_all("select 1 from pg_locks where not granted and objid = ?", BLOCKER_KEY))


@pytest.mark.long
def test_second_law_run_waits_for_the_first(warehouse, blocker, start_dbt):
    warehouse.run("law", "ingest", DATA / "law", "--no-build")
    # With one thread, a model with no parents runs before the marts, so they appear while the second run waits.
    first = start_dbt("run", "--select", "tag:law", "blocked", "--threads", "1")
    wait_until_blocked(warehouse)
    second = start_dbt("run", "--select", "tag:law")
    wait_until(lambda: "Waiting for dbt run" in second.read_output() or second.poll() is not None)
    # Longer than the expiry: a run that is busy with the user's own model keeps its lock.
    time.sleep(4)
    assert second.poll() is None and "START sql" not in second.read_output()
    blocker.close()
    for process in (first, second):
        assert process.wait(TIMEOUT_SECONDS) == 0, process.read_output()
    intervals = warehouse.fetch_all("select build_id, node_id, valid_from from law.ig_node_interval")
    assert len(intervals) == len(set(intervals)) > 0
    assert warehouse.fetch_all("select * from raw_landing.run_lock") == []


@pytest.mark.long
def test_lock_of_a_killed_run_expires_after_its_last_statement(warehouse, blocker, start_dbt):
    first = start_dbt("run", "--select", "blocked")
    wait_until_blocked(warehouse)
    first.kill()
    second = start_dbt("run", "--select", "stg_landing__runs")
    wait_until(lambda: "Waiting for dbt run" in second.read_output() or second.poll() is not None)
    blocker.close()
    assert second.wait(TIMEOUT_SECONDS) == 0 and "Waiting" in second.read_output(), second.read_output()


@pytest.mark.long
def test_runs_behind_a_pooler_leave_no_session_state(warehouse, postgres, tmp_path):
    state = (
        "select current_setting('lock_timeout'), (select count(*) from pg_locks where locktype = 'advisory'),"
        " (select count(*) from pg_class where relpersistence = 't')"
    )
    with run_pgbouncer(postgres, tmp_path) as port:
        url = postgres.get_url(warehouse.home.postgres_database).replace(f":{postgres.port}/", f":{port}/")
        warehouse.env["PGPORT"] = str(port)
        command = ["run", "--select", "group:audit", "group:registry", "--vars", "run_lock_expiry_seconds: 1"]
        assert warehouse.run_dbt(*command).success
        # The pooler keeps a killed run's server connection, which must not keep its lock alive.
        warehouse.execute("insert into raw_landing.run_lock values ('killed', 'killed', 'wholesum', 'dbt', now())")
        assert warehouse.run_dbt(*command).success
        with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
            cursor.execute(state)
            assert cursor.fetchall() == [("0", 0, 0)]


def test_run_that_lost_its_lock_writes_nothing(warehouse, blocker, start_dbt):
    sql = "{{ config(materialized='stable_table') }} select * from {{ ref('blocked') }}"
    (warehouse.project / "models/child.sql").write_text(sql)
    process = start_dbt("run", "--select", "blocked+")
    wait_until_blocked(warehouse)
    warehouse.execute("update raw_landing.run_lock set invocation_id = 'successor'")
    blocker.close()
    assert process.wait(TIMEOUT_SECONDS) == 1 and "does not hold raw_landing.run_lock" in process.read_output()
    assert warehouse.fetch_scalar("select to_regclass('public.child')") is None
    assert warehouse.fetch_all("select invocation_id from raw_landing.run_lock") == [("successor",)]


@pytest.mark.long
def test_command_takes_over_at_once_from_a_killed_command_of_its_home(warehouse, blocker):
    process = warehouse.spawn("build", "--select", "blocked")
    wait_until_blocked(warehouse)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert "Waiting" not in warehouse.run("build", "--select", "stg_landing__runs").stderr


def test_compile_takes_no_lock_and_writes_nothing(warehouse):
    assert warehouse.run_dbt("compile", "--select", "wholesum-on-run-start-0", "wholesum-on-run-end-0").result.results
    assert warehouse.fetch_scalar("select to_regclass('raw_landing.run_lock')") is None

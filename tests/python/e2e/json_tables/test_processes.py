"""JSON commands as real processes: kills, workers and stdin."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.json_families import (
    FIRST_RECORDS,
    RIDES,
    SECOND_RECORDS,
    export_records,
    ingest_and_wrap,
    query_records,
    run_json,
    save_input,
    trust_server,
)

# Kills the command at the end of its load, when all its rows are in the open transaction.
KILL_SCRIPT = """
import os, signal, sys
from wholesum.cli.main import main
from wholesum.json_tables import tables
from wholesum.json_tables.shred import chunks, statistics
tables.count_new_rows = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.mark.long
@pytest.mark.parametrize("mode, result", [("--append", FIRST_RECORDS + SECOND_RECORDS), ("--replace", SECOND_RECORDS)])
def test_a_kill_leaves_the_previous_family_intact(warehouse, mode, result):
    ingest_and_wrap(trust_server(warehouse), "rides.ndjson", RIDES)
    arguments = ["ingest", "--input", save_input(warehouse, "later.ndjson", SECOND_RECORDS), "--name", "rides", mode]
    killed = subprocess.run([sys.executable, "-c", KILL_SCRIPT, "json", *arguments], env=os.environ | warehouse.env)
    assert killed.returncode == -signal.SIGKILL
    assert export_records(warehouse, "rides") == query_records(warehouse, "rides") == FIRST_RECORDS
    run_json(warehouse, *arguments)
    assert export_records(warehouse, "rides") == result


def test_workers_exit_with_a_killed_command(duckdb_warehouse):
    path = save_input(duckdb_warehouse, "many.ndjson", [{"n": number} for number in range(500)])
    script = KILL_SCRIPT.replace("tables.count_new_rows", "chunks.CHUNK_BYTES = 256\nstatistics.SchemaStatistics.add")
    environment = os.environ | duckdb_warehouse.env | {"WHOLESUM_JSON_WORKERS": "2"}
    # The pipe stays open until the last worker has ended.
    command = [sys.executable, "-c", script, "json", "ingest", path]
    assert subprocess.run(command, env=environment, capture_output=True, timeout=120).returncode == -signal.SIGKILL
    assert run_json(duckdb_warehouse, "ingest", path)["recordCount"] == 500


def test_several_files_and_stdin(duckdb_warehouse):
    one, two = save_input(duckdb_warehouse, "one.json", '{\n "a": 1\n}'), save_input(
        duckdb_warehouse, "two.json", '[{"a": 2}, {"a": 3}]'
    )
    with save_input(duckdb_warehouse, "three", '{"a": 4}').open() as stdin:
        arguments = ["--input", one, "--input", two, "--input", "-", "--input", one, "--json"]
        stdout, _ = duckdb_warehouse.spawn(
            "json", "ingest", *arguments, stdin=stdin, cwd=duckdb_warehouse.project
        ).communicate()
    response = json.loads(stdout)
    assert [(row["original_filename"], row["row_count"]) for row in response["datasets"]] == [
        ("one.json", 1),
        ("two.json", 2),
        ("stdin", 1),
    ]
    assert response["warnings"] == ["one.json repeats another input and was left out."]
    assert export_records(duckdb_warehouse, "one") == [{"a": number} for number in (1, 2, 3, 4)]

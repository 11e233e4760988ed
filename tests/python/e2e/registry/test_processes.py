"""Registry behaviour that needs a process of its own."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.files_inputs import BUDGET, add_file, fetch_table_rows, write_file
from support.json_families import trust_server
from support.needs import REPOSITORY, get_shared_path
from support.registry import list_datasets


@pytest.fixture
def budget(tmp_path):
    return write_file(tmp_path, "budget.csv", BUDGET)


@pytest.mark.long
def test_of_two_racing_adds_one_is_rejected(warehouse, budget):
    processes = [warehouse.spawn("files", "add", budget, "--json") for _ in range(2)]
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert sorted(process.returncode for process in processes) == [0, 1]
    assert results[0]["datasets"] == results[1]["datasets"] == list_datasets(warehouse)


def test_a_killed_load_is_pending_leaves_no_table_and_can_be_retried(warehouse, budget):
    trust_server(warehouse)
    program = (
        "import os, sys; from wholesum.cli.main import main; from wholesum.registry import store;"
        " store.record_datasets = lambda *_: os.kill(os.getpid(), 9); main()"
    )
    killed = subprocess.run([sys.executable, "-c", program, "files", "add", budget], env=os.environ | warehouse.env)
    assert killed.returncode == -signal.SIGKILL
    assert [row["status"] for row in list_datasets(warehouse)] == ["pending"]
    assert warehouse.fetch_all("select * from information_schema.tables where table_name = 'budget'") == []
    [dataset] = add_file(warehouse, budget)["datasets"]
    assert (list_datasets(warehouse), len(fetch_table_rows(warehouse, dataset))) == ([dataset], 2)


def test_clean_data_imports_no_checking_library():
    code = (
        "import sys; from wholesum.registry.pii import Scanner, arrays; s = Scanner();"
        "s.scan('a', arrays.from_texts(['0301 Oslo', '15108695089'])); assert not s.findings();"
        "assert not {'phonenumbers', 'stdnum', 'pandas'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_documented_accuracy_is_current():
    command = [sys.executable, "benchmarks/pii_accuracy.py", get_shared_path("data/files/pii/presidio-synth-v2.json")]
    table = subprocess.run(command, cwd=REPOSITORY, check=True, capture_output=True, text=True).stdout
    assert table in (REPOSITORY / "docs/pii.md").read_text()

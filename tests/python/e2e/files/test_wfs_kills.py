import os
import signal
import subprocess
import sys

import pytest

from support.files_inputs import add_layer, find_files_containing
from support.loopback import serve_loopback
from support.wfs_servers import Service, make_features

pytestmark = pytest.mark.long


def test_a_kill_between_pages_leaves_nothing(duckdb_warehouse):
    service = Service(make_features(25), cap=10)

    def handle_request(request):
        if request.query.get("startIndex") == "10":
            process.kill()
        return service(request)

    with serve_loopback(handle_request) as base_url:
        process = duckdb_warehouse.spawn("files", "add-wfs", base_url)
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        assert not find_files_containing(duckdb_warehouse.home.path, "Bodø")
        assert add_layer(duckdb_warehouse, base_url)["datasets"][0]["row_count"] == 25


@pytest.mark.parametrize("step", ["landing.archive.Archive.put_bytes", "registry.store.record_datasets"])
def test_a_kill_while_landing_leaves_no_table_and_nothing_that_a_purge_misses(warehouse, step):
    program = (
        "import os; from unittest import mock; from wholesum.cli.main import main;"
        f" mock.patch('wholesum.{step}', lambda *_: os.kill(os.getpid(), 9)).start(); main()"
    )
    service = Service(make_features(25), cap=10)
    with serve_loopback(service) as base_url:
        killed = subprocess.run(
            [sys.executable, "-c", program, "files", "add-wfs", base_url], env=os.environ | warehouse.env
        )
        assert killed.returncode == -signal.SIGKILL
        (pending,) = warehouse.run("files", "list", "--json").json["datasets"]
        assert pending["status"] == "pending"
        service.features = make_features(26)
        assert warehouse.target == "postgres" or not warehouse.fetch_all(
            "select 1 from duckdb_tables() where table_name = 'steder'"
        )
        assert add_layer(warehouse, base_url, "--page-size", 7)["datasets"][0]["id"] == pending["id"]
    assert warehouse.fetch_scalar("select count(*) from main.steder") == 26
    warehouse.run("files", "remove", "steder", "--purge")
    assert not find_files_containing(warehouse.home.path, "Bodø")

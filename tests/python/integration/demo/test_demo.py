import os

import pytest

from wholesum import Warehouse
from wholesum.database.base import execute_on_server
from wholesum.demo.samples import DATA


@pytest.mark.long
def test_the_demo_reconciles_all_four_domains_and_never_mixes_with_real_data(warehouse, tmp_path):
    (tmp_path / "real.csv").write_text("a,b\n1,2\n")
    (tmp_path / "real.json").write_text('{"a": 1}')
    warehouse.run("files", "add", tmp_path / "real.csv")
    catalog = (warehouse.project / "seeds/fire/categories.csv").read_bytes()
    warehouse.env["WHOLESUM_WAREHOUSE_PROJECT"] = str(warehouse.project)

    output = warehouse.run("demo", "--json").json

    assert {(row["domain"], row["status"]) for row in output["reconciliation"]} == {
        (domain, "reconciled") for domain in ("law", "fire", "json", "files")
    }
    assert warehouse.fetch_all("select distinct domain from audit.reconciliation") == [("files",)]
    assert (warehouse.project / "seeds/fire/categories.csv").read_bytes() == catalog
    warehouse.env |= output["environment"]
    assert "invented" in warehouse.run("status").stdout
    for command in (
        ["files", "add", tmp_path / "real.csv"],
        ["json", "ingest", "--input", tmp_path / "real.json", "--artifact-dir", tmp_path],
        ["law", "ingest", DATA / "law"],
        ["fire", "import", "brask", DATA / "fire/brask_causes.csv", "--dim", "cause"],
    ):
        assert "never mixes" in warehouse.run(*command, status=1).stderr


def test_the_demo_deletes_no_directory_of_the_users(duckdb_warehouse):
    (duckdb_warehouse.home.path / "demo").mkdir()
    (duckdb_warehouse.home.path / "demo/notes.txt").write_text("mine")
    assert "not the demo's" in duckdb_warehouse.run("demo", status=1).stderr
    assert (duckdb_warehouse.home.path / "demo/notes.txt").read_text() == "mine"


def test_the_demo_drops_no_database_of_the_users(make_warehouse, postgres):
    warehouse = make_warehouse("postgres")
    postgres.recreate_database("wholesum_demo")
    assert "did not make" in warehouse.run("demo", status=1).stderr
    with warehouse.activate() as home:
        execute_on_server(home, "drop database wholesum_demo")


def test_init_rejects_a_directory_that_is_in_use(duckdb_warehouse):
    assert "not empty" in duckdb_warehouse.run("init", duckdb_warehouse.project, status=1).stderr


def test_init_keeps_the_last_rule_of_a_gitignore_with_no_final_newline(duckdb_warehouse, tmp_path):
    (tmp_path / ".gitignore").write_text(".env")
    duckdb_warehouse.run("init", tmp_path)
    assert (tmp_path / ".gitignore").read_text().splitlines()[:2] == [".env", "/warehouse/*"]


def test_the_demo_replaces_an_earlier_one_and_leaves_the_environment_unchanged(duckdb_warehouse):
    def interrupt_after_loading(message):
        if message.startswith("Loaded"):
            raise KeyboardInterrupt

    duckdb_warehouse.env["WHOLESUM_WAREHOUSE_PROJECT"] = str(duckdb_warehouse.project)
    with duckdb_warehouse.activate():
        with pytest.raises(KeyboardInterrupt):
            Warehouse().create_demo(interrupt_after_loading)
        result = Warehouse().create_demo()
        assert os.environ["WHOLESUM_WAREHOUSE_PROJECT"] == str(duckdb_warehouse.project)
    assert set(result.reconciliation.to_pandas()["status"]) == {"reconciled"}
    status = Warehouse(result.home).get_status()
    assert (status.errors, status.is_demo, status.run_count) == ([], True, 6)

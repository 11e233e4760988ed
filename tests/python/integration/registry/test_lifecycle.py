import json
import uuid
from unittest import mock

import pytest

from support.files_inputs import BUDGET, CONTACTS, add_file, fetch_table_rows, find_files_containing, write_file
from support.json_families import trust_server
from support.registry import list_datasets
from wholesum.registry.datasets import Catalog


@pytest.fixture
def budget(tmp_path):
    return write_file(tmp_path, "budget.csv", BUDGET)


def test_an_added_file_is_listed_with_its_owner_and_reconciliation(warehouse, budget):
    warehouse.env["WHOLESUM_REGISTRY_USER"] = "o'analyst"
    [dataset] = add_file(warehouse, budget, "--group", "finance")["datasets"]
    assert list_datasets(warehouse) == [dataset]
    assert uuid.UUID(dataset["id"]).version == 4
    assert (warehouse.home.archive_path / dataset["filename"]).read_text() == BUDGET
    assert [dataset[name] for name in ("status", "pii_status", "row_count", "owner_type")] == [
        "completed",
        "clear",
        2,
        "group",
    ]
    assert warehouse.fetch_all("select id, name from app.users") == [(dataset["created_by"], "o'analyst")]
    assert warehouse.fetch_all("select id, name from app.user_groups") == [(dataset["owner"], "finance")]
    reconciliation = warehouse.fetch_all(
        "select domain, subject_id, expected, landed, status from audit.reconciliation where unit = 'rows'"
    )
    assert reconciliation == [("files", dataset["id"], 2, 2, "reconciled")]
    assert "decimal(18,2)" in warehouse.run("files", "show", dataset["id"][:8]).stdout


def test_the_same_bytes_are_rejected_and_the_dataset_is_named(warehouse, budget, tmp_path):
    [dataset] = add_file(warehouse, budget)["datasets"]
    journal = warehouse.home.journal_path.read_bytes()
    for options in [], ["--replace"], ["--name", "other"]:
        [error] = add_file(warehouse, write_file(tmp_path, "copy.csv", BUDGET), *options, status=1)["errors"]
        assert (error["code"], dataset["id"] in error["message"]) == ("DUPLICATE-FILE", True)
    assert warehouse.home.journal_path.read_bytes() == journal


def test_a_failed_load_is_listed_leaves_no_table_and_is_retried_under_its_id(warehouse, tmp_path):
    trust_server(warehouse)
    path = write_file(tmp_path, "ragged.csv", "a,b\nx,1\ny,2,3\n")
    add_file(warehouse, path, status=1)
    [failed] = list_datasets(warehouse)
    assert (failed["status"], failed["error_message"][:5]) == ("failed", "Row 3")
    assert warehouse.fetch_all("select * from information_schema.tables where table_name = 'ragged'") == []
    add_file(warehouse, path, "--ragged")
    assert [(row["id"], row["status"], row["error_message"]) for row in list_datasets(warehouse)] == [
        (failed["id"], "completed", None)
    ]


def test_names_never_overwrite(warehouse, budget, tmp_path):
    add_file(warehouse, budget)
    (tmp_path / "next").mkdir()
    next_path = write_file(tmp_path / "next", "budget.csv", BUDGET + "5001,Trondheim,3\n")
    add_file(warehouse, next_path, "--name", "budget", status=1)
    assert find_files_containing(warehouse.home.archive_path, "Trondheim") == []
    warehouse.execute("create table main.mine as select 1 as n")
    for options, code in [
        (["--name", "budget"], "NAME-TAKEN"),
        (["--name", "mine"], "NAME-TAKEN"),
        (["--name", "mine", "--replace"], "NAME-TAKEN"),
        (["--schema", "audit"], "RESERVED-SCHEMA"),
    ]:
        assert add_file(warehouse, next_path, *options, status=1)["errors"][0]["code"] == code
    assert add_file(warehouse, next_path)["datasets"][0]["table_name"] == "budget_2"
    assert warehouse.fetch_all("select * from main.mine") == [(1,)]


def test_replace_swaps_the_rows_under_an_analysts_view(warehouse, budget, tmp_path):
    add_file(warehouse, budget)
    warehouse.execute("create view main.places as select place from main.budget")
    [dataset] = add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET.replace("Oslo", "Voss")), "--replace")[
        "datasets"
    ]
    assert (list_datasets(warehouse), warehouse.fetch_all("select * from main.places")) == (
        [dataset],
        [("Voss",), ("Bergen",)],
    )
    if warehouse.target == "postgres":
        assert "main.places" in warehouse.run("files", "remove", "budget", status=1).stderr
        assert list_datasets(warehouse) == [dataset]


def test_a_removed_dataset_is_gone_and_its_file_can_be_added_again(warehouse, budget, tmp_path):
    [first] = add_file(warehouse, budget)["datasets"]
    add_file(warehouse, write_file(tmp_path, "empty.csv", ""), status=1)
    warehouse.run("files", "remove", first["id"], "empty")
    assert list_datasets(warehouse) == warehouse.fetch_all("select * from audit.reconciliation") == []
    [second] = add_file(warehouse, budget)["datasets"]
    warehouse.run("files", "remove", first["id"])
    assert (second["id"] != first["id"], list_datasets(warehouse), len(fetch_table_rows(warehouse, second))) == (
        True,
        [second],
        2,
    )
    assert "no dataset nope" in warehouse.run("files", "remove", "nope", status=1).stderr


def test_an_unexpected_error_does_not_put_a_value_in_the_journal(duckdb_warehouse, budget):
    duckdb_warehouse.env["WHOLESUM_DEBUG"] = ""
    with mock.patch("wholesum.files.parsing.TypedTable", side_effect=ValueError("cannot read 'Bergen'")):
        result = add_file(duckdb_warehouse, budget, status=1)
    assert result["errors"][0]["code"] == "UNEXPECTED-ERROR"
    assert "Bergen" not in json.dumps(result) + duckdb_warehouse.home.journal_path.read_text()


def test_rows_that_go_missing_in_the_load_fail_it(duckdb_warehouse, budget):
    with mock.patch("wholesum.database.duckdb.DuckDBDatabase.insert_parquet"):
        assert add_file(duckdb_warehouse, budget, status=1)["errors"][0]["code"] == "NOT-RECONCILED"
    assert duckdb_warehouse.fetch_all("select status from app.data_sources") == [("failed",)]


def test_python_and_sql_derive_the_same_row_in_every_state(warehouse, budget, tmp_path):
    trust_server(warehouse)
    add_file(warehouse, budget, "--no-scan")
    for name in "flagged", "reviewed", "replaced", "removed":
        add_file(warehouse, write_file(tmp_path, f"{name}.csv", f"{CONTACTS}{name},x\n"))
    warehouse.env["WHOLESUM_REGISTRY_USER"] = "reviewer"
    for name in "reviewed", "replaced":
        warehouse.run("files", "review", name, "--reason", "Invented")
    add_file(warehouse, write_file(tmp_path, "replaced.csv", "n\n1\n"), "--replace")
    add_file(warehouse, write_file(tmp_path, "flagged.csv", ""), "--replace", status=1)
    warehouse.run("files", "remove", "removed")

    assert [(row["table_name"], row["status"], row["pii_status"]) for row in list_datasets(warehouse)] == [
        ("budget", "completed", "unscanned"),
        ("flagged", "completed", "flagged"),
        ("reviewed", "completed", "reviewed"),
        ("replaced", "completed", "clear"),
        ("flagged", "failed", "unscanned"),
    ]


def test_a_command_builds_the_catalog_once(warehouse, budget, tmp_path):
    add_file(warehouse, write_file(tmp_path, "first.csv", "n\n1\n"))
    paths = [budget, write_file(tmp_path, "second.csv", "n\n2\n"), write_file(tmp_path, "third.json", '{"n": 3}')]
    with mock.patch.object(Catalog, "__init__", autospec=True, side_effect=Catalog.__init__) as build_catalog:
        assert len(add_file(warehouse, *paths)["datasets"]) == 3
    assert build_catalog.call_count == 1

"""A marker in the values, keys, headers and file names of flagged inputs reaches nothing that leaves the home."""

import json
import logging
import os
import stat
from contextlib import chdir
from unittest import mock

import pytest
from fastapi.testclient import TestClient

from support.files_inputs import BUDGET, add_file, write_file
from support.json_families import trust_server
from support.leaks import (
    EMAIL,
    MARKER,
    find_marker,
    find_marker_in_dump,
    list_staged_with_marker,
    write_flagged_inputs,
)
from support.loopback import Response, serve_loopback
from wholesum.landing.journal import Journal
from wholesum.registry import projection, store
from wholesum.server.app import create_app
from wholesum.server.redaction import redact_response

RELEASE_1_GITIGNORE = "/warehouse/*\n!/warehouse/.gitkeep\n/target/\n/logs/\n/dbt_packages/\n.user.yml\n"


def load_flagged_inputs(warehouse, directory, *options):
    inputs = write_flagged_inputs(directory)
    for name in ("csv", "headerless", "file_name", "xlsx"):
        datasets = add_file(warehouse, inputs[name], *options)["datasets"]
        assert {dataset["pii_status"] for dataset in datasets} == {"flagged"}
    add_file(warehouse, inputs["failed"], status=1)
    with chdir(warehouse.project):
        warehouse.run("json", "ingest", "--input", inputs["json"], "--schema-sql", *options)
        warehouse.run("json", "wrap", f"{MARKER}_users")
    add_file(warehouse, write_file(directory, "budget.csv", BUDGET), *options)


def list_restricted_ids(warehouse):
    return [
        row["id"] for row in warehouse.run("files", "list", "--json").json["datasets"] if row["pii_status"] != "clear"
    ]


def use_postgres(warehouse, server):
    server.recreate_database("untrusted")
    warehouse.home = warehouse.home._replace(target="postgres", postgres_database="untrusted")
    warehouse.env |= warehouse.home.environment | server.get_environment("untrusted")


@pytest.mark.parametrize("target", [pytest.param("duckdb", marks=pytest.mark.long), "postgres"])
def test_marker_is_in_no_output_staged_file_or_purged_home(make_warehouse, target, postgres, tmp_path):
    warehouse, outputs = trust_server(make_warehouse(target, "leaks")), tmp_path / "outputs"
    (warehouse.project / ".gitignore").write_text(RELEASE_1_GITIGNORE)
    load_flagged_inputs(warehouse, tmp_path / "inputs", "--dbt")
    assert stat.S_IMODE(warehouse.home.path.stat().st_mode) == 0o700
    assert find_marker(warehouse.project / "dist") and find_marker(warehouse.project / "models")
    assert not list(warehouse.project.glob("models/**/*kari*"))
    assert list_staged_with_marker(warehouse.project) == []

    # The database quotes the value in the error of this model, whose own name has no marker.
    source = f"source('main_{MARKER}_list', '{MARKER}_list')"
    sql = f"{{{{ config(materialized='table') }}}} select cast({MARKER}_reach as int) as n from {{{{ {source} }}}}"
    model = write_file(warehouse.project / "models", "reach.sql", sql)
    selection = ["--select", f"tag:json_{MARKER}_users", "reach"]
    assert EMAIL in warehouse.run("build", *selection, "--junit", outputs / "build.xml", status=1).stderr
    assert len(warehouse.run("docs", "--output", outputs / "site", "--json").json["warnings"]) == 6
    assert "main_budget" in (outputs / "site/manifest.json").read_text()
    model.unlink()
    warehouse.run("validate")
    warehouse.execute(f"update main.{MARKER}_list set {MARKER}_reach = null; drop table main.{MARKER}_people")
    warehouse.run("validate", "--junit", outputs / "validate.xml", status=1)
    assert "null rate: column 2" in (outputs / "validate.xml").read_text()
    warehouse.run("report", "--output", outputs / "report.html")
    report = (outputs / "report.html").read_text()
    assert "main.budget" in report and "TABLE-GONE" in report
    ids = list_restricted_ids(warehouse)
    assert all(f"dataset {dataset_id[:8]}" in report for dataset_id in ids)
    assert find_marker(outputs) == find_marker(warehouse.home.validation_path) == []

    before = [(entry.run_id, entry.seq) for entry in Journal(warehouse.home.journal_path).list_entries()]
    warehouse.run("files", "remove", *ids, "--purge")

    assert find_marker(warehouse.project) == []
    assert [(entry.run_id, entry.seq) for entry in Journal(warehouse.home.journal_path).list_entries()][:-1] == before
    if target == "postgres":
        assert find_marker_in_dump(postgres, warehouse.home.postgres_database) == []
    assert warehouse.fetch_all("select table_name from app.data_sources") == [("budget",)]
    warehouse.run("status", "--verify")


@pytest.mark.long
def test_untrusted_postgres_gets_ids_and_column_numbers_until_a_review(duckdb_warehouse, postgres, tmp_path):
    load_flagged_inputs(duckdb_warehouse, tmp_path, "--dbt")
    duckdb_warehouse.run("validate")
    use_postgres(duckdb_warehouse, postgres)
    duckdb_warehouse.run("build", "--select", f"tag:json_{MARKER}_users", "data_sources")
    add_file(duckdb_warehouse, write_file(tmp_path, f"{MARKER}-late.csv", f"{MARKER}\n{EMAIL}\n"), status=1)
    add_file(duckdb_warehouse, write_file(tmp_path, f"{MARKER}-late.json", f'{{"{MARKER}": '), status=1)
    add_file(
        duckdb_warehouse,
        write_file(tmp_path, f"{MARKER}-list.csv", f"n,{MARKER} reach\n3,{EMAIL}\n"),
        "--replace",
        status=1,
    )
    duckdb_warehouse.run("validate", "budget")

    assert find_marker_in_dump(postgres, "untrusted") == []
    assert {
        error["code"] for error in duckdb_warehouse.run("status", "--verify", "--json", status=1).json["errors"]
    } == {"INCOMPLETE"}
    assert duckdb_warehouse.fetch_scalar("select count(*) from app.data_sources where status = 'pending'") == 7
    assert (
        duckdb_warehouse.fetch_scalar(
            "select count(*) from app.pii_findings where column_name = 'column 2' and kind = 'email'"
        )
        == 1
    )

    duckdb_warehouse.run("files", "review", f"{MARKER}_list", "--reason", "Invented")
    assert duckdb_warehouse.fetch_all(f"select n from main.{MARKER}_list") == [(3,)]
    assert duckdb_warehouse.fetch_all(
        f"select original_filename from app.data_sources where table_name like '%{MARKER}%'"
    ) == [(f"{MARKER}-list.csv",)]
    assert (
        duckdb_warehouse.fetch_scalar(f"select count(*) from raw_landing.runs where payload_json like '%{MARKER}%'")
        == 1
    )


@pytest.mark.long
def test_names_that_release_1_stored_are_redacted_by_the_next_command(duckdb_warehouse, postgres, tmp_path):
    load_flagged_inputs(duckdb_warehouse, tmp_path)
    with mock.patch("wholesum.validation.dataset_checks.is_restricted", return_value=False):
        duckdb_warehouse.run("validate")
        duckdb_warehouse.execute(f"update main.{MARKER}_list set {MARKER}_reach = null")
        assert f"{MARKER}_reach" in duckdb_warehouse.run("validate", status=1).stderr
    duckdb_warehouse.run("report", "--output", tmp_path / "outputs/report.html")
    assert find_marker(tmp_path / "outputs") == []
    use_postgres(duckdb_warehouse, postgres)

    def record_with_names(database, catalog, run_id, server):
        store.record_datasets(database, catalog.list_by_run(run_id), catalog.list_by_run(run_id)[0].label)

    with (
        mock.patch.multiple(
            projection,
            project_entry=lambda home, journal, entry: entry,
            needs_update=lambda home, journal: False,
            record_withheld=record_with_names,
        ),
        mock.patch("wholesum.validation.handlers.get_untrusted_server", return_value=None),
    ):
        add_file(duckdb_warehouse, write_file(tmp_path, "first.csv", "n\n1\n"))
    for table in ("raw_landing.runs", "raw_registry.datasets", "raw_registry.findings", "raw_validation.results"):
        assert MARKER in str(duckdb_warehouse.fetch_all(f"select * from {table}"))

    add_file(duckdb_warehouse, write_file(tmp_path, "second.csv", "n\n2\n"))

    assert find_marker_in_dump(postgres, "untrusted") == []
    errors = duckdb_warehouse.run("status", "--verify", "--json", status=1).json["errors"]
    assert "ROWS-CHANGED" not in {error["code"] for error in errors}


def test_log_records_and_pipeline_state_have_no_marker(duckdb_warehouse, postgres, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "wholesum")
    load_flagged_inputs(duckdb_warehouse, tmp_path)
    assert list(duckdb_warehouse.home.path.glob("pipelines/wholesum_files/*"))
    assert find_marker(duckdb_warehouse.home.path / "pipelines") == []
    use_postgres(duckdb_warehouse, postgres)
    add_file(duckdb_warehouse, write_file(tmp_path, "first.csv", "n\n1\n"))

    assert "Withheld: Dataset" in caplog.text and "Loaded dataset" in caplog.text
    assert [line for line in caplog.text.splitlines() if MARKER in line.lower()] == []
    assert find_marker_in_dump(postgres, "untrusted") == []


@pytest.mark.long
def test_postgres_drops_a_dataset_that_was_purged_under_another_target(duckdb_warehouse, postgres, tmp_path):
    load_flagged_inputs(duckdb_warehouse, tmp_path)
    duckdb_environment = dict(duckdb_warehouse.env)
    use_postgres(duckdb_warehouse, postgres)
    add_file(trust_server(duckdb_warehouse), write_file(tmp_path, "first.csv", "n\n1\n"))
    assert find_marker_in_dump(postgres, "untrusted")
    with mock.patch.dict(duckdb_warehouse.env, duckdb_environment):
        duckdb_warehouse.run("files", "remove", *list_restricted_ids(duckdb_warehouse), "--purge")

    add_file(duckdb_warehouse, write_file(tmp_path, "second.csv", "n\n2\n"))

    assert find_marker_in_dump(postgres, "untrusted") == find_marker(duckdb_warehouse.project) == []


def test_report_from_a_home_with_no_journal_hides_names(make_warehouse, tmp_path):
    warehouse = trust_server(make_warehouse("postgres"))
    add_file(warehouse, write_flagged_inputs(tmp_path)["csv"])
    warehouse.execute(f"drop table main.{MARKER}_list")
    warehouse.env["WHOLESUM_HOME"] = str(tmp_path / "analyst")
    assert not warehouse.run("report", "--json").json["whole"]
    assert find_marker(tmp_path / "analyst") == []


def test_http_response_hides_warnings_that_name_a_dataset(duckdb_warehouse, postgres, tmp_path):
    add_file(duckdb_warehouse, write_flagged_inputs(tmp_path)["csv"])
    use_postgres(duckdb_warehouse, postgres)
    token = "a-token-for-these-tests"
    with serve_loopback(lambda request: Response(status=400)) as url:
        duckdb_warehouse.env |= {"WHOLESUM_FIRE_BRIS_URL": url, "WHOLESUM_SERVER_ADMIN_TOKEN": token}
        request = {"source": "bris", "dims": ["fuel"], "from_year": 2020, "to_year": 2020}
        with duckdb_warehouse.activate() as home:
            client = TestClient(create_app(home), base_url="http://localhost")
            response = client.post("/api/admin/ingest", json=request, headers={"Authorization": f"Bearer {token}"})
    assert "may hold personal data" in response.text and MARKER not in response.text
    error = {"code": "BUILD-FAILED", "message": f'"main"."{MARKER}_list" is missing', "hint": ""}
    [redacted] = redact_response(duckdb_warehouse.home, {"errors": [error], "warnings": []})["errors"]
    assert MARKER not in str(redacted) and redacted["code"] == "BUILD-FAILED"


def test_home_in_a_repository_is_not_staged(duckdb_warehouse, tmp_path):
    repository = tmp_path / "repository"
    duckdb_warehouse.env["WHOLESUM_HOME"] = str(repository / "data")
    inputs = write_flagged_inputs(tmp_path / "inputs")
    add_file(duckdb_warehouse, inputs["csv"])
    duckdb_warehouse.run("json", "ingest", "--input", inputs["json"], "--artifact-dir", repository / "data")
    write_file(repository / "data", "settings.toml", "")
    assert list_staged_with_marker(repository) == []
    assert b"data/settings.toml" in (repository / ".git/index").read_bytes()


def test_purge_interrupted_at_the_journal_rewrite_is_finished_by_a_repeat(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_flagged_inputs(tmp_path)["csv"])
    real_replace = os.replace

    def replace_or_interrupt(source, destination):
        if str(destination).endswith("journal.ndjson"):
            raise KeyboardInterrupt
        real_replace(source, destination)

    with mock.patch("os.replace", replace_or_interrupt):
        assert duckdb_warehouse.run("files", "remove", f"{MARKER}_list", "--purge", status=None).status != 0
    assert find_marker(duckdb_warehouse.home.path) == ["journal.ndjson"]
    for _ in range(2):
        duckdb_warehouse.run("files", "remove", f"{MARKER}_list", "--purge")
    assert find_marker(duckdb_warehouse.home.path) == []
    assert "no dataset" in duckdb_warehouse.run("files", "remove", "another", "--purge", status=1).stderr


def test_purge_erases_the_file_name_of_an_earlier_attempt(duckdb_warehouse, tmp_path):
    content = f"reach,n\n{EMAIL},1\nx,2,3\n"
    add_file(duckdb_warehouse, write_file(tmp_path, f"{MARKER}.csv", content), status=1)
    add_file(duckdb_warehouse, write_file(tmp_path, "renamed.csv", content), "--ragged")
    duckdb_warehouse.run("files", "remove", "renamed", "--purge")
    assert find_marker(duckdb_warehouse.home.path) == []


@pytest.mark.parametrize(
    "name, kinds",
    [
        ("kari@example.no_2023.csv", ["email"]),
        ("export_15108695088.csv", ["fodselsnummer"]),
        ("RCCMNL83S18D969H.json", ["codice_fiscale"]),
        ("prices@oslo.csv", []),
        ("events_20230101_120000.json", []),
    ],
)
def test_file_names_are_scanned(duckdb_warehouse, tmp_path, name, kinds):
    content = json.dumps({"n": 1}) if name.endswith(".json") else "n\n1\n"
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, name, content), "--name", "plain")["datasets"]
    findings = duckdb_warehouse.run("files", "show", dataset["id"], "--json").json["findings"]
    assert findings == [{"column": "(file name)", "kind": kind, "count": 1} for kind in kinds]


@pytest.mark.parametrize("key, is_flagged", [("Kari Testmann", True), ("Per Capita", False), ("anna value", False)])
def test_a_key_that_is_a_full_name_flags_the_dataset(duckdb_warehouse, tmp_path, key, is_flagged):
    [dataset] = add_file(
        duckdb_warehouse, write_file(tmp_path, "users.json", json.dumps({"users": {key: {"age": 4}}}))
    )["datasets"]
    assert dataset["has_pii"] == is_flagged


def test_names_in_the_keys_of_a_map_flag_the_dataset(duckdb_warehouse, tmp_path):
    users = {f"Kari {first}{second}sen": {"age": 4} for first in "ABCDEFGH" for second in "abcdefgh"}
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, "users.json", json.dumps({"users": users})))["datasets"]
    findings = duckdb_warehouse.run("files", "show", dataset["id"], "--json").json["findings"]
    assert findings == [{"column": "users.entries[].key", "kind": "name", "count": 64}]


def test_a_rejected_json_input_is_not_left_in_the_archive(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "users.json", "{}"))
    duckdb_warehouse.run("json", "ingest", "--input", write_file(tmp_path, "users.json", json.dumps([EMAIL])), status=1)
    assert find_marker(duckdb_warehouse.home.path) == []

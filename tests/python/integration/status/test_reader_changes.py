"""Tables that release 1 read differently stay as they are, are named by `status`, and change only on request.

`stored/release_1_misread.tar.xz` is a home that release 1 wrote with `files add` from the files of `INPUTS`. Never
regenerate it with later code.
"""

import tarfile
from pathlib import Path
from unittest import mock

import pytest

from support.files_inputs import BUDGET, add_file, write_file
from support.json_families import ingest_json, trust_server
from wholesum.registry import reader_version, registration

INPUTS = {
    "amounts.ndjson": '{"amount":99999999999999.99}\n',
    "paths.ndjson": '{"path":"a","path":"b"}\n',
    "plain.ndjson": '{"a":1}\n',
    "same.csv": "code,count\na,1\nb,2\n",
    "nested.geojson": '{"type":"Feature","geometry":null,"properties":{"a":[99999999999999.99]}}',
    "twice.geojson": '{"type":"Feature","geometry":null,"properties":{"a":1,"a":2}}',
}


@pytest.fixture
def stored_warehouse(duckdb_warehouse):
    with tarfile.open(Path(__file__).with_name("stored") / "release_1_misread.tar.xz") as archive:
        archive.extractall(duckdb_warehouse.home.path)
    return duckdb_warehouse


def get_status(warehouse, *options, status=0):
    return warehouse.run("status", "--json", *options, status=status).json


def list_outdated_names(warehouse):
    warnings = get_status(warehouse)["warnings"]
    return sorted(warnings[0].split(": ")[1].split(". ")[0].split(", ")) if warnings else []


def test_status_names_the_tables_that_would_now_be_read_differently(stored_warehouse):
    assert len(list_outdated_names(stored_warehouse)) == len(INPUTS)
    response = get_status(stored_warehouse, "--verify", status=1)
    # Only a value of this table differs, as it would after an edit.
    (error,) = response["errors"]
    assert error["message"].startswith("main.nested") and "now read differently" in error["hint"]
    assert sorted(
        warning.split(". ")[0].removeprefix("An earlier release loaded ") for warning in response["warnings"]
    ) == [
        "amounts_src.amounts, and its input would now be read differently, with other columns",
        "main.twice, and its input would now be rejected (BAD-GEOJSON)",
        "paths_src.paths, and its input would now be rejected (INGEST-JSON-PARSE-ERROR)",
    ]
    stored_warehouse.execute("delete from main.same where code = 'a'; update plain_src.plain set a = 2")
    errors = get_status(stored_warehouse, "--verify", status=1)["errors"]
    assert sorted(error["message"].split()[0] for error in errors) == ["main.nested", "main.same", "plain_src.plain"]


def test_replace_reads_the_same_file_again_once(stored_warehouse, tmp_path):
    for name in ("nested.geojson", "amounts.ndjson"):
        path = write_file(tmp_path, name, INPUTS[name])
        add_file(stored_warehouse, path, status=1)
        add_file(stored_warehouse, path, "--replace")
        add_file(stored_warehouse, path, "--replace", status=1)
    assert ingest_json(stored_warehouse, "plain.ndjson", INPUTS["plain.ndjson"], "--replace")["warnings"] == []
    assert stored_warehouse.fetch_scalar("select a from main.nested") == "[99999999999999.99]"
    assert stored_warehouse.fetch_scalar("select amount from amounts_view.amounts") == "99999999999999.99"
    assert list_outdated_names(stored_warehouse) == ["main.same", "main.twice", "paths_src.paths"]


@pytest.mark.long
def test_a_rebuild_lists_changes_and_keeps_rejected_inputs(stored_warehouse):
    response = stored_warehouse.run("rebuild", "--json").json
    changes = {dataset["name"]: dataset["change"] for dataset in response["changed_datasets"]}
    assert changes == {"amounts_src.amounts": "columns", "main.nested": "values"}
    assert sum("would now be rejected" in warning for warning in response["warnings"]) == 2
    assert stored_warehouse.fetch_all("select path, a from paths_view.paths, main.twice") == [("b", 2)]
    assert list_outdated_names(stored_warehouse) == ["main.twice", "paths_src.paths"]
    assert len(get_status(stored_warehouse, "--verify")["warnings"]) == 2


@pytest.mark.long
def test_postgres_keeps_the_table_of_an_earlier_reader(make_warehouse, tmp_path):
    warehouse = trust_server(make_warehouse("postgres"))
    with (
        mock.patch.object(registration, "READER_VERSION", 1),
        mock.patch.object(reader_version, "READER_VERSION", 1),
        mock.patch("wholesum.json_tables.shred.conversion.count_repeated_values", lambda chunk: 1),
    ):
        add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET))
        add_file(warehouse, write_file(tmp_path, "paths.ndjson", INPUTS["paths.ndjson"]))
    warehouse.execute("update main.budget set place = 'misread'")
    response = get_status(warehouse, "--verify", status=1)
    assert [error["code"] for error in response["errors"]] == ["ROWS-CHANGED"] and len(response["warnings"]) == 1
    assert "The values of main.budget changed" in warehouse.run("rebuild").stdout
    assert warehouse.fetch_scalar("select path from paths_view.paths") == "b"
    assert list_outdated_names(warehouse) == ["paths_src.paths"]

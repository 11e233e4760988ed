"""Artifacts and dbt files replace only what Wholesum wrote for the same dataset."""

import json
import os
import stat
import time
from pathlib import Path

import pyarrow.parquet as pq

from support.files_inputs import BUDGET, add_file, write_file
from support.json_families import get_ingest_error, ingest_and_wrap, ingest_json, run_json
from support.leaks import EMAIL, MARKER, find_marker, list_staged_with_marker, run_git

DIST = "dist/exasol-json-tables"


def ingest_records(warehouse, directory, records, *options, name="data.json", status=0):
    """The input is outside the project, which some tests stage."""
    return run_json(
        warehouse, "ingest", "--input", write_file(directory, name, json.dumps(records)), *options, status=status
    )


def read_rows(warehouse, response):
    return pq.read_table(warehouse.project / response["artifacts"]["parquetFiles"][0]).drop(["_id"]).to_pylist()


def test_two_families_from_one_file_name_keep_their_own_artifacts(duckdb_warehouse, tmp_path):
    first = ingest_records(duckdb_warehouse, tmp_path, [{"a": 1}], "--name", "first")
    second = ingest_records(duckdb_warehouse, tmp_path, [{"a": 2}], "--name", "second")
    assert first["artifacts"]["parquetFiles"] == [f"{DIST}/data.parquet"] and not first["warnings"]
    assert second["artifacts"]["sourceManifest"] == f"{DIST}/second/data.source_manifest.json"
    assert "another family" in second["warnings"][0]
    assert (read_rows(duckdb_warehouse, first), read_rows(duckdb_warehouse, second)) == ([{"a": 1}], [{"a": 2}])
    assert (
        ingest_records(duckdb_warehouse, tmp_path, [{"a": 3}], "--name", "second", "--replace")["artifacts"]
        == second["artifacts"]
    )

    duckdb_warehouse.run("files", "remove", "second", "--purge")

    assert sorted(path.name for path in (duckdb_warehouse.project / DIST).iterdir()) == [
        "data.parquet",
        "data.source_manifest.json",
    ]
    assert read_rows(duckdb_warehouse, first) == [{"a": 1}]


def test_files_that_the_user_wrote_or_edited_survive_ingest_and_purge(duckdb_warehouse, tmp_path):
    output_directory = tmp_path / "output"
    output_directory.mkdir()
    own = write_file(output_directory, "data.parquet", "mine")
    response = ingest_records(duckdb_warehouse, tmp_path, [{"a": 1}], "--output-dir", output_directory)
    assert response["artifacts"]["outputDir"] == str(output_directory / "data") and read_rows(
        duckdb_warehouse, response
    ) == [{"a": 1}]
    edited = [
        Path(response["artifacts"]["parquetFiles"][0]),
        duckdb_warehouse.project / response["artifacts"]["sourceManifest"],
    ]
    for path in edited:
        path.write_text("edited")
    response = ingest_records(duckdb_warehouse, tmp_path, [{"a": 2}], "--output-dir", output_directory, "--replace")
    assert read_rows(duckdb_warehouse, response) == [{"a": 2}]
    assert (
        get_ingest_error(duckdb_warehouse, "other.json", [{"b": 1}], "--manifest-output", own)["code"]
        == "OUTPUT-EXISTS"
    )

    warnings = duckdb_warehouse.run("files", "remove", "data", "other", "--purge", "--json").json["warnings"]

    assert [path.read_text() for path in (own, *edited)] == ["mine", "edited", "edited"]
    assert len(warnings) == 2 and not Path(response["artifacts"]["outputDir"]).exists()


def test_an_edited_wrapper_script_is_kept(duckdb_warehouse):
    script = (
        duckdb_warehouse.project / ingest_and_wrap(duckdb_warehouse, "rides.json", [{"a": 1}])["artifacts"]["viewsSql"]
    )
    script.write_text("edited")
    assert (
        (duckdb_warehouse.project / run_json(duckdb_warehouse, "wrap", "rides")["artifacts"]["viewsSql"]).read_text()
        != script.read_text()
        == "edited"
    )


def test_dbt_files_that_the_user_added_or_edited_are_kept(duckdb_warehouse, tmp_path):
    directory = Path(ingest_json(duckdb_warehouse, "rides.json", [{"a": 1, "old": [1]}], "--dbt")["dbtFolder"])
    added, edited = write_file(directory, "mine.sql", "select 1"), write_file(
        directory, "stg_json_rides__rides.sql", "select 2"
    )
    [warning] = ingest_json(duckdb_warehouse, "rides.json", [{"a": 2, "new": [1]}], "--replace")["warnings"]
    assert str(edited) in warning
    assert [path.stem for path in directory.glob("*_arr.sql")] == ["stg_json_rides__rides_new_arr"]
    assert len(duckdb_warehouse.run("files", "remove", "rides", "--json").json["warnings"]) == 2
    assert {path: path.read_text() for path in directory.iterdir()} == {added: "select 1", edited: "select 2"}


def test_files_of_release_1_are_recognised(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET), "--dbt")
    response = ingest_records(duckdb_warehouse, tmp_path, [{"a": [1]}], "--dbt")
    paths = [
        duckdb_warehouse.project / name
        for name in (*response["artifacts"]["parquetFiles"], response["artifacts"]["sourceManifest"])
    ]
    # Release 1 listed the artifacts with no hashes, and had no record of dbt files.
    (duckdb_warehouse.home.path / "outputs.json").unlink()
    (duckdb_warehouse.home.path / "json").mkdir(exist_ok=True)
    write_file(duckdb_warehouse.home.path / "json", "data.listing", json.dumps(list(map(str, paths))))
    os.utime(paths[-1], (time.time() + 60,) * 2)
    edited = write_file(Path(response["dbtFolder"]), "stg_json_data__data.sql", "select 1")

    duckdb_warehouse.run("files", "remove", "data", "budget", "--purge")

    assert [path.exists() for path in paths] == [False, False, True]
    assert sorted((duckdb_warehouse.project / "models/datasets").rglob("*")) == [edited.parent, edited]


def test_a_flagged_replacement_does_not_go_into_tracked_files(duckdb_warehouse, tmp_path):
    options = ["--dbt", "--output-dir", "tables", "--artifact-dir", "tables"]
    ingest_records(duckdb_warehouse, tmp_path, [{"a": 1}], *options)
    assert list_staged_with_marker(duckdb_warehouse.project) == []
    run_git(duckdb_warehouse.project, "commit", "-m", "Add the clear family")

    response = ingest_records(duckdb_warehouse, tmp_path, [{MARKER: EMAIL}], *options, "--replace")

    assert read_rows(duckdb_warehouse, response) == [{MARKER: EMAIL}] and find_marker(
        duckdb_warehouse.project / "models"
    )
    assert stat.S_IMODE((duckdb_warehouse.project / response["artifacts"]["parquetFiles"][0]).stat().st_mode) == 0o600
    assert list_staged_with_marker(duckdb_warehouse.project) == []
    assert len(list(duckdb_warehouse.project.glob("models/datasets/**/*__sources.yml"))) == 1


def test_flagged_outputs_beside_the_users_gitignore_are_not_staged(duckdb_warehouse, tmp_path):
    records, ignored = [{MARKER: {"reach": EMAIL}}], (duckdb_warehouse.project / ".gitignore").read_text()
    ingest_records(duckdb_warehouse, tmp_path, records, "--output-dir", ".")
    assert (duckdb_warehouse.project / ".gitignore").read_text() == ignored
    ingest_records(duckdb_warehouse, tmp_path, records, "--manifest-output", "manifest [1].json")
    run_json(duckdb_warehouse, "export", "data", "--output", "records.ndjson")
    assert MARKER in (duckdb_warehouse.project / "records.ndjson").read_text()
    assert list_staged_with_marker(duckdb_warehouse.project) == []
    assert (
        run_json(duckdb_warehouse, "export", "data", "--output", "dbt_project.yml", "--force", status=1)["errors"][0][
            "code"
        ]
        == "OUTPUT-TRACKED"
    )


def test_artifacts_can_be_staged_after_a_review(duckdb_warehouse, tmp_path):
    arguments = [[{MARKER: EMAIL}], "--artifact-dir", "tables"]
    ingest_records(duckdb_warehouse, tmp_path, *arguments)
    duckdb_warehouse.run("files", "review", "data", "--reason", "Invented")
    ingest_records(duckdb_warehouse, tmp_path, *arguments)
    assert list_staged_with_marker(duckdb_warehouse.project) == [
        "tables/data.parquet",
        "tables/data.source_manifest.json",
    ]


def test_loads_build_the_users_models_unless_told_not_to(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET), "--dbt")
    ingest_records(duckdb_warehouse, tmp_path, [{"a": 1}], "--dbt")
    counts = (
        "(select count(*) from {{ source('main_budget', 'budget') }}), count(*) from {{ ref('stg_json_data__data') }}"
    )
    write_file(duckdb_warehouse.project / "models", "counts.sql", "{{ config(materialized='table') }} select " + counts)
    ingest_records(duckdb_warehouse, tmp_path, [{"a": 2}], "--append")
    assert duckdb_warehouse.fetch_all("select * from counts") == [(2, 2)]
    add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET + "1,x,1\n"), "--replace", "--no-build")
    assert duckdb_warehouse.fetch_all("select * from counts") == [(2, 2)]
    add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET + "2,y,1\n"), "--replace")
    assert duckdb_warehouse.fetch_all("select * from counts") == [(3, 2)]

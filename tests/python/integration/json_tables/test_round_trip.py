import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.json_families import (
    export_records,
    ingest_and_wrap,
    ingest_json,
    list_table_names,
    query_records,
    read_records,
    run_json,
    tag_booleans,
)
from support.json_strategies import RECORDS
from support.needs import get_shared_path

SAMPLE_DIRECTORIES = ["exasol-json-tables", "fhir", "geojson", "mongodb", "tabular"]
SAMPLE_DIRECTORIES += [pytest.param(name, marks=pytest.mark.long) for name in ("benchmark", "weather")]
family_numbers = count()


@pytest.mark.parametrize("target", [pytest.param("duckdb", marks=pytest.mark.long), "postgres"], scope="module")
@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(RECORDS, RECORDS, st.booleans())
def test_any_documents_round_trip(shared_warehouse, first, second, has_maps):
    name = f"any{next(family_numbers)}"
    # A unique record keeps each file from being rejected as a duplicate.
    first, second = [{"a": name}, *first], [*second, name]
    shared_warehouse.env["WHOLESUM_JSON_MAX_KEYS"] = "4" if has_maps else "300"
    ingest_and_wrap(shared_warehouse, f"{name}.ndjson", first)
    ingest_json(shared_warehouse, "more.json", json.dumps(second, indent=1), "--name", name, "--append", "--verify")
    del shared_warehouse.env["WHOLESUM_JSON_MAX_KEYS"]
    assert tag_booleans(export_records(shared_warehouse, name)) == tag_booleans(first + second)
    assert tag_booleans(query_records(shared_warehouse, name)) == tag_booleans(first + second)
    shared_warehouse.run("files", "remove", f"{name}_src.{name}")


def assert_round_trip(warehouse, paths):
    run_json(warehouse, "ingest", "--name", "public", "--replace", *paths)
    expected = [record for path in paths for record in read_records(path)]
    records = export_records(warehouse, "public")
    reconciliation_sql = "select unit, status from audit.reconciliation where subject like 'public_src.%'"
    assert set(warehouse.fetch_all(reconciliation_sql)) == {("records", "reconciled"), ("values", "reconciled")}
    # Comparing first keeps pytest from printing megabytes.
    is_equal = records == expected and tag_booleans(records[:200]) == tag_booleans(expected[:200])
    assert is_equal, paths[0].name


@pytest.mark.parametrize("directory", SAMPLE_DIRECTORIES)
def test_public_samples_round_trip(shared_warehouse, directory):
    paths = sorted(get_shared_path(f"data/json/{directory}").iterdir())
    for group in [[path] for path in paths] if directory == "benchmark" else [paths]:
        assert_round_trip(shared_warehouse, group)
        assert len(list_table_names(shared_warehouse, "public_src")) < 100


@pytest.mark.parametrize("directory", [pytest.param("github-webhooks", marks=pytest.mark.long), "jsontestsuite"])
def test_many_small_public_files_round_trip(shared_warehouse, directory):
    distinct = {path.read_bytes(): path for path in sorted(get_shared_path(f"data/json/{directory}").rglob("*.json"))}
    assert_round_trip(shared_warehouse, list(distinct.values()))

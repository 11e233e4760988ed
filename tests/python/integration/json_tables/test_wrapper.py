import json
from contextlib import chdir

import pytest

from support.json_families import (
    RIDES,
    ingest_and_wrap,
    ingest_json,
    list_columns,
    list_table_names,
    query_records,
    run_json,
    save_input,
)


@pytest.fixture(scope="module")
def rides(shared_warehouse):
    return ingest_and_wrap(shared_warehouse, "rides.ndjson", RIDES)


def test_public_view_has_a_column_for_each_key(shared_warehouse, rides):
    assert list_columns(shared_warehouse, "rides_view", "rides") == [
        "_id",
        "ref",
        "fare",
        "bike|object",
        "stops|array",
        "gps|array",
        "note",
    ]
    assert shared_warehouse.fetch_all("select ref, note from rides_view.rides order by _id") == [
        ("7", None),
        ("X9", None),
        ("8", None),
    ]
    assert rides["validatedInstalled"] and rides["validation"]["recordCount"] == 3
    assert len(shared_warehouse.fetch_all(rides["nextActions"]["smokeTestSql"])) == 3
    assert shared_warehouse.fetch_scalar('select count(*) from rides_view_internal."__JVS_RELATIONSHIPS"') == 4


def test_nested_fields_arrays_and_nulls_in_plain_sql(shared_warehouse, rides):
    assert shared_warehouse.fetch_all(
        'select "bike.gears", "bike|type", "note|type" from rides_view.rides__fields order by _id'
    ) == [
        (3, "object", "missing"),
        (None, "null", "missing"),
        (None, "object", "null"),
    ]
    assert shared_warehouse.fetch_all(
        'select ride.ref, stop._pos, stop."at", stop."at|type" from rides_view.rides__fields as ride'
        " join rides_view.rides_stops_arr__fields as stop on stop._parent = ride._id order by 2"
    ) == [("7", 0, "Mill", "string"), ("7", 1, None, "null")]
    assert [
        row[0] for row in shared_warehouse.fetch_all("select json from rides_view.rides__json order by _id")
    ] == RIDES.splitlines()


def test_a_link_is_not_shown_as_a_value(shared_warehouse):
    ingest_and_wrap(shared_warehouse, "mixed.ndjson", [{"k": {"a": 1}}, {"k": 5}, {}])
    assert shared_warehouse.fetch_all('select k, "k|object", "k|type" from mixed_view.mixed order by _id') == [
        (None, 1, "object"),
        (5, None, "number"),
        (None, None, "missing"),
    ]


def test_wide_and_deep_families_are_wrapped(shared_warehouse):
    deep = json.loads('{"a":[' * 30 + str(list(range(3000))) + ", 2]}" * 30)
    record = {"deep": deep, **{f"s{key}": key for key in range(200)}, **{f"o{key}": {"a": key} for key in range(40)}}
    ingest_and_wrap(shared_warehouse, "big.ndjson", [record])
    assert query_records(shared_warehouse, "big") == [record]
    assert shared_warehouse.fetch_scalar('select "o0.a" from big_view.big__fields') == 0
    assert shared_warehouse.fetch_scalar("select a from big_view.big_o9__fields") == 9


def test_describe_needs_no_database(shared_warehouse, rides, monkeypatch):
    monkeypatch.setitem(shared_warehouse.env, "WHOLESUM_HOME", str(shared_warehouse.project / "nowhere"))
    response = run_json(
        shared_warehouse, "describe", "package", "--package-config", rides["artifacts"]["packageConfig"]
    )
    (root,) = response["description"]["roots"]
    assert response["objects"] == rides["objects"] and response["objects"]["publicViews"] == ["rides"]
    assert root["scalarFields"] == ["ref", "fare", "note"]
    assert root["objectFields"] == [{"name": "bike", "childTable": "rides_bike"}]
    assert root["fieldTree"][3] == {
        "name": "stops",
        "kind": "array",
        "childTable": "rides_stops_arr",
        "elementKind": "object",
        "fields": [{"name": "at", "kind": "scalar"}],
    }
    monkeypatch.undo()
    assert all(shared_warehouse.fetch_all(query) for query in root["exampleQueries"].values())
    wrong = run_json(
        shared_warehouse, "describe", "package", "--package-config", rides["artifacts"]["sourceManifest"], status=1
    )
    assert "is not a wrapper package" in wrong["errors"][0]["message"]


def test_a_foreign_family_is_wrapped_from_its_live_schema(shared_warehouse, rides):
    run_json(shared_warehouse, "wrap", "live", "--source-schema", "rides_src")
    assert query_records(shared_warehouse, "live", "rides") == query_records(shared_warehouse, "rides")
    assert (
        "no tables"
        in run_json(shared_warehouse, "wrap", "void", "--source-schema", "absent", status=1)["errors"][0]["message"]
    )


def test_a_foreign_family_is_wrapped_from_its_manifest(shared_warehouse):
    records = [{"_id": 1, "é": [{"value": 1}], "a|n": [1, {"value": 2}], "A": {"value": [3]}, "a": {"k" * 70: None}}]
    records += [{"m": {str(key): key for key in range(40)}, "e": [{"value": [1]}, [2]], "f": [{"value": 1, "u": 2}]}]
    manifest = ingest_json(shared_warehouse, "odd.ndjson", records)["artifacts"]["sourceManifest"]
    run_json(shared_warehouse, "wrap", "told", "--source-schema", "odd_src", "--source-manifest", manifest)
    assert query_records(shared_warehouse, "told", "odd") == records


def test_wrap_restores_a_dropped_view(shared_warehouse):
    ingest_and_wrap(shared_warehouse, "restored.ndjson", [{"restored": 1}], "--no-source-manifest")
    shared_warehouse.execute("drop view restored_view.restored")
    run_json(shared_warehouse, "wrap", "restored")
    assert shared_warehouse.fetch_all("select restored from restored_view.restored") == [(1,)]


def test_files_add_ends_in_a_wrapped_family(shared_warehouse):
    with chdir(shared_warehouse.project):
        response = shared_warehouse.run(
            "files", "add", save_input(shared_warehouse, "added.json", '[{"added": [1]}]'), "--json"
        ).json
    assert response["datasets"][0]["schema_name"] == "added_src"
    assert list_table_names(shared_warehouse, "added_src") == {"added", "added_added_arr"}
    assert query_records(shared_warehouse, "added") == [{"added": [1]}]


@pytest.mark.long
def test_dbt_builds_and_tests_the_family(shared_warehouse):
    ingest_and_wrap(
        shared_warehouse,
        "my {{ feed }}.ndjson",
        [{"{{ 1 / 0 }}": {"{% x": [1, 2]}, 'q"{#': [[1]]}],
        "--dbt",
        "--name",
        "feed",
    )
    result = shared_warehouse.run_dbt("build", "--select", "tag:json_feed")
    kinds = [str(node_result.node.resource_type) for node_result in result.result.results]
    assert result.success and (kinds.count("model"), kinds.count("test")) == (5, 18)

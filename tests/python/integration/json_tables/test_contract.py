"""The contract's worked example, and each case in which its first implementation loses data."""

import json

import pyarrow.parquet as pq
import pytest

from support.json_families import (
    RIDES,
    export_records,
    ingest_json,
    list_columns,
    list_table_names,
    parse_exact_lines,
    run_json,
    save_input,
    tag_booleans,
)

EXAMPLE = {
    "rides": (
        ["_id", "ref", "ref|string", "fare", "bike|object", "bike|n", "stops|array", "gps|array", "note|n"],
        [
            (1, 7, None, 4.0, 1, False, 2, 2, False),
            (2, None, "X9", 2.5, None, True, 0, None, False),
            (3, 8, None, None, 2, False, None, None, True),
        ],
    ),
    "rides_bike": (["_id", "gears"], [(1, 3), (2, None)]),
    "rides_stops_arr": (["_parent", "_pos", "at", "at|n"], [(1, 0, "Mill", False), (1, 1, None, True)]),
    "rides_gps_arr": (["_id", "_parent", "_pos", "_value|array"], [(1, 1, 0, 2), (2, 1, 1, 0)]),
    "rides_gps_arr_value_arr": (["_parent", "_pos", "_value"], [(1, 0, 1), (1, 1, 2)]),
}


@pytest.fixture(scope="module")
def rides(shared_warehouse):
    return ingest_json(shared_warehouse, "rides.ndjson", RIDES, "--verify")


def test_worked_example(shared_warehouse, rides):
    assert list_table_names(shared_warehouse, "rides_src") == set(EXAMPLE)
    for name, (header, rows) in EXAMPLE.items():
        assert list_columns(shared_warehouse, "rides_src", name) == header
        assert repr(shared_warehouse.fetch_all(f"select * from rides_src.{name} order by 1, 2")) == repr(rows)


def test_parquet_files_contain_the_same_rows(shared_warehouse, rides):
    files = ["rides.bike", "rides.gps[]", "rides.gps[].value[]", "rides", "rides.stops[]"]
    assert rides["artifacts"]["parquetFiles"] == [f"dist/exasol-json-tables/{name}.parquet" for name in files]
    table = pq.ParquetFile(shared_warehouse.project / "dist/exasol-json-tables/rides.parquet").read()
    assert (table.column_names, [tuple(row.values()) for row in table.to_pylist()]) == EXAMPLE["rides"]


def test_source_manifest(shared_warehouse, rides):
    manifest = json.loads((shared_warehouse.project / rides["artifacts"]["sourceManifest"]).read_text())
    tables = manifest.pop("tables")
    links = [
        ("rides", "rides_bike", "bike", "object"),
        ("rides", "rides_gps_arr", "gps", "array"),
        ("rides_gps_arr", "rides_gps_arr_value_arr", "value", "array"),
        ("rides", "rides_stops_arr", "stops", "array"),
    ]
    assert manifest == {
        "format": "exasol-json-tables-source-manifest",
        "version": 1,
        "generator": "json_to_parquet",
        "stem": "rides",
        "roots": [{"tableName": "rides", "familyTables": sorted(EXAMPLE)}],
        "relationships": [
            dict(zip(["parentTable", "childTable", "segmentName", "relationKind"], link, strict=True)) for link in links
        ],
    }
    assert [(table["path"], table["hasNestedArray"]) for table in tables] == [
        ("bike", False),
        ("gps[]", True),
        ("gps[].value[]", False),
        ("root", False),
        ("stops[]", False),
    ]
    fields = ["name", "typeName", "ordinal", "size", "precision", "scale", "isRequired", "isNullMask"]
    assert all(list(column) == fields for table in tables for column in table["columns"])
    assert tables[4]["pathSegments"] == [{"name": "stops", "kind": "array"}]
    assert [tuple(column.values()) for column in tables[4]["columns"]] == [
        ("_parent", "DECIMAL(18,0)", 1, None, 18, 0, True, False),
        ("_pos", "DECIMAL(18,0)", 2, None, 18, 0, True, False),
        ("at", "VARCHAR(2000000)", 3, 2000000, None, None, False, False),
        ("at|n", "BOOLEAN", 4, None, None, None, False, True),
    ]


def test_records_and_values_are_reconciled(shared_warehouse, rides):
    sql = "select unit, expected, landed, status from audit.reconciliation where domain = 'json' and subject_id = ?"
    assert sorted(shared_warehouse.fetch_all(sql, rides["datasets"][0]["id"])) == [
        ("records", 3, 3, "reconciled"),
        ("round trips", 3, 3, "reconciled"),
        ("values", 24, 24, "reconciled"),
    ]


def test_a_repeat_changes_nothing_and_writes_the_files_again(shared_warehouse, rides):
    journal = shared_warehouse.home.journal_path.read_bytes()
    response = ingest_json(
        shared_warehouse, "rides.ndjson", RIDES, "--output-dir", "again", "--no-source-manifest", "--verify"
    )
    assert shared_warehouse.home.journal_path.read_bytes() == journal
    assert response["warnings"] == ["rides.ndjson is already in rides."]
    assert response["artifacts"]["sourceManifest"] is None
    again, first = (
        shared_warehouse.project / directory / "rides.parquet" for directory in ("again", "dist/exasol-json-tables")
    )
    assert pq.ParquetFile(again).read() == pq.ParquetFile(first).read()


# Records, then a table's name after the stem, and its columns.
CASES = {
    "mongo": ([{"_id": {"$oid": "5f"}}, {"_id": 4, "_parent": 1}], "", ["_id", "_id_|object", "_id_", "_parent"]),
    "reserved": (
        [{"a": [{"_parent": 9, "_pos": 8, "xmin": 7}]}],
        "_a_arr",
        ["_parent", "_pos", "_parent_", "_pos_", "xmin_"],
    ),
    "value": ([{"a": [{"value": 1, "unit": "m"}]}], "_a_arr", ["_parent", "_pos", "_value", "unit"]),
    "kinds": ([{"a": [1, {}, None]}], "_a_arr", ["_parent", "_pos", "_kind", "_value", "_value|n"]),
    "bar": ([{"a": None, "a|n": 1, "": 2}], "", ["_id", "a|n", "a%7Cn", "_empty"]),
    "accent": ([{"é": {"ü": 1}}], "_%C3%A9", ["_id", "ü"]),
    "widen": ([{"k": "a"}] * 3 + [{"k": 1}, {"k": 1.5}], "", ["_id", "k", "k|number"]),
    "tie": ([{"k": "a"}, {"k": 1}, {"k": True}], "", ["_id", "k", "k|integer", "k|string"]),
    "inexact": ([{"k": 2**53 + 1}, {"k": 0.5}, {"k": 2}], "", ["_id", "k", "k|integer"]),
    "huge": ([{"k": 2**64 + 1}, {"k": 2**63}, {"k": -(2**63)}], "", ["_id", "k", "k|decimal"]),
    "blank": ([{"k": ""}, {"k": "a"}, {}], "", ["_id", "k", "k~empty"]),
    "nul": ([{"k": "a"}, {"k": "b\0"}, {"k": "\ud800"}], "", ["_id", "k", "k|escaped"]),
    "never": ([{"a": []}], "_a_arr", ["_parent", "_pos"]),
    "scalars": ([1, "a", {"b": 2}], "", ["_id", "_kind", "_value", "_value|string", "b"]),
}


@pytest.mark.parametrize("name", CASES)
def test_edge_case(shared_warehouse, name):
    records, table, header = CASES[name]
    ingest_json(shared_warehouse, f"{name}.ndjson", records)
    assert list_columns(shared_warehouse, f"{name}_src", name + table) == header
    assert tag_booleans(export_records(shared_warehouse, name)) == tag_booleans(records)


def test_colliding_and_long_names_get_suffixes(shared_warehouse):
    record = {"a_b": {"k": 1}, "a": {"b": {"k": 2}}, "x": [1], "x_arr": {}, "Key": 1, "key": 2, "n" * 80: {"m" * 80: 3}}
    record["e"] = [1, {"value": 2, "_value": 3}]
    response = ingest_json(shared_warehouse, "clash.ndjson", [record])
    names = list_table_names(shared_warehouse, "clash_src")
    assert len(names) == len({path.lower() for path in response["artifacts"]["parquetFiles"]}) == 8
    assert shared_warehouse.fetch_scalar("select k from clash_src.clash_a_b") == 1
    assert export_records(shared_warehouse, "clash") == [record]
    manifest = json.loads((shared_warehouse.project / response["artifacts"]["sourceManifest"]).read_text())
    descriptions = {column.get("key"): column for table in manifest["tables"] for column in table["columns"]}
    assert (descriptions["key"]["name"], descriptions["key"]["role"]) == (
        "key_" + descriptions["key"]["name"][-8:],
        "integer",
    )
    assert len(descriptions["m" * 80]["name"]) == 63


def test_long_numbers_keep_their_digits(shared_warehouse):
    text = '{"k":0.12345678901234567890123,"e":1e400}\n{"k":0.1,"e":1e-400}\n{"k":123456789012345678.5,"e":1.0}\n'
    response = ingest_json(shared_warehouse, "digits.ndjson", text, "--verify")
    assert parse_exact_lines(shared_warehouse.run("json", "export", "digits").stdout) == parse_exact_lines(text)
    assert response["warnings"][0].startswith("Record 1 is the first with a number too long for 64 bits at k.")


def test_nan_and_infinity_are_doubles(shared_warehouse):
    text = '{"a":1.5,"b":[NaN,"x"]}\n{"a":NaN}\n{"a":Infinity}\n{"a":-Infinity}\nNaN\n'
    ingest_json(shared_warehouse, "constants.ndjson", text, "--verify", command="ingest-and-wrap")
    values = shared_warehouse.fetch_all("select a from constants_view.constants order by _id")
    assert [str(value) for value, in values] == ["1.5", "nan", "inf", "-inf", "None"]
    assert shared_warehouse.run("json", "export", "constants").stdout == text
    lines = shared_warehouse.fetch_all("select json from constants_view.constants__json order by _id")
    assert [line for line, in lines] == text.splitlines()


@pytest.mark.parametrize(
    "number",
    ["99999999999999.99", "1e-400", "0.12345678901234567890123", "1234567.890123456789", "-9223372036854775809"],
)
def test_a_long_number_is_detected_alone(shared_duckdb, number):
    ingest_json(shared_duckdb, "alone.json", f"[1.5, {number}]", "--replace")
    assert shared_duckdb.run("json", "export", "alone").stdout == f"1.5\n{number}\n"


def test_an_empty_array_gives_an_empty_root_table(shared_warehouse):
    run_json(shared_warehouse, "ingest-and-wrap", "--input", save_input(shared_warehouse, "none.json", "[ ]"))
    assert shared_warehouse.fetch_all("select * from none_view.none") == export_records(shared_warehouse, "none") == []

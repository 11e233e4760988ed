"""Input formats, maps and limits."""

import gzip
import json

import pytest

from support.json_families import (
    export_records,
    get_ingest_error,
    ingest_json,
    list_columns,
    list_table_names,
    run_json,
)

RECORDS = [
    {"n": number, "text": 'a "[quoted", \\ é' * (number % 3), "tags": [{"at": [number]}]} for number in range(40)
]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
FORMS = {
    "ndjson": "\n".join(LINES),
    "crlf and blank lines": "\r\n \r\n" + "\r\n\r\n".join(LINES),
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2) + "\n" * 600,
    "pretty sequence": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "back to back": "".join(LINES) + " " * 600,
    "bom": "\ufeff" + json.dumps(RECORDS),
    "utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "gzip": gzip.compress("\n".join(LINES).encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tables(shared_duckdb, small_chunks, form):
    ingest_json(shared_duckdb, "forms.json", FORMS[form], "--replace")
    assert export_records(shared_duckdb, "forms") == RECORDS
    assert shared_duckdb.fetch_all("select _id, _parent from forms_src.forms_tags_arr order by 1") == [
        (number, number) for number in range(1, 41)
    ]


def test_a_long_first_line_that_is_an_array_is_a_record(shared_duckdb, small_chunks):
    records = [list(range(500)), [1], {"a": 1}]
    ingest_json(shared_duckdb, "rows.ndjson", records)
    assert export_records(shared_duckdb, "rows") == records


def test_malformed_input_loads_nothing(shared_duckdb, small_chunks):
    error = get_ingest_error(shared_duckdb, "bad.json", '{"a": "secret"}\n' * 50 + '{"a": "secret",}')
    assert error["code"] == "INGEST-JSON-PARSE-ERROR" and error["message"].startswith("bad.json, line 51, column 16")
    assert error["likelyFix"] and error["repro"]["argv"][:3] == ["wholesum", "json", "ingest"]
    assert not list_table_names(shared_duckdb, "bad_src") and not list(shared_duckdb.project.glob("dist/**/bad.*"))
    assert "secret" not in shared_duckdb.home.journal_path.read_text()


def test_the_record_size_limit_is_a_setting(shared_duckdb, small_chunks, monkeypatch):
    monkeypatch.setenv("WHOLESUM_JSON_MAX_RECORD_MB", "1")
    assert "larger than 1 MB" in get_ingest_error(shared_duckdb, "large.json", [{"a": "x" * 3_000_000}])["message"]


def test_missing_file_and_wrong_usage(shared_duckdb):
    assert (
        run_json(shared_duckdb, "ingest", "--input", "absent.json", status=1)["errors"][0]["code"] == "FILE-NOT-FOUND"
    )
    assert (
        run_json(shared_duckdb, "ingest", "--input", ".", status=1)["errors"][0]["code"]
        == "INGEST-LOCAL-FILESYSTEM-ERROR"
    )
    assert run_json(shared_duckdb, "ingest", status=2)["errors"][0]["code"] == "ARGPARSE-ERROR"
    assert "no JSON family named absent" in shared_duckdb.run("json", "export", "absent", status=1).stderr


MAP_RECORDS = {
    "ids": [{"total": 1, "by_id": {"unit": "m", **{str(key): {"at": [key]} for key in range(100)}}}],
    "late": [{"seen": {f"2023-01-{key}": {"hits": {f"u{key}@x": 1}}}} for key in range(100)],
    "names": [{"packages": {f"p{key}": {"needs": [1]} for key in range(60)}}],
    "wide": [{f"c{key}": "twenty-three characters" for key in range(2000)}],
}


@pytest.mark.parametrize("name", MAP_RECORDS)
def test_maps_become_rows(shared_warehouse, small_chunks, name):
    ingest_json(shared_warehouse, f"{name}.ndjson", MAP_RECORDS[name], "--verify")
    assert export_records(shared_warehouse, name) == MAP_RECORDS[name]
    assert len(list_table_names(shared_warehouse, f"{name}_src")) <= 5
    if name == "ids":
        assert list_columns(shared_warehouse, "ids_src", "ids_by_id") == ["_id", "unit", "_entries|array"]
        assert shared_warehouse.fetch_scalar("select _key from ids_src.ids_by_id_entries_arr where _pos = 7") == "7"
    if name == "wide":
        assert len(list_columns(shared_warehouse, "wide_src", "wide")) == 302


def test_a_map_can_be_named(shared_duckdb):
    response = ingest_json(
        shared_duckdb, "named.json", [{"labels": {"tier": "web"}}], "--map", "labels", "--map", "typo"
    )
    assert shared_duckdb.fetch_all("select _key, _value from named_src.named_labels_entries_arr") == [("tier", "web")]
    assert response["warnings"] == ["--map typo names no object of these records."]


def test_too_many_tables_become_a_map_or_are_rejected(shared_duckdb, monkeypatch):
    monkeypatch.setenv("WHOLESUM_JSON_MAX_TABLES", "6")
    records = [{"id": 1, **{key: {"a": [1]} for key in "abcdefgh"}}]
    ingest_json(shared_duckdb, "bushy.json", records)
    assert list_columns(shared_duckdb, "bushy_src", "bushy") == ["_id", "id", "_entries|array"]
    assert export_records(shared_duckdb, "bushy") == records
    assert "more than 6 tables" in get_ingest_error(shared_duckdb, "chain.json", '{"a":' * 9 + "1" + "}" * 9)["message"]

"""The expected side of a JSON load is counted from the bytes, so a loader that loses data fails."""

import gzip
import json

import pytest

from support.json_families import get_ingest_error, ingest_json
from wholesum.json_tables.shred import chunks, parsing

RECORDS = [{"id": number, "tags": ["a", {"b": None}], "text": 'x\\"[{,:'} for number in range(40)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
INPUT_FORMS = {
    "ndjson": LINES,
    "array": json.dumps(RECORDS),
    "indented": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "concatenated": LINES.replace("\n", ""),
    "gzip": gzip.compress(LINES.encode()),
    "utf16": json.dumps(RECORDS).encode("utf-16"),
    "bom": b"\xef\xbb\xbf \n" + LINES.encode(),
}


def test_duplicate_keys_with_equal_values_are_reported_as_explained(shared_warehouse):
    ingest_json(shared_warehouse, "repeated.ndjson", '{"a":[1,2],"a":[1,2]}\n{"a":4}\n')
    sql = "select expected, landed, explained, status from audit.reconciliation where unit = 'values' and subject = ?"
    assert shared_warehouse.fetch_all(sql, "repeated_src.repeated") == [(9, 6, 3, "reconciled")]


@pytest.mark.parametrize("form", INPUT_FORMS)
def test_a_dropped_record_fails_the_load(shared_warehouse, monkeypatch, form):
    parse_records = parsing._extract_records
    monkeypatch.setattr(parsing, "_extract_records", lambda chunk, values: parse_records(chunk, values)[1:])
    error = get_ingest_error(shared_warehouse, f"lossy_{form}.json", INPUT_FORMS[form], "--verify")
    assert error["message"] == "The tables give 39 records where the input has 40."
    assert (
        shared_warehouse.fetch_scalar("select count(*) from information_schema.tables where table_schema like 'lossy%'")
        == 0
    )


def test_a_dropped_value_fails_the_load(shared_warehouse, monkeypatch):
    parse_records = parsing._extract_records

    def drop_value(chunk, values):
        records = parse_records(chunk, values)
        del records[0]["text"]
        return records

    monkeypatch.setattr(parsing, "_extract_records", drop_value)
    assert (
        get_ingest_error(shared_warehouse, "value.json", LINES)["message"]
        == "The tables give 279 values where the input has 280."
    )


@pytest.mark.parametrize("index", [0, 2, -1])
def test_a_dropped_chunk_fails_the_load(shared_duckdb, monkeypatch, small_chunks, index):
    read_all_chunks = chunks._read_chunks

    def drop_chunk(*arguments):
        parts = list(read_all_chunks(*arguments))
        del parts[index]
        return parts

    monkeypatch.setattr(chunks, "_read_chunks", drop_chunk)
    monkeypatch.setitem(shared_duckdb.env, "WHOLESUM_JSON_WORKERS", "1")
    assert get_ingest_error(shared_duckdb, "chunk.json", LINES)["code"] == "NOT-RECONCILED"

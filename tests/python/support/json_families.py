"""Helpers that load JSON through the commands, and compare the exported records."""

import gzip
import json
from contextlib import chdir
from decimal import Decimal

import pytest

from wholesum.json_tables.shred import chunks

RIDES = """\
{"ref":7,"fare":4,"bike":{"gears":3},"stops":[{"at":"Mill"},{"at":null}],"gps":[[1,2],[]]}
{"ref":"X9","fare":2.5,"bike":null,"stops":[]}
{"ref":8,"bike":{},"note":null}
"""
FIRST_RECORDS = [json.loads(line) for line in RIDES.splitlines()]
SECOND_RECORDS = [
    {"ref": "A", "fare": "free", "note": 5, "bike": {"gears": 1.5}, "stops": [{"at": "", "via": [1]}, 7], "new": None},
    {"ref": "B", "fare": 3, "gps": [{"x": 1}], "extra": {"deep": [True]}},
    {"ref": "C", **{str(key): key for key in range(400)}},
]


@pytest.fixture
def small_chunks(monkeypatch):
    """Make a few kilobytes take the code path of a large input: many chunks, and worker processes."""
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 256)


def trust_server(warehouse):
    """Add the test server to `trusted_servers`, because many samples contain personal data."""
    warehouse.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"127.0.0.1:{warehouse.env.get('PGPORT')}"
    return warehouse


def save_input(warehouse, name, content):
    """`content` is text, bytes, or records to write as NDJSON."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path = warehouse.project / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run_json(warehouse, *arguments, status=0):
    """Run a `json` command in the project directory, and return its --json response."""
    with chdir(warehouse.project):
        return warehouse.run("json", *arguments, "--json", status=status).json


def ingest_json(warehouse, name, content, *options, command="ingest", status=0):
    return run_json(warehouse, command, "--input", save_input(warehouse, name, content), *options, status=status)


def ingest_and_wrap(warehouse, name, content, *options):
    return ingest_json(warehouse, name, content, *options, command="ingest-and-wrap")


def get_ingest_error(warehouse, name, content, *options):
    return ingest_json(warehouse, name, content, *options, status=1)["errors"][0]


def export_records(warehouse, name):
    return [json.loads(line) for line in warehouse.run("json", "export", name).stdout.split("\n")[:-1]]


def query_records(warehouse, name, stem=None):
    return [
        json.loads(row[0])
        for row in warehouse.fetch_all(f'select json from {name}_view."{stem or name}__json" order by _id')
    ]


def list_columns(warehouse, schema, table):
    sql = "select column_name from information_schema.columns where table_schema = ? and table_name = ?"
    return [row[0] for row in warehouse.fetch_all(sql + " order by ordinal_position", schema, table)]


def list_table_names(warehouse, schema):
    return {
        row[0]
        for row in warehouse.fetch_all(
            "select table_name from information_schema.tables where table_schema = ?", schema
        )
    }


def read_records(path):
    """Parse the file at `path` with the standard library alone."""
    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    try:
        document = json.loads(text)
    except ValueError:
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return document if isinstance(document, list) else [document]


def tag_booleans(value):
    """Return `value` in a form in which 4 equals 4.0, but true does not equal 1."""
    if isinstance(value, dict):
        return {key: tag_booleans(item) for key, item in value.items()}
    if isinstance(value, list):
        return [tag_booleans(item) for item in value]
    return ("bool", value) if isinstance(value, bool) else value


def parse_exact_lines(text):
    return [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]

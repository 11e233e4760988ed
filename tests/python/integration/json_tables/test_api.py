"""The JSON commands through the Python API."""

import io
import json

import pytest

from support.json_families import FIRST_RECORDS, RIDES, save_input
from wholesum.api.json_tables import ExasolUpload
from wholesum.api.warehouse import Warehouse
from wholesum.common.errors import ConflictError, InputError, NotFoundError, UsageError


@pytest.fixture
def api(duckdb_warehouse, monkeypatch):
    monkeypatch.chdir(duckdb_warehouse.project)
    return Warehouse(duckdb_warehouse.home).json


def test_every_command(api, duckdb_warehouse):
    result = api.ingest(str(save_input(duckdb_warehouse, "rides.ndjson", RIDES)), verify=True)
    assert (result.source_schema, result.table_count, result.record_count) == ("rides_src", 5, 3)
    assert [path.is_file() for path in result.artifacts.parquet_files] == [True] * 5 and result.wrapper is None

    package = api.wrap("rides").wrapper.package
    assert api.describe_package(package.config_path).package == package
    assert len(duckdb_warehouse.fetch_all(package.example_queries[0])) == 3

    path = save_input(duckdb_warehouse, "more.json", [{"ref": 9}])
    assert api.ingest_and_wrap([path], name="rides", append=True).wrapper.record_count == 4

    stream = io.BytesIO()
    assert api.export("rides", stream).record_count == 4
    assert list(map(json.loads, stream.getvalue().splitlines())) == [*FIRST_RECORDS, {"ref": 9}]
    assert api.export("rides", "out.ndjson").output.read_bytes() == stream.getvalue()

    original = path.read_bytes()
    assert "--force" in duckdb_warehouse.run("json", "export", "rides", "--output", path, status=1).stderr
    assert path.read_bytes() == original
    assert api.export("rides", path, force=True).output.read_bytes() == stream.getvalue()
    assert "absent does not" in duckdb_warehouse.run("json", "export", "rides", "--output", "absent/a", status=1).stderr


def test_failures_are_typed(api, duckdb_warehouse):
    path = save_input(duckdb_warehouse, "rides.ndjson", RIDES)
    upload = ExasolUpload("exasol://ann:secret@", password="secret")
    assert "secret" not in repr(upload)
    for options in ({"append": True, "replace": True}, {"exasol": upload}):
        with pytest.raises(UsageError):
            api.ingest(path, **options)
    with pytest.raises(NotFoundError):
        api.ingest("absent.json")
    with pytest.raises(InputError):
        api.ingest(save_input(duckdb_warehouse, "bad.json", "{"))
    # The load is committed before the artifacts are written.
    with pytest.raises(ConflictError) as raised:
        api.ingest(path, manifest_output=path)
    assert raised.value.result.record_count == 3 and raised.value.result.artifacts is None

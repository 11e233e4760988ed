"""A home of an earlier release keeps all its rows: DuckDB from the stored file, PostgreSQL from the journal."""

import json
import tarfile

import pytest

from support.marks import mark_long_on
from support.snapshots import read_release_1_tables
from support.stored_homes import STORED_DIRECTORY, STORED_HOMES, has_project, read_expected, restore_home

CASES = [
    pytest.param(
        name,
        use_stored_project,
        id=f"{name}-{'stored' if use_stored_project else 'current'}_models",
        marks=[pytest.mark.long] * (use_stored_project or not has_project(name)),
    )
    for name in STORED_HOMES
    for use_stored_project in ([False, True] if has_project(name) else [False])
]


def serialize_rows(rows, columns):
    return sorted(json.dumps({column: row[column] for column in columns}, sort_keys=True) for row in rows)


@mark_long_on("postgres")
@pytest.mark.parametrize("name, use_stored_project", CASES)
def test_a_stored_home_gives_its_rows(warehouse, name, use_stored_project):
    restore_home(warehouse, name, use_stored_project)
    warehouse.run("build")
    tables, expected = read_release_1_tables(warehouse), read_expected(name)
    for table, expected_rows in expected["tables"].items():
        # Later releases may add columns.
        columns = expected_rows[0] if expected_rows else ()
        assert serialize_rows(map(json.loads, tables[table]), columns) == serialize_rows(expected_rows, columns), table
    for family, records in expected["json_exports"].items():
        assert list(map(json.loads, warehouse.run("json", "export", family).stdout.splitlines())) == records
    assert warehouse.run("status", "--verify", "--json").json["whole"]


def test_the_stored_project_has_every_run_kind_of_release_1():
    with tarfile.open(STORED_DIRECTORY / "format_1_project.tar.xz") as archive:
        records = list(map(json.loads, archive.extractfile("warehouse/journal.ndjson")))
    assert len({record["kind"] for record in records if "kind" in record}) == 13

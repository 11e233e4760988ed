"""`json_source` in a user's own pipeline, with dlt's stock destinations."""

import hashlib
import json

import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from support.json_families import FIRST_RECORDS, SECOND_RECORDS, read_records, tag_booleans
from support.needs import get_shared_path
from support.stock_destinations import STOCK_DESTINATION_NAMES, StockDestination
from wholesum.json_tables.layout import MASK_ROLES, Layout
from wholesum.json_tables.reconstruction import Snapshot, serialize_record
from wholesum.json_tables.shred import parsing
from wholesum.sources import json_source

# Names that dlt would merge, and values that it would coerce.
EDGE_RECORDS = [
    {"a": None, "a|n": 1, "a_n": 2, "aln": 3, "Key": 4, "key": 5, "é": 6, "e": 7, "_id": 8, "_dlt_id": 9, "": 10},
    {"x": {"y": {"k": 1}}, "x_y": {"k": 2}, "X": {"k": 3}, "n" * 80: [1], "n" * 81: [2], "{q}'\"": [], "%s": {}},
    {"text": ["7", "2023-01-01T00:00:00Z", "", "a\0", "\\'"], "number": [0.1 + 0.2, 1e300, 2**53 + 1, 2**70, True]},
]


@pytest.fixture
def make_destination(request, tmp_path, monkeypatch):
    monkeypatch.setenv("WHOLESUM_HOME", str(tmp_path / "home"))
    return lambda name: StockDestination(name, tmp_path, name == "postgres" and request.getfixturevalue("postgres"))


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def reconstruct_records(destination, stem):
    """Reconstruct the records from the destination's rows, with the names that the pipeline's state has."""
    with destination.open_pipeline() as pipeline:
        state = pipeline.state["sources"]["json"]

    class StockSnapshot(Snapshot):
        layout = Layout.from_json(state["layouts"][stem])

        def iter_rows(self, table):
            table_name = state["table_names"][table.name]
            names = state["column_names"][table_name]
            rows = destination.read_rows(table_name) if table.row_count else []
            assert len(rows) == table.row_count
            for row in sorted(rows, key=lambda row: (row.get("_parent"), row.get("_pos"), row.get("_id"))):
                cells = [(row.get(names[column.name]), column.role in MASK_ROLES) for column in table.columns]
                yield tuple(bool(cell) if is_mask else cell for cell, is_mask in cells)

    return [json.loads(serialize_record(record)) for record in StockSnapshot().iter_records()]


@pytest.mark.parametrize("name", STOCK_DESTINATION_NAMES)
def test_two_loads_arrive_with_nothing_lost_or_merged(make_destination, tmp_path, name):
    destination, later_records = make_destination(name), SECOND_RECORDS + EDGE_RECORDS
    destination.run(json_source(write_records(tmp_path / "Rides.ndjson", FIRST_RECORDS)))
    destination.run(json_source([write_records(tmp_path / "later.ndjson", later_records)], name="Rides"))

    stops = sorted((row["_parent"], row["_pos"], row.get("at")) for row in destination.read_rows("rides_stops_arr"))
    assert stops == [(1, 0, "Mill"), (1, 1, None), (4, 0, ""), (4, 1, None)]
    assert tag_booleans(reconstruct_records(destination, "Rides")) == tag_booleans(FIRST_RECORDS + later_records)


@pytest.mark.long
def test_public_samples_arrive_in_duckdb(make_destination):
    destination, paths = make_destination("duckdb"), sorted(get_shared_path("data/json/mongodb").iterdir())
    destination.run(json_source(paths, name="samples"))
    is_equal = reconstruct_records(destination, "samples") == [item for path in paths for item in read_records(path)]
    assert is_equal


@pytest.mark.parametrize("record", [{"a": [{"b": "kari@nordmann.no"}]}, {"kari@nordmann.no": {"a": 1}}])
def test_flagged_data_needs_a_review_for_an_untrusted_server(make_destination, tmp_path, record):
    destination, path = make_destination("postgres"), write_records(tmp_path / "people.json", [record])
    with pytest.raises(PipelineStepFailed, match="personal data") as raised:
        destination.run(json_source(path))
    assert "kari" not in str(raised.value)
    with destination.open_pipeline() as pipeline, pipeline.sql_client() as client:
        assert not client.has_dataset()
    destination.run(json_source(path, reviewed_sha256=[hashlib.sha256(path.read_bytes()).hexdigest()]))
    assert reconstruct_records(destination, "people") == [record]


def test_two_families_cannot_share_a_table(make_destination, tmp_path):
    destination = make_destination("filesystem")
    destination.run(json_source(write_records(tmp_path / "a.json", [{"b": {"k": 1}}])))
    with pytest.raises(PipelineStepFailed, match="a table name in common"):
        destination.run(json_source(write_records(tmp_path / "A_b.json", [{"k": 2}])))
    assert destination.read_rows("a_b") == [{"_id": 1, "k": 1}]


def test_a_dropped_record_fails_the_extraction(make_destination, tmp_path, monkeypatch):
    extract_records = parsing._extract_records
    monkeypatch.setattr(parsing, "_extract_records", lambda *arguments: extract_records(*arguments)[1:])
    with pytest.raises(PipelineStepFailed, match="2 records where the input has 3"):
        make_destination("filesystem").run(json_source(write_records(tmp_path / "rides.json", FIRST_RECORDS)))

"""`normattiva_source` in a user's own dlt pipeline."""

import json

import pytest

from support.law_acts import Act, write_export
from support.needs import get_shared_path
from support.stock_destinations import STOCK_DESTINATION_NAMES, StockDestination
from wholesum.common.errors import NotFoundError
from wholesum.law.parse import tasks
from wholesum.sources import normattiva_source

LONG_TEXT = "Città € " * 1000 + "fine."
ACTS = [
    Act(number)
    .add_version("2001-03-01", {"1": LONG_TEXT, "2": "Due."})
    .amend("2005-06-01", {"2": "Secondo."}, by=Act(9))
    for number in (1, 2)
]


def test_the_real_multivigente_export_gives_four_snapshots(tmp_path):
    destination = StockDestination("duckdb", tmp_path)
    destination.run(normattiva_source(paths=[get_shared_path("data/law/akn/multivigente")]))
    assert sorted(row["version_number"] for row in destination.read_rows("snapshots")) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", STOCK_DESTINATION_NAMES)
def test_every_table_loads_into_a_stock_destination(request, tmp_path, name, monkeypatch, caplog):
    monkeypatch.setattr(tasks, "TASK_BYTES", 1)
    export = write_export(tmp_path / "a.zip", *(act.make_members() for act in ACTS), {"empty.xml": b""})
    destination = StockDestination(name, tmp_path, request.getfixturevalue("postgres") if name == "postgres" else None)
    source = normattiva_source(str(export), workers=2)
    expected_counts = {"members": 5, "snapshots": 4, "node_spans": 8, "node_texts": 8, "amending_acts": 2}
    assert set(source.selected_resources) == set(expected_counts)
    destination.run(source)
    rows = {table: destination.read_rows(table) for table in expected_counts}
    assert {table: len(table_rows) for table, table_rows in rows.items()} == expected_counts
    assert sorted(str(row["version_date"]) for row in rows["snapshots"]) == ["2001-03-01"] * 2 + ["2005-06-01"] * 2
    assert [row["quarantine_reason"] for row in rows["members"] if not row.get("document_id")] == ["empty"]
    assert "empty.xml is quarantined" in caplog.text
    parts = [row["payload_parts"] for row in rows["node_texts"]]
    texts = [json.loads("".join(json.loads(value) if isinstance(value, str) else value))["text"] for value in parts]
    assert texts.count(LONG_TEXT) == 2


def test_each_extraction_has_its_own_run_id(tmp_path):
    destination = StockDestination("filesystem", tmp_path)
    for act in ACTS:
        destination.run(
            normattiva_source(write_export(tmp_path / "a.zip", act.make_members(0))).with_resources("snapshots")
        )
    assert len({(row["run_id"], row["batch_id"]) for row in destination.read_rows("snapshots")}) == 2
    assert not destination.read_rows("members")


def test_a_missing_path_fails_before_the_pipeline_runs(tmp_path):
    with pytest.raises(NotFoundError, match="absent.zip does not exist"):
        normattiva_source(tmp_path / "absent.zip")

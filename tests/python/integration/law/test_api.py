"""`Warehouse.law`, where it differs from the command line that the other tests use."""

import io
import json
from datetime import date, datetime

import pytest

from support.law_acts import write_export
from support.law_samples import HOLED, MAIN, load_sample_acts
from support.law_server import FIREWALL, make_member, serve_normattiva
from wholesum import Warehouse
from wholesum.common.errors import DataQualityError, NotFoundError, UpstreamError, UsageError


@pytest.fixture
def law(make_warehouse, target):
    with make_warehouse(target, template=load_sample_acts).activate() as home:
        yield Warehouse(home).law


def test_read_results_convert_to_arrow_and_pandas(law):
    state = law.get_state(MAIN.urn, datetime(2005, 6, 1, 12), article=1)
    assert state.at == date(2005, 6, 1) and "novanta" in state.to_pandas()["text"][0]
    assert law.get_history(MAIN.urn, "2").to_arrow()["change"].to_pylist() == ["first", "repealed"]
    changes = law.diff(MAIN.urn, date(2001, 3, 1), article="1").to_pandas()
    assert list(changes["node_id"]) == ["art_1"] and json.loads(changes["edits"][0])[1]["op"] == "delete"
    assert list(law.search("novanta").to_pandas()["node_id"]) == ["art_1"]
    assert "excerpt" in law.search("assente").to_pandas().columns
    assert list(law.list_gaps(HOLED.urn).to_pandas()["reason"]) == ["missing_original", "version_hole"]
    stream = io.BytesIO()
    assert law.export(stream, MAIN.urn).act_count == 1 and json.loads(stream.getvalue())["urn"] == MAIN.urn
    with pytest.raises(NotFoundError):
        law.get_state("legge 1/1900")


def test_a_quarantined_member_raises_until_it_is_excluded(law, tmp_path):
    path = write_export(tmp_path / "a.zip", HOLED.make_members(0), {"empty.xml": b""})
    with pytest.raises(DataQualityError) as raised:
        law.ingest(str(path), build=False)
    assert raised.value.code == "QUARANTINED-EMPTY"
    assert (raised.value.result.member_count, raised.value.result.quarantined_count) == (2, 1)
    assert law.exclude("empty.xml", build=False).run_id
    assert law.ingest([path], build=False).run_id is None


def test_a_blocked_gate_raises_and_publishes_nothing(make_warehouse, target, tmp_path):
    warehouse = make_warehouse(target, template=load_sample_acts)
    with warehouse.activate() as home:
        law = Warehouse(home).law
        run_id = law.ingest(write_export(tmp_path / "a.zip", HOLED.make_members(0)), build=False).run_id
        warehouse.execute("update raw_normattiva.snapshots set character_count = 1 where run_id = ?", run_id)
        with pytest.raises(DataQualityError) as raised:
            law.ingest()
        assert raised.value.code == "TEXT-LOST" and raised.value.result.published is None
        assert law.get_history(HOLED.urn).act.first_date == date(2002, 1, 1)


def test_a_download_that_partly_fails_raises_with_its_windows(duckdb_warehouse):
    with serve_normattiva(duckdb_warehouse) as server, duckdb_warehouse.activate() as home:
        server.publish(make_member(1, date(1990, 1, 1)) | make_member(1, date(1991, 1, 1)))
        server.faults["request"] = [None, FIREWALL]
        with pytest.raises(UpstreamError) as raised:
            Warehouse(home).law.download(years=range(1990, 1992), build=False)
        assert [window.status for window in raised.value.result.windows] == ["complete"]
        assert Warehouse(home).law.download(years=1991, build=False).pending_file_count == 2


@pytest.mark.parametrize(
    "method, arguments",
    [
        ("ingest", {"workers": 0}),
        ("backfill", {"limit": 0}),
        ("download", {"years": 1990, "format": "pdf"}),
        ("download", {"years": 1990, "versions": "M"}),
        ("download", {"from_date": "1990-01-01"}),
        ("search", {"query": "legge", "limit": 0}),
        ("export", {"output": io.BytesIO(), "format": "csv"}),
        ("export", {"output": io.BytesIO(), "at": date(2001, 1, 1)}),
    ],
)
def test_an_invalid_argument_is_a_usage_error(duckdb_warehouse, method, arguments):
    with serve_normattiva(duckdb_warehouse), duckdb_warehouse.activate() as home, pytest.raises(UsageError):
        getattr(Warehouse(home).law, method)(**arguments)

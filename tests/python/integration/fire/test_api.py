"""`Warehouse.fire`."""

from datetime import date

import pyarrow as pa
import pytest

from support.fire_responses import Bris, save_bris_import
from support.fire_warehouse import COUNTS, serve_upstream
from support.loopback import Response
from wholesum.api.warehouse import Warehouse
from wholesum.common.errors import NotFoundError, UpstreamError, UsageError


def test_read_methods_return_typed_tables(published_cases):
    with published_cases.warehouse.activate():
        fire = Warehouse().fire
        figures = fire.get_data("bris", "mission_type", per="month", to_date=date(2020, 2, 29)).to_arrow()
        assert figures.select(["period_start", "value"]).to_pydict() == {
            "period_start": [date(2020, 1, 1), date(2020, 2, 1)],
            "value": [31, 29],
        }
        assert fire.get_data("bris", "mission_type", from_date=date(2030, 1, 1)).to_arrow().schema == figures.schema
        assert "reconciled" in fire.get_coverage("ssb").to_arrow()["status"].to_pylist()
        assert fire.list_runs().to_arrow().schema.field("error").type == pa.string()
        assert fire.plan_ingest("ssb", measures="callouts").to_arrow()["measure_code"].to_pylist() == ["callouts"]
        assert fire.suggest_categories().suggestions == []


def test_a_run_is_inspected_imported_and_undone(duckdb_warehouse, tmp_path):
    fire = Warehouse(duckdb_warehouse.home.path).fire
    _, path, _, request = save_bris_import(tmp_path, COUNTS)
    assert fire.inspect_response("bris", str(path), request=str(request)).sum == 100
    result = fire.import_response("bris", path, request=request, build=False)
    assert [(slice_.api_total, slice_.balance) for slice_ in result.slices] == [(100, None)]
    assert fire.undo_run(result.run_id, build=False).is_undone
    assert [run["status"] for run in fire.list_runs().to_dicts()] == ["completed", "undone"]
    with pytest.raises(NotFoundError, match="absent.json"):
        fire.import_response("bris", tmp_path / "absent.json", request=request)
    with pytest.raises(UsageError, match="no source nfpa"):
        fire.import_response("nfpa", path)
    for options in (["--dim", "fuel", "--request", request], [], ["--request", request, "--obtained", "2999-01-01"]):
        duckdb_warehouse.run("fire", "import", "bris", path, *options, status=2)


def test_a_partly_failed_ingest_raises_with_its_result(duckdb_warehouse):
    server = Bris([("-1", 2020, "")])

    def reject_after_first_request(request):
        return Response("No", 400) if server.requests else server(request)

    with (
        serve_upstream(duckdb_warehouse, "BRIS", reject_after_first_request),
        duckdb_warehouse.activate(),
        pytest.raises(UpstreamError) as raised,
    ):
        Warehouse().fire.ingest("bris", build=False)
    assert (raised.value.result.progress, len(raised.value.errors)) == (0.25, 3)

"""The public fire samples, fetched or imported into one warehouse and built once."""

import csv
from collections import Counter
from datetime import date
from types import SimpleNamespace

import pytest

from support.fire_responses import DWELLING_FIRES, REGION, Bris, Ssb, to_oslo_date
from support.fire_warehouse import disable_upstreams, edit_seed, run_fire, serve_upstream
from support.loopback import Response
from support.needs import get_shared_path

pytestmark = pytest.mark.long

TRANSIENT_ERRORS = [Response("", 429, {"Retry-After": "0"}), Response("", 503), Response("<html>Vedlikehold</html>")]
SSB_TOTALS = {DWELLING_FIRES: 1916, "KOSbygningsbrann0000": 3160, "KOSutrykningerto0000": 91242}


def read_csv(path):
    with get_shared_path(path).open() as stream:
        return list(csv.DictReader(stream))


def read_facts(warehouse, table, dim_code):
    rows = warehouse.fetch_all(
        f"select native_keys, {'day' if table == 'fact_daily' else 'year'}, value from fire_data.{table}"
        " join fire_data.categories using (source_id, dim_code, cat_code) where source_id = 'bris' and dim_code = ?",
        dim_code,
    )
    return {(key, period): value for key, period, value in rows}


def kill_and_resume(warehouse, server, arguments, request_count):
    """Fail the first requests, kill the ingest after `request_count` successful ones, and run it again."""
    errors, process = list(TRANSIENT_ERRORS), None

    def handle_request(request):
        if errors and len(server.requests) == len(TRANSIENT_ERRORS) - len(errors):
            return errors.pop()
        if len(server.requests) == request_count and process.poll() is None:
            process.kill()
            process.wait()
            return Response("", 503)
        return server(request)

    with serve_upstream(warehouse, "BRIS", handle_request):
        process = warehouse.spawn("fire", *arguments.split(), "--no-build")
        process.communicate()
        assert (process.returncode, errors) == (-9, [])
        return run_fire(warehouse, *arguments.split())


@pytest.fixture(scope="module")
def samples(make_warehouse, target):
    fires = [
        (row["cause"] or "-1", int(row["alarm_date"][:4] or row["year_"]), row["alarm_date"])
        for row in read_csv("data/fire/incidents/calfire_1950_2017.csv")
    ]
    missions = [
        (row["revised_mission_type"], row["call_hour_utc"])
        for row in read_csv("data/fire/bris/missions_stord_4614.csv")
    ]
    cells = {
        (row[REGION], measure, "2025"): int(row[measure])
        for row in read_csv("data/fire/ssb/12058_municipalities_2025.csv")
        for measure in list(row)[1:]
    }
    cells |= {(region, measure, "2025"): total for measure, total in SSB_TOTALS.items() for region in ("EAK", "EAKUO")}
    warehouse = disable_upstreams(make_warehouse(target, "fire-samples"))
    edit_seed(warehouse, "dimensions", new="bris,cause,Cause,900,true,true,false,,,,,")
    for cause in {cause for cause, _, _ in fires} - {"-1"}:
        edit_seed(warehouse, "categories", new=f"bris,cause,c{cause},Cause {cause},{cause},")
    calfire, stord = Bris(fires), Bris(missions=missions, page_size=40)
    resumed = kill_and_resume(warehouse, calfire, "ingest bris --dim cause --daily --from 2016 --to 2016", 180)
    arguments = "ingest bris --dim mission_type --filter bris.region.4614 --from 2025 --to 2026"
    kill_and_resume(warehouse, stord, arguments, 4)
    stem = get_shared_path("data/fire/bris") / "aggregate_10147_q352_by_year"
    imports = [
        [run_fire(warehouse, "import", *arguments) for _ in range(2)]
        for arguments in (
            ["bris", f"{stem}.response.json", "--request", f"{stem}.request.json"],
            ["brask", get_shared_path("data/fire/brask/cause_by_year_2005_2009.csv"), "--dim", "cause"],
        )
    ]
    with serve_upstream(warehouse, "SSB", Ssb(cells)):
        ssb = run_fire(warehouse, "ingest", "ssb", build=True)
    return SimpleNamespace(warehouse=warehouse, calfire=calfire, stord=stord, resumed=resumed, imports=imports, ssb=ssb)


def test_calfire_by_year_and_day_equals_a_direct_count(samples):
    fires = samples.calfire.fires
    assert (len(samples.calfire.requests), samples.resumed["request_count"]) == (368, 188)
    assert read_facts(samples.warehouse, "fact_yearly", "cause") == Counter(fire[:2] for fire in fires)
    by_day = Counter((cause, date.fromisoformat(day)) for cause, _, day in fires if day.startswith("2016"))
    assert read_facts(samples.warehouse, "fact_daily", "cause") == by_day
    assert len(samples.ssb["warnings"]) == any(year == 2016 and not day for _, year, day in fires)


def test_stord_missions_fall_on_oslo_days(samples):
    days = [(label or "-1", to_oslo_date(call_time)) for label, call_time in samples.stord.missions]
    assert samples.stord.requests[0]["municipalities"]["ids"] == ["4614"]
    assert read_facts(samples.warehouse, "fact_daily", "mission_type") == Counter(days)
    years = Counter((label, day.year) for label, day in days)
    assert read_facts(samples.warehouse, "fact_yearly", "mission_type") == years


def test_the_saved_bris_response_and_the_brask_table_reconcile_once(samples):
    warehouse = samples.warehouse
    for (first, second), total in zip(samples.imports, (8889, 105146), strict=True):
        run_id = first["run_id"]
        assert (second["is_repeat"], second["run_id"]) == (True, run_id)
        query = "select expected, landed, status from audit.reconciliation where run_id = ?"
        assert warehouse.fetch_all(query, run_id) == [(total, total, "reconciled")]
        assert warehouse.fetch_scalar("select sum(value) from fire_data.fact_yearly where run_id = ?", run_id) == total
    fuel = "from fire_data.fact_yearly join fire_data.categories using (source_id, dim_code, cat_code)"
    fuel += " where dim_code = 'fuel'"
    assert warehouse.fetch_scalar(f"select sum(value) {fuel} and label = 'Ikke besvart'") == 733
    assert warehouse.fetch_all(f"select distinct year {fuel} and is_partial") == [(2026,)]


def test_table_12058_reconciles_with_eak(samples):
    assert {slice_["status"] for slice_ in samples.ssb["slices"]} == {"reconciled"}
    query = "select sum(value) from fire_data.fact_yearly where source_id = 'ssb' group by measure_code order by 1"
    assert samples.warehouse.fetch_all(query) == [(total,) for total in SSB_TOTALS.values()]

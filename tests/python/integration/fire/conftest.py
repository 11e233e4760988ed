from datetime import date, timedelta
from functools import cache
from types import SimpleNamespace

import pytest

from support.fire_responses import SSB_SYMBOL_CELLS, Bris, Ssb, make_json_stat, save_json
from support.fire_warehouse import (
    COUNTS,
    add_waiver,
    disable_upstreams,
    edit_seed,
    import_bris,
    import_ssb,
    run_fire,
    serve_upstream,
)


@pytest.fixture(scope="session")
def make_fire_warehouse(make_warehouse):
    def create_warehouse(target, name="fire", template=None):
        return disable_upstreams(make_warehouse(target, name, template))

    return create_warehouse


@pytest.fixture
def warehouse(make_fire_warehouse, target):
    """An empty warehouse, on each database."""
    return make_fire_warehouse(target)


@pytest.fixture
def duckdb_warehouse(make_fire_warehouse):
    return make_fire_warehouse("duckdb")


def import_bris_cases(warehouse):
    """Each case is a series of its own: another region, question or population."""
    edit_seed(warehouse, "measures", new="bris,response_time,Response time,seconds,,0,false,,")
    edit_seed(warehouse, "filters", new="bris.population.drills,bris,population,Drills,includeExercises=true")
    results = {
        "standard": import_bris(warehouse, COUNTS),
        "drills": import_bris(warehouse, {("Gass", 2020): 90}, flags={"includeExercises": True}),
        "superseded": import_bris(warehouse, {("Kull", 2020): 3}, 1, region="0301"),
        "superseding": import_bris(warehouse, {("Gass", 2020): 3}, region="0301"),
        "waived": import_bris(warehouse, COUNTS, 107, region="4614"),
        "several_answers": import_bris(warehouse, {("Nabo", 2020): 8, ("Annen ", 2020): 5}, 10, question_id="318"),
    }
    add_waiver(warehouse, results["waived"], "7,0")
    for region in ("0301", "4614"):
        options = ["--obtained", "2020-07-01"]
        import_bris(warehouse, {("Parkert", 2020): 2}, question_id="595", region=region, options=options)
    import_bris(warehouse, {("-1", 2020): 3}, question_id="225", region="0301", options=["--obtained", "2020-07-01"])
    return results


def ingest_bris_cases(warehouse):
    days = [date(2020, 1, 1) + timedelta(days=offset) for offset in range(731)]
    # One of the two fires has no date, so the days add up to less than the year.
    fires = [("Gass", 2020, "2020-03-01"), ("Gass", 2020, "")]
    with serve_upstream(warehouse, "BRIS", Bris(fires, [("Brann annet", f"{day}T12:00:00Z") for day in days])):
        run_fire(warehouse, *"ingest bris --dim mission_type --from 2020 --to 2021".split())
        run_fire(warehouse, *"ingest bris --dim fuel --filter bris.region.1103 --daily --from 2020 --to 2020".split())


def import_ssb_cases(warehouse):
    edit_seed(warehouse, "dimensions", new="ssb,kind,Kind,Type,true,false,false,1234,T,,Region=0,")
    edit_seed(warehouse, "measures", new="ssb,things,Things,things,category,0,false,1234,Antall")
    edit_seed(warehouse, "categories", new="ssb,kind,a,A,a,\nssb,kind,b,B,b,")
    codes = {"Tid": ["2021"], "Region": ["01", "0"], "Type": ["T", "a", "b"], "ContentsCode": ["Antall"]}
    figures = {"T": 5, "a": 2, "b": 3}
    table = make_json_stat(codes, lambda _, region, kind, __: figures[kind] * len(region), "01234")
    return {
        "other_table": run_fire(warehouse, "import", "ssb", save_json(warehouse.project / "table.json", table)),
        "rate": import_ssb(warehouse, {"EAK": 1.5, "0301": 1.25, "1101": 2.5}, measure="KOSutrykntotprin0000"),
        "rounded": import_ssb(warehouse, {"EAK": 31, "0301": 10, "1101": 20}, measure="KOSerstatnbygnin0000"),
    }


@pytest.fixture(scope="session")
def get_published_cases(make_fire_warehouse):
    @cache
    def build_cases(target):
        warehouse = make_fire_warehouse(target, "fire-published")
        results = import_bris_cases(warehouse) | import_ssb_cases(warehouse)
        ingest_bris_cases(warehouse)
        with serve_upstream(warehouse, "SSB", Ssb(SSB_SYMBOL_CELLS, updated="2020-06-15T06:00:00Z")):
            results["stale"] = run_fire(warehouse, "ingest", "ssb", "--measure", "dwelling_fires", build=True, status=1)
        return SimpleNamespace(warehouse=warehouse, results=results)

    return build_cases


@pytest.fixture
def published_cases(get_published_cases, target):
    """A `warehouse` with many cases that pass the gate, and their `results` by name. Built once; do not change it."""
    return get_published_cases(target)

"""Random histories of overlapping slices, catalog edits and undos, against a simple reference model."""

import json
import random
from collections import Counter
from datetime import date

import pytest

from support.fire_responses import make_bris_response
from wholesum.fire import history
from wholesum.fire.loading import load_responses
from wholesum.fire.responses import ArchivedResponse
from wholesum.fire.sources.dispatch import parse_response
from wholesum.workspace import open_session

YEARS = range(2018, 2022)
REGIONS = {"bris.region.all": {}}
REGIONS |= {f"bris.region.{code}": {"region": code} for code in ("0301", "4614", "1101", "1103", "1106")}
LABELS = ["Gass", "Hybrid", "-1", "LPG"]
STEPS_PER_BUILD = 4


class Model:
    def __init__(self):
        self.codes = {"Gass": "gass", "Hybrid": "hybrid", "-1": "unanswered", "LPG": "gass"}
        self.runs, self.undone = {}, set()

    def compute_facts(self):
        """None while a label that would be published has no category."""
        winners = {}
        slices = [slice_ for run_id, slices in self.runs.items() if run_id not in self.undone for slice_ in slices]
        for slice_ in sorted(slices, key=lambda slice_: slice_["obtained_at"]):
            winners |= {(slice_["region"], slice_["grain"], year): slice_["counts"] for year in slice_["years"]}
        facts = Counter()
        for (region, _, year), counts in winners.items():
            for (label, period), count in counts.items():
                if getattr(period, "year", period) == year:
                    if not self.codes[label]:
                        return None
                    facts[region, self.codes[label], period] += count
        return facts


def make_random_slice(rng, archive, region, grain):
    first_year = rng.choice(YEARS)
    years = (
        [first_year]
        if grain == "day"
        else rng.choice([YEARS, range(first_year, rng.randint(first_year, YEARS[-1]) + 1)])
    )
    periods = years if grain == "year" else [date(first_year, 1, day) for day in (1, 2, 3)]
    counts = {(label, period): rng.randint(1, 999) for label in LABELS for period in periods if rng.random() < 0.5}
    options = {"dimension_key": "352", "filter_keys": REGIONS[region], "nonce": rng.random()}
    if grain == "year":
        bodies = [make_bris_response(counts)]
        bounds = (None, None) if years is YEARS else (years[0], f"{years[-1]}-12-31")
        options |= {"from_year": bounds[0], "last_day": bounds[1], "by_year": True}
    else:
        days = [
            {(label, first_year): count for (label, day), count in counts.items() if day == period}
            for period in periods
        ]
        bodies = [make_bris_response(sum(map(Counter, days), Counter())), *map(make_bris_response, days)]
        options |= {"year": first_year, "time_zone": "Europe/Oslo"}
    hashes = [archive.put_bytes(json.dumps(body).encode()).sha256 for body in bodies]
    obtained_at = f"2023-01-01T00:00:00.{rng.randrange(10**6):06}+00:00"
    response = ArchivedResponse(f"bris.{grain}s", "reply", hashes, options, obtained_at, "2023-01-01")
    slice_ = {"region": region, "grain": grain, "years": years, "counts": counts, "obtained_at": obtained_at}
    return parse_response(response, lambda sha256: archive.get_path(sha256).read_bytes()), slice_


def apply_random_step(rng, session, model, regions, undos):
    """Land a run in `regions`, or undo one of the runs in `undos`, which maps an id to (target run, is_undone)."""
    if not undos or rng.random() < 0.6:
        series = [(region, grain) for region in regions for grain in ("year", "day") if rng.random() < 0.6]
        pairs = [make_random_slice(rng, session.archive, *key) for key in series or [(regions[0], "year")]]
        run_id = load_responses(session, "fire.import", "bris", [parsed for parsed, _ in pairs], build=False).run_id
        model.runs[run_id] = [slice_ for _, slice_ in pairs]
        undos[run_id] = (run_id, False)
        return
    selected_id = rng.choice(list(undos))
    run_id, was_undone = undos[selected_id]
    (model.undone.discard if was_undone else model.undone.add)(run_id)
    if undo_id := history.undo_run(session, selected_id).run_id:
        undos[undo_id] = (run_id, not was_undone)


@pytest.mark.parametrize("target, seed", [("duckdb", 1), ("postgres", 2)], indirect=["target"])
@pytest.mark.long
def test_facts_equal_the_reference_model(warehouse, seed):
    rng, model, last_good = random.Random(seed), Model(), None
    histories = [(list(REGIONS)[index : index + 2], {}) for index in range(0, len(REGIONS), 2)]
    categories = warehouse.project / "seeds/fire/categories.csv"
    original_categories = categories.read_text()
    # Each build checks every history, with LPG as another category. With none, the gate must block.
    for lpg_code in ("gass", "lpg", None, "hybrid"):
        with warehouse.activate() as home, open_session(home) as session:
            for regions, undos in histories * STEPS_PER_BUILD:
                apply_random_step(rng, session, model, regions, undos)
            assert history.find_undone_runs(session.journal) == model.undone
        categories.write_text(original_categories + (f"bris,fuel,{lpg_code},LPG,LPG,\n" if lpg_code else ""))
        model.codes["LPG"] = lpg_code
        expected = model.compute_facts()
        assert (expected is None) == (lpg_code is None)
        outcome = warehouse.run_dbt("build", "--select", "+published_years", "--exclude", "resource_type:test")
        assert outcome.success == (expected is not None)
        last_good = expected or last_good
        rows = warehouse.fetch_all("select region_filter_id, cat_code, year, value from fire_data.fact_yearly")
        rows += warehouse.fetch_all("select region_filter_id, cat_code, day, value from fire_data.fact_daily")
        assert len(rows) == len(last_good) and {row[:3]: row[3] for row in rows} == last_good
        run_ids = warehouse.fetch_all("select distinct run_id from intermediate.int_fire__slices")
        assert {run_id for run_id, in run_ids} == model.runs.keys() - model.undone
    assert model.undone
    results = warehouse.run_dbt("test", "--select", "test_name:sum_matches_total").result.results
    assert [result.status for result in results] == ["pass", "pass"]
    assert warehouse.fetch_scalar("select count(*) from intermediate.int_fire__balances where unexplained != 0") == 0

"""Each rule of the gate: one build of the cases that pass, and one of those that must not."""

import json
import re
from types import SimpleNamespace

import pytest

from support.fire_responses import Bris
from support.fire_warehouse import (
    COUNTS,
    RESTRICTED_FILTER,
    add_waiver,
    edit_seed,
    get_slice_id,
    import_bris,
    import_ssb,
    mark_long_on,
    run_fire,
    serve_upstream,
)
from support.loopback import Response
from wholesum.database.base import connect_database
from wholesum.fire.alerts import find_alerts
from wholesum.fire.records import Balance, LoadResult, SliceResult

RATE = "KOSutrykntotprin0000"


@pytest.mark.parametrize(
    "case, expected",
    [
        ("standard", (100, 100, 0, 0, "reconciled")),
        ("drills", (90, 90, 0, 0, "reconciled")),
        ("superseded", (1, 0, 3, -2, "unverifiable")),
        ("superseding", (3, 3, 0, 0, "reconciled")),
        ("waived", (107, 100, 7, 0, "waived")),
        ("several_answers", (10, 13, -3, 0, "unverifiable")),
        ("other_table", (5, 5, 0, 0, "reconciled")),
        ("rate", (None, 3.75, 0, None, "unverifiable")),
        ("rounded", (31, 30, 1, 0, "unverifiable")),
    ],
)
def test_a_slice_that_passes_the_gate_is_reconciled_and_published(published_cases, case, expected):
    warehouse, slice_id = published_cases.warehouse, get_slice_id(published_cases.results[case])
    query = "select expected, landed, explained, unexplained, status from audit.reconciliation where subject_id = ?"
    assert warehouse.fetch_all(query, slice_id) == [expected]
    fact_sum = warehouse.fetch_scalar(
        "select coalesce(sum(value), 0) from fire_data.fact_yearly where slice_id = ?", slice_id
    )
    assert fact_sum == expected[1]


def test_ingest_runs_has_the_counters_of_a_run(published_cases):
    run_id = published_cases.results["standard"]["run_id"]
    (run,) = published_cases.warehouse.fetch_records("select * from fire_data.ingest_runs where run_id = ?", run_id)
    assert (run["status"], run["progress"], run["api_total"], run["bucket_count"]) == ("completed", 1, 100, 3)
    assert json.loads(run["per_slice_metrics"])[0]["published"] == 100


def test_an_old_update_raises_an_alert_and_days_that_differ_from_their_year_warn(published_cases):
    result = published_cases.results["stale"]
    assert ([error["code"] for error in result["errors"]], result["is_held_back"]) == (["ALERT-STALE"], False)
    (warning,) = result["warnings"]
    assert "by day adds up to 1, but fact_yearly has 2" in warning


def test_ssb_symbols_keep_their_meaning(published_cases):
    query = "select year, cat_code, value, value_status from fire_data.fact_yearly where measure_code = ? order by 1, 2"
    assert published_cases.warehouse.fetch_all(query, "dwelling_fires") == [
        (2019, "0101", 4, None),
        (2019, "0301", 5, "provisional"),
        (2019, "1101", 0, None),
        (2024, "0301", None, "confidential"),
        (2024, "1101", None, "unavailable"),
        (2024, "3101", 3, None),
    ]


def ingest_year_with_lost_day(warehouse):
    server = Bris([("Gass", 2020, "2020-03-01")])

    def drop_one_day(request):
        is_lost = "2020-03-01" in str(request.body)
        return Response({"result": [{"buckets": {}, "total": 0}]}) if is_lost else server(request)

    with serve_upstream(warehouse, "BRIS", drop_one_day):
        arguments = "ingest bris --dim fuel --filter bris.region.1103 --daily --from 2020 --to 2020".split()
        return {"slices": run_fire(warehouse, *arguments)["slices"][1:]}


@pytest.fixture(scope="module")
def blocked_cases(make_fire_warehouse, target):
    warehouse = make_fire_warehouse(target, "fire-module")
    edit_seed(warehouse, "filters", new=RESTRICTED_FILTER)
    edit_seed(warehouse, "categories", "municipality,1101,", "municipality,0301,")
    import_ssb(warehouse, {"0301": 1.25, "1103": 2.5}, measure=RATE, year="2021")
    results = {
        "short": import_bris(warehouse, COUNTS, 107),
        "over": import_bris(warehouse, COUNTS, 98, region="0301"),
        "unmapped": import_bris(warehouse, COUNTS | {("Hydrogen", 2021): 25}, region="4614"),
        "drills": import_bris(warehouse, COUNTS, flags={"includeExercises": True}),
        "not_applicable": import_bris(warehouse, COUNTS, region="9998"),
        "several_answers": import_bris(warehouse, {("Nabo", 2020): 8}, 20, question_id="318"),
        "lost_day": ingest_year_with_lost_day(warehouse),
        "rates_added": import_ssb(warehouse, {"EAK": 1.5, "0301": 1.25, "1101": 2.5}, measure=RATE),
        "rate_dropped": import_ssb(warehouse, {"0301": 1.25}, measure=RATE, year="2021"),
        "rounded": import_ssb(warehouse, {"EAK": 32, "0301": 10, "1103": 20}, measure="KOSerstatnbygnin0000"),
        "withheld": import_ssb(warehouse, {"EAK": 10, "0301": ":", "1103": 4}, year="2020"),
        "newer": import_ssb(warehouse, {"EAK": 6, "0301": 6}, updated="2023-06-15T06:00:00Z"),
    }
    add_waiver(warehouse, results["short"], 6, "Wrong amount")
    older = {"EAK": 5, "0301": 5}
    results["older"] = import_ssb(warehouse, older, updated="2023-03-15T07:00:00Z", build=True, status=1)
    return SimpleNamespace(warehouse=warehouse, results=results)


VIOLATIONS = [
    ("short", "total_mismatch", "7 short"),
    ("over", "total_mismatch", "2 too many"),
    ("unmapped", "unmapped_bucket", '"Hydrogen" (25 missions)'),
    ("drills", "unmapped_slice", "population filter of bris with the key includeExercises=true"),
    ("not_applicable", "filter_not_applicable", "bris.region.x"),
    ("several_answers", "total_mismatch", "12 short"),
    ("lost_day", "total_mismatch", "1 short"),
    ("rates_added", "rates_added", "two of its keys share a cat_code"),
    ("rate_dropped", "categories_dropped", 'such as "1103"'),
    ("rounded", "total_mismatch", "2 short"),
    ("withheld", "total_mismatch", "6 short"),
]


@pytest.mark.parametrize("case, expected_rule, expected_text", VIOLATIONS)
@mark_long_on("postgres")
def test_an_invalid_slice_is_one_violation(blocked_cases, case, expected_rule, expected_text):
    query = "select rule, message from audit.violations where severity = 'error' and subject_id like ?"
    ((rule, message),) = blocked_cases.warehouse.fetch_all(query, get_slice_id(blocked_cases.results[case]) + "%")
    assert rule == expected_rule and expected_text in message


@mark_long_on("postgres")
def test_a_blocked_build_reports_each_violation_once_and_publishes_nothing(blocked_cases):
    result = blocked_cases.results["older"]
    expected_codes = sorted(rule.upper().replace("_", "-") for _, rule, _ in VIOLATIONS)
    assert (sorted(error["code"] for error in result["errors"]), result["is_held_back"]) == (expected_codes, True)
    assert not blocked_cases.warehouse.fetch_all(
        "select 1 from information_schema.tables where table_name like 'fact%'"
    )
    (hint,) = (error["hint"] for error in result["errors"] if "7 short" in error["message"])
    assert re.search("waivers.csv: [0-9a-f]{64},7,<reason>", hint)


@mark_long_on("postgres")
def test_coverage_is_current_while_the_gate_is_blocked(blocked_cases):
    rows = blocked_cases.warehouse.run("fire", "coverage", "bris", "--json").json["slices"]
    by_slice = {row["slice_id"]: (row["status"], row["shortfall"], row["from_year"]) for row in rows}
    assert [by_slice[get_slice_id(blocked_cases.results[case])] for case in ("short", "over")] == [
        ("short", 7, 2016),
        ("over", -2, 2016),
    ]


@mark_long_on("postgres")
def test_the_publishers_update_time_outranks_the_order_of_import(blocked_cases):
    assert any("a newer response covers all its years" in text for text in blocked_cases.results["older"]["warnings"])
    query = "select landed from audit.reconciliation where subject_id = ?"
    assert blocked_cases.warehouse.fetch_scalar(query, get_slice_id(blocked_cases.results["newer"])) == 6


@mark_long_on("postgres")
def test_suggest_also_reads_the_model_names_of_a_release_1_project(blocked_cases):
    warehouse = blocked_cases.warehouse
    expected = warehouse.run("fire", "suggest", "--json").json["suggestions"]
    assert [(row["native_key"], row["value"]) for row in expected] == [("Hydrogen", 25)]
    warehouse.execute(
        "create table intermediate.int_fire__placements as select slice_id, native_key, cat_code, value,"
        " disposition as fate from intermediate.int_fire__bucket_mappings;"
        " alter table intermediate.int_fire__bucket_mappings rename to hidden"
    )
    try:
        assert warehouse.run("fire", "suggest", "--json").json["suggestions"] == expected
    finally:
        warehouse.execute("alter table intermediate.hidden rename to int_fire__bucket_mappings")


@pytest.mark.parametrize("threshold, expected_codes", [("0.1", ["ALERT-UNMAPPED"]), ("0.3", [])])
def test_a_large_unmapped_share_raises_an_alert(published_cases, monkeypatch, threshold, expected_codes):
    slice_ = SliceResult("slice", 125, 2, Balance("bris fuel", "incomplete", True, 100, 0, 25, 0))
    result = LoadResult("run", "bris", is_repeat=False, progress=1, slices=[slice_])
    monkeypatch.setenv("WHOLESUM_FIRE_ALERT_UNMAPPED_SHARE", threshold)
    with published_cases.warehouse.activate() as home, connect_database(home) as database:
        assert [alert.code for alert in find_alerts(home, database, result, check_age=False)] == expected_codes


@pytest.mark.long
def test_a_drop_raises_an_alert_and_undo_restores_the_figures(warehouse):
    total = "select sum(value) from fire_data.fact_yearly"
    import_bris(warehouse, COUNTS)
    drop = import_bris(warehouse, {("Gass", 2020): 9}, build=True, status=1)
    assert [alert["code"] for alert in drop["alerts"]] == ["ALERT-DROP"] and warehouse.fetch_scalar(total) == 9
    events = "select event, year, old_value, new_value from fire_data.ledger_events order by year"
    assert warehouse.fetch_all(events) == [("replaced", 2020, 95, 9), ("replaced", 2021, 5, None)]
    warehouse.run("fire", "undo", drop["run_id"])
    assert (warehouse.fetch_scalar(total), warehouse.fetch_all(events)) == (100, [("undone", None, None, None)])
    assert "already" in warehouse.run("fire", "undo", drop["run_id"], "--no-build").stdout
    runs = warehouse.run("fire", "runs", "--json").json["runs"]
    assert [run["status"] for run in runs] == ["completed", "undone", "completed"]
    assert run_fire(warehouse, "undo", "abc", status=1)["errors"][0]["code"] == "NO-SUCH-RUN"

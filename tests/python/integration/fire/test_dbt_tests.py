"""Each dbt test of the fire domain passes on intact tables, and fails on the damage that it names."""

import json
import re
from xml.etree import ElementTree

import pytest

from support.fire_responses import Bris
from support.fire_warehouse import (
    COUNTS,
    RESTRICTED_FILTER,
    add_waiver,
    build_models,
    edit_seed,
    import_bris,
    import_ssb,
    mark_long_on,
    run_fire,
    serve_upstream,
)

FACT_TABLES = ("fact_yearly", "fact_daily")
FACT_RULES = (
    "key sum_matches_total source_exists dimension_exists category_exists measure_exists filters_exist"
    " filters_match_axis filters_match_source filters_apply_to_dimension"
).split()
# One changed column for each rule on a fact's references.
FACT_MUTATIONS = [
    ("source_id", "nfpa"),
    ("dim_code", "colour"),
    ("cat_code", "unknown"),
    ("measure_code", "litres"),
    ("region_filter_id", "nowhere"),
    ("region_filter_id", "bris.industry.all"),
    ("region_filter_id", "ssb.region.all"),
    ("region_filter_id", "bris.region.x"),
]
GATE_RULES = (
    "total_mismatch buckets_lost unmapped_bucket unmapped_slice categories_dropped rates_added subyear_unsupported"
    " filter_unknown filter_of_other_source filter_on_wrong_axis filter_not_applicable candidates_stale posture_unknown"
).split()
SEEDS = ("sources", "dimensions", "categories", "measures", "filters", "waivers")


def run_dbt_tests(warehouse, *selectors):
    """The number of failing rows of each test, by name."""
    results = warehouse.run_dbt("test", "--select", *selectors).result.results
    assert not [result.message for result in results if result.status not in ("pass", "fail")]
    return {result.node.name: result.failures for result in results}


def list_failed_tests(failure_counts):
    return {name for name, failure_count in failure_counts.items() if failure_count}


@pytest.fixture(scope="module")
def loaded_warehouse(make_fire_warehouse, target):
    """Has a slice for each reason why facts may differ from api_total."""
    warehouse = make_fire_warehouse(target, "fire-soft")
    edit_seed(warehouse, "filters", new=RESTRICTED_FILTER)
    project_file = warehouse.project / "dbt_project.yml"
    project_file.write_text(project_file.read_text().replace("fire_posture: strict", "fire_posture: soft"))
    import_bris(warehouse, COUNTS)
    import_bris(warehouse, {("Hybrid", 2021): 6}, years=(2021, 2021))
    import_bris(warehouse, {("Nabo", 2020): 8, ("Annen ", 2020): 5}, 10, question_id="318")
    import_bris(warehouse, {("GASS ", 2020): 3, ("Hydrogen", 2020): 4}, region="0301")
    add_waiver(warehouse, import_bris(warehouse, {("Gass", 2020): 3}, 10, region="4614"), 7)
    import_ssb(warehouse, {"EAK": 31, "0301": 10, "1101": 20}, measure="KOSerstatnbygnin0000")
    import_ssb(warehouse, {"EAK": 1.5, "0301": 1.25, "1101": 2.5}, measure="KOSutrykntotprin0000")
    import_ssb(warehouse, {"EAK": 4, "0301": 4, "1101": ":"})
    missions = [("Brann annet", f"2020-03-0{day}T12:00:00Z") for day in (1, 1, 2)]
    with serve_upstream(warehouse, "BRIS", Bris(missions=missions)):
        run_fire(warehouse, *"ingest bris --dim mission_type --from 2020 --to 2020".split())
    return warehouse


def copy_row(warehouse, table, condition="true", **values):
    columns = warehouse.fetch_records(f"select * from {table} where {condition} limit 1")[0]
    expressions = ", ".join(values.get(column, column) for column in columns)
    warehouse.execute(f"insert into {table} select {expressions} from {table} where {condition} limit 1")


@mark_long_on("duckdb")
def test_damage_to_the_facts_fails_the_named_tests_and_a_build_repairs_it(loaded_warehouse, tmp_path):
    warehouse = loaded_warehouse
    build = warehouse.run("build", "--select", "tag:fire", "--junit", tmp_path / "junit.xml")
    assert 'Warning: The label "Hydrogen"' in build.stderr
    incomplete = "select expected, landed, explained from audit.reconciliation where status = 'incomplete'"
    assert warehouse.fetch_all(incomplete) == [(7, 3, 4)]
    junit_names = " ".join(case.get("name") for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase"))
    fact_tests = {f"{table}_{rule}" for table in FACT_TABLES for rule in FACT_RULES}
    assert fact_tests <= set(re.findall(r"\w+", junit_names))
    statuses = {status for status, in warehouse.fetch_all("select status from audit.fire_reconciliation")}
    assert statuses == {"reconciled", "unverifiable", "incomplete", "waived"}
    expected_rows = [sorted(warehouse.fetch_all(f"select * from fire_data.{table}"), key=str) for table in FACT_TABLES]

    # A run that has landed but is not built, and whose gate will block, leaves the published tables valid.
    pending_run = import_bris(warehouse, {("Gass", 2020): 1}, 2)
    assert warehouse.run_dbt("run", "--select", "+int_fire__violations", "--exclude", "stg_landing__runs").success
    assert not list_failed_tests(run_dbt_tests(warehouse, *fact_tests))
    warehouse.run("fire", "undo", pending_run["run_id"], "--no-build")

    # Enough to pass the rounding bound, and to use up the excess of the question with several answers.
    warehouse.execute(
        "update fire_data.fact_yearly set value = value + case when source_id = 'ssb' then 2 else -2 end;"
        " delete from fire_data.fact_daily where day = '2020-03-02'"
    )
    copy_row(warehouse, "fire_data.fact_yearly", slice_id="'unpublished'")
    copy_row(warehouse, "fire_data.fact_daily", value="0")
    for table in FACT_TABLES:
        if warehouse.target == "postgres":
            warehouse.execute(f"alter table fire_data.{table} disable trigger user")
        for column, value in FACT_MUTATIONS:
            valid = f"dim_code = 'mission_type' and {column} != '{value}' and value != 0"
            copy_row(warehouse, f"fire_data.{table}", valid, **{column: f"'{value}'", "value": "0"})
    failure_counts = run_dbt_tests(warehouse, *fact_tests)
    assert list_failed_tests(failure_counts) == fact_tests
    yearly_slice_count = warehouse.fetch_scalar("select count(distinct slice_id) from fire_data.fact_yearly")
    assert failure_counts["fact_yearly_sum_matches_total"] == yearly_slice_count - 1, "all but the rate"
    assert failure_counts["fact_daily_category_exists"] == 3
    assert failure_counts["fact_daily_filters_match_axis"] == 1

    assert build_models(warehouse).success
    assert [
        sorted(warehouse.fetch_all(f"select * from fire_data.{name}"), key=str) for name in FACT_TABLES
    ] == expected_rows


@pytest.mark.long
def test_each_gate_rule_and_each_key_has_a_test_that_fails(loaded_warehouse):
    warehouse = loaded_warehouse
    assert build_models(warehouse).success
    for rule in GATE_RULES:
        warehouse.execute(f"insert into audit.fire_violations values ('fire', '{rule}', 's', 'error', 'm', 'h')")
    warehouse.execute("insert into raw_fire.undos select run_id, 'target', true from raw_fire.slices limit 1")
    for table in ("raw_fire.undos", "raw_fire.slices", "audit.fire_violations", "audit.fire_coverage"):
        copy_row(warehouse, table)
    copy_row(warehouse, "raw_fire.buckets", "day is null")
    warehouse.execute("insert into raw_fire.undos select run_id, null, true from raw_fire.slices limit 1")
    for seed in SEEDS:
        copy_row(warehouse, f"staging.seed_fire__{seed}")
        copy_row(warehouse, f"staging.seed_fire__{seed}", "line_number = '2'")
        copy_row(warehouse, f"staging.seed_fire__{seed}", "line_number = '2'")
    # Two slices with one id repeat each violation of that slice.
    warehouse.execute("update intermediate.int_fire__slices set bucket_count = 99")
    copy_row(warehouse, "intermediate.int_fire__slices", "region_key = '4614'")

    failure_counts = run_dbt_tests(warehouse, "*.fire_gate_*", "*fire_*_key")
    assert len(failure_counts) == len(GATE_RULES) + 16
    assert list_failed_tests(failure_counts) == set(failure_counts)


@mark_long_on("postgres")
def test_broken_seeds_fail_their_tests_and_still_reach_the_audit(warehouse, target):
    edit_seed(warehouse, "filters", ",10147,", ",10147.0,")
    edit_seed(warehouse, "measures", "12058,KOSpiper", "12\xa0058,KOSpiper")
    for seed, lines in {
        "sources": ["bris,Again,,true,2016,0,,", "dsb,No first year,,true,,0,,"],
        "dimensions": ["bris,fuel,Again,999,true,true,true", "bris,x,X,998,perhaps", "nfpa,x,X,1,true,true,false"],
        "categories": ["bris,fuel,gass2,Gass, GASS ,", "bris,colour,red,Red,Red,", "nfpa,x,a,A,A,", "bris,fuel,b,,B,"],
        "measures": ["nfpa,fires,Fires,fires,,0,false,,", "bris,x,X,x,regions,0,false,,", "bris,missions,M,m,,0"],
        "filters": ["bris.region.all,bris,region,A,77,false,county", "f,bris,hue,F", "nfpa.f,nfpa,industry,F,1"],
        "waivers": [f"{'a' * 64},5,"],
    }.items():
        edit_seed(warehouse, seed, new="\n".join(lines))

    errors = warehouse.run("build", "--select", "tag:fire", "--json", status=1).json["errors"]

    assert sorted(re.sub(r"Line \d+ of seeds/fire/", "", error["message"]) for error in errors) == [
        "categories.csv has an empty or unreadable label.",
        "categories.csv names the dimension colour, which dimensions.csv lacks.",
        "categories.csv names the source nfpa, which sources.csv lacks.",
        "categories.csv repeats the key bris / fuel / gass.",
        "dimensions.csv has an empty or unreadable is_additive.",
        "dimensions.csv names the source nfpa, which sources.csv lacks.",
        "dimensions.csv repeats the key bris / fuel.",
        "filters.csv has an empty or unreadable axis.",
        "filters.csv has an empty or unreadable native_key.",
        "filters.csv names the source nfpa, which sources.csv lacks.",
        "filters.csv repeats the key bris.region.all.",
        "measures.csv has an empty or unreadable additive_over.",
        "measures.csv has an empty or unreadable native_table.",
        "measures.csv names the source nfpa, which sources.csv lacks.",
        "measures.csv repeats the key bris / missions.",
        "sources.csv has an empty or unreadable first_year.",
        "sources.csv repeats the key bris.",
        "waivers.csv has an empty or unreadable reason.",
    ]
    results = json.loads((warehouse.home.path / "dbt" / target / "run_results.json").read_text())["results"]
    statuses = {result["unique_id"].split(".")[2]: result["status"] for result in results}
    assert [status for name, status in statuses.items() if name.startswith("seed_")] == ["fail"] * 16
    audit_models = ("fire_violations", "fire_reconciliation", "fire_coverage", "violations", "reconciliation")
    assert {statuses[name] for name in audit_models} == {"success"}
    assert statuses["fire_sources"] == "error"

    # Outside a build that writes the audit table, the seed tests read the seeds themselves.
    warehouse.execute("delete from audit.fire_violations")
    assert list_failed_tests(run_dbt_tests(warehouse, "waivers")) == {"seed_waivers_values_are_valid"}
    results = warehouse.run_dbt("build", "--select", "waivers").result.results
    assert [result.status for result in results if result.node.name.startswith("seed_")] == ["fail"]

"""The gate over several builds, the seed loader, and PostgreSQL's trigger."""

import csv
import io
import unicodedata

import pytest

from support.fire_warehouse import COUNTS, RESTRICTED_FILTER, build_models, edit_seed, import_bris, mark_long_on
from wholesum.common.errors import WholesumError
from wholesum.fire.catalog import Catalog, get_dimension_key, is_true

TOTAL = "select sum(value) from fire_data.fact_yearly"
CATALOGS = ("sources", "dimensions", "categories", "measures", "filters")
# Labels that are a formula, Jinja or SQL, and two that give one code.
UNKNOWN_LABELS = ["Hydrogen", '=1+1, "x"', "O'Neil {{ 7 }} %s ?", "El-bil", "El bil"]


@pytest.mark.long
def test_an_unknown_label_keeps_the_last_good_facts_until_the_seed_is_fixed(warehouse, monkeypatch):
    import_bris(warehouse, COUNTS, build=True)
    import_bris(warehouse, COUNTS | {(label, 2021): 4 for label in UNKNOWN_LABELS})
    # A mart that is built alone reads the checked candidates, not the new raw rows.
    assert warehouse.run_dbt("run", "--select", "fact_yearly").success and warehouse.fetch_scalar(TOTAL) == 100

    blocked = warehouse.run("build", "--select", "tag:fire", status=1)
    assert all(part in blocked.stderr for part in ('"Hydrogen" (4 missions)', "seeds/fire/categories.csv"))
    for command in (["build", "--select", "fact_yearly"], ["run", "--select", "int_fire__slices+", "--full-refresh"]):
        outcome = warehouse.run_dbt(*command)
        assert any("has no category" in str(result.message) for result in outcome.result.results)
        assert (outcome.success, warehouse.fetch_scalar(TOTAL)) == (False, 100)
    assert warehouse.fetch_all("select distinct rule from audit.violations") == [("unmapped_bucket",)]

    with monkeypatch.context() as patch:
        patch.setattr("wholesum.fire.suggestions.PACKAGE", warehouse.project)
        assert "wholesum init" in warehouse.run("fire", "suggest", "--write", status=1).stderr
    suggestions = warehouse.run("fire", "suggest", "--write", "--json").json["suggestions"]
    assert {row["label"]: row["nearest_label"] for row in suggestions}["Hydrogen"] == "Hybrid"
    assert "'=1+1" in (warehouse.project / "seeds/fire/categories.csv").read_text()
    assert warehouse.run("fire", "suggest", "--write", "--json").json["suggestions"] == []

    assert build_models(warehouse, "--full-refresh").success
    rows = warehouse.run("fire", "data", "bris", "fuel", "--json").json["rows"]
    assert sorted(row["label"] for row in rows if row["value"] == 4) == sorted(UNKNOWN_LABELS)
    if warehouse.target == "postgres":
        with pytest.raises(WholesumError, match="enforce_fact_filter_code_axes"):
            warehouse.execute("update fire_data.fact_yearly set region_filter_id = 'nowhere'")


@pytest.fixture(scope="module")
def built_warehouse(make_fire_warehouse, target):
    warehouse = make_fire_warehouse(target, "fire-module")
    edit_seed(warehouse, "filters", new=RESTRICTED_FILTER)
    import_bris(warehouse, COUNTS)
    assert build_models(warehouse).success
    return warehouse


@pytest.mark.parametrize(
    "table, column, value, expected_rule",
    [
        ("intermediate.int_fire__slices", "region_filter_id", "nowhere", "filter_unknown"),
        ("intermediate.int_fire__slices", "region_filter_id", "bris.industry.all", "filter_on_wrong_axis"),
        ("intermediate.int_fire__slices", "region_filter_id", "bris.region.x", "filter_not_applicable"),
        ("intermediate.int_fire__slices", "region_filter_id", "ssb.region.all", "filter_of_other_source"),
        ("intermediate.int_fire__slices", "bucket_count", 4, "buckets_lost"),
        ("intermediate.int_fire__slices", "grain", "day", "subyear_unsupported"),
        ("intermediate.int_fire__slices", "generation", "later", "candidates_stale"),
        ("staging.seed_fire__categories", "cat_code", "renamed", "candidates_stale"),
    ],
)
@mark_long_on("duckdb")
def test_a_damaged_candidate_is_a_violation(built_warehouse, table, column, value, expected_rule):
    condition = "native_key = 'Hybrid' and dim_code = 'fuel'" if table.startswith("staging") else "true"
    original_value = built_warehouse.fetch_scalar(f"select {column} from {table} where {condition}")
    update = f"update {table} set {column} = ? where {condition}"
    built_warehouse.execute("update intermediate.int_fire__slices set supports_subyear = false")
    built_warehouse.execute(update, value)
    rules = built_warehouse.fetch_all("select rule from intermediate.int_fire__violations")
    built_warehouse.execute(update, original_value)
    assert rules == [(expected_rule,)]


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_postgres_rejects_facts_with_an_invalid_filter(built_warehouse):
    insert = (
        "insert into fire_data.fact_daily values ('bris', 'fuel', 'gass', 'missions', 'bris.mission_type.all', ?,"
        " 'bris.industry.all', 'bris.population.all', '2020-01-01', 1, null, false, 'slice', 'run')"
    )
    for filter_id, message in {
        "nowhere": "is not in the catalog",
        "bris.industry.all": "belongs to another axis",
        "bris.region.x": "does not apply to that dimension",
        "ssb.region.all": "belongs to another source",
    }.items():
        for statement in (insert, "update fire_data.fact_yearly set region_filter_id = ?"):
            with pytest.raises(WholesumError, match=f"enforce_fact_filter_code_axes: .*{message}"):
                built_warehouse.execute(statement, filter_id)
    built_warehouse.execute(insert, "bris.region.0301")
    assert built_warehouse.fetch_scalar("select count(*) from fire_data.fact_daily") == 1


def rewrite_as_spreadsheet(path):
    rows = list(csv.reader(io.StringIO(path.read_text())))
    booleans = {"true": "TRUE", "false": "USANN"}
    rows = [[booleans.get(cell, str(int(cell)) if cell.isdigit() else cell) for cell in row] + [""] for row in rows]
    header = [name.upper() for name in rows[0]]
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows([["Katalog"], [], header, [""] * len(header), *rows[1:], []])
    path.write_text(unicodedata.normalize("NFD", text.getvalue()), "utf-8-sig", newline="")


def read_catalogs(warehouse):
    return [sorted(warehouse.fetch_all(f"select * from fire_data.{name}"), key=str) for name in CATALOGS]


@pytest.mark.long
def test_dbt_and_python_read_the_same_catalogs_from_seeds_that_a_spreadsheet_saved(built_warehouse):
    warehouse, expected = built_warehouse, read_catalogs(built_warehouse)
    for path in (warehouse.project / "seeds/fire").glob("*.csv"):
        rewrite_as_spreadsheet(path)
    assert build_models(warehouse).success
    assert read_catalogs(warehouse) == expected

    with warehouse.activate() as home:
        catalog = Catalog(home)
    filters = {(row["id"], row["native_key"], is_true(row["is_all"])) for row in catalog.seeds["filters"].rows}
    assert filters == set(warehouse.fetch_all("select id, coalesce(native_key, ''), is_all from fire_data.filters"))
    categories = warehouse.fetch_all("select source_id, dim_code, native_keys from fire_data.categories")
    for dimension in catalog.seeds["dimensions"].rows:
        source_id, dim_code = dimension["source_id"], dimension["dim_code"]
        keys = [key for row in categories if row[:2] == (source_id, dim_code) for key in row[2].split("|")]
        assert catalog.find_unknown_keys(source_id, get_dimension_key(dimension), [*keys, "?"]) == {"?"}


@pytest.mark.parametrize("target", ["duckdb"], indirect=True)
@pytest.mark.long
def test_a_misspelt_posture_blocks_the_gate(built_warehouse):
    outcome = built_warehouse.run_dbt("compile", "--select", "int_fire__violations", "--vars", "fire_posture: sofft")
    (node,) = (result.node for result in outcome.result.results if result.node.name == "int_fire__violations")
    assert "posture_unknown" in [row["rule"] for row in built_warehouse.fetch_records(node.compiled_code)]


@pytest.mark.long
def test_a_seed_that_cannot_be_read_is_named(duckdb_warehouse):
    warehouse = duckdb_warehouse
    edit_seed(warehouse, "categories", new="bris,fuel,x,One, two,One, two,")
    edit_seed(warehouse, "waivers", "amount", "sum")
    results = warehouse.run_dbt("seed", "--select", "categories", "waivers").result.results
    messages = " ".join(result.message for result in results)
    assert "of seeds/fire/categories.csv has more cells than the header" in messages
    missing_header = "waivers.csv has no header row with the columns reply_sha256, amount, reason"
    assert missing_header in messages
    assert missing_header in warehouse.run("fire", "ingest", "ssb", "--dry-run", status=1).stderr
    (warehouse.project / "seeds/fire/sources.csv").write_bytes("source_id,blå".encode("cp1252"))
    for command in ("build", "fire ingest ssb --dry-run"):
        assert "sources.csv is not UTF-8" in warehouse.run(*command.split(), status=1).stderr

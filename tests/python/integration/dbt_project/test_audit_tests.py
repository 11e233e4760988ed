"""The dbt tests of the audit and the registry, and the compiled views that the package ships."""

import runpy

import pytest

from support.marks import mark_long_on
from support.needs import REPOSITORY
from wholesum.landing.live_views import COMPILED_VIEWS_PATH


def list_results(outcome, status):
    return {result.node.name for result in outcome.result.results if result.status == status}


@pytest.mark.long
def test_mismatch_fails_a_test_of_its_domain_and_skips_nothing(warehouse, tmp_path):
    (tmp_path / "budget.csv").write_text("item,amount\nrent,1\n")
    warehouse.run("files", "add", tmp_path / "budget.csv")
    warehouse.execute("update raw_registry.proofs set landed = landed - 1")
    outcome = warehouse.run_dbt("build")
    assert list_results(outcome, "fail") == {"datasets_have_no_mismatch"}
    assert list_results(outcome, "skipped") == list_results(outcome, "error") == set()

    for domain in ("law", "fire"):
        warehouse.execute(
            f"insert into audit.{domain}_reconciliation (reconciliation_id, domain, subject_id, subject, unit, status,"
            f" run_id, checked_at) values ('{domain}', '{domain}', 'id', 'subject', 'rows', 'mismatch', 'run', now())"
        )
    outcome = warehouse.run_dbt("test", "--select", "tag:fire,tag:reconciliation")
    assert list_results(outcome, "fail") == {"fire_has_no_mismatch"}
    outcome = warehouse.run_dbt("test", "--select", "tag:reconciliation")
    assert len(list_results(outcome, "fail")) == 3

    # A dropped view comes back with no build, and with the domains that are built.
    warehouse.execute("drop view audit.reconciliation")
    (tmp_path / "prices.csv").write_text("item,price\nrent,2\n")
    warehouse.run("files", "add", tmp_path / "prices.csv")
    assert warehouse.fetch_all("select distinct domain from audit.reconciliation order by 1") == [
        ("files",),
        ("fire",),
        ("law",),
    ]


@mark_long_on("duckdb")
def test_key_tests_of_the_registry_fail_on_duplicates(warehouse, tmp_path):
    (tmp_path / "budget.csv").write_text("item,amount\nrent,1\n")
    warehouse.run("files", "add", tmp_path / "budget.csv")
    for table in ("datasets", "proofs"):
        warehouse.execute(f"insert into raw_registry.{table} select * from raw_registry.{table}")
    outcome = warehouse.run_dbt("test", "--select", "path:models/staging/registry")
    assert list_results(outcome, "error") == set()
    assert list_results(outcome, "fail") == {
        "unique_key_stg_registry__datasets_id",
        "unique_key_stg_registry__reconciliations_dataset_id__unit",
    }


@mark_long_on("postgres")
def test_domain_built_alone_by_plain_dbt_still_lists_later_datasets(warehouse, tmp_path):
    assert warehouse.run_dbt("run", "--select", "reconciliation").success
    (tmp_path / "budget.csv").write_text("item,amount\nrent,1\n")
    warehouse.run("files", "add", tmp_path / "budget.csv")
    assert warehouse.fetch_all("select distinct domain, status from audit.reconciliation") == [("files", "reconciled")]


def test_compiled_views_have_not_drifted():
    script = runpy.run_path(str(REPOSITORY / "scripts/compile_live_views.py"))
    is_current = COMPILED_VIEWS_PATH.read_text("utf-8") == script["compile_views"]()
    assert is_current, "Run `python scripts/compile_live_views.py`."

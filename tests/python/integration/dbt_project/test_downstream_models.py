"""Landing commands build the user's models, and `status` reports those that are stale or failed."""

import json
import subprocess
import sys

import pytest

from support.marks import mark_long_on
from wholesum.demo.samples import DATA
from wholesum.transform import dbt_runner

TABLE = "{{ config(materialized='table', schema='lab') }}\n"


def get_errors(warehouse):
    errors = warehouse.run("status", "--json", status=None).json["errors"]
    return {error["code"]: error["message"] for error in errors}


@pytest.mark.long
def test_models_on_a_mart_are_built_and_reported(warehouse):
    models = warehouse.project / "models"
    (models / "acts.sql").write_text(TABLE + "select act_id from {{ ref('ig_act') }}")
    (models / "act_count.sql").write_text(TABLE + "select count(*) as act_count from {{ ref('acts') }}")
    (models / "act_view.sql").write_text("{{ config(schema='lab') }} select * from {{ ref('ig_act') }}")
    (models / "unrelated.sql").write_text(TABLE + "select no_such_column")
    warehouse.run("law", "ingest", DATA / "law")
    assert warehouse.fetch_scalar("select act_count from lab.act_count") == 3
    assert warehouse.fetch_all("select 1 from information_schema.tables where table_schema = 'fire_data'") == []
    assert get_errors(warehouse) == {}

    assert warehouse.run_dbt("run", "--select", "ig_act").success
    assert get_errors(warehouse)["MODEL-STALE"].endswith(": act_count, acts.")
    assert warehouse.run_dbt("run", "--select", "act_count").success
    assert get_errors(warehouse)["MODEL-STALE"].endswith(": act_count, acts.")

    (models / "act_count.sql").write_text(TABLE + "select no_such_column from {{ ref('acts') }}")
    assert not warehouse.run_dbt("run", "--select", "acts+", "unrelated").success
    assert list(errors := get_errors(warehouse)) == ["MODEL-FAILED"]
    assert errors["MODEL-FAILED"].endswith(": act_count.")

    (models / "act_count.sql").unlink()
    assert warehouse.run_dbt("run", "--select", "acts").success
    assert get_errors(warehouse) == {}


@mark_long_on("duckdb")
def test_models_on_a_dataset_are_built_and_dbt_starts_only_for_them(warehouse, tmp_path, monkeypatch):
    commands = []
    invoke = dbt_runner.invoke_dbt
    monkeypatch.setattr(dbt_runner, "invoke_dbt", lambda command: commands.append(command) or invoke(command))

    def add_budget(amount, *options):
        (tmp_path / "budget.csv").write_text(f"item,amount\nrent,{amount}\nfood,1\n")
        warehouse.run("files", "add", tmp_path / "budget.csv", *options)

    def add_feed(records, *options):
        (tmp_path / "feed.json").write_text(json.dumps(records))
        warehouse.run("json", "ingest", "--input", tmp_path / "feed.json", "--artifact-dir", tmp_path / "out", *options)

    add_budget(10, "--dbt")
    add_feed([{"tags": [1, 2]}], "--dbt")
    assert commands == []

    schema = warehouse.fetch_scalar("select schema_name from app.data_sources where table_name = 'budget'")
    (tags_view,) = warehouse.project.glob("models/datasets/*/stg_*tags*.sql")
    models = warehouse.project / "models"
    (models / "total.sql").write_text(
        TABLE + f"select sum(amount) as n from {{{{ source('{schema}_budget', 'budget') }}}}"
    )
    (models / "tag_count.sql").write_text(TABLE + f"select count(*) as n from {{{{ ref('{tags_view.stem}') }}}}")
    add_budget(20, "--replace")
    add_feed([{"tags": [3]}], "--append")
    assert warehouse.fetch_all("select total.n, tag_count.n from lab.total, lab.tag_count") == [(21, 3)]
    assert get_errors(warehouse) == {}

    commands.clear()
    (tmp_path / "other.csv").write_text("a,b\nx,1\n")
    warehouse.run("files", "add", tmp_path / "other.csv")
    add_budget(30, "--replace", "--no-build")
    add_feed([{"tags": [4]}], "--append", "--no-build")
    assert commands == []
    assert get_errors(warehouse)["MODEL-STALE"].endswith(": tag_count, total.")


def test_check_does_not_import_dbt():
    code = "import sys, wholesum.status.health, wholesum.transform.dbt_runner; sys.exit('dbt' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

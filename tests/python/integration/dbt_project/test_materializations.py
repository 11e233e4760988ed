"""What builds do to the user's grants, indexes, views and models, under plain dbt and the command line."""

import shutil

import psycopg2
import pytest
import yaml

from support.demo import fix_catalog
from support.marks import mark_long_on
from support.needs import REPOSITORY
from support.stored_homes import restore_home
from wholesum.database.base import connect_database
from wholesum.database.dropping import drop_relations
from wholesum.database.schema import ensure_tables, load_raw_tables
from wholesum.demo.samples import DATA

CONFIG = "{{{{ config(materialized='{}', schema='lab') }}}}\n"
LIVE_VIEWS = ["audit.reconciliation", "audit.violations", "app.data_sources", "staging.stg_landing__runs"]
MARTS = {
    "fire_data.fact_yearly": "year",
    "law.ig_act": "urn_nir",
    "audit.fire_reconciliation": "status",
    "law.ig_node_interval": "build_id, node_id, valid_from",
    "law.amendments": "build_id, node_id, effective_date, amending_urn",
}


def write_model(warehouse, name, materialization, sql):
    (warehouse.project / f"models/{name}.sql").write_text(CONFIG.format(materialization) + sql)


def run_dbt(warehouse, *arguments):
    """Return the messages of the nodes and hooks that failed."""
    outcome = warehouse.run_dbt(*arguments)
    assert outcome.exception is None
    return " ".join(result.message for result in outcome.result.results if result.status in ("error", "fail"))


def list_indexes(warehouse):
    catalog = "index_name from duckdb_indexes()" if warehouse.target == "duckdb" else "indexname from pg_indexes"
    return {name for name, in warehouse.fetch_all(f"select {catalog}")}


def list_relations(warehouse, schema):
    return {
        row[0]
        for row in warehouse.fetch_all(
            "select table_name from information_schema.tables where table_schema = ?", schema
        )
    }


def add_grants(warehouse, relations):
    if warehouse.target == "postgres":
        warehouse.execute(f"grant select on {', '.join(relations)} to public")


def assert_granted(warehouse, relations):
    for relation in relations if warehouse.target == "postgres" else []:
        assert warehouse.fetch_scalar("select has_table_privilege('public', ?, 'select')", relation), relation


@pytest.mark.long
def test_full_refresh_keeps_grants_indexes_and_views(warehouse):
    warehouse.run("law", "ingest", DATA / "law", "--no-build")
    assert run_dbt(warehouse, "build", "--exclude", "resource_type:test") == ""
    relations = [*LIVE_VIEWS, *MARTS, "staging.seed_fire__categories"]
    warehouse.execute("create schema analyst")
    for index, relation in enumerate(relations):
        warehouse.execute(f"create view analyst.view_{index} as select * from {relation}")
    for index, (relation, column) in enumerate(MARTS.items()):
        warehouse.execute(f"create unique index analyst_{index} on {relation} ({column})")
    add_grants(warehouse, relations)

    def count_rows():
        return [warehouse.fetch_scalar(f"select count(*) from analyst.view_{index}") for index in range(len(relations))]

    expected = count_rows()
    assert run_dbt(warehouse, "build", "--full-refresh", "--exclude", "resource_type:test") == ""
    assert count_rows() == expected
    assert list_indexes(warehouse) >= {f"analyst_{index}" for index in range(len(MARTS))}
    assert_granted(warehouse, relations)


@pytest.mark.long
def test_open_reader_of_the_views_neither_blocks_a_build_nor_loses_them(make_warehouse, postgres):
    warehouse = make_warehouse("postgres")
    assert run_dbt(warehouse, "run", "--select", "group:audit", "group:registry") == ""
    reader = psycopg2.connect(postgres.get_url(warehouse.home.postgres_database))
    query = " union all ".join(f"select count(*) from {view}" for view in LIVE_VIEWS)
    reader.cursor().execute(query)
    warehouse.env["WHOLESUM_DBT_LOCK_WAIT_SECONDS"] = "1"
    assert run_dbt(warehouse, "run", "--select", "group:audit", "group:registry") == ""
    reader.cursor().execute(query)

    model = warehouse.project / "models/staging/landing/stg_landing__runs.sql"
    model.write_text(model.read_text() + "where true\n")
    assert "lock timeout" in run_dbt(warehouse, "run", "--select", "stg_landing__runs")
    reader.close()


def test_changed_columns_keep_what_fits_and_name_what_does_not(warehouse):
    def write_models(columns, child_column):
        for kind in ("table", "view"):
            write_model(warehouse, f"base_{kind}", f"stable_{kind}", f"select {columns}")
            sql = f"select {child_column} from {{{{ ref('base_{kind}') }}}}"
            write_model(warehouse, f"child_of_{kind}", "stable_view", sql)

    command = ["run", "--select", "base_table+", "base_view+"]
    relations = ["lab.base_table", "lab.base_view", "lab.child_of_table", "lab.child_of_view"]
    write_models("1 as id, 2 as amount, 3 as old_name", "old_name")
    assert run_dbt(warehouse, *command) == ""
    warehouse.execute("create index analyst_index on lab.base_table (id)")
    for kind in ("table", "view"):
        warehouse.execute(f"create view lab.total_of_{kind} as select sum(amount) as total from lab.base_{kind}")
        warehouse.execute(f"create view lab.nested_{kind} as select * from lab.total_of_{kind}")
    add_grants(warehouse, [*relations, "lab.total_of_table"])
    if warehouse.target == "postgres":
        warehouse.execute(
            "grant update (amount, old_name) on lab.base_table to public;"
            " comment on column lab.base_table.id is 'it''s';"
            " alter table lab.base_table add unique (amount), enable row level security;"
            " create policy positive on lab.base_table using (id > 0)"
        )
    else:
        warehouse.execute("create view lab.star as select * from lab.base_table")
    expected_relations = list_relations(warehouse, "lab")

    write_models("0 as first, 1 as id, 5 as amount, 4 as new_name", "new_name")
    assert run_dbt(warehouse, *command) == ""
    assert list_relations(warehouse, "lab") == expected_relations
    assert warehouse.fetch_all("select * from lab.nested_table, lab.nested_view, lab.child_of_table") == [(5, 5, 4)]
    assert "analyst_index" in list_indexes(warehouse)
    assert_granted(warehouse, [*relations, "lab.total_of_table"])
    if warehouse.target == "postgres":
        assert warehouse.fetch_all(
            "select has_column_privilege('public', oid, 'amount', 'update'), col_description(oid, 2), relrowsecurity,"
            " (select count(*) from pg_policy), (select count(*) from pg_constraint where conrelid = pg_class.oid)"
            " from pg_class where relname = 'base_table'"
        ) == [(True, "it's", True, 1, 1)]
    else:
        assert warehouse.fetch_all("select * from lab.star") == [(0, 1, 5, 4)]

    write_models("4 as new_name", "new_name")
    messages = run_dbt(warehouse, *command)
    assert "view lab.total_of_table uses amount" in messages and "view lab.total_of_view uses amount" in messages
    assert "analyst_index uses id" in messages
    assert warehouse.fetch_all("select * from lab.nested_table, lab.nested_view") == [(5, 5)]


@mark_long_on("postgres")
def test_sync_rows_repairs_duplicate_null_and_missing_rows(warehouse):
    sql = "{{ config(refresh_strategy='sync_rows', unique_key='id') }}"
    sql += "select * from (values (1, 1), (2, 2), (3, 3)) t (id, n)"
    write_model(warehouse, "synced", "stable_table", sql)
    assert run_dbt(warehouse, "run", "--select", "synced") == ""
    warehouse.execute("delete from lab.synced where id = 3; insert into lab.synced values (1, 1), (null, 7), (2, 9)")
    assert run_dbt(warehouse, "run", "--select", "synced") == ""
    assert warehouse.fetch_all("select * from lab.synced order by 1") == [(1, 1), (2, 2), (3, 3)]


@mark_long_on("duckdb")
def test_full_refresh_applies_changed_constraints_of_a_contract(warehouse):
    def build_model(value, constraints, *options):
        write_model(warehouse, "checked", "stable_table", f"select cast({value} as integer) as id union all select 1")
        (warehouse.project / "models/checked.yml").write_text(
            "{version: 2, models: [{name: checked, config: {contract: {enforced: true}},"
            f" columns: [{{name: id, data_type: integer, constraints: [{constraints}]}}]}}]}}"
        )
        return run_dbt(warehouse, "run", "--select", "checked", *options)

    assert build_model(1, "{type: not_null}, {type: check, expression: (id < 2)}") == ""
    assert build_model("null", "{type: check, expression: (id < 9)}", "--full-refresh") == ""
    warehouse.execute("insert into lab.checked values (8)")
    assert warehouse.fetch_scalar("select count(*) from lab.checked") == 3


def test_start_hook_and_python_create_the_same_raw_tables(warehouse):
    sql = "select table_schema, table_name, column_name, data_type, ordinal_position from information_schema.columns"
    assert run_dbt(warehouse, "seed", "--select", "waivers") == ""
    expected = sorted(warehouse.fetch_all(sql))
    tables = load_raw_tables().values()
    with warehouse.activate() as home, connect_database(home, write=True) as database:
        drop_relations(database, [(table.schema, table.name) for table in tables])
        ensure_tables(database, tables)
    assert sorted(warehouse.fetch_all(sql)) == expected


@mark_long_on("postgres")
def test_start_hook_leaves_the_users_sources_alone(warehouse):
    (warehouse.project / "models/staging/shop.yml").write_text(
        "{version: 2, sources: [{name: shop, schema: raw_shop, tables: [{name: absent},"
        " {name: orders, columns: [{name: id, data_type: integer}, {name: planned, data_type: text}]}]}]}"
    )
    warehouse.execute("create schema raw_shop; create table raw_shop.orders as select 1 as id")
    assert run_dbt(warehouse, "run", "--select", "stg_landing__runs") == ""
    assert warehouse.fetch_records("select * from raw_shop.orders") == [{"id": 1}]
    assert list_relations(warehouse, "raw_shop") == {"orders"}


@mark_long_on("postgres")
def test_node_that_would_overwrite_a_dataset_stops_the_run(warehouse, tmp_path):
    for name in ("budget", "prices", "history"):
        (tmp_path / f"{name}.csv").write_text(f"item,amount\n{name},1\nother,2\n")
        warehouse.run("files", "add", tmp_path / f"{name}.csv")
    schema = warehouse.fetch_scalar("select min(schema_name) from app.data_sources")
    (warehouse.project / "models/budget.sql").write_text(f"{{{{ config(schema='{schema}') }}}} select 1 as item")
    (warehouse.project / "seeds/prices.csv").write_text("item\n1\n")
    (warehouse.project / "seeds/prices.yml").write_text(
        f"{{version: 2, seeds: [{{name: prices, config: {{schema: {schema}}}}}]}}"
    )
    (warehouse.project / "snapshots").mkdir()
    (warehouse.project / "snapshots/history.sql").write_text(
        f"{{% snapshot history %}}{{{{ config(target_schema='{schema}', unique_key='item', strategy='check',"
        " check_cols='all') }} select 'a' as item {% endsnapshot %}"
    )
    assert "models/budget.sql" in str(warehouse.run_dbt("run", "--select", "budget").exception)
    (error,) = warehouse.run("build", "--json", status=1).json["errors"]
    for name in ("budget", "prices", "history"):
        assert f"would overwrite {schema}.{name}" in error["message"]
        assert warehouse.fetch_all(f"select * from {schema}.{name} order by amount") == [(name, 1), ("other", 2)]
    assert warehouse.fetch_all("select * from raw_landing.run_lock") == []


@pytest.mark.long
def test_build_drops_retired_relations_that_no_view_reads(warehouse):
    warehouse.execute(
        "create schema intermediate; create schema staging;"
        " create table intermediate.read_by_view (id integer); create table intermediate.handmade (id integer);"
        " create view staging.analyst_view as select * from intermediate.read_by_view;"
        " create table intermediate.reused (id integer); create table intermediate.old_table (id integer);"
        " create view intermediate.old_view as select * from intermediate.old_table"
    )
    (warehouse.project / "models/reused.sql").write_text("{{ config(schema='intermediate') }} select 1 as id")
    retired = [f"intermediate.{name}" for name in ("old_table", "old_view", "read_by_view", "reused", "absent")]
    assert run_dbt(warehouse, "run", "--select", "stg_landing__runs", "--vars", f"retired_relations: {retired}") == ""
    assert list_relations(warehouse, "intermediate") == {"read_by_view", "handmade", "reused"}


@pytest.mark.long
def test_current_models_take_over_a_warehouse_that_release_1_built(warehouse):
    restore_home(warehouse, "format_1_project", use_stored_project=True)
    warehouse.run("build", "--exclude", "resource_type:test")
    relations = [*LIVE_VIEWS, *MARTS]
    for index, relation in enumerate(relations):
        warehouse.execute(f"create view staging.analyst_{index} as select * from {relation}")
    add_grants(warehouse, relations)
    for part in (
        "macros",
        "models/staging",
        "models/intermediate",
        "models/marts",
        "seeds",
        "tests/generic",
        "tests/singular",
    ):
        shutil.rmtree(warehouse.project / part)
        shutil.copytree(REPOSITORY / part, warehouse.project / part)
    for path in [REPOSITORY / "dbt_project.yml", *REPOSITORY.glob("models/*.yml"), *REPOSITORY.glob("models/docs/*")]:
        shutil.copy(path, warehouse.project / path.relative_to(REPOSITORY))
    fix_catalog(warehouse)

    warehouse.run("build")
    retired = yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["vars"]["retired_relations"]
    names = [
        row[0] for row in warehouse.fetch_all("select table_schema || '.' || table_name from information_schema.tables")
    ]
    assert [name for name in names if name in retired or "__replaced_" in name] == []
    for index in range(len(relations)):
        warehouse.fetch_all(f"select * from staging.analyst_{index}")
    assert_granted(warehouse, relations)

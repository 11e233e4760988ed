import shutil
import subprocess
import sys

import pytest

from support.demo import fix_catalog, load_demo
from support.marks import mark_long_on
from support.snapshots import list_differences, read_published_tables
from wholesum.database.swap.duckdb_swap import swap_file
from wholesum.demo.samples import DATA
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal


def record_decisions(warehouse):
    """Build the demo, record one decision of each kind, and build again."""
    directory = load_demo(warehouse).project
    warehouse.run(
        "fire", "undo", Journal(warehouse.home.journal_path).list_completed("fire.import")[0].run_id, "--no-build"
    )
    warehouse.run("law", "exclude", next(DATA.glob("law/*_V2.xml")), "--reason", "A bad copy.", "--no-build")
    warehouse.run("files", "remove", "invented_lighthouses", "--purge")
    (directory / "contacts.csv").write_text("id,email\n1,nobody@example.org\n")
    warehouse.run("files", "add", directory / "contacts.csv", status=None)
    warehouse.run("files", "review", "contacts", "--reason", "The address is invented.")
    warehouse.run("build")


@pytest.fixture
def incremental_warehouse(make_warehouse, target):
    return make_warehouse(target, template=record_decisions)


@pytest.mark.long
def test_rebuilt_equals_incremental_and_keeps_the_users_objects(incremental_warehouse):
    incremental_warehouse.execute("create schema mine; create table mine.notes as select 'kept' as note")
    incremental_warehouse.execute("create view mine.total as select sum(value) as total from fire_data.fact_yearly")
    expected = read_published_tables(incremental_warehouse)
    incremental_warehouse.execute(
        "delete from fire_data.fact_yearly; delete from raw_fire.buckets; drop table main.contacts"
    )
    incremental_warehouse.execute("drop table law.ig_metadata_delta cascade")
    incremental_warehouse.run("rebuild")
    assert not list_differences(read_published_tables(incremental_warehouse), expected)
    assert expected["mine.notes"] and expected["main.contacts"] and "main.invented_lighthouses" not in expected
    assert incremental_warehouse.run("fire", "data", "bris", "fuel", "--json").json["rows"]


@pytest.mark.long
def test_a_damaged_archive_is_named_and_a_rebuild_keeps_the_live_rows_of_its_runs(incremental_warehouse):
    expected = read_published_tables(incremental_warehouse)
    assert incremental_warehouse.run("status", "--verify", "--json").json["runs_behind"] == {
        incremental_warehouse.target: 0
    }
    journal, archive = Journal(incremental_warehouse.home.journal_path), Archive(
        incremental_warehouse.home.archive_path
    )
    runs = [
        journal.list_completed("fire.import")[1],
        *(journal.list_completed(kind)[0] for kind in ("law.ingest", "json.ingest")),
    ]
    contents = {path: path.read_bytes() for path in (archive.get_path(run.inputs[0]) for run in runs)}
    incremental_warehouse.execute("delete from main.contacts; delete from fire_data.fact_yearly")
    try:
        for path in contents:
            path.write_bytes(b"damaged")
        assert path.name in incremental_warehouse.run("status", "--verify", status=1).stderr
        errors = incremental_warehouse.run("rebuild", "--json", status=1).json["errors"]
    finally:
        for path, content in contents.items():
            path.write_bytes(content)
    assert [error["code"] for error in errors] == ["RUN-NOT-APPLIED"] * 3
    assert all(run.run_id in str(errors) and run.inputs[0] in str(errors) for run in runs)
    assert not list_differences(read_published_tables(incremental_warehouse), expected)
    incremental_warehouse.run("status", "--verify")


@pytest.mark.long
def test_moving_to_the_other_database_gives_the_same_rows(incremental_warehouse, make_warehouse):
    other = make_warehouse("duckdb" if incremental_warehouse.target == "postgres" else "postgres", "moved")
    shutil.copytree(incremental_warehouse.home.archive_path, other.home.archive_path)
    shutil.copy(incremental_warehouse.home.journal_path, other.home.journal_path)
    fix_catalog(other)
    assert other.run("status", "--json", status=1).json["errors"][0]["code"] == "BEHIND"
    other.run("rebuild")
    assert not list_differences(read_published_tables(other), read_published_tables(incremental_warehouse))


@pytest.mark.long
def test_a_rebuild_that_fails_its_gate_leaves_the_live_warehouse(duckdb_warehouse):
    load_demo(duckdb_warehouse, is_catalog_fixed=False, build=False)
    assert "left as it is" in duckdb_warehouse.run("rebuild", status=1).stderr
    assert (
        duckdb_warehouse.fetch_scalar("select count(*) from information_schema.tables where table_schema = 'law'") == 0
    )


def test_a_home_with_no_journal_rebuilds_nothing(duckdb_warehouse):
    assert "no journal" in duckdb_warehouse.run("rebuild", status=1).stderr


SNAPSHOT = """
{% snapshot prices_history %}
{{ config(target_schema='mine', unique_key='item', strategy='check', check_cols='all') }}
select * from main.prices
{% endsnapshot %}
"""


def add_prices(warehouse, directory, price, *options):
    (directory / "prices.csv").write_text(f"item,price\ntea,{price}\n")
    warehouse.run("files", "add", directory / "prices.csv", *options)


@pytest.mark.long
def test_the_history_in_a_dbt_snapshot_survives(warehouse, tmp_path):
    (warehouse.project / "snapshots").mkdir()
    (warehouse.project / "snapshots/prices_history.sql").write_text(SNAPSHOT)
    (warehouse.project / "models/price_count.sql").write_text(
        "{{ config(materialized='table') }} select count(*) as n from {{ ref('prices_history') }}"
    )
    for price, options in (1, []), (2, ["--replace"]):
        add_prices(warehouse, tmp_path, price, *options)
        warehouse.run("build", "--select", "prices_history")
    warehouse.run("rebuild")
    assert warehouse.fetch_all("select price from mine.prices_history order by dbt_valid_from") == [(1,), (2,)]
    assert warehouse.fetch_scalar("select n from price_count") == 2


@mark_long_on("duckdb")
def test_the_users_nodes_are_built_in_the_live_database(warehouse, tmp_path):
    add_prices(warehouse, tmp_path, 1)
    warehouse.execute("create table main.rates as select 2 as rate; create index my_index on main.prices (item)")
    models = {
        "converted": "{{ config(materialized='table') }} select price * rate as price from main.prices, main.rates",
        # Wholesum has a directory of this name, and its configuration applies in marts/fire.
        "staging": "select * from {{ ref('converted') }}",
        "marts/fire/price_log": "{{ config(materialized='incremental', incremental_strategy='append', schema='mine',"
        " contract={'enforced': false}) }} select price from {{ ref('converted') }}",
    }
    for name, sql in models.items():
        (warehouse.project / f"models/{name}.sql").write_text(sql)
    (warehouse.project / "tests/singular/rates_are_positive.sql").write_text("select * from main.rates where rate <= 0")
    warehouse.execute("update main.prices set price = 50")
    warehouse.run("build", "--select", "converted+")
    warehouse.run("rebuild")
    assert warehouse.fetch_all("select price from staging.staging") == [(2,)]
    assert warehouse.fetch_all("select price from mine.price_log order by 1") == [(2,), (100,)]
    catalog = "duckdb_indexes() where index_name" if warehouse.target == "duckdb" else "pg_indexes where indexname"
    assert warehouse.fetch_scalar(f"select count(*) from {catalog} = 'my_index'") == 1
    warehouse.run("status")


def move_to_postgres(warehouse, postgres):
    postgres.recreate_database("moved")
    warehouse.home = warehouse.home._replace(target="postgres", postgres_database="moved")
    warehouse.env |= warehouse.home.environment | postgres.get_environment("moved")


@pytest.mark.long
def test_a_move_copies_the_snapshots_that_the_export_policy_allows(duckdb_warehouse, postgres, tmp_path):
    (tmp_path / "contacts.csv").write_text("item,email\ntea,nobody@example.org\n")
    duckdb_warehouse.run("files", "add", tmp_path / "contacts.csv", status=None)
    duckdb_warehouse.execute("create table main.copied as select * from main.contacts")
    (duckdb_warehouse.project / "snapshots").mkdir()
    for name in ("prices", "contacts", "copied"):
        (duckdb_warehouse.project / f"snapshots/{name}_history.sql").write_text(SNAPSHOT.replace("prices", name))
    for price, options in (1, []), (2, ["--replace"]):
        add_prices(duckdb_warehouse, tmp_path, price, *options)
        duckdb_warehouse.run("build", "--select", "resource_type:snapshot")
    history_sql = "select item, {}, dbt_scd_id, dbt_valid_from, dbt_valid_to from mine.{}_history order by 2"
    prices_sql, contacts_sql = history_sql.format("price", "prices"), history_sql.format("email", "contacts")
    expected_prices, expected_contacts = duckdb_warehouse.fetch_all(prices_sql), duckdb_warehouse.fetch_all(
        contacts_sql
    )
    move_to_postgres(duckdb_warehouse, postgres)

    warnings = " ".join(duckdb_warehouse.run("rebuild", "--json").json["warnings"])
    assert "contacts_history stays" in warnings and "copied_history stays" in warnings
    assert duckdb_warehouse.fetch_all("select tablename from pg_tables where schemaname = 'mine'") == [
        ("prices_history",)
    ]
    assert duckdb_warehouse.fetch_all(prices_sql) == expected_prices and len(expected_prices) == 2

    (duckdb_warehouse.project / "snapshots/copied_history.sql").unlink()
    duckdb_warehouse.run("files", "review", "contacts", "--reason", "The address is invented.")
    duckdb_warehouse.run("rebuild")
    assert duckdb_warehouse.fetch_all(contacts_sql) == expected_contacts


@pytest.mark.long
def test_a_users_table_with_the_name_of_a_withheld_dataset_is_kept(duckdb_warehouse, postgres, tmp_path):
    (tmp_path / "contacts.csv").write_text("item,email\ntea,nobody@example.org\n")
    duckdb_warehouse.run("files", "add", tmp_path / "contacts.csv", status=None)
    move_to_postgres(duckdb_warehouse, postgres)
    add_prices(duckdb_warehouse, tmp_path, 1)
    duckdb_warehouse.execute("create table main.contacts as select 'mine' as item")
    duckdb_warehouse.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"127.0.0.1:{postgres.port}"
    [error] = duckdb_warehouse.run("rebuild", "--json", status=1).json["errors"]
    assert "NAME-TAKEN" in error["message"]
    assert duckdb_warehouse.fetch_all("select * from main.contacts") == [("mine",)]


@pytest.mark.long
def test_a_users_table_with_the_name_of_an_unapplied_dataset_is_kept(warehouse, tmp_path):
    add_prices(warehouse, tmp_path, 1)
    warehouse.execute("drop table main.prices; create table main.prices as select 'mine' as item")
    for table in ("landing.runs", "registry.datasets", "registry.proofs", "registry.relations"):
        warehouse.execute(f"delete from raw_{table}")
    run_id = Journal(warehouse.home.journal_path).list_completed()[0].run_id
    [error] = warehouse.run("rebuild", "--json", status=1).json["errors"]
    assert run_id in error["message"] and run_id in warehouse.run("status", status=1).stderr
    assert warehouse.fetch_all("select * from main.prices") == [("mine",)]

    warehouse.execute("alter table main.prices rename to my_prices")
    warehouse.run("build", "--select", "data_sources")
    assert warehouse.fetch_all("select * from main.prices") == [("tea", 1)]


@pytest.mark.long
def test_refilling_a_table_fires_no_cascade_or_trigger_of_the_users(make_warehouse, tmp_path):
    warehouse = make_warehouse("postgres")
    add_prices(warehouse, tmp_path, 1)
    warehouse.execute(
        """
        alter table main.prices add primary key (item);
        create table notes (item text references main.prices on delete cascade);
        insert into notes values ('tea');
        create function delete_notes() returns trigger language plpgsql
            as 'begin delete from public.notes; return null; end';
        create trigger delete_notes after delete on main.prices execute function delete_notes();
        create trigger disabled_trigger after insert on main.prices execute function delete_notes();
        alter table main.prices disable trigger disabled_trigger
        """
    )
    warehouse.run("rebuild")
    assert warehouse.fetch_all("select item from notes") == [("tea",)]
    assert warehouse.fetch_scalar("select confdeltype from pg_constraint where conname = 'notes_item_fkey'") == "c"
    states = warehouse.fetch_all(
        "select tgenabled from pg_trigger where tgname in ('delete_notes', 'disabled_trigger') order by tgname"
    )
    assert states == [("O",), ("D",)]


def test_the_swap_waits_for_a_reader_of_the_duckdb_file(duckdb_warehouse, tmp_path):
    duckdb_warehouse.execute("create table mine as select 1 as n")
    script = "import duckdb, sys, time; reader = duckdb.connect(sys.argv[1], True); print(flush=True); time.sleep(1)"
    with subprocess.Popen(
        [sys.executable, "-c", script, duckdb_warehouse.home.duckdb_path], stdout=subprocess.PIPE
    ) as reader:
        reader.stdout.readline()
        swap_file(duckdb_warehouse.home, tmp_path / "wholesum.duckdb")
    assert duckdb_warehouse.fetch_scalar("select n from mine") == 1

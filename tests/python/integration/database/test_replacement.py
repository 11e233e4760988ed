"""Appends and replacements keep what users have built on a dataset."""

import re

import pytest

from support.files_inputs import add_file, write_file
from support.json_families import export_records, get_ingest_error, ingest_and_wrap, ingest_json, trust_server
from wholesum.database.base import connect_database
from wholesum.database.long_text import insert_rows
from wholesum.database.swap.replacement import replace_table
from wholesum.database.table import Table

LONG_TEXT = "æ" * 5000


@pytest.fixture
def warehouse(make_warehouse, target):
    return trust_server(make_warehouse(target))


def list_indexes(warehouse):
    source = (
        "select index_name from duckdb_indexes()"
        if warehouse.target == "duckdb"
        else "select indexname from pg_indexes"
    )
    return sorted(name for name, in warehouse.fetch_all(source) if name.startswith("my_"))


def create_user_objects(warehouse, table):
    warehouse.execute(
        f"create schema if not exists main; create unique index my_index on {table} (id);"
        f" create view main.everything as select * from {table};"
        " create view main.nested as select * from main.everything"
    )
    if warehouse.target == "postgres":
        warehouse.execute(
            f"grant select on {table} to public; grant update (body) on {table} to pg_monitor with grant option;"
            f" alter table {table} add constraint my_check check (id > 0), enable row level security;"
            f" create policy my_policy on {table} for select using (id > 1)"
        )


def assert_user_objects(warehouse, table, expected_rows):
    assert list_indexes(warehouse) == ["my_index"]
    assert warehouse.fetch_all("select id, body from main.nested order by id") == expected_rows
    if warehouse.target == "postgres":
        assert warehouse.fetch_all(
            f"select has_table_privilege('public', '{table}', 'select'),"
            f" has_column_privilege('pg_monitor', '{table}', 'body', 'update with grant option'), relrowsecurity,"
            " (select count(*) from pg_policy where polrelid = pg_class.oid),"
            " (select count(*) from pg_constraint where conrelid = pg_class.oid)"
            f" from pg_class where oid = '{table}'::regclass"
        ) == [(True, True, True, 1, 1)]


def test_a_file_replacement_keeps_user_objects(warehouse):
    def replace_file(content, status=0):
        path = write_file(warehouse.project, "next.csv", content)
        return add_file(warehouse, path, "--name", "notes", "--replace", status=status)

    add_file(warehouse, write_file(warehouse.project, "notes.csv", "id,body\n1,a\n"))
    create_user_objects(warehouse, "main.notes")
    for content, body in [
        ("id,body\n1,b\n", "b"),
        (f"id,body,extra\n1,{LONG_TEXT},2\n", LONG_TEXT),
        ("extra,id,body\n2,1,c\n", "c"),
    ]:
        replace_file(content)
        assert_user_objects(warehouse, "main.notes", [(1, body)])
    warehouse.execute("drop view main.nested; drop view main.everything")
    (error,) = replace_file("other,body\n1,d\n", status=1)["errors"]
    assert error["code"] == "VIEWS-DEPEND" and re.search("my_index|my_check", error["message"])
    assert warehouse.fetch_all("select body from main.notes") == [("c",)]


def test_a_family_keeps_user_objects(warehouse):
    ingest_and_wrap(warehouse, "notes.ndjson", [{"id": 1, "body": "a"}])
    create_user_objects(warehouse, "notes_src.notes")
    schemas = ["notes_src", "notes_view", "notes_view_internal"]
    for schema in schemas:
        warehouse.execute(
            f"create table {schema}.my_table as select 1 as n;"
            f" create view {schema}.my_view as select * from notes_view.notes"
        )
    if warehouse.target == "postgres":
        warehouse.execute("create materialized view main.cached as select id from notes_view.notes")
    expected_rows = [(1, "a")]
    for number, body in [(2, "b"), (3, LONG_TEXT), (4, "c")]:
        ingest_json(
            warehouse, "more.ndjson", [{"id": number, "body": body, f"k{number}": 1}], "--name", "notes", "--append"
        )
        expected_rows.append((number, body))
        assert_user_objects(warehouse, "notes_src.notes", expected_rows)
    if warehouse.target == "postgres":
        assert warehouse.fetch_all("select id from main.cached") == [(1,)]
        warehouse.execute("drop materialized view main.cached")
    ingest_json(warehouse, "next.ndjson", [{"first": True, "id": 9, "body": "z"}], "--name", "notes", "--replace")
    assert_user_objects(warehouse, "notes_src.notes", [(9, "z")])
    for schema in schemas:
        assert warehouse.fetch_all(f"select n, id from {schema}.my_table, {schema}.my_view") == [(1, 9)]


@pytest.mark.parametrize("mode", ["--append", "--replace"])
def test_a_new_child_table_does_not_take_the_name_of_a_user_table(warehouse, mode):
    ingest_json(warehouse, "notes.ndjson", [{"id": 1}])
    warehouse.execute("create table notes_src.notes_child as select 1 as n")
    error = get_ingest_error(warehouse, "more.ndjson", [{"child": {"a": 1}}], "--name", "notes", mode)
    assert error["code"] == "NAME-TAKEN" and "notes_src.notes_child" in error["message"]
    assert warehouse.fetch_all("select n from notes_src.notes_child") == [(1,)]
    assert export_records(warehouse, "notes") == [{"id": 1}]


def test_replace_table_creates_empties_and_reshapes_a_table(warehouse):
    table = Table("new schema", "why?", {"id": "bigint", "body": "text"})
    with warehouse.activate() as home, connect_database(home, write=True) as database, database.transaction():
        for columns in table.columns, table.columns, {"other": "date"} | table.columns:
            replace_table(database, table._replace(columns=columns))
            assert database.stream(f"select * from {table.relation}")[0] == list(columns)
            insert_rows(database, table, [{"id": 1, "body": LONG_TEXT}])
            assert database.fetch_all(f"select body from {table.relation} where id = ?", 1) == [(LONG_TEXT,)]


def test_a_view_follows_columns_that_swap_positions(warehouse):
    add_file(warehouse, write_file(warehouse.project, "notes.csv", "a,b\n1,2\n"))
    warehouse.execute("create view main.mine as select * from main.notes")
    add_file(warehouse, write_file(warehouse.project, "next.csv", "b,a\n4,3\n"), "--name", "notes", "--replace")
    assert warehouse.fetch_all("select a, b from main.mine") == [(3, 4)]


def test_a_duckdb_view_that_no_longer_fits_is_kept_and_named(duckdb_warehouse):
    add_file(duckdb_warehouse, write_file(duckdb_warehouse.project, "notes.csv", "id,body\n1,a\n"))
    duckdb_warehouse.execute("create view main.mine as select body from main.notes")
    response = add_file(
        duckdb_warehouse,
        write_file(duckdb_warehouse.project, "next.csv", "id,other\n1,a\n"),
        "--name",
        "notes",
        "--replace",
    )
    assert any("main.mine was kept" in warning for warning in response["warnings"])
    assert duckdb_warehouse.fetch_scalar("select count(*) from duckdb_views() where view_name = 'mine'") == 1

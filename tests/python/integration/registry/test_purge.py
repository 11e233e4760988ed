import json

import duckdb
import pytest

from support.files_inputs import BUDGET, CONTACTS, PLANTED, add_file, find_files_containing, write_file, write_workbook
from support.json_families import trust_server
from wholesum.database.swap.duckdb_copy import copy_database

ANALYSTS_WORK = """
create schema "My work"; create schema unused;
create type mood as enum ('glad', 'it''s fine');
create table moods (m mood); insert into moods values ('it''s fine');
create sequence "My work".ids start 5;
create table "Keeps" ("select" int[], "a b" struct(x int), h hugeint);
insert into "Keeps" values ([1], {x: 2}, 3);
create table parent (id int primary key, twice int as (id * 2)); insert into parent values (1);
create table "My work"."A table" (id int default nextval('"My work".ids'), "N" int check ("N" > 0));
insert into "My work"."A table" ("N") values (7);
create table child (id int references parent (id)); insert into child values (1);
create index by_id on child (id);
/* made as dbt does */ create view wholesum."My work".draft (n) as select "N" from wholesum."My work"."A table";
alter view "My work".draft rename to final;
create macro "My work".plus(a, b := 3) as a + b;
create macro below(top) as table select * from "My work".final where n < top;
create view a_first as select "My work".plus(n) as n from below(9);
"""


def test_after_a_purge_no_file_holds_the_value(warehouse, tmp_path):
    trust_server(warehouse)
    add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET))
    add_file(warehouse, write_file(tmp_path, "contacts.csv", CONTACTS))
    add_file(warehouse, write_file(tmp_path, "contacts.csv", CONTACTS + "Voss,x\n"), "--replace")
    add_file(warehouse, write_file(tmp_path, "contacts.csv", CONTACTS + 'Voss,"x\n'), "--replace", status=1)
    add_file(warehouse, write_file(tmp_path, "failed.csv", CONTACTS + "a,b,c\n"), status=1)
    add_file(warehouse, write_file(tmp_path, "keyed.csv", f"n,{PLANTED}\n1, x\n"), "--header-row", "1")
    nested = write_file(tmp_path, "nested.json", json.dumps([{"people": [{"reach": PLANTED}], PLANTED: 1}]))
    artifacts = warehouse.home.path / "artifacts"
    warehouse.run("json", "ingest-and-wrap", "--input", nested, "--name", "nested", "--artifact-dir", artifacts)
    warehouse.run("files", "remove", "keyed")
    assert find_files_containing(artifacts, "planted")

    for _ in range(2):
        warehouse.run("files", "remove", "contacts", "failed", "keyed", "nested", "--purge")

    assert find_files_containing(warehouse.home.path, "planted") == []
    assert warehouse.fetch_all("select table_name from app.data_sources") == [("budget",)]
    assert warehouse.fetch_scalar("select count(*) from main.budget") == 2
    assert "ARCHIVE" not in warehouse.run("status", "--verify", "--json", status=None).stdout


def test_a_purge_under_postgres_clears_the_duckdb_file_too(duckdb_warehouse, postgres, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "contacts.csv", CONTACTS))
    assert "wholesum.duckdb" in find_files_containing(duckdb_warehouse.home.path, PLANTED)
    postgres.recreate_database("switched")
    duckdb_warehouse.env |= {"WHOLESUM_TARGET": "postgres", **postgres.get_environment("switched")}
    duckdb_warehouse.run("files", "remove", "contacts", "--purge")
    assert find_files_containing(duckdb_warehouse.home.path, PLANTED) == []


def test_analysts_objects_survive_a_purge(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "contacts.csv", CONTACTS))
    duckdb_warehouse.execute(ANALYSTS_WORK + "create view offices as select office from contacts")

    [warning] = duckdb_warehouse.run("files", "remove", "contacts", "--purge", "--json").json["warnings"]

    assert "main.offices" in warning
    assert "select office from contacts" in (duckdb_warehouse.home.path / "views-not-kept.sql").read_text()
    assert duckdb_warehouse.fetch_all("select * from a_first, parent, child, moods") == [(10, 1, 2, 1, "it's fine")]
    assert duckdb_warehouse.fetch_all('select * from "Keeps"') == [([1], {"x": 2}, 3)]
    assert duckdb_warehouse.fetch_all("select index_name from duckdb_indexes()") == [("by_id",)]
    assert duckdb_warehouse.fetch_scalar("select count(*) from duckdb_schemas() where schema_name = 'unused'") == 1
    duckdb_warehouse.execute('insert into "My work"."A table" ("N") values (8)')
    assert duckdb_warehouse.fetch_all('select * from "My work"."A table"') == [(5, 7), (6, 8)]
    with pytest.raises(Exception, match="CHECK"):
        duckdb_warehouse.execute('insert into "My work"."A table" ("N") values (0)')


def test_a_copy_takes_only_what_is_missing(tmp_path):
    old, new = tmp_path / "old.duckdb", tmp_path / "new.duckdb"
    with duckdb.connect(str(old)) as connection:
        connection.execute("create table a as select 1; create table b as select 1")
    with duckdb.connect(str(new)) as connection:
        connection.execute("create table a as select 2")
    assert copy_database(old, new) == {}
    with duckdb.connect(str(new)) as connection:
        assert connection.execute("show tables").fetchall() == [("a",), ("b",)]
        assert connection.execute("select * from a, b").fetchall() == [(2, 1)]


def test_one_sheet_cannot_be_purged_from_under_the_others(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_workbook(tmp_path, A=[["reach"], [PLANTED]], B=[["n"], [1]]))
    assert "main.book_b" in duckdb_warehouse.run("files", "remove", "book_a", "--purge", status=1).stderr
    assert duckdb_warehouse.fetch_scalar("select count(*) from app.data_sources") == 2
    duckdb_warehouse.run("files", "remove", "book_a", "book_b", "--purge")
    assert list(duckdb_warehouse.home.archive_path.glob("??/*")) == []

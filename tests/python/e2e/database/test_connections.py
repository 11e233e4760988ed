"""`query` never writes, no setting outlives a transaction, and no lock is awaited past `lock_wait_seconds`."""

import subprocess
import sys
from contextlib import closing, contextmanager

import psycopg2
import pytest

from support.files_inputs import write_file
from support.pgbouncer import run_pgbouncer
from wholesum.common.errors import WholesumError

WRITING_SQL = [
    "delete from items",
    "delete from items returning id",
    "with deleted as (delete from items returning id) select * from deleted",
    "set transaction read write; delete from items",
    "begin read write; delete from items; commit",
    "commit; delete from items",
    "select 1; commit; begin read write; delete from items; commit; select 1",
    "rollback; set default_transaction_read_only = off; commit; delete from items",
    "set session characteristics as transaction read write; commit; delete from items",
    "reset transaction_read_only; delete from items; commit",
    "select '\\'; commit; delete from items; commit; --'",
    "do $$ begin commit; set transaction read write; delete from items; commit; end $$",
    "explain analyze delete from items",
    "select * into copied from items",
    "copy items to '{directory}/notes.txt'",
]
DUCKDB_WRITING_SQL = [
    "copy items to '{database}' (use_tmp_file false)",
    "select 1; copy items to '{directory}/notes.txt'",
    "explain analyze copy items to '{directory}/notes.txt'",
    "set enable_external_access = true; copy items to '{directory}/notes.txt'",
    "export database '{directory}'",
    "attach '{directory}/other.duckdb' as other (read_write); create table other.copied as select 1",
    "set log_query_path = '{directory}/notes.txt'",
    "pragma enable_profiling; pragma profile_output = '{directory}/notes.txt'; select 1",
]
SESSION_SETTINGS = "select name, setting from pg_settings order by name"


def test_no_query_writes_a_table_or_a_file(warehouse, tmp_path):
    warehouse.execute("create table items as select 1 as id")
    write_file(tmp_path, "notes.txt", "unchanged")
    for template in WRITING_SQL + (DUCKDB_WRITING_SQL if warehouse.target == "duckdb" else []):
        sql = template.format(directory=tmp_path, database=warehouse.home.duckdb_path)
        output = warehouse.run("query", sql, "--json", status=None).json
        assert [error["code"] for error in output["errors"]] == ["QUERY-FAILED"], sql
        assert warehouse.fetch_all("select id from items") == [(1,)], sql
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "unchanged"}, sql


def test_a_function_that_leaves_read_only_mode_is_rolled_back(make_warehouse):
    warehouse = make_warehouse("postgres")
    warehouse.execute(
        "create table items as select 1 as id; create function delete_items() returns int language plpgsql as"
        " 'begin reset transaction_read_only; delete from items; return 1; end'"
    )
    warehouse.run("query", "select delete_items()", status=None)
    assert warehouse.fetch_all("select id from items") == [(1,)]
    with pytest.raises(WholesumError, match="read-only"):
        warehouse.fetch_all("delete from items returning id")


def test_statements_that_only_read_still_run(warehouse, tmp_path):
    warehouse.execute("create table items as select 1 as id")
    statements = ["select ';?%$$' as text; -- commit", "explain select * from items", "values (1)"]
    if warehouse.target == "duckdb":
        path = write_file(tmp_path, "ids.csv", "id\n1\n")
        statements += ["describe items", "show tables", "summarize items", f"select * from '{path}'"]
        statements += ["pivot items on id using count(*)", "pragma table_info('items')"]
    else:
        statements += ["show timezone", "table items"]
    for sql in statements:
        assert warehouse.run("query", sql, "--json").json["rows"], sql


def test_no_setting_reaches_another_client_of_pgbouncer(make_warehouse, postgres, tmp_path):
    warehouse = make_warehouse("postgres")
    database = warehouse.home.postgres_database
    warehouse.execute(f"alter database {database} set timezone = 'Europe/Oslo'")
    warehouse.execute(f"alter database {database} set standard_conforming_strings = off")
    prices, orders = write_file(tmp_path, "prices.csv", "item\ntea\n"), write_file(tmp_path, "orders.json", '{"id": 1}')
    commands = [
        ["files", "add", prices, "--description", "a\\"],
        ["json", "ingest", "--input", orders, "--artifact-dir", tmp_path],
        ["query", "select set_config('work_mem', '77MB', false)"],
        ["query", "set work_mem = '77MB'"],
        ["query", "select 1 / 0"],
        ["files", "list"],
        ["status", "--verify"],
    ]
    with run_pgbouncer(postgres, tmp_path) as port:
        warehouse.env["PGPORT"] = str(port)
        with closing(psycopg2.connect(host="127.0.0.1", port=port, user="wholesum", dbname=database)) as other_client:
            other_client.autocommit = True
            cursor = other_client.cursor()
            cursor.execute(SESSION_SETTINGS)
            expected = set(cursor.fetchall())
            for command in commands:
                warehouse.run(*command, status=None)
                cursor.execute(SESSION_SETTINGS)
                assert expected <= set(cursor.fetchall()), command
                # The other client's time zone must not reach Wholesum either.
                assert str(warehouse.fetch_scalar("select timestamptz '2020-01-01 00:00+00'")) == "2020-01-01 00:00:00"
        assert warehouse.fetch_all("select description from app.data_sources where table_name = 'prices'") == [("a\\",)]
        assert warehouse.fetch_scalar("select count(*) from orders_src.orders") == 1


@contextmanager
def open_reader_transaction(warehouse, postgres, relation="main.prices"):
    """The reader gives up after 30 seconds, so that a load with no timeout fails the test and does not hang."""
    if warehouse.target == "postgres":
        with closing(psycopg2.connect(postgres.get_url(warehouse.home.postgres_database))) as reader:
            reader.cursor().execute(f"set idle_in_transaction_session_timeout = '30s'; select * from {relation}")
            yield
        return
    script = "import duckdb, sys; reader = duckdb.connect(sys.argv[1], True); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, warehouse.home.duckdb_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        yield


@pytest.mark.parametrize("timeout", ["0", "0.2"])
def test_a_reader_blocks_a_load_only_for_lock_wait_seconds(warehouse, postgres, tmp_path, timeout):
    warehouse.run("files", "add", write_file(tmp_path, "prices.csv", "item\ntea\n"))
    replace = ["files", "add", write_file(tmp_path, "prices.csv", "price\n2\n"), "--replace", "--json"]
    warehouse.env["WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS"] = timeout
    with open_reader_transaction(warehouse, postgres):
        assert [error["code"] for error in warehouse.run(*replace, status=1).json["errors"]] == ["WAREHOUSE-BUSY"]
    assert warehouse.fetch_all("select * from main.prices") == [("tea",)]
    warehouse.run(*replace)
    assert warehouse.fetch_all("select price from main.prices") == [(2,)]
    assert warehouse.fetch_all("select status from app.data_sources") == [("completed",)]


def test_a_reader_blocks_a_removal_or_a_json_replacement_only_for_lock_wait_seconds(make_warehouse, postgres, tmp_path):
    warehouse = make_warehouse("postgres")
    ingest = ["json", "ingest-and-wrap", "--artifact-dir", tmp_path, "--input"]
    warehouse.run(*ingest, write_file(tmp_path, "orders.json", '{"id": 1}'))
    warehouse.env["WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS"] = "0.2"
    replace = [*ingest, write_file(tmp_path, "orders.json", '{"code": "a"}'), "--replace"]
    for command in (replace, ["files", "remove", "orders_src.orders"]):
        with open_reader_transaction(warehouse, postgres, "orders_view.orders"):
            errors = warehouse.run(*command, "--json", status=1).json["errors"]
            assert [error["code"] for error in errors] == ["WAREHOUSE-BUSY"]
        assert warehouse.fetch_all("select id from orders_src.orders") == [(1,)]

"""Long text through the commands, in every input format."""

import csv
import json
import random
import tarfile
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import psycopg2
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.files_inputs import add_file, find_files_containing, write_file, write_workbook
from support.json_families import (
    export_records,
    ingest_and_wrap,
    ingest_json,
    list_columns,
    query_records,
    trust_server,
)
from support.loopback import serve_loopback
from support.marks import mark_long_on
from support.wfs_servers import Service
from wholesum.database.base import connect_database
from wholesum.database.long_text import get_storage_relation

# Written by release 1: 2,000 records of 5 kB, then an append that the journal committed and the database did not.
# Never regenerate it with later code.
BLOCKED_HOME = Path(__file__).with_name("stored") / "format_1_blocked.tar.xz"
TEXTS = ["blåbær €😀 " * 700 + "end", "short", "x" * 4001]


@pytest.fixture
def warehouse(make_warehouse, target):
    return trust_server(make_warehouse(target))


def build_records(count, first=0):
    return [{"n": number, "t": f"{number} " + "æ word " * 625} for number in range(first, first + count)]


def assert_no_long_strings(warehouse):
    """No table of a DuckDB file has a string that DuckDB would mishandle."""
    if warehouse.target == "duckdb":
        for (table,) in warehouse.fetch_all(
            """select '"' || schema_name || '"."' || table_name || '"' from duckdb_tables()"""
        ):
            size = "try_cast(regexp_extract(stats, 'Max String Length: (\\d+)', 1) as bigint)"
            assert (
                warehouse.fetch_scalar(f"select coalesce(max({size}), 0) from pragma_storage_info(?)", table) <= 4000
            ), table


def list_relation_names(warehouse, part):
    sql = "select table_schema || '.' || table_name from information_schema.tables"
    return [name for name, in warehouse.fetch_all(sql) if part in name]


@pytest.mark.long
def test_a_family_of_long_texts_supports_every_command(warehouse, postgres):
    records, appended = build_records(2000), {"n": 2000, "t": "short", "added": [None]}
    response = ingest_and_wrap(warehouse, "notes.ndjson", records, "--verify")
    assert (
        pq.read_table(warehouse.project / response["artifacts"]["parquetFiles"][0])["t"][7].as_py() == records[7]["t"]
    )
    assert export_records(warehouse, "notes") == records
    ingest_json(warehouse, "more.ndjson", [appended], "--name", "notes", "--append", "--verify")
    assert export_records(warehouse, "notes") == query_records(warehouse, "notes") == [*records, appended]
    assert list_columns(warehouse, "notes_src", "notes") == ["_id", "n", "t", "added|array"]
    add_file(warehouse, write_file(warehouse.project, "other.csv", "a\n1\n"))
    assert_no_long_strings(warehouse)

    postgres.recreate_database("long_text_push")
    trusted_server = warehouse.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"127.0.0.1:{postgres.port}"
    url = f"postgresql://wholesum@{trusted_server}/long_text_push"
    dataset_id = warehouse.fetch_scalar("select id from app.data_sources where original_filename = 'notes.ndjson'")
    warehouse.run("files", "push", dataset_id, "--to", url)
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("select t from notes_src.notes order by _id")
        assert [text for text, in cursor] == [record["t"] for record in [*records, appended]]

    replacement = [{"t": "replacement marker " * 300}]
    ingest_json(warehouse, "next.ndjson", replacement, "--name", "notes", "--replace")
    assert export_records(warehouse, "notes") == query_records(warehouse, "notes") == replacement
    dataset_id = warehouse.fetch_scalar("select id from app.data_sources where original_filename = 'next.ndjson'")
    warehouse.run("files", "remove", dataset_id, "--purge")
    assert not list_relation_names(warehouse, "notes")
    assert not find_files_containing(warehouse.home.path, "replacement marker")


@mark_long_on("postgres")
def test_long_text_can_first_occur_in_an_append(warehouse):
    first = [{"t": "short", "items": [{"u": ""}], "k" * 5000: 1}]
    second = [{"t": TEXTS[0], "items": [{"u": TEXTS[0]}, {"u": None}]}, {"t": "ø" * 3_000_000}]
    third = [{"t": "", "items": [{"u": TEXTS[2], "inner": [1]}, 5]}]
    fourth = [{"items": []}]
    ingest_and_wrap(warehouse, "notes.ndjson", first)
    for number, records in enumerate([second, third, fourth]):
        ingest_json(warehouse, f"{number}.ndjson", records, "--name", "notes", "--append", "--verify")
    assert export_records(warehouse, "notes") == query_records(warehouse, "notes") == first + second + third + fourth
    assert warehouse.fetch_scalar("select max(length(t)) from notes_view.notes") == 3_000_000
    assert_no_long_strings(warehouse)


@pytest.mark.long
def test_the_memory_limit_allows_for_large_values(duckdb_warehouse):
    duckdb_warehouse.env["WHOLESUM_JSON_DUCKDB_MEMORY_MB"] = "1"
    text = random.Random(0).randbytes(50_000).hex()
    records = [{"t": text[number:]} for number in range(900)]
    ingest_json(duckdb_warehouse, "notes.ndjson", records, "--verify")
    assert export_records(duckdb_warehouse, "notes") == records


@mark_long_on("postgres")
def test_every_file_format_keeps_long_text(warehouse):
    directory, rows = warehouse.project, [("id", "body"), *enumerate(TEXTS)]
    with (directory / "plain.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    pq.write_table(
        pa.table({"id": range(3), "body": pa.array(TEXTS, pa.large_string())}), directory / "columnar.parquet"
    )
    geometry = {"type": "LineString", "coordinates": [[10 + step / 1024, 60.5] for step in range(1000)]}
    features = [
        {"type": "Feature", "properties": {"id": n, "body": text}, "geometry": geometry} for n, text in rows[1:]
    ]
    write_file(directory, "shapes.geojson", json.dumps({"type": "FeatureCollection", "features": features}))
    write_workbook(directory, "book.xlsx", sheet=rows)
    datasets = [
        add_file(warehouse, directory / name, "--description", "d" * 5000)["datasets"][0]
        for name in ("plain.csv", "columnar.parquet", "book.xlsx", "shapes.geojson")
    ]
    with serve_loopback(Service(features)) as url:
        datasets += warehouse.run("files", "add-wfs", url, "--json").json["datasets"]
    relations = [f"{dataset['schema_name']}.{dataset['table_name']}" for dataset in datasets]
    for relation in relations:
        assert warehouse.fetch_all(f"select id, body from {relation} order by id") == rows[1:]
    for relation in relations[-2:]:
        value = warehouse.fetch_scalar(f"select cast(geometry as text) from {relation}")
        assert json.loads(value) == geometry
    assert warehouse.fetch_scalar("select max(length(description)) from app.data_sources") == 5000
    assert_no_long_strings(warehouse)
    warehouse.run("files", "remove", datasets[0]["id"])
    assert not list_relation_names(warehouse, "plain")


@pytest.mark.long
def test_rebuild_validate_and_verify_accept_long_text(warehouse):
    records = build_records(20)
    ingest_and_wrap(warehouse, "notes.ndjson", records)
    add_file(warehouse, write_file(warehouse.project, "plain.csv", f"id,body\n1,{TEXTS[0]}\n"))
    warehouse.execute("create view main.mine as select t from notes_src.notes")
    with warehouse.activate() as home, connect_database(home, write=True) as database:
        database.execute(f"create index my_index on {get_storage_relation(database, 'notes_src', 'notes')} (n)")
    warehouse.run("rebuild")
    indexes = "duckdb_indexes() where index_name" if warehouse.target == "duckdb" else "pg_indexes where indexname"
    assert warehouse.fetch_scalar(f"select count(*) from {indexes} = 'my_index'") == 1
    assert export_records(warehouse, "notes") == records
    assert warehouse.fetch_scalar("select count(*) from main.mine") == 20
    assert warehouse.fetch_scalar("select body from main.plain") == TEXTS[0]
    warehouse.run("validate")
    warehouse.run("status", "--verify")
    assert_no_long_strings(warehouse)


@pytest.mark.long
def test_a_notebook_cannot_destroy_long_text(duckdb_warehouse):
    rng = random.Random(0)
    records = [{"n": number, "t": rng.randbytes(2500).hex()} for number in range(2000)]
    ingest_json(duckdb_warehouse, "notes.ndjson", records)
    with closing(duckdb.connect(str(duckdb_warehouse.home.duckdb_path))) as connection:
        tables = [
            f'"{schema}"."{name}"'
            for schema, name in connection.execute(
                "select table_schema, table_name from information_schema.tables where table_name like '%notes'"
            ).fetchall()
        ]
        for table in tables * 4:
            with suppress(duckdb.BinderException):
                connection.execute(f"update {table} set t = t, n = n")
            connection.execute("checkpoint")
    assert duckdb_warehouse.fetch_all("select n, t from notes_src.notes order by _id") == [
        tuple(record.values()) for record in records
    ]


def test_a_blocked_release_1_home_is_migrated(duckdb_warehouse):
    with tarfile.open(BLOCKED_HOME) as archive:
        archive.extractall(duckdb_warehouse.home.path)
    duckdb_warehouse.execute(
        "create index by_n on notes_src.d (n); create view main.mine as select * from notes_src.d;"
        " create table notes_src.analysis as select 1 as n"
    )
    assert export_records(duckdb_warehouse, "notes") == build_records(2000)
    add_file(duckdb_warehouse, write_file(duckdb_warehouse.project, "other.csv", "a\n1\n"))
    assert (
        export_records(duckdb_warehouse, "notes")
        == query_records(duckdb_warehouse, "notes", "d")
        == [*build_records(2000), {"n": 2000, "t": "short"}]
    )
    assert duckdb_warehouse.fetch_all("select count(*), max(length(t)) from main.mine") == [(2001, 4380)]
    assert duckdb_warehouse.fetch_all("select index_name from duckdb_indexes()") == [("by_n",)]
    assert duckdb_warehouse.fetch_all("select n from notes_src.analysis") == [(1,)]
    assert_no_long_strings(duckdb_warehouse)

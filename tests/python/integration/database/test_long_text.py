"""The storage of long text, below the commands."""

import random
from contextlib import contextmanager
from itertools import permutations

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wholesum.database import long_text
from wholesum.database.base import connect_database
from wholesum.database.schema import Table, ensure_tables, load_raw_tables
from wholesum.landing.pipeline import RunPipeline
from wholesum.landing.resources import TableBatch

TABLE = Table("main", "a b.c", {"id": "bigint", "body": "text", "Other note": "text"})
# Characters of 2, 3 and 4 bytes at every offset around the end of a part, and the sizes around the threshold.
BOUNDARY_TEXTS = [
    *("x" * offset + character * 3000 for character in "æ€😀" for offset in range(4)),
    *("y" * size for size in (0, 1, 3999, 4000, 4001, 4095, 4096, 8000, 8001)),
    None,
    "'\\\"[,]?" * 1000,
    None,
    "",
]


@contextmanager
def open_transaction(warehouse):
    warehouse.home.path.mkdir(exist_ok=True)
    with warehouse.activate() as home, connect_database(home, write=True) as database, database.transaction():
        ensure_tables(database, [load_raw_tables()["landing", "_dlt_loads"], TABLE])
        yield database


def load_rows(warehouse, *jobs, table=TABLE):
    with open_transaction(warehouse) as database:
        pipeline = RunPipeline(warehouse.home, "files", "run", warehouse.home.path)
        for rows in jobs:
            pipeline.add_batch(TableBatch(table, rows))
        pipeline.load(database)


def build_rows(texts, column="body", first_id=0):
    return [{"id": number, column: text} for number, text in enumerate(texts, first_id)]


def read_texts(warehouse, column="body"):
    return [row[0] for row in warehouse.fetch_all(f'select "{column}" from {TABLE.relation} order by id')]


def list_unsplit_segments(warehouse):
    with warehouse.activate() as home, connect_database(home) as database:
        storage = long_text.get_storage_relation(database, TABLE.schema, TABLE.name)
        sql = "select regexp_extract(stats, 'Max String Length: (\\d+)', 1) from pragma_storage_info(?)"
        return [row for row in database.fetch_all(sql, storage) if int(row[0] or 0) > 4000]


@pytest.mark.parametrize("source", ["package", "parquet", "statement"])
def test_text_is_equal_at_every_part_boundary(warehouse, tmp_path, source):
    rows = build_rows(BOUNDARY_TEXTS)
    if source == "statement":
        with open_transaction(warehouse) as database:
            long_text.insert_rows(database, TABLE, rows)
    elif source == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows.parquet", row_group_size=1)
        load_rows(warehouse, tmp_path / "rows.parquet")
    else:
        load_rows(warehouse, rows)
    assert read_texts(warehouse) == BOUNDARY_TEXTS
    assert warehouse.target == "postgres" or not list_unsplit_segments(warehouse)


def test_text_just_below_4096_bytes_is_not_garbled(duckdb_warehouse):
    rng, endings = random.Random(1), ["xyz", "€", "ab", "", "qæ"]
    texts = [
        ("abcdefgh" * 600)[rng.randrange(8) :][: rng.randrange(4050, 4093)] + rng.choice(endings) for _ in range(2000)
    ]
    load_rows(duckdb_warehouse, build_rows(texts))
    assert read_texts(duckdb_warehouse) == texts


def test_short_text_stays_in_a_plain_table(duckdb_warehouse):
    load_rows(duckdb_warehouse, build_rows(["x" * 4000]))
    duckdb_warehouse.execute(f"update {TABLE.relation} set body = 'changed'")
    assert read_texts(duckdb_warehouse) == ["changed"]


def test_columns_convert_when_long_text_first_arrives(warehouse):
    short, long = ["a", "", None], "æ" * 5000
    load_rows(warehouse, build_rows(short))
    warehouse.execute(f"create view main.mine as select * from {TABLE.relation}")
    load_rows(
        warehouse, build_rows(["b"], first_id=3), build_rows([long], first_id=4), build_rows([long], "Other note", 5)
    )
    load_rows(warehouse, build_rows(["c"], "added", 6), table=TABLE._replace(columns=TABLE.columns | {"added": "text"}))
    assert read_texts(warehouse) == [*short, "b", long, None, None]
    assert read_texts(warehouse, "Other note") == [*[None] * 5, long, None]
    assert list(warehouse.fetch_records(f"select * from {TABLE.relation}")[0]) == [*TABLE.columns, "added"]
    with open_transaction(warehouse) as database:
        long_text.delete_rows(database, TABLE.schema, TABLE.name, "length(body) > 100 or id = 0")
    assert read_texts(warehouse) == ["", None, "b", None, None]


def test_indexes_move_to_the_storage_table(duckdb_warehouse, caplog):
    load_rows(duckdb_warehouse, build_rows(["a"]))
    duckdb_warehouse.execute(
        f'create unique index "by id" on {TABLE.relation} (id); create index by_body on {TABLE.relation}(BODY)'
    )
    load_rows(duckdb_warehouse, build_rows(["x" * 5000], first_id=1))
    assert duckdb_warehouse.fetch_all("select index_name from duckdb_indexes()") == [("by id",)]
    assert "Dropped the index by_body (BODY)" in caplog.text
    with pytest.raises(Exception, match="(?i)constraint"):
        load_rows(duckdb_warehouse, build_rows(["again"]))


def test_tables_of_different_widths_can_be_joined(warehouse):
    narrow = Table("main", "narrow", {"id": "bigint", "body": "text"})
    for table in TABLE, narrow:
        load_rows(warehouse, build_rows(["x" * 5000]), table=table)
    for left, right in permutations([TABLE.relation, narrow.relation]):
        assert warehouse.fetch_scalar(f"select count(*) from {left} as l inner join {right} as r on l.id = r.id") == 1


def test_a_table_is_dropped_with_its_storage(warehouse):
    load_rows(warehouse, build_rows(["x" * 5000]))
    with open_transaction(warehouse) as database:
        long_text.drop_table(database, TABLE.schema, TABLE.name)
        assert not [name for _, name in database.list_relations() if TABLE.name in name]


@pytest.mark.long
def test_appends_keep_the_file_near_the_size_of_the_text(duckdb_warehouse, monkeypatch):
    monkeypatch.setattr(long_text, "MAX_ROW_GROUP_BYTES", 1)
    rng, append_count = random.Random(0), 40
    for number in range(append_count):
        load_rows(duckdb_warehouse, build_rows([rng.randbytes(2500).hex() for _ in range(200)], first_id=200 * number))
        if not number:
            duckdb_warehouse.execute('create unique index by_id on raw_long_text."main.a b.c" (id)')
    assert duckdb_warehouse.fetch_all(f"select count(*), sum(length(body)) from {TABLE.relation}") == [
        (8000, 40_000_000)
    ]
    assert duckdb_warehouse.home.duckdb_path.stat().st_size < 1.5 * append_count * 1_000_000

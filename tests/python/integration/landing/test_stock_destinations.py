"""Sources from `create_source` in a user's own dlt pipeline."""

import json
from datetime import date
from decimal import Decimal

import dlt
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from support.stock_destinations import STOCK_DESTINATION_NAMES, StockDestination
from wholesum.database.schema import Table
from wholesum.landing.active_destination import ActiveDestination, get_active_destination
from wholesum.landing.resources import TableBatch, create_source

PARENTS = Table("raw", "parents", {"id": "integer"})
CHILDREN = Table("raw", "children", {"id": "integer", "text": "text"})
# DuckDB reads this literal as a decimal, and converts that to another double.
RATIO = 94.52706955539223
TEXTS = ["007", "2020-01-02T03:04:05Z", "it's \\n \\ {x} %s ?", "a\r\nb\u2028\t", "", "x\uf026", "\uf026", "æ😀"]


@pytest.fixture(params=STOCK_DESTINATION_NAMES)
def destination(request, tmp_path):
    server = request.getfixturevalue("postgres") if request.param == "postgres" else None
    return StockDestination(request.param, tmp_path, server)


def make_source(*batches, tables=None):
    return create_source("sample", tables or [batches[0].table], lambda: batches)


def test_values_and_names_are_preserved(destination, tmp_path):
    columns = {"a|n": "boolean", "a_n": "bigint", "aln": "text", "{Blå}": "date", "_dlt_id": "text", "parts": "text[]"}
    table = Table(
        "raw", "name", columns | {"wide": "decimal(38,20)", "price": "decimal(9,2)", "ratio": "double precision"}
    )
    arrays = {
        "a|n": [True],
        "a_n": [2**63 - 1],
        "aln": ["7"],
        "{Blå}": [date(1861, 3, 17)],
        "_dlt_id": ["mine"],
        "parts": [["a'\"\\", "b\n"]],
        "wide": pa.array([Decimal("1e-20")], pa.decimal128(38, 20)),
        "price": pa.array([Decimal("1.25")], pa.decimal128(9, 2)),
        "ratio": [RATIO],
    }
    pq.write_table(pa.table(arrays), tmp_path / "job.parquet")
    children = TableBatch(CHILDREN._replace(name="Child[]"), [{"id": i, "text": text} for i, text in enumerate(TEXTS)])

    destination.run(
        make_source(TableBatch(table, tmp_path / "job.parquet"), children, tables=[Table("raw", "name", {})])
    )

    [row] = destination.read_rows("name")
    parts = row.pop("parts")
    assert (json.loads(parts) if isinstance(parts, str) else parts) == arrays["parts"][0]
    assert (str(row.pop("_blax")), Decimal(row.pop("price"))) == ("1861-03-17", Decimal("1.25"))
    assert row == {
        "a_n_2": True,
        "a_n": 2**63 - 1,
        "aln": "7",
        "x_dlt_id": "mine",
        "wide": f"0.{1:020}",
        "ratio": RATIO,
    }
    assert [row["text"] for row in destination.read_rows("childxx")] == TEXTS


def test_a_later_load_does_not_reuse_the_name_of_another_column(tmp_path):
    destination = StockDestination("duckdb", tmp_path)
    for name in ("名", "姓", "名"):
        destination.run(make_source(TableBatch(Table("raw", "people", {name: "text"}), [{name: name}])))
    assert [list(row.values()) for row in destination.read_rows("people")] == [["名", None], [None, "姓"], ["名", None]]


def test_one_parse_feeds_the_selected_resources(tmp_path):
    calls = []

    def read_batches():
        calls.append(get_active_destination())
        yield TableBatch(PARENTS, [{"id": 1}])
        yield TableBatch(CHILDREN, [{"id": 2}])

    source = create_source("sample", [PARENTS, CHILDREN], read_batches)
    assert list(source.resources) == ["parents", "children"]
    assert source.children.table_schema()["columns"]["id"]["data_type"] == "bigint"
    assert list(source) == [{"id": 1}, {"id": 2, "text": None}]
    assert calls == [ActiveDestination("iteration", is_local=True)]

    destination = StockDestination("filesystem", tmp_path)
    for _ in range(2):
        destination.run(source.with_resources("children"), write_disposition="replace")
    assert (destination.read_rows("parents"), destination.read_rows("children")) == ([], [{"id": 2}])
    assert len(calls) == 3


@pytest.mark.parametrize(
    "sql_type, value, message",
    [
        ("text", "a\0b", "NUL"),
        ("text", "\uf02612", "type marker"),
        ("text[]", ["a", "\uf02cb"], "type marker"),
        ("double precision", float("nan"), "NaN"),
    ],
)
def test_a_value_that_dlt_would_alter_is_rejected(sql_type, value, message):
    source = make_source(TableBatch(Table("raw", "values", {"v": sql_type}), [{"v": value}]))
    with pytest.raises(Exception, match=f"Column v of values contains .*{message}"):
        list(source)


def find_destination(tmp_path, name, run_credentials=None, **options):
    """Return what a source sees. Its extraction fails, so nothing is loaded."""
    destinations = []

    def read_batches():
        destinations.append(get_active_destination())
        raise ValueError("stop")

    pipeline = dlt.pipeline("probe", str(tmp_path), destination=name, **options)
    with pytest.raises(PipelineStepFailed, match="stop"):
        pipeline.run(create_source("sample", [PARENTS], read_batches), credentials=run_credentials)
    pipeline.deactivate()
    return destinations[0]


def test_a_source_sees_the_destination(tmp_path, monkeypatch, postgres):
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("RESTORE_FROM_DESTINATION", "false")
    assert find_destination(tmp_path / "a", "duckdb", credentials=str(tmp_path / "a.duckdb")).is_local
    assert find_destination(tmp_path / "b", "dummy") == ActiveDestination("dummy")

    monkeypatch.setenv("PROBE__DESTINATION__FILESYSTEM__BUCKET_URL", str(tmp_path))
    assert find_destination(tmp_path / "d", "filesystem").is_local
    monkeypatch.setenv("PROBE__DESTINATION__FILESYSTEM__BUCKET_URL", "memory://bucket/path")
    assert find_destination(tmp_path / "d", "filesystem") == ActiveDestination("memory://bucket")

    url = f"postgresql://wholesum:unused@127.0.0.1:{postgres.port}"
    monkeypatch.setenv("DESTINATION__POSTGRES__CREDENTIALS", f"{url}/configured")
    expected = {"user": "wholesum", "host": "127.0.0.1", "port": str(postgres.port), "dbname": "configured"}
    assert find_destination(tmp_path / "e", "postgres") == ActiveDestination("postgres", False, expected)
    assert find_destination(tmp_path / "e", "postgres", f"{url}/passed").postgres_parameters["dbname"] == "passed"

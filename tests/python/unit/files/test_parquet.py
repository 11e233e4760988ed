import json
from datetime import datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.typed_reading import read_typed_file
from wholesum.common.errors import WholesumError
from wholesum.files.readers import parquet

UUID_TEXT = "550e8400-e29b-41d4-a716-446655440000"


@pytest.fixture(autouse=True)
def use_small_batches(monkeypatch):
    monkeypatch.setattr(parquet, "MAX_BATCH_ROWS", 2)


def test_int96_keeps_its_range_and_its_nanoseconds(tmp_path):
    instants = [datetime(9999, 12, 31), None, datetime(1950, 6, 1, 10, 30, 0, 449)]
    columns = {
        "pair": [{"a": 1, "b": [instants[2], None]}, None, {"a": 2, "b": instants[:1]}],
        "wide": instants,
        "fine": pa.array([0, None, -1], pa.timestamp("ns")),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    columns, _, warnings = read_typed_file(tmp_path / "t.parquet")
    assert columns["wide"] == instants
    assert [text and json.loads(text)["b"] for text in columns["pair"]] == [
        ["1950-06-01 10:30:00.000449", None],
        None,
        ["9999-12-31 00:00:00.000000"],
    ]
    assert columns["fine"] == ["1970-01-01 00:00:00.000000000", None, "1969-12-31 23:59:59.999999999"]
    assert len(warnings) == 1 and "Column fine stays text" in warnings[0]


def test_a_year_outside_the_portable_range_is_text(tmp_path):
    pq.write_table(pa.table({"day": pa.array([0, 2**31 - 1, 2_932_897], pa.date32())}), tmp_path / "t.parquet")
    assert read_typed_file(tmp_path / "t.parquet").columns == {"day": ["1970-01-01", "infinity", "10000-01-01"]}


def test_annotated_and_non_finite_values_at_any_depth(tmp_path):
    with duckdb.connect() as connection:
        connection.execute(
            f"""copy (select
                {{'id': uuid '{UUID_TEXT}', 'until': date 'infinity', 'x': ['nan', '-inf', null, '1.5']::real[]}} a,
                uuid '{UUID_TEXT}' id, interval '14 months 2 days 3500 milliseconds' span,
                map(['k'], [0.1::float]) pairs
            ) to '{tmp_path}/t.parquet'"""
        )
    row = {name: values[0] for name, values in read_typed_file(tmp_path / "t.parquet").columns.items()}
    assert json.loads(row.pop("a")) == {"id": UUID_TEXT, "until": "infinity", "x": ["NaN", "-Infinity", None, 1.5]}
    assert row == {"id": UUID_TEXT, "span": "14 months 2 days 00:00:03.500", "pairs": '[["k", 0.1]]'}


def test_nested_nulls_and_lists_round_trip(tmp_path):
    columns = {
        "lists": pa.array([[[1], []], None, [None, [2, 3]]]),
        "structs": pa.array([{"a": None}, None, {"a": {"b": ""}}]),
        "fixed": pa.array([[1, 2], [3, 4], [5, None]], pa.list_(pa.int8(), 2)),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    for name, texts in read_typed_file(tmp_path / "t.parquet").columns.items():
        assert [text and json.loads(text) for text in texts] == columns[name].to_pylist()


def test_a_column_name_that_is_not_utf8_is_rejected(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"beta": [1]}), path, store_schema=False)
    path.write_bytes(path.read_bytes().replace(b"beta", b"b\xe5ta"))
    with pytest.raises(WholesumError) as error:
        read_typed_file(path)
    assert error.value.code == "BAD-PARQUET"

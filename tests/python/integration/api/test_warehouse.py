import logging
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import wholesum
from support.demo import load_demo
from wholesum import Warehouse

TYPED_QUERY = """
select 'a' as label, cast(1 as bigint) as amount, cast(0.5 as double precision) as share, true as is_final,
    date '2020-01-02' as day, cast('2020-01-02 03:00:00+01' as timestamptz) as instant
"""


@pytest.fixture
def api(warehouse):
    warehouse.execute("create table amounts as select * from (values (9007199254740992), (1)) as v (amount)")
    with warehouse.activate() as home:
        yield Warehouse(home.path, home.target)


def test_a_query_has_the_same_arrow_types_on_both_databases_and_without_rows(api):
    result = api.query(TYPED_QUERY)
    assert result.rows == [("a", 1, 0.5, True, date(2020, 1, 2), datetime(2020, 1, 2, 2, tzinfo=UTC))]
    expected = [pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.timestamp("us", "UTC")]
    assert result.to_arrow().schema.types == expected
    assert api.query(f"{TYPED_QUERY} where false;").to_arrow().schema.types == expected


def test_numbers_stay_exact_and_rows_stay_in_order(api):
    assert api.query("select sum(amount) as a, cast(2.5 as decimal(9, 2)) as a from amounts").rows == [
        (2**53 + 1, Decimal("2.5"))
    ]
    result = api.query("select sum(amount) * 10000 as total from amounts group by amount order by amount desc -- end")
    assert result.to_pandas()["total"].tolist() == [2**53 * 10000, 10000]


def test_a_query_that_writes_or_fails_raises_an_input_error(api, tmp_path):
    for sql in (
        "delete from amounts",
        "select 1; delete from amounts",
        f"copy amounts to '{tmp_path}/amounts.csv'",
        "select * from absent",
        "select cast('x' || amount as integer) from amounts",
        "select date '12000-01-01'",
    ):
        with pytest.raises(wholesum.InputError) as raised:
            api.query(sql).to_dicts()
        assert raised.value.code == "QUERY-FAILED", sql
    assert len(api.query("select * from amounts")) == 2 and not list(tmp_path.iterdir())


def test_no_call_keeps_the_database_locked(api, warehouse):
    result = api.query("select * from amounts")
    with api.stream_query("select amount from amounts order by 1") as (columns, rows):
        assert (columns, next(rows)) == (["amount"], (1,))
    warehouse.execute("delete from amounts")
    assert len(result.rows) == 2


def test_a_blocked_gate_raises_from_build_and_is_returned_by_get_status(duckdb_warehouse, caplog):
    load_demo(duckdb_warehouse, is_catalog_fixed=False, build=False)
    api = Warehouse(duckdb_warehouse.home.path)
    with pytest.raises(wholesum.DataQualityError, match="Elsparkesykkel") as raised, caplog.at_level(logging.INFO):
        api.build("tag:fire", exclude="test_type:generic", variables={"fire_posture": "strict"})
    nodes = pickle.loads(pickle.dumps(raised.value)).result.nodes
    assert "success" in {node.status for node in nodes} and not [node for node in nodes if "ig_act" in node.unique_id]
    assert any(record.name.startswith("wholesum.") for record in caplog.records)

    status = api.get_status()
    assert not status.is_healthy and raised.value.code in [error.code for error in status.errors]
    with pytest.raises(wholesum.WholesumError):
        status.raise_for_errors()


def test_a_new_project_has_an_empty_healthy_warehouse(tmp_path):
    api = Warehouse(Warehouse.init_project(str(tmp_path / "project")) / "warehouse")
    status = api.get_status(verify=True)
    assert (status.is_healthy, status.run_count, status.archive, status.contents) == (True, 0, (0, 0), None)
    assert status.reconciliation.to_arrow().schema.types == [pa.string(), pa.string(), pa.int64()]
    with pytest.raises(wholesum.NotFoundError):
        api.query("select 1")
    with pytest.raises(wholesum.UsageError):
        api.build(dbt_arguments=["--target", "postgres"])
    with pytest.raises(wholesum.ConflictError):
        Warehouse.init_project(tmp_path / "project")

import pickle
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from wholesum import InputError, QueryResult
from wholesum.api.results import ArrowQueryResult

COLUMNS = {"name": "text", "count": "bigint", "day": "date", "share": "double", "is_final": "boolean"}


@pytest.mark.parametrize("rows", [[], [(None,) * 5], [("a", 1, date(2020, 1, 1), Decimal("0.5"), True)]])
def test_declared_types_do_not_depend_on_the_rows(rows):
    result = QueryResult(COLUMNS, rows)
    assert result.to_arrow().schema.types == [pa.string(), pa.int64(), pa.date32(), pa.float64(), pa.bool_()]
    assert list(map(str, result.to_pandas().dtypes)) == ["object", "Int64", "object", "float64", "boolean"]
    assert len(result) == len(result.to_pandas()) == len(rows)


def test_pandas_keeps_large_integers_beside_nulls_and_distant_timestamps():
    frame = QueryResult(["id", "valid_to"], [(2**60 + 1, datetime(9999, 12, 31)), (None, None)]).to_pandas()
    assert (frame["id"][0], frame["valid_to"][0]) == (2**60 + 1, datetime(9999, 12, 31))


def test_decimals_stay_exact_and_json_of_any_shape_converts():
    rows = [(Decimal("1.000000000000000001"), {"a": "ø"}), (Decimal("20"), [1]), (None, None)]
    table = QueryResult({"amount": "decimal", "document": "json"}, rows).to_arrow()
    assert table.to_pydict() == {"amount": [row[0] for row in rows], "document": ['{"a": "ø"}', "[1]", None]}


def test_columns_with_one_name_are_never_merged():
    result = QueryResult(["a", "a"], [(1, "x")])
    assert result.to_pandas().values.tolist() == [[1, "x"]]
    with pytest.raises(InputError, match="same name"):
        result.to_dicts()


def test_an_arrow_result_creates_rows_only_on_demand():
    table = pa.table({"a": [1, 2], "b": ["x", None]})
    result = ArrowQueryResult(table)
    assert result.to_arrow() is table and len(result.to_pandas()) == len(result) == 2 and "rows" not in vars(result)
    expected = QueryResult.from_dicts(["a", "b"], [{"a": 1, "b": "x", "other": 0}, {"a": 2, "b": None}])
    assert result == pickle.loads(pickle.dumps(result)) == expected
    assert repr(result) == "<QueryResult: 2 row(s) of a, b>"

"""Converts query results to Arrow and pandas."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    import pandas

ARROW_TYPES = {
    "text": pa.string(),
    "bigint": pa.int64(),
    "integer": pa.int32(),
    "smallint": pa.int16(),
    "double": pa.float64(),
    "real": pa.float32(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "binary": pa.binary(),
    "text[]": pa.list_(pa.string()),
    # Parsed values are serialized again, since their shapes can differ from row to row.
    "json": pa.string(),
    # The type of a column with no values. Otherwise the values decide the precision and scale.
    "decimal": pa.decimal128(38, 9),
}


def convert_rows(columns: Sequence[str], types: Sequence[str | None], rows: Sequence[Sequence[Any]]) -> pa.Table:
    """Return `rows` as a table. Each of `types` is a key of `ARROW_TYPES`, or None to infer it from the values."""
    arrays = [_convert_values([row[index] for row in rows], type_name) for index, type_name in enumerate(types)]
    return pa.Table.from_arrays(arrays, list(columns))


def _convert_values(values: list[Any], type_name: str | None) -> pa.Array:
    if type_name == "json":
        values = [None if value is None else json.dumps(value, ensure_ascii=False) for value in values]
    elif type_name == "double":
        values = [float(value) if isinstance(value, Decimal) else value for value in values]
    elif type_name == "decimal" and any(value is not None for value in values):
        type_name = None
    return pa.array(values, ARROW_TYPES[type_name] if type_name else None)


def convert_to_pandas(table: pa.Table) -> "pandas.DataFrame":
    """Return `table` as a DataFrame with nullable dtypes for integers and booleans."""
    import pandas

    dtypes = {pa.bool_(): pandas.BooleanDtype()}
    for bits in (8, 16, 32, 64):
        dtypes[pa.type_for_alias(f"int{bits}")] = pandas.api.types.pandas_dtype(f"Int{bits}")
        dtypes[pa.type_for_alias(f"uint{bits}")] = pandas.api.types.pandas_dtype(f"UInt{bits}")
    # pyarrow confuses the dtypes of columns that have the same name.
    numbered = table.rename_columns([str(index) for index in range(table.num_columns)])
    try:
        frame = numbered.to_pandas(types_mapper=dtypes.get)
    except pa.ArrowInvalid:
        # pandas counts nanoseconds, which covers only the years 1677 to 2262.
        frame = numbered.to_pandas(types_mapper=dtypes.get, timestamp_as_object=True)
    return frame.set_axis(table.column_names, axis="columns", copy=False)

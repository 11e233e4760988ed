"""Converts batches to rows that dlt's normalizer and its stock destinations store unchanged.

Names become snake_case of at most 63 characters, which every destination accepts. dlt would merge two names that
normalize alike; here the later one gets a numeric suffix, and the source's state keeps the assignment for later loads.
Every column has a type hint, so dlt infers nothing. A value that dlt would alter raises UNSUPPORTED-VALUE.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
from dlt.common.configuration.container import Container
from dlt.common.data_writers.escape import escape_duckdb_literal
from dlt.common.normalizers.naming.snake_case import NamingConvention
from dlt.common.pipeline import PipelineContext, source_state
from dlt.common.schema.utils import new_table
from dlt.extract.decorators import SourceSchemaInjectableContext
from dlt.extract.source import with_table_name

from wholesum.common.errors import WholesumError
from wholesum.database.schema import Table
from wholesum.landing.jobs import to_arrow_table

if TYPE_CHECKING:
    from wholesum.landing.resources import TableBatch

BATCH_ROWS = 10_000
NAMING = NamingConvention(max_length=63)
DLT_TYPES = {
    "text[]": "complex",
    "integer": "bigint",
    "bigint": "bigint",
    "double precision": "double",
    "boolean": "bool",
    "date": "date",
    "timestamp": "timestamp",
    "timestamptz": "timestamp",
}
# dlt's only decimal type is decimal(38,9).
MAX_DECIMAL_SCALE, MAX_INTEGER_DIGITS = 9, 29
UNSUPPORTED_TEXT = {
    r"\x00": "a NUL character, which dlt cannot load",
    r"(?s)^[\x{F026}-\x{F02C}].": "text that starts with U+F026 to U+F02C, which dlt reads as a type marker",
}


def to_dlt_type(sql_type: str) -> str:
    """Return dlt's data type for `sql_type`. A decimal that dlt would round or overflow is text."""
    if match := re.fullmatch(r"(?:decimal|numeric)\((\d+), ?(\d+)\)", sql_type):
        precision, scale = map(int, match.groups())
        return "decimal" if scale <= MAX_DECIMAL_SCALE and precision - scale <= MAX_INTEGER_DIGITS else "text"
    return DLT_TYPES.get(sql_type, "text")


def normalize_name(name: str) -> str:
    """Return `name` as an identifier that dlt's naming conventions leave unchanged: `Blå|n` is `bla_n`."""
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    identifier = NAMING.normalize_identifier(re.sub(r"\W", "_", letters, flags=re.ASCII) or "_")
    # dlt reserves this prefix for its own tables and columns.
    return NAMING.normalize_identifier(f"x{identifier}") if identifier.startswith("_dlt") else identifier


def assign_name(assigned_names: dict[str, str], name: str) -> str:
    """Return the identifier of `name` in `assigned_names`, after adding an unused one if it has none."""
    if name not in assigned_names:
        used_names, base = set(assigned_names.values()), normalize_name(name)
        candidates = (normalize_name(f"{base}_{number}") if number > 1 else base for number in count(1))
        assigned_names[name] = next(candidate for candidate in candidates if candidate not in used_names)
    return assigned_names[name]


def list_static_hints(table: Table) -> list[dict[str, Any]]:
    """Return the hints of the columns whose names need no normalization. `generate_rows` adds the others."""
    return _list_hints(table, {name: name for name in table.columns if normalize_name(name) == name})


def _list_hints(table: Table, identifiers: Mapping[str, str]) -> list[dict[str, Any]]:
    return [
        {"name": identifier, "data_type": to_dlt_type(table.columns[name]), "nullable": True}
        for name, identifier in identifiers.items()
    ]


def generate_rows(batch: "TableBatch", declared_names: Mapping[str, str]) -> Iterator[Any]:
    """Yield the rows of `batch` as lists of dicts. `declared_names` maps the tables that have their own resource."""
    table = batch.table
    table_name, identifiers = _assign_names(table, declared_names)
    if SourceSchemaInjectableContext in Container():
        hints = new_table(table_name, columns=_list_hints(table, identifiers))
        Container()[SourceSchemaInjectableContext].schema.update_schema(hints)
        _enable_exact_doubles(Container()[PipelineContext].pipeline())
    for records in _read_record_batches(batch):
        names = records.schema.names
        arrays = [_convert_array(table, name, array) for name, array in zip(names, records.columns, strict=True)]
        if rows := pa.RecordBatch.from_arrays(arrays, [identifiers[name] for name in names]).to_pylist():
            yield rows if table.name in declared_names else with_table_name(rows, table_name)


def _enable_exact_doubles(pipeline: Any) -> None:
    """DuckDB parses dlt's float literals as decimals, which alters the last bit of about one 17-digit value in ten."""

    def get_capabilities() -> Any:
        capabilities = type(pipeline)._get_destination_capabilities(pipeline)
        if capabilities.escape_literal is escape_duckdb_literal:
            capabilities.escape_literal = _escape_exact_literal
        return capabilities

    pipeline._get_destination_capabilities = get_capabilities


def _escape_exact_literal(value: Any) -> Any:
    return f"{value:.16e}" if type(value) is float else escape_duckdb_literal(value)


def _assign_names(table: Table, declared_names: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    state = source_state()
    table_names = state.setdefault("table_names", {})
    for name, identifier in declared_names.items():
        table_names.setdefault(name, identifier)
    table_name = assign_name(table_names, table.name)
    column_names = state.setdefault("column_names", {}).setdefault(table_name, {})
    # A name that needs no normalization has the first claim to itself.
    for name in sorted(table.columns.keys() - column_names.keys(), key=lambda key: (normalize_name(key) != key, key)):
        assign_name(column_names, name)
    return table_name, {name: column_names[name] for name in table.columns}


def _read_record_batches(batch: "TableBatch") -> Iterable[pa.RecordBatch]:
    if isinstance(batch.rows, Path):
        return pq.ParquetFile(batch.rows).iter_batches(BATCH_ROWS)
    return to_arrow_table(batch.table, batch.rows).to_batches(BATCH_ROWS)


def _convert_array(table: Table, name: str, array: pa.Array) -> pa.Array:
    # Imported here, because Wholesum's own pipeline imports this module and needs no compute functions.
    import pyarrow.compute as pc

    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    values = array.flatten() if pa.types.is_list(array.type) else array
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        for pattern, description in UNSUPPORTED_TEXT.items():
            if pc.any(pc.match_substring_regex(values, pattern)).as_py():
                raise _make_value_error(table, name, description)
    elif pa.types.is_floating(values.type) and pc.any(pc.invert(pc.is_finite(values))).as_py():
        raise _make_value_error(table, name, "NaN or an infinity, which dlt loads as null")
    elif pa.types.is_decimal(array.type) and to_dlt_type(table.columns[name]) == "text":
        return pa.array([None if value is None else f"{value:f}" for value in array.to_pylist()], pa.string())
    return array


def _make_value_error(table: Table, name: str, description: str) -> WholesumError:
    return WholesumError(
        "UNSUPPORTED-VALUE",
        f"Column {name} of {table.name} contains {description}.",
        "Remove the value from the input, or load the input into Wholesum's own warehouse.",
    )

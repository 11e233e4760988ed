"""Fetches the result of a user's read-only SQL, as rows or as Arrow. Its failures are QUERY-FAILED."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.read_only_query import restrict_to_reading

if TYPE_CHECKING:
    import pyarrow

# The keys of `common.arrow_results.ARROW_TYPES`, by type OID. Other types are inferred from their values.
POSTGRES_TYPES = {
    **{16: "boolean", 17: "binary", 20: "bigint", 21: "smallint", 23: "integer", 700: "real", 701: "double"},
    **{1700: "decimal", 1082: "date", 1114: "timestamp", 1184: "timestamptz", 114: "json", 3802: "json"},
    **{19: "text", 25: "text", 1042: "text", 1043: "text", 2950: "text", 1009: "text[]"},
}


def stream_user_query(database: Database, sql: str) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """Return the column names and a row iterator of `sql`. `database` must be a read-only connection."""
    with _prepare_query(database, sql):
        columns, rows = database.stream(sql)
    return columns, _iter_rows(rows)


def _iter_rows(rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    with translate_value_errors():
        yield from rows


def fetch_user_query(database: Database, sql: str) -> "pyarrow.Table":
    """Return the result of `sql` as an Arrow table. `database` must be a read-only connection."""
    with _prepare_query(database, sql), database.translate_errors():
        fetch_table = _fetch_duckdb_table if database.target == "duckdb" else _fetch_postgres_table
        with translate_value_errors():
            return fetch_table(database.native, sql)


def _fetch_duckdb_table(connection: Any, sql: str) -> "pyarrow.Table":
    import pyarrow as pa

    relation = connection.sql(sql)
    if relation is None:
        return pa.table({})
    # DuckDB exports HUGEINT, the type of a sum of integers, as a double, which rounds.
    indices = [index for index, type_ in enumerate(relation.types) if str(type_) == "HUGEINT"]
    if not indices:
        return relation.arrow()
    names = relation.columns
    expressions = [f"#{index + 1}{'::decimal(38, 0)' if index in indices else ''}" for index in range(len(names))]
    arrays = relation.project(", ".join(expressions)).arrow().columns
    for index in indices:
        with suppress(pa.ArrowInvalid):
            arrays[index] = arrays[index].cast(pa.int64())
    return pa.Table.from_arrays(arrays, names)


def _fetch_postgres_table(connection: Any, sql: str) -> "pyarrow.Table":
    from wholesum.common.arrow_results import convert_rows

    cursor = connection.cursor()
    cursor.execute(sql)
    types = [POSTGRES_TYPES.get(column.type_code) for column in cursor.description]
    return convert_rows([column.name for column in cursor.description], types, cursor.fetchall())


@contextmanager
def _prepare_query(database: Database, sql: str) -> Iterator[None]:
    if sql != sql.encode(errors="replace").decode():
        raise WholesumError("QUERY-FAILED", "The query contains bytes that are not text.", "Write it as UTF-8.")
    try:
        with restrict_to_reading(database, sql):
            yield
    except WholesumError as error:
        if error.code != "DATABASE-ERROR":
            raise
        hint = (
            "Correct the query. It must be one read-only statement; --csv exports its rows."
            " `wholesum build` creates tables that are missing."
        )
        raise WholesumError("QUERY-FAILED", error.message, hint) from error


@contextmanager
def translate_value_errors() -> Iterator[None]:
    """Raise QUERY-FAILED if the block meets a value that Python or Arrow cannot represent, such as the year 12000."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, SystemError) as error:
        # DuckDB's client wraps the others in a SystemError.
        message = f"The result contains a value that cannot be fetched: {error.__cause__ or error}."
        raise WholesumError("QUERY-FAILED", message, "Cast that column to text.") from error

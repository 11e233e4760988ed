"""Runs a user's SQL so that it changes no table, file or setting. Each database's own parser classifies the SQL."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal

INVALID_CURSOR_DEFINITION = "42P11"


@contextmanager
def restrict_to_reading(database: Database, sql: str) -> Iterator[None]:
    """Prepare `database` for the block to run `sql`. It must be a read-only connection, which the caller closes."""
    if database.target == "duckdb":
        _disable_file_writes(database, sql)
        yield
        return
    database.execute("begin read only")
    try:
        _require_single_query(database, sql)
        yield
    finally:
        # This also undoes set_config(). psycopg2 has already fetched all the rows.
        if not database.native.closed:
            database.execute("rollback")


def _disable_file_writes(database: Database, sql: str) -> None:
    """A read-only DuckDB still writes files with COPY, EXPORT, ATTACH and SET. Only SELECT keeps file access."""
    has_other_statements = json.loads(database.fetch_scalar("select json_serialize_sql(cast(? as varchar))", sql))[
        "error"
    ]
    if has_other_statements:
        database.execute("set enable_external_access = false; set lock_configuration = true")


def _require_single_query(database: Database, sql: str) -> None:
    """Reject SQL that could end the read-only transaction. Opening a cursor plans `sql` and does not run it."""
    block = f"declare result refcursor; begin open result for execute {quote_literal(sql)}; close result; end"
    try:
        database.execute(f"do {quote_literal(block)}")
    except WholesumError as error:
        message = error.message.partition("\nQUERY:")[0].partition("\nCONTEXT:")[0]
        if getattr(error.__cause__, "pgcode", None) == INVALID_CURSOR_DEFINITION:
            message = "The SQL is not a single read-only statement that returns rows. Nothing was run."
        raise WholesumError(error.code, message, error.hint) from error

"""One small interface over DuckDB and PostgreSQL. Connections are short: on DuckDB a reader blocks the writer."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.settings_schema import Settings
from wholesum.database.quoting import bind_parameters

FETCH_ROWS = 10_000
DEFAULT_LOCK_WAIT_SECONDS = Settings().warehouse.lock_wait_seconds
# By target. Imported on demand, so that a command loads one driver only.
DATABASE_CLASSES = {
    "duckdb": "wholesum.database.duckdb:DuckDBDatabase",
    "postgres": "wholesum.database.postgres:PostgresDatabase",
}


class Database(ABC):
    """Statements commit one by one, except inside `transaction()`.

    Parameters are written `?`. A timestamptz is returned as naive UTC.
    """

    target: str
    native: Any
    driver_error: type[Exception]

    @abstractmethod
    def _open_cursor(self, sql: str) -> Any:
        ...

    @abstractmethod
    def _insert_parquet(self, relation: str, path: Path) -> None:
        ...

    def execute(self, sql: str, *parameters: Any) -> None:
        """Run `sql`, which may be several statements."""
        with self.translate_errors():
            self._open_cursor(bind_parameters(sql, parameters))

    def execute_outside_transaction(self, sql: str) -> None:
        """Run a statement that PostgreSQL rejects in a transaction block, such as VACUUM or CREATE DATABASE."""
        self.execute(sql)

    def fetch_all(self, sql: str, *parameters: Any) -> list[Any]:
        """Return the rows of `sql` as tuples."""
        with self.translate_errors():
            return self._open_cursor(bind_parameters(sql, parameters)).fetchall()

    def fetch_records(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        """Return the rows of `sql` as dicts, keyed by column name."""
        columns, rows = self.stream(sql, *parameters)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def fetch_scalar(self, sql: str, *parameters: Any) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.fetch_all(sql, *parameters)
        return rows[0][0] if rows else None

    def stream(self, sql: str, *parameters: Any) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """Return the column names and a row iterator. Exhaust the iterator before the next statement."""
        with self.translate_errors():
            cursor = self._open_cursor(bind_parameters(sql, parameters))
        columns = [column[0] for column in cursor.description or []]
        return columns, self._iter_rows(cursor) if columns else iter(())

    def _iter_rows(self, cursor: Any) -> Iterator[tuple[Any, ...]]:
        with self.translate_errors():
            while batch := cursor.fetchmany(FETCH_ROWS):
                yield from batch

    def expect_last_write(self) -> None:  # noqa: B027
        """Declare that this process closes the database after the next commit."""

    def list_relations(self) -> set[tuple[str, str]]:
        """Return the schema and name of every table and view."""
        return {
            (row[0], row[1]) for row in self.fetch_all("select table_schema, table_name from information_schema.tables")
        }

    def insert_parquet(self, relation: str, path: Path) -> None:
        """Append a Parquet file to a quoted relation, matching columns by name."""
        with self.translate_errors(hide_values=True):
            self._insert_parquet(relation, path)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block in one transaction, which is atomic and reads one snapshot."""
        self.execute("begin" if self.target == "duckdb" else "begin isolation level repeatable read")
        try:
            yield
        except BaseException:
            with suppress(WholesumError):
                self.execute("rollback")
            raise
        self.execute("commit")

    @contextmanager
    def translate_errors(self, hide_values: bool = False) -> Iterator[None]:
        """Raise driver errors as `WholesumError`. `hide_values` removes the row values that a load error quotes."""
        try:
            yield
        except self.driver_error as error:
            raise self._translate_error(error, hide_values) from error

    def _translate_error(self, error: Exception, hide_values: bool) -> WholesumError:
        message = str(error).strip()
        if hide_values:
            message = re.sub(r"""(?<=: )".*|(?<=string )['"].*""", "...", message.partition("\n")[0])
        return WholesumError(
            "DATABASE-ERROR",
            f"The database answered: {message}",
            "No partial write was kept. Fix the cause and run the same command again.",
        )

    def close(self) -> None:
        """Close the connection, and roll back an open transaction."""
        self.native.close()


def connect_database(home: Home, *, write: bool = False) -> "closing[Database]":
    """Connect to the database of `home`, for a `with` block. Loads write through a session, not `write=True`."""
    return closing(resolve_name(DATABASE_CLASSES[home.target]).open(home, write))


def get_lock_wait_seconds(home: Home) -> float:
    """Return how long a command waits for a lock of another process."""
    return home.settings.warehouse.lock_wait_seconds


def require_relation(database: Database, schema: str, name: str) -> None:
    """Raise NOT-BUILT unless the table or view `schema.name` exists."""
    if (schema, name) not in database.list_relations():
        raise WholesumError("NOT-BUILT", f"{schema}.{name} has not been built yet.", "Run `wholesum build`.")


def execute_on_server(home: Home, *statements: str) -> None:
    """Run `statements`, which create or drop a PostgreSQL database on the server of `home`."""
    with connect_database(home, write=True) as database:
        try:
            for statement in statements:
                database.execute_outside_transaction(statement)
        except WholesumError as error:
            hint = "This command creates a temporary database. Grant CREATEDB to the PostgreSQL user."
            raise WholesumError(error.code, error.message, hint) from error

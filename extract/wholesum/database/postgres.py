"""The PostgreSQL implementation of `Database`."""

import io
from pathlib import Path
from typing import Any

import psycopg2
import psycopg2.errors
import psycopg2.extensions

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import DEFAULT_LOCK_WAIT_SECONDS, Database, get_lock_wait_seconds
from wholesum.database.quoting import quote_identifier

COPY_BATCH_BYTES = 16 << 20
MAX_LOCK_TIMEOUT_MS = 2**31 - 1
# DuckDB returns a timestamptz as naive UTC, so this connection does too.
NAIVE_UTC = psycopg2.extensions.new_type(
    (1184,), "NAIVE_UTC", lambda text, cursor: text and psycopg2.DATETIME(text.removesuffix("+00"), cursor)
)
# psycopg2's own memoryview prints as an address.
BYTES = psycopg2.extensions.new_type((17,), "BYTES", lambda text, cursor: text and bytes(psycopg2.BINARY(text, cursor)))


class PostgresDatabase(Database):
    """Settings are local to each transaction, as a pooler passes a session's settings on to other clients."""

    target = "postgres"
    driver_error = psycopg2.Error

    def __init__(self, connection: Any, write: bool = True, timeout_seconds: float = DEFAULT_LOCK_WAIT_SECONDS) -> None:
        self.native = connection
        self._timeout_seconds = timeout_seconds
        # A lock_timeout of 0 would disable the timeout.
        timeout_ms = int(min(max(timeout_seconds * 1000, 1), MAX_LOCK_TIMEOUT_MS))
        # As a connection parameter, application_name would reach PgBouncer's clients that have none.
        self._transaction_settings = f"set local lock_timeout = {timeout_ms}; set local application_name = wholesum;"
        if not write:
            self._transaction_settings += "set transaction read only;"
        connection.autocommit = True
        psycopg2.extensions.register_type(NAIVE_UTC, connection)
        psycopg2.extensions.register_type(BYTES, connection)
        connection.set_client_encoding("UTF8")
        # PgBouncer tracks these two, and the encoding, for each client. `quote_literal` depends on the second, which
        # must be set before a statement is parsed.
        self.execute_outside_transaction("set timezone = 'UTC'; set standard_conforming_strings = on")

    @classmethod
    def open(cls, home: Home, write: bool) -> "PostgresDatabase":
        """Connect to the database of `home`. Transactions are read-only unless `write` is true."""
        parameters: dict[str, Any] = home.postgres_parameters
        try:
            connection = psycopg2.connect(**parameters, connect_timeout=10)
        except psycopg2.Error as error:
            raise WholesumError(
                "DATABASE-UNREACHABLE",
                f"PostgreSQL cannot be reached: {' '.join(str(error).split())}",
                "Check the server, and PGHOST, PGPORT, PGUSER, PGPASSWORD and PGDATABASE.",
            ) from error
        return cls(connection, write, get_lock_wait_seconds(home))

    def execute_outside_transaction(self, sql: str) -> None:
        """Run `sql` without the per-transaction settings."""
        with self.translate_errors():
            self.native.cursor().execute(sql)

    def _open_cursor(self, sql: str) -> Any:
        cursor = self.native.cursor()
        # The statements of one message share a transaction, and a BEGIN among them keeps its settings.
        is_idle = self.native.info.transaction_status == psycopg2.extensions.TRANSACTION_STATUS_IDLE
        cursor.execute(f"{self._transaction_settings}\n{sql}" if is_idle else sql)
        return cursor

    def _translate_error(self, error: Exception, hide_values: bool) -> WholesumError:
        if not isinstance(error, psycopg2.errors.LockNotAvailable):
            return super()._translate_error(error, hide_values)
        return WholesumError(
            "WAREHOUSE-BUSY",
            f"Another PostgreSQL session held a lock for more than lock_wait_seconds={self._timeout_seconds:g}.",
            "No partial write was kept. End that transaction, or let it finish, and run the same command again."
            " `select pid, usename, state, xact_start from pg_stat_activity order by xact_start` lists the oldest.",
        )

    def _insert_parquet(self, relation: str, path: Path) -> None:
        import pyarrow.csv
        import pyarrow.parquet

        from wholesum.database.infinite_dates import format_infinite_dates

        with pyarrow.parquet.ParquetFile(path) as file:
            columns = ", ".join(map(quote_identifier, file.schema_arrow.names))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            batch_rows = min(65_536, 1 + COPY_BATCH_BYTES * file.metadata.num_rows // max(size, 1))
            for batch in file.iter_batches(batch_rows):
                # Arrow quotes every string and no null, which is how COPY distinguishes "" from null.
                text = io.BytesIO()
                literals = _convert_lists_to_literals(format_infinite_dates(batch))
                pyarrow.csv.write_csv(literals, text, pyarrow.csv.WriteOptions(include_header=False))
                text.seek(0)
                self.native.cursor().copy_expert(f"copy {relation} ({columns}) from stdin csv", text, 1 << 20)


def _convert_lists_to_literals(batch: Any) -> Any:
    """Convert the list columns of `batch` to array literals. No list is empty or contains a null."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def format_lists(lists: Any) -> Any:
        escaped = pc.replace_substring(pc.replace_substring(lists.values, "\\", "\\\\"), '"', '\\"')
        joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, escaped), '","')
        return pc.binary_join_element_wise('{"', joined, '"}', "")

    columns = [format_lists(column) if pa.types.is_list(column.type) else column for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, batch.schema.names)

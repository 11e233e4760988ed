"""A family's schemas, and its state table."""

import os
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database import long_text
from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import Table
from wholesum.json_tables.layout import Layout, TableLayout
from wholesum.json_tables.names import normalize_family_name
from wholesum.json_tables.payloads import INGEST_KIND
from wholesum.landing.journal import Journal
from wholesum.registry.datasets import Dataset, get_catalog

STATE_TABLE = "__JVS_STATE"
# How many copies of a vector of long text a scan and its sort can have in memory.
VECTOR_COPIES = 5


class Family(NamedTuple):
    """A family's normalized name, and the schema of its tables."""

    name: str
    source_schema: str

    @classmethod
    def from_name(cls, name: str) -> "Family":
        """Return the family that `name` denotes, after normalization."""
        name = normalize_family_name(name)
        return cls(name, f"{name}_src")

    @property
    def view_schema(self) -> str:
        """The schema of the public views."""
        return f"{self.name}_view"

    @property
    def helper_schema(self) -> str:
        """The schema of the helper views, the metadata tables and the state table."""
        return f"{self.name}_view_internal"

    @property
    def artifact_listing(self) -> str:
        """The path, relative to the home, of the list of artifacts that release 1 wrote."""
        return f"json/{self.name}.listing"

    def quote_table(self, table: TableLayout) -> str:
        """Return the quoted, schema-qualified name of `table`."""
        return quote_identifier(self.source_schema, table.name)

    def list_datasets(self, journal: Journal) -> list[Dataset]:
        """Return the family's live datasets, oldest first."""
        return [
            dataset
            for dataset in get_catalog(journal).list_live()
            if dataset.relation[0] == self.source_schema and dataset.entry.kind == INGEST_KIND
        ]

    def get_state(self, database: Database, key: str) -> str | None:
        """Return the state under `key`, or None. It is not in the journal, because keys can be personal data."""
        if not database.fetch_scalar(
            "select count(*) from information_schema.tables where table_schema = ? and table_name = ?",
            self.helper_schema,
            STATE_TABLE,
        ):
            return None
        return database.fetch_scalar(
            f"select value from {quote_identifier(self.helper_schema, STATE_TABLE)} where key = ?", key
        )

    def set_state(self, database: Database, key: str, value: str) -> None:
        """Store `value` under `key` in the state table, which is created if necessary."""
        state = Table(self.helper_schema, STATE_TABLE, {"key": "text", "value": "text"})
        create = f"create table if not exists {state.relation} (key text, value text)"
        rows = [{"key": key, "value": value}]
        if (state.schema, state.name) in long_text.list_storage_tables(database):
            # DuckDB would keep every deleted value in the file, and write it again at each checkpoint.
            rows += database.fetch_records(f"select key, value from {state.relation} where key <> {quote_literal(key)}")
            long_text.drop_table(database, state.schema, state.name)
            database.execute(create)
        else:
            database.execute(
                f"create schema if not exists {quote_identifier(self.helper_schema)}; {create};"
                f" delete from {state.relation} where key = {quote_literal(key)}"
            )
        long_text.insert_rows(database, state, rows)

    def read_layout(self, database: Database) -> Layout:
        """Return the stored layout, or raise NO-SUCH-FAMILY."""
        text = self.get_state(database, "layout")
        if text is None:
            raise WholesumError(
                "NO-SUCH-FAMILY",
                f"This warehouse has no JSON family named {self.name}.",
                "`wholesum files list` shows each family under the schema NAME_src.",
            )
        return Layout.from_json(text)


def limit_memory(database: Database, home: Home, layout: Layout) -> None:
    """Set DuckDB's memory limit and thread count for loading or reading a family with `layout`.

    DuckDB caches written pages up to its limit, and cannot evict some before the commit. The limit therefore rises
    by the measured cost of each column, and of each thread's widest table and longest texts.
    """
    if database.target != "duckdb" or _has_unsplit_text(database, layout):
        return
    widths = [len(table.columns) for table in layout.tables.values()]
    fixed_mb, thread_mb = 32 + sum(widths) // 20, 32 + 3 * max(widths) // 2 + 6 * (layout.largest_chunk_bytes >> 20)
    names = {table.name for table in layout.tables.values()}
    vector_sizes = [
        long_text.measure_largest_vector(database, storage)
        for (_, name), storage in long_text.list_storage_tables(database).items()
        if name in names
    ]
    thread_mb += VECTOR_COPIES * max(vector_sizes, default=0) // 1_000_000
    limit_mb = max(home.settings.json.duckdb_memory_mb, fixed_mb + thread_mb)
    threads = min(os.cpu_count() or 1, (limit_mb - fixed_mb) // thread_mb)
    # To keep the order, DuckDB would queue row groups in memory without a bound.
    database.execute(
        f"set memory_limit = '{limit_mb}MB'; set threads = {threads}; set preserve_insertion_order = false"
    )


def _has_unsplit_text(database: Database, layout: Layout) -> bool:
    """Return whether the file is format 1 and has long text, each value of which counts as 256 kB of memory."""
    if database.fetch_scalar("select format_version from raw_landing.owner") != 1:
        return False
    names = {table.name for table in layout.tables.values()}
    tables = database.fetch_all("select schema_name, table_name from duckdb_tables()")
    return any(long_text.find_unsplit_columns(database, schema, name) for schema, name in tables if name in names)

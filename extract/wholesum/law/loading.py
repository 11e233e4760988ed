"""Runs the law source for one `law.ingest` run, with worker processes and checkpoints."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from wholesum.common.progress import open_progress_bar
from wholesum.database.base import Database
from wholesum.database.long_text import delete_rows
from wholesum.database.quoting import quote_literal
from wholesum.landing.resources import TableBatch
from wholesum.landing.run import Run
from wholesum.law.parse.members import InputFile, list_members
from wholesum.law.reparsing import CURRENT_DOCUMENTS_SQL
from wholesum.law.source import TablesByName, create_law_source, get_table, parse_members

logger = logging.getLogger(__name__)

# Rows are buffered in memory up to JOB_BYTES, and on disk up to CHECKPOINT_BYTES, which bounds what a kill can lose.
JOB_BYTES = 32 << 20
CHECKPOINT_BYTES = 400 << 20
# Each commit makes DuckDB write a table's last row group again, unless the new rows fill one of their own.
ROW_GROUP_ROWS = 122_880


def load_files(run: Run, worker_count: int | None = None) -> dict[str, Any]:
    """Load the files of `run`. Parsed rows are addressed by content, so those of an interrupted run are reused."""
    get_path = run.archive.get_verified_path if run.is_replay else run.archive.get_path
    files = [InputFile(get_path(file["sha256"]), file["sha256"], file["name"]) for file in run.payload["files"]]
    members = [member for file in files for member in list_members(file)]
    with run.connect() as database:
        delete_rows(database, "raw_normattiva", "members", f"run_id = {quote_literal(run.run_id)}")
        known_documents = {row[0] for row in database.stream(CURRENT_DOCUMENTS_SQL)[1]}
        first_batch_id = database.fetch_scalar("select coalesce(max(batch_id), 0) + 1 from raw_normattiva.snapshots")
    process_count = worker_count or run.home.settings.law.workers
    counts = {"members": len(members), "quarantined": 0}
    logger.info("Parsing %d member(s) of %d file(s).", len(members), len(files))

    def read_batches() -> Iterator[TableBatch]:
        buffer = _JobBuffer(run)
        with open_progress_bar("Ingesting", len(members), "file") as bar:
            for tables in parse_members(
                files,
                members,
                run.run_id,
                worker_count=process_count,
                first_batch_id=first_batch_id,
                known_documents=known_documents,
            ):
                counts["quarantined"] += tables["members"]["document_id"].null_count
                bar.update(len(tables["members"]))
                yield from buffer.add(tables)
        yield from buffer.drain()

    run.extract(create_law_source(read_batches))
    if run.home.target == "postgres":
        _enable_lz4(run.begin_transaction())
        _prepare_for_build(run.load_package())
    return counts


class _JobBuffer:
    """Merges the workers' small results into large load jobs, and commits the checkpoints of `run`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.tables: defaultdict[str, list[pa.Table]] = defaultdict(list)
        self.buffered_bytes = self.uncommitted_bytes = self.uncommitted_text_count = 0

    def add(self, tables: TablesByName) -> Iterator[TableBatch]:
        """Buffer `tables`. Yield the buffer if it is full or a checkpoint is due, and then commit that checkpoint."""
        for name, table in tables.items():
            self.tables[name].append(table)
            self.buffered_bytes += table.nbytes
            self.uncommitted_bytes += table.nbytes
        self.uncommitted_text_count += len(tables.get("node_texts", ()))
        is_checkpoint_due = self._is_checkpoint_due()
        if is_checkpoint_due or self.buffered_bytes >= JOB_BYTES:
            yield from self.drain()
        if is_checkpoint_due:
            logger.debug("Committing a checkpoint of %d bytes.", self.uncommitted_bytes)
            if self.run.home.target == "postgres":
                _enable_lz4(self.run.begin_transaction())
            self.run.commit_checkpoint()
            self.uncommitted_bytes = self.uncommitted_text_count = 0

    def drain(self) -> Iterator[TableBatch]:
        """Yield one batch for each buffered table."""
        while self.tables:
            name, parts = self.tables.popitem()
            yield TableBatch(get_table(name), pa.concat_tables(parts))
        self.buffered_bytes = 0

    def _is_checkpoint_due(self) -> bool:
        if self.run.home.target == "postgres":
            # The server loads while the workers parse, and a commit is cheap.
            return self.uncommitted_bytes >= min(JOB_BYTES, CHECKPOINT_BYTES)
        return self.uncommitted_bytes >= CHECKPOINT_BYTES or self.uncommitted_text_count >= ROW_GROUP_ROWS


def _enable_lz4(database: Database) -> None:
    """PostgreSQL's default compression of long text takes longer than all the rest of a load."""
    database.execute(
        "select set_config(name, 'lz4', true) from pg_settings"
        " where name = 'default_toast_compression' and 'lz4' = any(enumvals)"
    )


def _prepare_for_build(database: Database) -> None:
    for name in ("node_spans", "node_texts", "amending_acts"):
        database.execute(f"create index if not exists {name}_batch on raw_normattiva.{name} (batch_id)")
        database.execute(f"analyze raw_normattiva.{name} (batch_id)")
    database.execute("analyze raw_normattiva.members (run_id, document_id), raw_normattiva.snapshots (document_id)")

"""One journal entry being applied to one database.

A handler reads top to bottom. The session commits when it returns, and rolls back when it raises.

    def handle_run(run: Run) -> dict[str, Any]:
        run.extract(source)  # Parse and scan, with no connection.
        database = run.begin_transaction()
        replace_table(database)
        run.load_package()
        return reconcile_counts(database)
"""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholesum.common.home import Home
from wholesum.common.process_pool import disable_garbage_collection
from wholesum.database.base import Database, connect_database
from wholesum.database.ownership import record_created_relations
from wholesum.database.schema import Table
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Entry, Journal
from wholesum.landing.resources import Rows, TableBatch

if TYPE_CHECKING:
    from dlt.extract.source import DltSource

    from wholesum.landing.pipeline import RunPipeline


class Run:
    """A handler's access to the archive, the dlt pipeline and the transaction. Leaving its `with` block commits.

    `temp_directory` is on the archive's file system, and is deleted after the run. `prepare_connection` is called
    once, before the first connection.
    """

    def __init__(
        self,
        home: Home,
        journal: Journal,
        entry: Entry,
        temp_directory: Path,
        prepare_connection: Callable[[], None] | None = None,
    ) -> None:
        self.home = home
        self.journal = journal
        self.archive = Archive(home.archive_path)
        self.entry = entry
        self.run_id = entry.run_id
        self.payload = entry.payload
        self.inputs = entry.inputs
        self.started_at = entry.started_at
        self.is_replay = entry.status == "completed"
        self.is_withheld = False
        self.temp_directory = temp_directory
        self._prepare_connection = prepare_connection
        self._pipeline: "RunPipeline | None" = None
        self._database: Database | None = None
        self._transaction = ExitStack()
        self._ownership = ExitStack()

    def extract(self, source: "DltSource") -> None:
        """Run `source`, which `resources.create_source` built, and queue its batches for the next package."""
        self._get_pipeline().extract(source)

    def add(self, table: Table, rows: Rows) -> None:
        """Queue rows that come from no source, as a `TableBatch`. With no rows, the table is still created."""
        self._get_pipeline().add_batch(TableBatch(table, rows))

    def withhold(self, result: dict[str, Any]) -> None:
        """Complete the run in the journal only. The handler must then raise, and a later replay loads the run."""
        self.journal.complete(self.run_id, result)
        self.is_withheld = True

    def connect(self) -> AbstractContextManager[Database]:
        """Return a short connection. Use it only while the run's transaction is not open."""
        prepare_connection, self._prepare_connection = self._prepare_connection, None
        if prepare_connection:
            prepare_connection()
        return connect_database(self.home, write=True)

    def begin_transaction(self) -> Database:
        """Return the connection of the run's transaction, after opening it if necessary. Do not fork after this."""
        if self._database is None:
            database = self._transaction.enter_context(self.connect())
            self._transaction.enter_context(database.transaction())
            database.expect_last_write()
            self._ownership.enter_context(record_created_relations(database, self.run_id))
            self._database = database
        return self._database

    def load_package(self) -> Database:
        """Load the queued batches in the run's transaction, and return its connection."""
        database = self.begin_transaction()
        if self._pipeline is not None:
            self._pipeline.load(database)
        return database

    def finish_loading(self) -> Database:
        """Load what is still queued, and record the relations that the transaction has created."""
        database = self.load_package()
        self._ownership.close()
        return database

    def commit_checkpoint(self) -> None:
        """Load the queued batches, commit, and close the connection.

        Those rows remain after a kill, so readers must take only completed runs, and the handler, when it is called
        again with the same `run_id`, must skip or delete them.
        """
        with self:
            self.finish_loading()

    def _get_pipeline(self) -> "RunPipeline":
        if self._pipeline is None:
            with disable_garbage_collection():
                from wholesum.landing.pipeline import RunPipeline

            domain, job_directory = self.entry.kind.partition(".")[0], Path(tempfile.mkdtemp(dir=self.temp_directory))
            self._pipeline = RunPipeline(self.home, domain, self.run_id, job_directory)
        return self._pipeline

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._database, is_committed = None, False
        # Unwound in reverse order: ownership, transaction, connection.
        self._transaction.enter_context(self._ownership)
        try:
            self._transaction.__exit__(*exception)
            is_committed = exception[0] is None
        finally:
            if self._pipeline is not None:
                (self._pipeline.record_commit if is_committed else self._pipeline.record_failure)()


# Loads a run from its payload and the archive alone, and returns its result as JSON values.
RunHandler = Callable[[Run], dict[str, Any] | None]

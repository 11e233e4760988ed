"""The single writer of a home, which applies each run to the journal and the database exactly once."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from wholesum.common.errors import WholesumError, make_interrupted_error, to_user_error
from wholesum.common.home import Home
from wholesum.common.home_directory import create_home_directory, restrict_home_contents
from wholesum.database.base import Database, connect_database, get_lock_wait_seconds
from wholesum.landing import replay, run_table
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Entry, Journal
from wholesum.landing.live_views import ensure_live_views
from wholesum.landing.replay import ReplayPolicy, UnappliedRun
from wholesum.landing.run import Run, RunHandler

logger = logging.getLogger(__name__)


class Session:
    """The state of one writing command. It connects on demand, so a command can be rejected before connecting."""

    def __init__(
        self, home: Home, find_handler: Callable[[str], RunHandler], policy_class: type[ReplayPolicy] = ReplayPolicy
    ) -> None:
        self.home = home
        self.archive = Archive(home.archive_path)
        self.journal = Journal(home.journal_path)
        # Emptied when a session starts and ends.
        self.temp_directory = home.path / "scratch"
        # Set only by the demo: invented rows and real ones never share a home.
        self.lands_demo_data = False
        self.find_handler = find_handler
        self.policy = policy_class(self.journal)
        # By run id, as of the last `replay_pending_runs`.
        self.unapplied_runs: dict[str, UnappliedRun] = {}
        # The ids of runs that the command is about to remove, and therefore does not replay.
        self.deferred_run_ids: set[str] = set()
        # A run that has failed is not attempted again in this session, unless its removed parts change.
        self._failed_attempts: set[tuple[str, ...]] = set()
        self.is_new_home = False
        self._is_current = False

    def connect(self) -> AbstractContextManager[Database]:
        """Replay the pending runs, and return a writing connection."""
        self.replay_pending_runs()
        return connect_database(self.home, write=True)

    def replay_pending_runs(self) -> None:
        """Apply the runs that this database lacks, whether it is new, behind, or was interrupted by a kill.

        A run that cannot be applied is added to `unapplied_runs`, and the others are still applied.
        """
        if self._is_current:
            return
        with connect_database(self.home, write=True) as database, database.transaction():
            run_table.prepare_database(database, self.journal)
            ensure_live_views(database)
            run_table.claim_database(database, self.journal)
            position = run_table.get_journal_position(database)
            self.unapplied_runs = replay.read_unapplied_runs(database, self.policy)
        for entry in self.journal.list_entries():
            unapplied = self.unapplied_runs.get(entry.run_id)
            if entry.status != "completed":
                if entry.seq > position:
                    self._record_run(entry)
            elif entry.seq > position or unapplied and unapplied.is_retry_due:
                self.replay_run(entry)
        self.policy.sync_database(self.home)
        self._is_current = True

    def retry_unapplied_runs(self, run_ids: Collection[str] | None = None, *, must_succeed: bool = False) -> None:
        """Replay the unapplied runs among `run_ids` (default: all), with the runs that they depend on.

        With `must_succeed`, raise RUN-NOT-APPLIED if one of them fails again.
        """
        self.replay_pending_runs()
        entries = [unapplied.entry for unapplied in self.unapplied_runs.values()]
        selected = [entry for entry in entries if run_ids is None or entry.run_id in run_ids]
        for entry in sorted(entries, key=lambda entry: entry.seq):
            is_needed = any(entry is later or self._has_dependency(later, entry) for later in selected)
            if is_needed and (error := self.replay_run(entry)) and must_succeed:
                raise error

    def replay_run(self, entry: Entry) -> WholesumError | None:
        """Apply the completed run `entry`. If it fails, record it as unapplied and return the error that names it."""
        removed_parts = self.policy.list_removed_parts(entry)
        attempt = (entry.run_id, *removed_parts)
        previous = self.unapplied_runs.get(entry.run_id)
        if previous and attempt in self._failed_attempts:
            return self.policy.describe_error(previous)
        unapplied = None if removed_parts else self._find_blocker(entry)
        if unapplied is None:
            unapplied = self._try_replay(entry, removed_parts)
            if unapplied is None:
                self.unapplied_runs.pop(entry.run_id, None)
                return None
            self._failed_attempts.add(attempt)
        with connect_database(self.home, write=True) as database, database.transaction():
            self.policy.delete_run_metadata(database, entry)
            self._write_run_row(database, replay.to_failed_entry(unapplied, removed_parts))
        self.unapplied_runs[entry.run_id] = unapplied
        return self.policy.describe_error(unapplied)

    def _has_dependency(self, entry: Entry, earlier: Entry) -> bool:
        return earlier.seq < entry.seq and self.policy.has_dependency(entry, earlier)

    def _find_blocker(self, entry: Entry) -> UnappliedRun | None:
        """Return `entry` as an unapplied run if it must not be attempted now."""
        if entry.run_id in self.deferred_run_ids:
            return UnappliedRun(entry, WholesumError("RUN-DEFERRED", "It was skipped in order to remove it."), True)
        for earlier, _, _ in self.unapplied_runs.values():
            if self._has_dependency(entry, earlier):
                message = f"It depends on the {earlier.kind} run {earlier.run_id}, which is not applied."
                return UnappliedRun(entry, WholesumError("RUN-BLOCKED", message), True)
        return None

    def _try_replay(self, entry: Entry, removed_parts: Sequence[str]) -> UnappliedRun | None:
        """Apply `entry`, with its removed parts if possible, since their removal can be undone."""
        handler = self.find_handler(entry.kind)
        unapplied = self._try_apply(entry, handler)
        if unapplied and removed_parts:
            reduced = replay.to_reduced_entry(entry, removed_parts)
            if (payload := self.policy.reduce_payload(entry)) is None:
                unapplied = self._try_apply(reduced, lambda run: None)
            else:
                unapplied = self._try_apply(reduced._replace(payload=payload), handler)
        return unapplied and unapplied._replace(entry=entry)

    def _try_apply(self, entry: Entry, handler: RunHandler) -> UnappliedRun | None:
        try:
            self._apply_run(self._create_run(entry), handler)
        except Exception as error:
            is_bug = not isinstance(error, WholesumError | OSError)
            if replay.is_fatal(error) or is_bug and os.environ.get("WHOLESUM_DEBUG"):
                raise
            return UnappliedRun(entry, to_user_error(error), replay.is_transient(error))
        return None

    def run(
        self,
        kind: str,
        payload: dict[str, Any],
        *,
        inputs: Sequence[str] = (),
        identity: Any = None,
        apply: RunHandler | None = None,
        connect_lazily: bool = False,
    ) -> Entry:
        """Journal a run and load it. The caller first checks the journal for a repeat that changes nothing.

        `inputs` are the archive hashes that a replay needs. The run's id derives from `identity` (default: the
        payload), so a retry takes the id of the attempt that failed. `apply` replaces the kind's handler for this
        call, to reuse work already done; it must load what the handler would. With `connect_lazily`, nothing
        connects to the database before the handler does, so the handler can check the export policy first.
        """
        if not connect_lazily:
            self._check_database_unclaimed()
        self._create_journal()
        # A decision has no inputs, and is therefore allowed in the demo's home.
        if inputs:
            self.require_own_data()
        run_id = self.get_next_run_id(kind, payload if identity is None else identity)
        planned = Entry(run_id, kind, payload, list(inputs), "running", self.journal.last_seq + 1, datetime.now(UTC))
        if not connect_lazily:
            self._replay_dependencies(planned)
        entry = self.journal.start(run_id, kind, payload, list(inputs))

        def prepare_connection() -> None:
            self._replay_dependencies(entry)
            self._record_run(entry)

        run = self._create_run(entry, prepare_connection if connect_lazily else None)
        try:
            if not connect_lazily:
                self._record_run(entry)
            completed = self._apply_run(run, apply or self.find_handler(kind))
        except BaseException as error:
            was_current, self._is_current = self._is_current, False
            if not run.is_withheld:
                self._handle_run_error(run_id, error, was_current)
            raise
        # A decision can remove an unapplied run, or restore an input that a replay left out.
        if not inputs or self.unapplied_runs:
            self._is_current = False
            self.replay_pending_runs()
        return completed

    def _check_database_unclaimed(self) -> None:
        """Call before the journal is created: with one, this home could no longer build another home's database."""
        if not self.journal.home_id:
            with self.connect() as database:
                if run_table.get_owner_id(database):
                    raise run_table.make_wrong_home_error(self.journal)

    def _replay_dependencies(self, entry: Entry) -> None:
        self.replay_pending_runs()
        dependencies = [key for key, run in self.unapplied_runs.items() if self._has_dependency(entry, run.entry)]
        self.retry_unapplied_runs(dependencies, must_succeed=True)

    def _handle_run_error(self, run_id: str, error: BaseException, was_current: bool) -> None:
        """Record the run as failed. If only the database's commit failed, raise an error that says so."""
        entry = self.journal.get(run_id)
        assert entry is not None
        if entry.status == "running":
            # The next session records whatever cannot be written now.
            with suppress(OSError, WholesumError):
                failed = self.journal.fail(run_id, to_user_error(error).message)
                if was_current:
                    self._record_run(failed)
                elif isinstance(error, Exception):
                    self.replay_pending_runs()
        elif isinstance(error, WholesumError):
            raise WholesumError(
                error.code,
                f"The {entry.kind} run {run_id} is in the journal, but the database did not commit it. {error.message}",
                f"The next writing command retries it. {self.policy.get_removal_hint(entry)}".rstrip(),
            ) from error

    def prepare_journal(self) -> None:
        """Call before writing to the journal with no connection. The database catches up when it is next used."""
        self._create_journal()
        self.require_own_data()
        self.invalidate_replay()

    def invalidate_replay(self) -> None:
        """Make the next connection replay the runs that were journaled without one."""
        self._is_current = False

    def _create_journal(self) -> None:
        if not self.journal.home_id:
            self.journal.create(demo=self.lands_demo_data)
            self.is_new_home = True
            self._is_current = False

    def require_own_data(self) -> None:
        """Raise DEMO-HOME if this session would mix the demo's data with real data."""
        if self.journal.is_demo != self.lands_demo_data:
            contents = "the demo's invented data" if self.journal.is_demo else "real data"
            raise WholesumError(
                "DEMO-HOME",
                f"{self.home.path} contains {contents}, and the demo never mixes with real data.",
                "Set WHOLESUM_HOME to another directory.",
            )

    def get_next_run_id(self, kind: str, identity: Any) -> str:
        """Return the id that `run` will assign: the first derived from `kind` and `identity` that is not completed."""
        key = json.dumps([kind, identity], sort_keys=True)
        run_ids = (hashlib.sha256(f"{key}{repeat}".encode()).hexdigest()[:12] for repeat in count())
        return next(run_id for run_id in run_ids if getattr(self.journal.get(run_id), "status", None) != "completed")

    def _create_run(self, entry: Entry, prepare_connection: Callable[[], None] | None = None) -> Run:
        return Run(self.home, self.journal, entry, self.temp_directory / uuid4().hex, prepare_connection)

    def _apply_run(self, run: Run, handler: RunHandler) -> Entry:
        entry = run.entry
        logger.info("%s %s run %s.", "Replaying" if run.is_replay else "Starting", entry.kind, entry.run_id)
        run.temp_directory.mkdir(mode=0o700)
        try:
            with run:
                result = handler(run)
                database = run.finish_loading()
                # The journal commits first. If the database then fails to commit, the run is replayed.
                if not run.is_replay:
                    entry = self.journal.complete(entry.run_id, result or {})
                self._write_run_row(database, entry)
                if entry.run_id in self.unapplied_runs:
                    run_table.invalidate_builds(database, entry)
        except BaseException as error:
            # Only the code: the message can name a flagged dataset.
            logger.info("The %s run %s was not loaded: %s.", entry.kind, entry.run_id, to_user_error(error).code)
            raise
        finally:
            shutil.rmtree(run.temp_directory, ignore_errors=True)
        logger.info("Committed %s run %s.", entry.kind, entry.run_id)
        return entry

    def _record_run(self, entry: Entry) -> None:
        with connect_database(self.home, write=True) as database, database.transaction():
            self._write_run_row(database, entry)

    def _write_run_row(self, database: Database, entry: Entry) -> None:
        projected = self.policy.project_entry(self.home, entry)
        replay_state = {key: entry.result[key] for key in replay.STATE_KEYS if key in entry.result}
        run_table.record_run(database, projected._replace(result=replay_state | projected.result))


# For code that waits on a network between sessions.
OpenSession = Callable[[Home], AbstractContextManager[Session]]


@contextmanager
def open_locked_session(
    home: Home, find_handler: Callable[[str], RunHandler], policy_class: type[ReplayPolicy] = ReplayPolicy
) -> Iterator[Session]:
    """Acquire the writer lock of `home` and yield its session. Runs that remain unapplied are logged as warnings."""
    create_home_directory(home.path)
    lock, pid_path = FileLock(home.path / "writer.lock"), home.path / "writer.pid"
    logger.debug("Acquiring the writer lock of %s.", home.path)
    try:
        lock.acquire(timeout=get_lock_wait_seconds(home))
    except Timeout:
        raise WholesumError(
            "WAREHOUSE-BUSY",
            f"Another wholesum command (process {pid_path.read_text()}) is writing to {home.path}.",
            "Let it finish, then run the same command again.",
        ) from None
    try:
        if not pid_path.exists() and not home.journal_path.exists() and any(home.path.glob("scratch/*")):
            raise WholesumError(
                "FOLDER-NOT-EMPTY",
                f"{home.path / 'scratch'} contains files that Wholesum did not create, and every command empties it.",
                "Set WHOLESUM_HOME to a directory of its own.",
            )
        pid_path.write_text(str(os.getpid()))
        session = Session(home, find_handler, policy_class)
        _clean_up_after_kill(session)
        try:
            yield session
        finally:
            shutil.rmtree(session.temp_directory, ignore_errors=True)
            if session.is_new_home:
                restrict_home_contents(home.path)
            for error in map(session.policy.describe_error, session.unapplied_runs.values()):
                logger.warning("%s %s", error.message, error.hint)
    finally:
        lock.release()


def _clean_up_after_kill(session: Session) -> None:
    shutil.rmtree(session.temp_directory, ignore_errors=True)
    session.temp_directory.mkdir(mode=0o700, exist_ok=True)
    session.archive.discard_abandoned()
    for entry in session.journal.list_entries():
        if entry.status == "running":
            session.journal.fail(entry.run_id, make_interrupted_error().message)

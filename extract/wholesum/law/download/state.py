"""The download state. Each attempt at a window is one run in the journal, and is loaded into `raw_downloads`."""

from collections.abc import Iterable
from typing import Any

from wholesum.common.home import Home
from wholesum.landing.journal import Journal
from wholesum.landing.session import OpenSession
from wholesum.law.runs import DOWNLOAD
from wholesum.law.schema import check_schema_version

Record = dict[str, Any]


class DownloadState:
    """Read once from the journal. Each write opens a session, so a download does not hold the writer lock."""

    def __init__(self, home: Home, open_session: OpenSession) -> None:
        self.home = home
        self.open_session = open_session
        # The newest attempt at each window that did not fail.
        self.checkpoints: dict[str, Record] = {}
        self.requested_at: dict[str, str] = {}
        self.notices: set[tuple[str, ...]] = set()
        self.first_obtained_at: str | None = None
        self.added_run_count = 0
        for entry in Journal(home.journal_path).list_completed(DOWNLOAD):
            self._update_from(entry.payload)

    def check_writable(self) -> None:
        """Raise before a long download if the home is wrong or the database is unavailable."""
        with self.open_session(self.home) as session:
            session.require_own_data()
            session.replay_pending_runs()
            with session.connect() as database:
                check_schema_version(database, must_exist=False)

    def record(
        self, checkpoint: Record, files: Iterable[Record], events: Iterable[Record], notices: Iterable[Record] = ()
    ) -> None:
        """Append one attempt to the journal and load it."""
        payload: Record = {
            "checkpoint": checkpoint,
            "files": list(files),
            "events": list(events),
            "notices": list(notices),
        }
        with self.open_session(self.home) as session:
            session.run(DOWNLOAD, payload, inputs=[file["sha256"] for file in payload["files"]])
        self._update_from(payload)
        self.added_run_count += 1

    def _update_from(self, payload: Record) -> None:
        if checkpoint := payload.get("checkpoint"):
            self.requested_at[checkpoint["window_key"]] = checkpoint["checked_at"]
            if checkpoint["status"] != "failed":
                self.checkpoints[checkpoint["window_key"]] = checkpoint
        self.notices.update(map(get_notice_key, payload.get("notices", ())))
        for file in payload["files"]:
            self.first_obtained_at = min(self.first_obtained_at or file["obtained_at"], file["obtained_at"])


def get_notice_key(notice: Record) -> tuple[str, ...]:
    """Return the fields that identify an update notice."""
    return notice["gu_date"], notice["codice"], notice["modified_date"], notice["amended_by"]

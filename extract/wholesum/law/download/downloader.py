"""Searches and exports windows, records each attempt, and skips the windows that are complete."""

import hashlib
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.progress import open_progress_bar
from wholesum.landing.archive import Archived
from wholesum.landing.session import OpenSession
from wholesum.law.download.service import Collection, ListedAct, Service
from wholesum.law.download.state import DownloadState, Record
from wholesum.law.download.windows import Edition, Window

logger = logging.getLogger(__name__)

# A window with more acts is split into years or months.
SPLIT_THRESHOLD_ACTS = 100
# No month has had nearly so many. A larger count means that the service ignored a filter.
MAX_WINDOW_ACTS = 5000
# An act or a collection changes at any time, so its download counts as finished only for this long.
CACHE_TTL = timedelta(hours=24)
# An act can reach the service this long after it was signed.
FINALIZATION_DELAY = timedelta(days=180)
# These affect one window. Any other error would recur for the next window, so it ends the command.
WINDOW_ERRORS = ("ACT-NOT-FOUND", "EXPORT-FAILED", "UPSTREAM-REFUSED", "REPLY-TOO-LARGE", "BAD-DOWNLOAD")
PUBLICATION = re.compile(r"(?:^|/)(\d{4})-?(\d\d)-?(\d\d)_([^_/]+)_[^/]*$")


@dataclass
class WindowResult:
    """`status` is complete, incomplete or failed; or skipped, if an earlier run completed the window."""

    label: str
    status: str = "complete"
    listed_count: int = 0
    delivered_count: int = 0
    not_delivered: list[ListedAct] = field(default_factory=list)
    files: list[Record] = field(default_factory=list)
    error: WholesumError | None = None

    @property
    def has_response(self) -> bool:
        """Whether the service reported what it has, even if that is nothing."""
        return self.error is None or self.error.code == "ACT-NOT-FOUND"

    def list_errors(self) -> list[WholesumError]:
        """Return the window's failure, or one NOT-DELIVERED error for each act that its export lacks."""
        if self.error or self.status != "incomplete":
            return [self.error] if self.error else []
        names = [f"{act.label} (GU {act.gu_date}, {act.codice})" for act in self.not_delivered]
        return [
            WholesumError(
                "NOT-DELIVERED",
                f"Normattiva lists {name} but did not deliver it.",
                "The export of a new act can lag behind the search. Run the same command again later.",
            )
            for name in names or [f"{self.listed_count - self.delivered_count} more of {self.label}"]
        ]

    def to_dict(self) -> Record:
        """Return an element of the --json field `windows`."""
        return {
            "window": self.label,
            "status": self.status,
            "listed": self.listed_count,
            "delivered": self.delivered_count,
            "not_delivered": [
                {"act": act.label, "gu_date": act.gu_date, "codice": act.codice} for act in self.not_delivered
            ],
            "files": self.files,
        }


class Downloader:
    """Fetches windows and collections, and appends one entry to `results` for each."""

    def __init__(self, home: Home, open_session: OpenSession, edition: Edition, refresh: bool = False) -> None:
        self.service = Service(home)
        self.state = DownloadState(home, open_session)
        self.edition = edition
        self.refresh = refresh
        self.today = datetime.now(UTC).date()
        self.results: list[WindowResult] = []
        self._on_window: Callable[[str], None] = lambda label: None

    @contextmanager
    def track_progress(self, errors: list[WholesumError]) -> Iterator[None]:
        """Show a progress bar. An error that ends the block is appended to `errors`, so `results` can be reported."""
        with open_progress_bar("Downloading", None, " windows") as bar:

            def advance_bar(label: str) -> None:
                bar.set_postfix_str(label)
                bar.update()

            self._on_window = advance_bar
            try:
                yield
            except WholesumError as error:
                errors.append(error)

    def fetch(self, window: Window) -> list[WindowResult]:
        """Download `window`. Return one result, or one for each part of a window that is too large for one export."""
        start, completed = len(self.results), self._get_completed(window.get_key(self.edition))
        if completed and _is_final(window, completed):
            self._skip(completed)
        else:
            self._on_window(window.label)
            self._count_and_export(window, completed)
        return self.results[start:]

    def _count_and_export(self, window: Window, completed: Record | None) -> None:
        first_page = self.service.search(window)
        if first_page.total > SPLIT_THRESHOLD_ACTS and (parts := window.split(self.today)):
            listed = sum(result.listed_count for part in parts for result in self.fetch(part))
            # An act with no month or year is in none of the parts. Date windows overlap, so their counts differ.
            if window.from_date or listed >= first_page.total:
                return
        if first_page.total > (SPLIT_THRESHOLD_ACTS if window.is_act else MAX_WINDOW_ACTS):
            error = WholesumError(
                "EXPORT-FAILED",
                f"Normattiva counts {first_page.total} acts for {window.label}, too many for one export.",
                "Ask for a narrower window, such as one type of act or a span of publication dates.",
            )
            self.results.append(WindowResult(window.label, "failed", first_page.total, error=error))
            return
        acts = [act for act in self.service.fetch_all_pages(window, first_page) if _is_inside(window, act)]
        digest = hashlib.sha256(repr(sorted(act[:2] for act in acts)).encode()).hexdigest()[:16]
        if completed and completed["listing"] == digest and not window.is_act:
            self._skip(completed)
        else:
            self._export(window, acts, digest)

    def fetch_collection(self, collection: Collection) -> None:
        """Download `collection`, unless that succeeded within `CACHE_TTL`."""
        label = f"collection {collection.name}"
        key = " | ".join([label, *self.edition])
        if (completed := self._get_completed(key)) and _is_fresh(completed):
            self._skip(completed)
            return
        self._on_window(label)
        with self.record_attempt({"window_key": key, "kind": "collection", "label": label}) as result:
            result.listed_count = collection.act_count
            if archived := self.service.download_collection(collection.name, self.edition):
                result.delivered_count = len(_list_publications(archived))
                # The ZIP was made ahead of time, so it verifies no later day.
                self._add_file(
                    result, archived, datetime.combine(min(collection.created_date, self.today), time(), UTC)
                )

    def _export(self, window: Window, acts: list[ListedAct], digest: str) -> None:
        checkpoint = {
            "window_key": window.get_key(self.edition),
            "kind": "export",
            "label": window.label,
            "act_type": window.act_type,
            "from_date": window.from_date and window.from_date.isoformat(),
            "to_date": window.to_date and window.to_date.isoformat(),
            "listing": digest,
        }
        with self.record_attempt(checkpoint) as result:
            result.listed_count, requested_at = len(acts), datetime.now(UTC)
            if window.is_act and not acts:
                raise WholesumError(
                    "ACT-NOT-FOUND", f"Normattiva's search does not find {window.label}.", "Check its type and number."
                )
            delivered = set()
            if acts and (archived := self.service.export(window, self.edition)):
                delivered = _list_publications(archived)
                self._add_file(result, archived, requested_at)
            listed = {(act.gu_date.isoformat(), act.codice) for act in acts}
            # A few file names carry a GU date that is not the real one.
            misdated = {codice for _, codice in delivered - listed}
            for act in acts:
                if (act.gu_date.isoformat(), act.codice) not in delivered and act.codice not in misdated:
                    result.not_delivered.append(act)
                    self.service.transport.record_event(
                        "not_delivered", f"{act.label} (GU {act.gu_date}, {act.codice})"
                    )
            result.delivered_count = len(acts) - len(result.not_delivered)

    @contextmanager
    def record_attempt(self, checkpoint: Record, notices: list[Record] | None = None) -> Iterator[WindowResult]:
        """Yield a result to fill in, and record it in the journal with any error that the block raises."""
        result, transport = WindowResult(checkpoint["label"]), self.service.transport
        checked_at = datetime.now(UTC).isoformat()
        try:
            yield result
            if result.delivered_count < result.listed_count:
                result.status = "incomplete"
        except WholesumError as error:
            result.status, result.error = "failed", error
            transport.record_event("failed", error.message)
        counts = {"listed_count": result.listed_count, "delivered_count": result.delivered_count}
        events, transport.events = transport.events, []
        checkpoint = checkpoint | counts | {"status": result.status, "checked_at": checked_at}
        self.state.record(checkpoint, result.files, events, notices or ())
        logger.info(
            "%s: %s, %d of %d act(s).", result.label, result.status, result.delivered_count, result.listed_count
        )
        if result.error and result.error.code not in WINDOW_ERRORS:
            raise result.error
        if checkpoint["kind"] in ("export", "collection"):
            self.results.append(result)

    def _add_file(self, result: WindowResult, archived: Archived, obtained_at: datetime) -> None:
        name = re.sub(r"\W+", "_", f"{result.label} {self.edition.format} {self.edition.mode}") + ".zip"
        self.service.transport.record_event("downloaded", archived.sha256)
        result.files.append(
            {
                "sha256": archived.sha256,
                "name": name,
                "obtained_at": obtained_at.isoformat(),
                "size_bytes": archived.size_bytes,
                "format": self.edition.format,
                "export_mode": self.edition.mode,
            }
        )

    def _get_completed(self, key: str) -> Record | None:
        checkpoint = self.state.checkpoints.get(key)
        return checkpoint if checkpoint and checkpoint["status"] == "complete" and not self.refresh else None

    def _skip(self, checkpoint: Record) -> None:
        counts = checkpoint["listed_count"], checkpoint["delivered_count"]
        self.results.append(WindowResult(checkpoint["label"], "skipped", *counts))


def _is_fresh(checkpoint: Record) -> bool:
    return datetime.now(UTC) - datetime.fromisoformat(checkpoint["checked_at"]) < CACHE_TTL


def _is_final(window: Window, checkpoint: Record) -> bool:
    """Return True if the completed `window` can be skipped without a search."""
    if window.is_act:
        return bool(window.notice) or _is_fresh(checkpoint)
    return window.last_day < date.fromisoformat(checkpoint["checked_at"][:10]) - FINALIZATION_DELAY


def _is_inside(window: Window, act: ListedAct) -> bool:
    """Return True if `act` was published within `window`. The requested date bounds overlap."""
    return (window.from_date or date.min) <= act.gu_date <= (window.to_date or date.max)


def _list_publications(archived: Archived) -> set[tuple[str, str]]:
    """Return the GU date and codice of each non-empty member of the ZIP `archived`."""
    try:
        with zipfile.ZipFile(archived.path) as export:
            names = [PUBLICATION.search(member.filename) for member in export.infolist() if member.file_size]
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise WholesumError(
            "BAD-DOWNLOAD", f"Normattiva sent a damaged ZIP: {error}.", "Run the same command again."
        ) from error
    return {("-".join(name.groups()[:3]), name[4]) for name in names if name}

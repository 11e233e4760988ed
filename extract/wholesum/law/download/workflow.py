"""Runs one `law download` from its selection to its build."""

from dataclasses import dataclass, field
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.landing.journal import Journal
from wholesum.landing.session import OpenSession
from wholesum.law.act_catalog import ActCatalog, normalize_name
from wholesum.law.download.downloader import Downloader, WindowResult
from wholesum.law.download.selection import Selection
from wholesum.law.download.service import Collection
from wholesum.law.download.updates import UpdateSummary, fetch_updates
from wholesum.law.download.windows import EXPORT_MODES, Edition
from wholesum.law.publishing import LoadResult, publish_law
from wholesum.law.runs import list_pending_files


@dataclass
class DownloadResult(LoadResult):
    """`pending_file_count` is the number of archived files that `ingest` has not loaded yet."""

    windows: list[WindowResult] = field(default_factory=list)
    updates: UpdateSummary | None = None
    pending_file_count: int = 0

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law download`."""
        updates = {"since": self.updates.since, "amended_count": self.updates.amended_count} if self.updates else {}
        return {
            **updates,
            "windows": [window.to_dict() for window in self.windows],
            **super().to_dict(),
            "files_to_ingest": self.pending_file_count,
        }


def download_acts(
    home: Home, open_session: OpenSession, selection: Selection, edition: Edition, refresh: bool, build: bool
) -> DownloadResult:
    """Download `selection` into the archive. Completed windows are skipped unless `refresh`."""
    selection.validate()
    catalog = ActCatalog(home)
    windows = selection.list_windows(catalog)
    downloader = Downloader(home, open_session, edition, refresh)
    downloader.state.check_writable()
    result = DownloadResult(downloader.results)
    with downloader.track_progress(result.errors):
        if selection.collections:
            available = downloader.service.list_collections()
            for collection in [_find_collection(name, edition, available) for name in selection.collections]:
                downloader.fetch_collection(collection)
        for window in windows:
            downloader.fetch(window)
        if selection.updates:
            act_type = selection.resolve_type(catalog)
            result.updates = fetch_updates(downloader, act_type, selection.since, selection.notices_only)
    result.errors += [error for window_result in result.windows for error in window_result.list_errors()]
    # A repeated command builds too, which finishes one that was killed during its build.
    if build and (downloader.state.added_run_count or not result.errors):
        with open_session(home) as session:
            publish_law(session, result)
    result.pending_file_count = len(list_pending_files(Journal(home.journal_path)))
    return result


def _find_collection(name: str, edition: Edition, available: list[Collection]) -> Collection:
    by_mode = {item.mode: item for item in available if normalize_name(item.name) == normalize_name(name)}
    if edition.mode in by_mode:
        return by_mode[edition.mode]
    choices = " or ".join(choice for choice, mode in EXPORT_MODES.items() if mode in by_mode)
    raise WholesumError(
        "UNKNOWN-COLLECTION",
        f'Normattiva has no collection "{name}"{" with these versions" if by_mode else ""}.',
        f"Add --versions {choices}." if by_mode else "`wholesum law download --list-collections` lists them.",
    )

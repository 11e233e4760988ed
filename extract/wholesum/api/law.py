"""The Python API of the `wholesum law` commands.

Each method imports its implementation, so that `law show` does not pay for the HTTP client or the parser.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from wholesum.api.base import DomainApi, api_method, to_list
from wholesum.api.results import QueryResult
from wholesum.common.errors import make_usage_error
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import open_read_transaction
from wholesum.law.read.state import ActState, read_state, resolve_state
from wholesum.law.schema import check_schema_version

if TYPE_CHECKING:
    from wholesum.landing.session import Session
    from wholesum.law.backfill import BackfillResult
    from wholesum.law.download.workflow import DownloadResult
    from wholesum.law.exclusions import ExclusionResult
    from wholesum.law.ingest import IngestResult
    from wholesum.law.read.diff import ActDiff
    from wholesum.law.read.export import ExportResult
    from wholesum.law.read.history import History
    from wholesum.law.read.search import SearchResult

PathLike = str | os.PathLike[str]
EXPORT_FORMATS = ("json", "parquet", "markdown")
SUFFIX_FORMATS = {".parquet": "parquet", ".md": "markdown"}
MAX_SEARCH_LIMIT = 1_000_000


class LawApi(DomainApi):
    """Italian legislation. An act is given by URN, or by a name such as "legge 241/1990" or "art. 575 c.p.".

    Methods that write also build the law models, unless `build` is false. If only part of the work fails, they raise
    the first error, whose `result` attribute has the rest.
    """

    @api_method
    def ingest(
        self, paths: PathLike | Iterable[PathLike] = (), *, workers: int | None = None, build: bool = True
    ) -> "IngestResult":
        """Load export ZIPs, directories or files, or else the pending downloads, with `workers` processes."""
        from wholesum.law.ingest import ingest_files
        from wholesum.law.publishing import publish_law

        _check_positive("workers", workers)
        with self._open_session() as session:
            result = ingest_files(session, list(map(Path, to_list(paths))), workers)
            # It builds even if nothing was new, which finishes a command that was killed during its build.
            if build:
                publish_law(session, result)
        return result

    @api_method
    def exclude(
        self, target: PathLike, *, reason: str = "", undo: bool = False, build: bool = True
    ) -> "ExclusionResult":
        """Withdraw a file or a member of a ZIP, or restore it if `undo`. `target` is a path, name or SHA-256 prefix."""
        from wholesum.law.exclusions import exclude_file
        from wholesum.law.publishing import publish_law

        with self._open_session() as session:
            result = exclude_file(session, os.fspath(target), reason, undo)
            if build:
                publish_law(session, result)
        return result

    @api_method
    def download(
        self,
        acts: str | Iterable[str] = (),
        *,
        act_type: str | None = None,
        years: int | Iterable[int] = (),
        from_date: date | None = None,
        to_date: date | None = None,
        collections: str | Iterable[str] = (),
        updates: bool = False,
        since: date | None = None,
        notices_only: bool = False,
        format: str = "akn",
        versions: str = "all",
        refresh: bool = False,
        build: bool = True,
    ) -> "DownloadResult":
        """Fetch acts from Normattiva into the archive, for `ingest` to load. A repeated call resumes.

        Args:
            acts: Single acts. Give only one of `acts`, `years`, `from_date`, `collections` and `updates`.
            act_type: A type such as "d.lgs.", alone or with `years`, `from_date` or `updates`.
            years: The years of the acts.
            from_date: The first day of publication.
            to_date: The last day of publication. Default: today.
            collections: Names from `list_collections`.
            updates: Fetch the acts that were amended or published since the last update.
            since: With `updates`, the first day to search.
            notices_only: With `updates`, only record which acts were amended.
            format: "akn", "json" or "nir".
            versions: "all", "in-force" or "original".
            refresh: Fetch completed windows again.
            build: Build the law models afterwards.
        """
        from wholesum.law.download.selection import Selection
        from wholesum.law.download.windows import EXPORT_MODES, SERVICE_FORMATS, Edition
        from wholesum.law.download.workflow import download_acts
        from wholesum.workspace import open_session

        _check_choice("format", format, SERVICE_FORMATS)
        _check_choice("versions", versions, EXPORT_MODES)
        selection = Selection(
            acts=to_list(acts),
            act_type=act_type,
            years=to_list(years),
            from_date=_to_date(from_date),
            to_date=_to_date(to_date),
            collections=to_list(collections),
            updates=updates,
            since=_to_date(since),
            notices_only=notices_only,
        )
        return download_acts(
            self.home, open_session, selection, Edition(format, EXPORT_MODES[versions]), refresh, build
        )

    @api_method
    def list_collections(self) -> QueryResult:
        """Return Normattiva's prepared collections, with the columns name, versions, acts and made_on."""
        from wholesum.law.download.service import Service
        from wholesum.law.download.windows import EXPORT_MODES

        names = {mode: name for name, mode in EXPORT_MODES.items()}
        rows = [
            (item.name, names.get(item.mode, item.mode), item.act_count, item.created_date)
            for item in Service(self.home).list_collections()
        ]
        return QueryResult({"name": "text", "versions": "text", "acts": "bigint", "made_on": "date"}, rows)

    @api_method
    def backfill(
        self, acts: str | Iterable[str] = (), *, limit: int | None = None, dry_run: bool = False, build: bool = True
    ) -> "BackfillResult":
        """Download and ingest up to `limit` of the acts with gaps, or those in `acts`. `dry_run` only lists them."""
        from wholesum.law.backfill import backfill_acts
        from wholesum.workspace import open_session

        _check_positive("limit", limit)
        return backfill_acts(self.home, open_session, to_list(acts), limit, dry_run, build)

    @api_method
    def list_gaps(self, act: str | None = None) -> QueryResult:
        """Return the periods for which a version of `act`, or of any act, is or may be missing."""
        from wholesum.law.read.gaps import GAP_COLUMNS, list_gaps

        with open_read_transaction(self.home) as database:
            return QueryResult(GAP_COLUMNS, list_gaps(database, ActCatalog(self.home), act))

    @api_method
    def get_state(
        self, act: str, at: date | None = None, article: str | int | None = None, comma: str | int | None = None
    ) -> ActState:
        """Return `act`, or one article or comma of it, on the day `at` (default: today)."""
        return resolve_state(act, _to_date(at), _to_label(article), _to_label(comma), home=self.home)

    @api_method
    def get_history(self, act: str, article: str | int | None = None) -> "History":
        """Return every wording of `article`, or of every node of `act`, with the amending acts."""
        from wholesum.law.read.history import read_history

        with open_read_transaction(self.home) as database:
            return read_history(database, ActCatalog(self.home), act, _to_label(article))

    @api_method
    def diff(
        self, act: str, from_date: date, to_date: date | None = None, article: str | int | None = None
    ) -> "ActDiff":
        """Return the words of `act` that changed between `from_date` and `to_date` (default: today)."""
        from wholesum.law.read.diff import diff_states

        catalog, days = ActCatalog(self.home), (_to_date(from_date), _to_date(to_date) or date.today())
        with open_read_transaction(self.home) as database:
            before, after = (read_state(database, catalog, act, day, _to_label(article)) for day in days)
        return diff_states(before, after)

    @api_method
    def search(self, query: str, at: date | None = None, *, act: str | None = None, limit: int = 20) -> "SearchResult":
        """Return the best `limit` provisions in force on `at` that contain every word and "quoted phrase"."""
        from wholesum.law.read.search import search_text

        if not 1 <= limit <= MAX_SEARCH_LIMIT:
            raise make_usage_error(f"limit={limit} is not between 1 and {MAX_SEARCH_LIMIT}.")
        with open_read_transaction(self.home) as database:
            return search_text(database, ActCatalog(self.home), query, _to_date(at) or date.today(), act, limit)

    @api_method
    def export(
        self,
        output: PathLike | BinaryIO,
        acts: str | Iterable[str] = (),
        *,
        format: str | None = None,
        at: date | None = None,
        notes: bool = False,
        force: bool = False,
    ) -> "ExportResult":
        """Write `acts` (default: all) to `output`, a path or a binary stream.

        Args:
            output: An existing file is replaced only if `force`.
            acts: The acts to write.
            format: "json", "parquet" or "markdown". Default: by the suffix of `output`, else "json".
            at: The day, for Markdown (default: today) and Parquet (default: all).
            notes: Add the editors' notes to Markdown.
            force: Replace an existing file.
        """
        from wholesum.law.read.export import export_acts

        destination: Path | BinaryIO = Path(output) if isinstance(output, str | os.PathLike) else output
        suffix = destination.suffix.lower() if isinstance(destination, Path) else ""
        format_name = format or SUFFIX_FORMATS.get(suffix) or "json"
        _check_choice("format", format_name, EXPORT_FORMATS)
        if at and format_name == "json":
            raise make_usage_error(
                "The JSON export contains every date.", "For one day, use `wholesum law show --at --json`."
            )
        return export_acts(self.home, to_list(acts), destination, format_name, _to_date(at), notes, force)

    @contextmanager
    def _open_session(self) -> Iterator["Session"]:
        from wholesum.workspace import open_session

        with open_session(self.home) as session:
            with session.connect() as database:
                check_schema_version(database, must_exist=False)
            yield session


def _to_label(value: str | int | None) -> str | None:
    return None if value is None else str(value)


def _to_date(value: date | None) -> date | None:
    """Drop the time of a `datetime`, which schedulers pass and which cannot be compared with a `date`."""
    if value is not None and not isinstance(value, date):
        raise make_usage_error(f"{value!r} is not a datetime.date.")
    return value and date(value.year, value.month, value.day)


def _check_positive(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise make_usage_error(f"{name}={value} is less than 1.")


def _check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise make_usage_error(f"{name}={value!r} is not one of {', '.join(choices)}.")

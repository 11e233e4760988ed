"""Downloads and ingests exactly the acts that have a gap, and reports the effect on each."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.landing.session import OpenSession
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.act_names import ActName, parse_act_name
from wholesum.law.download.downloader import Downloader, WindowResult
from wholesum.law.download.windows import Edition, Window
from wholesum.law.ingest import ingest_files
from wholesum.law.publishing import LoadResult, publish_law
from wholesum.law.read.acts import Gap, find_act, get_gap_sort_key, open_read_transaction
from wholesum.law.schema import check_schema_version

_GAPS_SQL = (
    "select coalesce(gaps.urn_nir, refs.owner_alias_value), refs.act_type, refs.act_date, refs.act_number,"
    " coalesce(build.format, 'akn'), refs.source_ref_id, gaps.missing_from, gaps.missing_to, gaps.reason,"
    " gaps.detail from law.ig_missing_interval as gaps"
    " join law.ig_source_ref as refs on gaps.source_ref_id = refs.source_ref_id"
    " left join law.ig_act_build as build on gaps.act_id = build.act_id"
)


@dataclass
class BackfillAct:
    """An act with gaps. `window` is None if it cannot be requested from Normattiva."""

    name: str
    window: Window | None
    edition: Edition
    source_ref_ids: set[str] = field(default_factory=set)
    gaps: list[Gap] = field(default_factory=list)
    download: WindowResult | None = None
    # After the build: closed, narrowed, not available or failed.
    status: str | None = None
    remaining_gaps: list[Gap] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return an element of the --json field `acts`."""
        fields = {"act": self.name, "gaps_before": [gap.to_dict() for gap in self.gaps]}
        if self.status is None:
            return fields
        return {**fields, "result": self.status, "gaps_left": [gap.to_dict() for gap in self.remaining_gaps]}


@dataclass
class BackfillResult(LoadResult):
    """`acts` is None if the first build failed. `windows` is None if nothing was requested."""

    acts: list[BackfillAct] | None = None
    windows: list[WindowResult] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law backfill`."""
        lists: dict[str, Any] = {"acts": self.acts, "windows": self.windows}
        return {key: [item.to_dict() for item in items] for key, items in lists.items() if items is not None}


def backfill_acts(
    home: Home, open_session: OpenSession, names: Sequence[str], limit: int | None, dry_run: bool, build: bool
) -> BackfillResult:
    """Request up to `limit` of the acts with gaps (default: all; otherwise those in `names`) and ingest them."""
    result = BackfillResult()
    downloader = Downloader(home, open_session, Edition(), refresh=True)
    if not dry_run and not _ingest_downloads(home, open_session, result, build):
        return result
    acts = result.acts = _sort_by_last_request(downloader, _list_acts_with_gaps(home, names))[:limit]
    if dry_run or not acts:
        return result
    with downloader.track_progress(result.errors):
        for act in acts:
            if act.window:
                downloader.edition = act.edition
                act.download = downloader.fetch(act.window)[-1]
    result.windows = downloader.results
    downloads = [act.download for act in acts if act.download]
    result.errors += [download.error for download in downloads if download.error and not download.has_response]
    if _ingest_downloads(home, open_session, result, build) and build:
        _classify_acts(acts, _list_acts_with_gaps(home))
        result.errors += [_make_gap_error(act) for act in acts if act.status in ("narrowed", "not available")]
    return result


def _ingest_downloads(home: Home, open_session: OpenSession, result: LoadResult, build: bool) -> bool:
    """Ingest the pending downloads, and build if the journal has advanced. Return False if the build fails."""
    with open_session(home) as session:
        with session.connect() as database:
            check_schema_version(database, must_exist=False)
        ingested = ingest_files(session)
        result.errors += ingested.errors
        result.warnings += ingested.warnings
        with session.connect() as database:
            built_seq = database.fetch_scalar("select max(journal_seq) from raw_landing.builds where domain = 'law'")
        if not build or built_seq is not None and built_seq >= session.journal.last_seq:
            return True
        return publish_law(session, result)


def _list_acts_with_gaps(home: Home, names: Sequence[str] = ()) -> list[BackfillAct]:
    catalog = ActCatalog(home)
    with open_read_transaction(home) as database:
        urns = {find_act(database, catalog, name)[0].urn for name in names}
        rows = database.fetch_all(_GAPS_SQL)
    acts: dict[str, BackfillAct] = {}
    rows.sort(key=lambda row: (row[0], get_gap_sort_key(Gap(*row[6:]))))
    for name, act_type, act_date, number, format, source_ref_id, *gap in rows:
        if urns and name not in urns:
            continue
        if name not in acts:
            acts[name] = BackfillAct(name, _find_window(catalog, name, act_type, act_date, number), Edition(format))
        acts[name].source_ref_ids.add(source_ref_id)
        acts[name].gaps.append(Gap(*gap))
    return list(acts.values())


def _find_window(
    catalog: ActCatalog, name: str, act_type: str | None, act_date: date | None, number: str | None
) -> Window | None:
    if name.startswith("urn:nir:region"):
        return None
    with suppress(WholesumError):
        if name.startswith("urn:nir:stato:") and catalog.find_type(
            (urn := parse_act_name(name, catalog)).act_type or ""
        ):
            return Window.from_act_name(urn)
    known_type = catalog.find_type(act_type or "")
    with suppress(WholesumError):
        return Window.from_act_name(ActName(name, known_type, act_date=act_date, number=number))
    return None


def _sort_by_last_request(downloader: Downloader, acts: list[BackfillAct]) -> list[BackfillAct]:
    """Order by least recent request, so that a limited or killed run continues with the other acts."""

    def get_request_time(act: BackfillAct) -> str:
        # "never" sorts after every timestamp.
        return downloader.state.requested_at.get(act.window.get_key(act.edition), "") if act.window else "never"

    return sorted(acts, key=get_request_time)


def _classify_acts(acts: list[BackfillAct], acts_with_gaps: list[BackfillAct]) -> None:
    """Set `status` and `remaining_gaps` of each of `acts`, from the gaps after the build."""
    # Also keyed by publication, because an act that had no readable file has a URN only now.
    remaining: defaultdict[str, list[Gap]] = defaultdict(list)
    for act in acts_with_gaps:
        for key in (act.name, *act.source_ref_ids):
            remaining[key] += act.gaps
    for act in acts:
        gaps = {gap for key in (act.name, *act.source_ref_ids) for gap in remaining[key]}
        act.remaining_gaps = sorted(gaps, key=get_gap_sort_key)
        if not gaps:
            act.status = "closed"
        elif act.window and not (act.download and act.download.has_response):
            act.status = "failed"
        else:
            act.status = "narrowed" if _count_days(act.remaining_gaps) < _count_days(act.gaps) else "not available"


def _count_days(gaps: list[Gap]) -> int:
    return sum(((gap.missing_to or date.max) - gap.missing_from).days for gap in gaps)


def _make_gap_error(act: BackfillAct) -> WholesumError:
    gap = act.remaining_gaps[0]
    return WholesumError(
        "NOT-AVAILABLE",
        f"Normattiva has nothing that closes the gap of {act.name} from {gap.missing_from}: {gap.detail}.",
        "The text on those days stays marked as uncertain. Try again later, or ingest a copy from elsewhere.",
    )

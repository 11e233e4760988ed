"""Keeps a mirror current. The service lists amended acts only, so new ones are found by publication date."""

from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.law.act_catalog import normalize_name
from wholesum.law.download.downloader import Downloader
from wholesum.law.download.service import ListedAct
from wholesum.law.download.state import get_notice_key
from wholesum.law.download.windows import Window, get_month_end, iter_calendar_spans

# Each run starts this long before the end of the last one, for acts that were listed late or could not yet be exported.
OVERLAP = timedelta(days=30)


class UpdateSummary(NamedTuple):
    """The first day that was searched, and the number of acts amended since."""

    since: date
    amended_count: int


def fetch_updates(
    downloader: Downloader, act_type: str | None, since: date | None, notices_only: bool
) -> UpdateSummary:
    """Record the update notices since `since` and, unless `notices_only`, download amended and new acts."""
    kind, today = "notices" if notices_only else "updates", downloader.today
    scope = " | ".join([kind, act_type or "acts", *downloader.edition])
    origin, since = _get_resume_dates(downloader, scope, since)

    def make_checkpoint(kind: str, key: str) -> dict[str, str | None]:
        span = {"from_date": since.isoformat(), "to_date": today.isoformat(), "origin": origin.isoformat()}
        return {"window_key": key, "kind": kind, "label": f"{kind} since {since}", "act_type": act_type, **span}

    amended = {
        act[:2]: act
        for act in downloader.service.iter_amended(since, today)
        if not act_type or normalize_name(act.window.act_type or "") == normalize_name(act_type)
    }.values()
    notices = [_make_notice(act, today) for act in amended]
    if unseen := [notice for notice in notices if get_notice_key(notice) not in downloader.state.notices]:
        # Recorded before any export, so that the gaps are known even if the exports fail.
        with downloader.record_attempt(make_checkpoint("notices", f"new notices | {scope}"), unseen) as result:
            result.listed_count = result.delivered_count = len(unseen)

    results = []
    if not notices_only:
        for act, notice in zip(amended, notices, strict=True):
            results += downloader.fetch(act.window._replace(notice=" ".join(get_notice_key(notice)[1:]).strip()))
        for first, last in iter_calendar_spans(max(origin, since.replace(day=1)), get_month_end(today), by_month=True):
            results += downloader.fetch(Window(act_type, from_date=first, to_date=last))

    done, last_done = make_checkpoint(kind, scope), downloader.state.checkpoints.get(scope, {})
    has_changed = any(done[name] != last_done.get(name) for name in ("origin", "to_date"))
    if has_changed and all(result.has_response for result in results):
        with downloader.record_attempt(done) as result:
            result.listed_count = result.delivered_count = len(amended)
    return UpdateSummary(since, len(amended))


def _get_resume_dates(downloader: Downloader, scope: str, since: date | None) -> tuple[date, date]:
    """Return the day since which updates were fetched without a break, and the first day to search now."""
    if last := downloader.state.checkpoints.get(scope):
        origin, reached = date.fromisoformat(last["origin"]), date.fromisoformat(last["to_date"])
        if since is None:
            return origin, max(origin, reached - OVERLAP)
        return min(origin, since) if since <= reached else since, since
    if since is None and downloader.state.first_obtained_at:
        since = date.fromisoformat(downloader.state.first_obtained_at[:10])
    if since is None:
        raise WholesumError(
            "NO-START-DATE",
            "Nothing has been downloaded yet, so there is no day from which to look for updates.",
            "Give --since DATE: the day on which your files were current.",
        )
    return since, since


def _make_notice(act: ListedAct, today: date) -> dict[str, str]:
    return {
        "gu_date": act.gu_date.isoformat(),
        "codice": act.codice,
        "modified_date": (act.modified_date or today).isoformat(),
        "amended_by": act.amended_by,
        "checked_at": datetime.now(UTC).isoformat(),
    }

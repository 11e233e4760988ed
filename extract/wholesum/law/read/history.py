"""The timeline of an article, or of an act."""

import json
import re
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from wholesum.database.base import Database
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import Gap, PublishedAct, find_act, list_act_gaps
from wholesum.law.read.frames import to_arrow_table, to_data_frame
from wholesum.law.read.intervals import Interval, read_act_intervals, read_article_intervals

if TYPE_CHECKING:
    import pandas
    import pyarrow


class Period(NamedTuple):
    """One wording of a node. `change` is how it began; `certain` is false if it overlaps a gap."""

    node_id: str
    node_type: str
    valid_from: date
    valid_to: date | None
    change: str
    status: str | None
    certain: bool
    amended_by: list[dict[str, Any]]
    heading: str | None
    text: str | None

    def to_dict(self) -> dict[str, Any]:
        """Return an element of the --json field `intervals`."""
        return {
            "node_id": self.node_id,
            "node_type": self.node_type,
            "valid_from": self.valid_from,
            "valid_to": self.valid_to,
            "change": self.change,
            "status": self.status,
            "certain": self.certain,
            "amended_by": self.amended_by,
            "heading": self.heading,
            "text": self.text,
        }


class History(NamedTuple):
    """The periods of one article, or of every node of `act`, ordered by date and node."""

    act: PublishedAct
    is_of_article: bool
    periods: list[Period]
    gaps: list[Gap]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law history`."""
        return {
            "urn": self.act.urn,
            "verified_to": self.act.verified_to,
            "gaps": [gap.to_dict() for gap in self.gaps],
            "intervals": [period.to_dict() for period in self.periods],
        }

    def to_arrow(self) -> "pyarrow.Table":
        """Return one row for each period."""
        return to_arrow_table(Period._fields, self.to_dict()["intervals"])

    def to_pandas(self) -> "pandas.DataFrame":
        """Return one row for each period."""
        return to_data_frame(self.to_arrow())


def read_history(database: Database, catalog: ActCatalog, act: str, article: str | None = None) -> History:
    """Return the history of `article`, or of all nodes of `act`."""
    published, name = find_act(database, catalog, act)
    article, gaps = article or name.article, list_act_gaps(database, published)
    intervals, warnings = (
        read_article_intervals(database, published, article, name.annex)
        if article
        else (read_act_intervals(database, published), [])
    )
    periods = [
        period
        for _, wordings in groupby(intervals, key=lambda interval: interval.node_id)
        for period in _build_periods(list(wordings), published, gaps)
    ]
    warnings += [
        f"Changes from {gap.missing_from} until {gap.missing_to or 'now'} may be missing: {gap.detail}." for gap in gaps
    ]
    return History(published, bool(article), sorted(periods, key=_get_sort_key), gaps, warnings)


def _get_sort_key(period: Period) -> tuple[date, str]:
    return period.valid_from, re.sub(r"\d+", lambda digits: digits[0].zfill(6), period.node_id)


def classify_change(status_before: str | None, status: str | None) -> str:
    """Return the kind of change between two statuses. None is the status of an absent node.

    `law.amendments` has the same rule, and a test compares them. That table cannot replace this function: a diff
    compares any two days, and the table lacks an act's new build until a later transaction of the same dbt run.
    """
    if status is None or status_before is None:
        return "removed" if status is None else "inserted"
    if status == status_before:
        return "modified"
    return "repealed" if status == "repealed" else "restored"


def _build_periods(wordings: list[Interval], act: PublishedAct, gaps: list[Gap]) -> list[Period]:
    def make_fields(start: date, end: date | None, change: str, status: str | None) -> tuple[Any, ...]:
        is_uncertain = any(gap.overlaps(start, end) for gap in gaps)
        return wordings[0].node_id, wordings[0].node_type, start, end, change, status, not is_uncertain

    periods: list[Period] = []
    for wording, next_start in zip(wordings, [*(later.valid_from for later in wordings[1:]), None], strict=True):
        change = classify_change(periods[-1].status if periods else None, wording.status)
        change = "first" if wording.valid_from == act.first_date else change
        payload, updates = json.loads(wording.payload_json), json.loads(wording.legal_updates_json)
        fields = make_fields(wording.valid_from, wording.valid_to, change, wording.status)
        periods.append(Period._make((*fields, updates, payload["heading"], payload["text"])))
        if wording.valid_to and wording.valid_to != next_start:
            periods.append(Period._make((*make_fields(wording.valid_to, next_start, "removed", None), [], None, None)))
    return periods

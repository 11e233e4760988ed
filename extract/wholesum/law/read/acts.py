"""Finds a published act by its name, and lists its gaps."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.law.act_catalog import ActCatalog, normalize_name
from wholesum.law.act_names import ActName, parse_act_name
from wholesum.law.schema import SCHEMA_VERSION, check_schema_version

_ACTS_SQL = (
    "select act.urn_nir, act.act_id, build.build_id, act.act_type, act.title, build.format, build.first_date,"
    " build.verified_to from law.ig_act as act join law.ig_act_build as build on act.act_id = build.act_id"
)


class PublishedAct(NamedTuple):
    """An act and its current build."""

    urn: str
    act_id: str
    build_id: str
    act_type: str | None
    title: str | None
    format: str
    first_date: date
    verified_to: date


class Gap(NamedTuple):
    """A period of uncertain text. `missing_to` is exclusive, or None if the gap is open."""

    missing_from: date
    missing_to: date | None
    reason: str
    detail: str

    def contains(self, day: date) -> bool:
        """Return True if `day` is in the gap."""
        return self.missing_from <= day < (self.missing_to or date.max)

    def overlaps(self, start: date, end: date | None) -> bool:
        """Return True if the gap shares a day with the period from `start` to the exclusive `end`."""
        return self.contains(start) or start < self.missing_from < (end or date.max)

    def to_dict(self) -> dict[str, Any]:
        """Return the gap's fields in --json and in the JSON export."""
        return {
            "missing_from": self.missing_from,
            "missing_to": self.missing_to,
            "reason": self.reason,
            "detail": self.detail,
        }


@contextmanager
def open_read_transaction(home: Home) -> Iterator[Database]:
    """Connect and read from one snapshot, so that a concurrent build cannot expose a partial act."""
    with connect_database(home) as database:
        version = None
        with suppress(WholesumError):
            version = database.fetch_scalar("select value from law.ig_schema_meta where key = 'schema_version'")
        # The full check reads the catalog, which takes longer than showing an article.
        if version != SCHEMA_VERSION:
            check_schema_version(database)
        with database.transaction():
            yield database


def list_acts(database: Database) -> list[PublishedAct]:
    """Return every published act, ordered by URN."""
    return sorted(map(PublishedAct._make, database.fetch_all(_ACTS_SQL)))


def find_act(database: Database, catalog: ActCatalog, text: str) -> tuple[PublishedAct, ActName]:
    """Return the one published act that `text` names, and the parsed name."""
    if text.startswith("urn:") and (rows := database.fetch_all(f"{_ACTS_SQL} where act.urn_nir = ?", text)):
        return PublishedAct(*rows[0]), ActName(text)
    name = parse_act_name(text, catalog)
    digits = name.number if name.number and name.number.isdecimal() else ""
    rows = database.fetch_all(f"{_ACTS_SQL} where act.urn_nir like ?", f"%:{name.year or 'costituzione'}%{digits}%")
    acts = sorted(act for act in map(PublishedAct._make, rows) if _matches_name(act, name, catalog))
    # "legge 52/1973" means the State's, unless only a region has one.
    acts = [act for act in acts if act.urn.startswith("urn:nir:stato:")] or acts
    if len(acts) == 1:
        return acts[0], name
    if acts:
        raise WholesumError(
            "AMBIGUOUS-ACT",
            f'"{text}" matches {len(acts)} acts.',
            f"Give one URN: {' '.join(act.urn for act in acts[:10])}",
        )
    raise WholesumError(
        "ACT-NOT-HELD",
        f'"{text}" is not in the warehouse.',
        "Check the name, or fetch the act with `wholesum law download` and load it with `wholesum law ingest`.",
    )


def _matches_name(act: PublishedAct, name: ActName, catalog: ActCatalog) -> bool:
    try:
        urn = parse_act_name(act.urn, catalog)
    except WholesumError:
        return False
    types = normalize_name(urn.act_type or ""), normalize_name(act.act_type or "")
    return (
        (name.act_type is None or normalize_name(name.act_type) in types)
        and name.year == urn.year
        and name.number in (None, urn.number)
        and name.act_date in (None, urn.act_date or name.act_date)
        and name.authority in (None, urn.authority)
    )


def list_act_gaps(database: Database, act: PublishedAct) -> list[Gap]:
    """Return the gaps of `act`, oldest first."""
    rows = database.fetch_all(
        "select missing_from, missing_to, reason, detail from law.ig_missing_interval where act_id = ?", act.act_id
    )
    return sorted(map(Gap._make, rows), key=get_gap_sort_key)


def get_gap_sort_key(gap: Gap) -> tuple[date, str, str]:
    """Return a key that orders gaps identically on both databases."""
    return gap.missing_from, gap.reason, gap.detail


def list_warnings(act: PublishedAct, gaps: list[Gap], day: date) -> list[str]:
    """Return the reasons why the published text of `act` for `day` may not be the text that applied."""
    warnings = [
        f"The text of {act.urn} on {day} is uncertain: {gap.detail}. `wholesum law backfill` requests what is missing."
        for gap in gaps
        if gap.contains(day)
    ]
    if day > act.verified_to:
        warnings.append(
            f"{act.urn} is known to have been current up to {act.verified_to}; it may have changed by {day}."
        )
    if day < act.first_date:
        warnings.append(f"No text of {act.urn} is available before {act.first_date}.")
    return warnings

"""Reads the intervals of a build, and selects those of one article."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.law.read.acts import PublishedAct

WORDINGS_SQL = (
    "law.ig_node_interval as spans join law.ig_content_blob as blobs"
    " on spans.build_id = blobs.build_id and spans.content_version_id = blobs.content_version_id"
)


class Interval(NamedTuple):
    """One wording of a node, and the period in which it applies. `valid_to` is exclusive."""

    build_id: str
    node_type: str
    node_id: str
    valid_from: date
    valid_to: date | None
    status: str
    content_version_id: str
    observations_json: str
    legal_updates_json: str
    payload_json: str

    def contains(self, day: date) -> bool:
        """Return True if the wording applies on `day`."""
        return self.valid_from <= day < (self.valid_to or date.max)

    def get_observation(self, day: date) -> dict[str, Any]:
        """Return the node's predecessor and notes on `day`, which must be in the interval."""
        return [
            observation for observation in json.loads(self.observations_json) if observation["from"] <= day.isoformat()
        ][-1]


def read_intervals(database: Database, builds: str, condition: str = "true") -> list[Interval]:
    """Return the intervals that match the SQL `condition`.

    `builds` completes "build_id ...". It filters both tables, because DuckDB does not push a filter across a join.
    """
    rows = database.fetch_all(
        "select spans.build_id, spans.node_type, spans.node_id, spans.valid_from, spans.valid_to, spans.status,"
        " spans.content_version_id, spans.observations_json, spans.legal_updates_json, blobs.payload_json"
        f" from {WORDINGS_SQL} where spans.build_id {builds} and blobs.build_id {builds} and {condition}"
    )
    return sorted(map(Interval._make, rows), key=lambda interval: interval[:4])


def read_act_intervals(database: Database, act: PublishedAct, day: date | None = None) -> list[Interval]:
    """Return the intervals of `act` that contain `day`, or all of them.

    The SQL function `law.text_at` selects the same rows, and a test compares them. On DuckDB 0.8 it scans the text of
    every act: 0.9 s with 14,000 acts, against 0.13 s for `law show` with this query (benchmarks/law_read.py).
    """
    return read_intervals(
        database, f"= {quote_literal(act.build_id)}", format_date_condition("valid", day) if day else "true"
    )


def format_date_condition(span: str, day: date) -> str:
    """Return the SQL condition that `day` is between `<span>_from` and the exclusive `<span>_to`."""
    return (
        f"{span}_from <= {quote_literal(day)} and coalesce({span}_to, {quote_literal(date.max)}) > {quote_literal(day)}"
    )


def sort_in_reading_order(intervals: Iterable[Interval], day: date) -> list[Interval]:
    """Order the intervals that contain `day` by `follows`. A node whose predecessor is absent starts a chain."""
    in_force = {interval.node_id: interval for interval in intervals if interval.contains(day)}
    followers = defaultdict(list)
    for node_id, interval in in_force.items():
        predecessor = interval.get_observation(day)["follows"]
        followers[predecessor if predecessor in in_force else None].append(node_id)
    ordered, stack = [], followers[None][::-1]
    while stack:
        ordered.append(in_force.pop(node_id := stack.pop()))
        stack += followers[node_id][::-1]
    return ordered + list(in_force.values())


def read_article_intervals(
    database: Database, act: PublishedAct, article: str, annex: str | None
) -> tuple[list[Interval], list[str]]:
    """Return every interval of `article`, and warnings. It is a number, `annex/number`, or any node id."""
    from wholesum.law.identifiers import make_article_id, make_slug

    prefix, number = _split_article(article)
    article_id = make_article_id(number)
    intervals = read_intervals(
        database,
        f"= {quote_literal(act.build_id)}",
        f"(node_id = {quote_literal(article)} or strpos(node_id || '~', {quote_literal(article_id + '~')}) > 0)",
    )
    if exact := [
        interval for interval in intervals if interval.node_id == article and not re.fullmatch(r"\d+", article)
    ]:
        return exact, []
    by_annex = defaultdict(list)
    for interval in intervals:
        by_annex[interval.node_id.rpartition("/")[0]].append(interval)
    if annex and annex.isdecimal() and not prefix:
        prefix = _get_annex_name(database, act, int(annex))
    if prefix:
        candidates = [make_slug(prefix)]
    elif annex and make_slug(annex) in by_annex:
        return by_annex[make_slug(annex)], []
    else:
        candidates = [""] if "" in by_annex else sorted(by_annex)
    ids = [by_annex[annex_slug][0].node_id for annex_slug in sorted(by_annex)]
    if len(candidates) > 1:
        raise WholesumError(
            "AMBIGUOUS-ARTICLE",
            f"Several annexes of {act.urn} have an article {number}.",
            f"Give one of these as --article: {', '.join(ids)}.",
        )
    if not candidates or candidates[0] not in by_annex:
        where = f" in annex {annex}" if prefix and annex else ""
        raise WholesumError(
            "ARTICLE-NOT-FOUND",
            f'No published version of {act.urn} has an article "{article}"{where}.',
            f"Try --article {ids[0]}." if ids else "`wholesum law show` without --article prints every article.",
        )
    warning = f"Annexes have an article {number} too. Give one as --article: {', '.join(ids[1:6])}."
    return by_annex[candidates[0]], [warning] if len(ids) > 1 and not prefix else []


def _split_article(article: str) -> tuple[str, str]:
    """Return the annex and the number in `annex/number`. In "314/2" the slash belongs to the number."""
    prefix, _, number = article.rpartition("/")
    if not re.search(r"[a-z]", prefix, re.I) or re.match(r"\W*(?:art|\d)", prefix, re.I):
        return "", article
    return prefix, number


def _get_annex_name(database: Database, act: PublishedAct, position: int) -> str:
    """Return the name of the annex at `position`. A URN counts annexes from 1, in reading order."""
    last_day = date(9999, 1, 1)
    nodes = sort_in_reading_order(read_act_intervals(database, act, last_day), last_day)
    annexes: list[str] = list(dict.fromkeys(filter(None, (json.loads(node.payload_json)["annex"] for node in nodes))))
    return annexes[position - 1] if 0 < position <= len(annexes) else f"annex {position}"

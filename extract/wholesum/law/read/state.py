"""An act, or one of its articles, on one day."""

import json
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import Gap, PublishedAct, find_act, list_act_gaps, list_warnings, open_read_transaction
from wholesum.law.read.frames import to_arrow_table, to_data_frame
from wholesum.law.read.intervals import Interval, read_act_intervals, read_article_intervals, sort_in_reading_order

if TYPE_CHECKING:
    import pandas
    import pyarrow


class NodeState(NamedTuple):
    """A node on one day. `valid_to` is exclusive. `blocks[i]` describes line i of `text`."""

    node_type: str
    node_id: str
    status: str
    number: str | None
    label: str | None
    heading: str | None
    annex: str | None
    text: str
    valid_from: date
    valid_to: date | None
    content_version_id: str
    blocks: list[dict[str, str]]
    notes: list[dict[str, str | None]]

    @classmethod
    def from_interval(cls, interval: Interval, day: date) -> "NodeState":
        """Return the state of `interval` on `day`."""
        payload = json.loads(interval.payload_json)
        return cls(
            node_type=interval.node_type,
            node_id=interval.node_id,
            status=interval.status,
            number=payload["number"],
            label=payload["label"],
            heading=payload["heading"],
            annex=payload["annex"],
            text=payload["text"],
            valid_from=interval.valid_from,
            valid_to=interval.valid_to,
            content_version_id=interval.content_version_id,
            blocks=payload["blocks"],
            notes=interval.get_observation(day)["notes"],
        )

    def to_dict(self, notes: bool = True) -> dict[str, Any]:
        """Return an element of the --json field `nodes`, with or without its notes."""
        fields = {
            "node_type": self.node_type,
            "node_id": self.node_id,
            "status": self.status,
            "number": self.number,
            "label": self.label,
            "heading": self.heading,
            "annex": self.annex,
            "text": self.text,
            "valid_from": self.valid_from,
            "valid_to": self.valid_to,
            "content_version_id": self.content_version_id,
            "blocks": self.blocks,
        }
        return {**fields, "notes": self.notes} if notes else fields

    @property
    def caption(self) -> str:
        """The label and the heading, on one line."""
        label = self.label or (f"Art. {self.number}." if self.number else self.annex)
        return " ".join(filter(None, [label, self.heading]))

    @property
    def note_texts(self) -> list[str]:
        """Each note with its label."""
        return [
            f"Note ({note['label']}): {note['text']}" if note["label"] else f"Note: {note['text']}"
            for note in self.notes
        ]


class ActState(NamedTuple):
    """An act on one day. `certain` is false in a known gap. After `verified_to`, the act may have changed."""

    urn: str
    at: date
    certain: bool
    verified_to: date
    title: str | None
    metadata: dict[str, Any]
    gaps: list[Gap]
    nodes: list[NodeState]
    warnings: list[str]

    def to_dict(self, notes: bool = True) -> dict[str, Any]:
        """Return the --json fields of `law show`, with or without the nodes' notes."""
        return {
            "urn": self.urn,
            "at": self.at,
            "certain": self.certain,
            "verified_to": self.verified_to,
            "title": self.title,
            "metadata": self.metadata,
            "gaps": [gap.to_dict() for gap in self.gaps],
            "nodes": [node.to_dict(notes) for node in self.nodes],
            "warnings": self.warnings,
        }

    def to_arrow(self) -> "pyarrow.Table":
        """Return one row for each node."""
        return to_arrow_table(NodeState._fields, self.to_dict()["nodes"])

    def to_pandas(self) -> "pandas.DataFrame":
        """Return one row for each node."""
        return to_data_frame(self.to_arrow())


def resolve_state(
    act: str, at: date | None = None, article: str | None = None, comma: str | None = None, *, home: Home | None = None
) -> ActState:
    """Return `act` on the day `at` (default: today). `act` is a URN, or a name such as "legge 241/1990"."""
    home = home or Home.from_environment()
    with open_read_transaction(home) as database:
        return read_state(database, ActCatalog(home), act, at, article, comma)


def read_state(
    database: Database,
    catalog: ActCatalog,
    act: str,
    at: date | None = None,
    article: str | None = None,
    comma: str | None = None,
) -> ActState:
    """Return `act` on the day `at`, limited to `article` and `comma` if the arguments or the name give them."""
    published, name = find_act(database, catalog, act)
    gaps = list_act_gaps(database, published)
    if name.is_original and not at and any(gap.reason == "missing_original" for gap in gaps):
        raise WholesumError(
            "ORIGINAL-NOT-HELD",
            f"The original text of {published.urn} is not in the warehouse.",
            "Run `wholesum law backfill`.",
        )
    day = at or name.at or (published.first_date if name.is_original else date.today())
    article, comma = article or name.article, comma or name.comma
    if comma and not article:
        raise WholesumError("ARTICLE-NEEDED", f"Comma {comma} was given without an article.", "Add --article.")
    intervals, warnings = (
        read_article_intervals(database, published, article, name.annex)
        if article
        else (read_act_intervals(database, published, day), [])
    )
    state = build_state(published, day, intervals, gaps, _read_metadata_deltas(database, published))
    if article and not state.nodes and day >= published.first_date:
        warnings.append(f"The text for {day} has no article {article}. `wholesum law history` gives its dates.")
    nodes = [_select_comma(node, comma, day) for node in state.nodes] if comma else state.nodes
    return state._replace(nodes=nodes, warnings=state.warnings + warnings)


def build_state(
    act: PublishedAct, day: date, intervals: list[Interval], gaps: list[Gap], deltas: list[tuple[Any, ...]]
) -> ActState:
    """Assemble `act` on `day`. `deltas` are its ig_metadata_delta rows, oldest first: date, set_json, unset_json."""
    metadata: dict[str, Any] = {}
    for effective_date, set_json, unset_json in deltas:
        if effective_date <= day:
            unset = json.loads(unset_json)
            metadata = {key: value for key, value in metadata.items() if key not in unset} | json.loads(set_json)
    nodes = [NodeState.from_interval(interval, day) for interval in sort_in_reading_order(intervals, day)]
    covering = [gap for gap in gaps if gap.contains(day)]
    title = metadata.get("title", act.title)
    return ActState(
        act.urn, day, not covering, act.verified_to, title, metadata, covering, nodes, list_warnings(act, gaps, day)
    )


def _read_metadata_deltas(database: Database, act: PublishedAct) -> list[tuple[Any, ...]]:
    return database.fetch_all(
        "select effective_date, set_json, unset_json from law.ig_metadata_delta where build_id = ? order by 1",
        act.build_id,
    )


def _select_comma(node: NodeState, comma: str, day: date) -> NodeState:
    from wholesum.law.identifiers import normalize_number

    number, lines = normalize_number(comma), node.text.split("\n")
    indices = [index for index, block in enumerate(node.blocks) if block.get("comma") == number]
    if node.status == "repealed":
        return node
    if not indices:
        commi = list(dict.fromkeys(block["comma"] for block in node.blocks if "comma" in block))
        raise WholesumError(
            "COMMA-NOT-FOUND",
            f"On {day}, {node.node_id} has no comma {comma}.",
            f"Its commi run from {commi[0]} to {commi[-1]}." if commi else "Leave out --comma.",
        )
    return node._replace(
        text="\n".join(lines[index] for index in indices), blocks=[node.blocks[index] for index in indices]
    )

"""What changed in an act between two days, word by word."""

import re
from collections.abc import Iterator
from datetime import date
from difflib import SequenceMatcher
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.law.read.frames import to_arrow_table, to_data_frame
from wholesum.law.read.history import classify_change
from wholesum.law.read.state import ActState, NodeState

if TYPE_CHECKING:
    import pandas
    import pyarrow

# A word or a symbol, with the space that follows it.
TOKEN = re.compile(r"(?:\w+|[^\w\s])\s*|\s+")
# Above this many words, the commonest are not used as anchors, which would take quadratic time.
MAX_EXACT_WORDS = 2000


class Edit(NamedTuple):
    """`op` is equal, delete or insert. The equal and inserted texts, joined, give the later wording."""

    op: str
    text: str


class NodeChange(NamedTuple):
    """The edits to one node. `change` is a result of `classify_change`."""

    node_type: str
    node_id: str
    change: str
    edits: list[Edit]


class ActDiff(NamedTuple):
    """The nodes that differ between two days, in the later reading order. Removed nodes come last."""

    urn: str
    from_date: date
    to_date: date
    certain: bool
    changes: list[NodeChange]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law diff`."""
        changes = [
            {
                "node_type": change.node_type,
                "node_id": change.node_id,
                "change": change.change,
                "edits": [{"op": edit.op, "text": edit.text} for edit in change.edits],
            }
            for change in self.changes
        ]
        return {
            "urn": self.urn,
            "from": self.from_date,
            "to": self.to_date,
            "certain": self.certain,
            "changes": changes,
        }

    def to_arrow(self) -> "pyarrow.Table":
        """Return one row for each changed node."""
        return to_arrow_table(NodeChange._fields, self.to_dict()["changes"])

    def to_pandas(self) -> "pandas.DataFrame":
        """Return one row for each changed node."""
        return to_data_frame(self.to_arrow())


def diff_states(before: ActState, after: ActState) -> ActDiff:
    """Compare two states of one act. Raises TEXT-NOT-HELD if either has no text because of a gap."""
    for state in (before, after):
        if not state.certain and not state.metadata:
            raise WholesumError(
                "TEXT-NOT-HELD",
                f"No text of {state.urn} is available for {state.at}, so there is nothing to compare.",
                "Run `wholesum law backfill`, or choose a day that `wholesum law history` lists.",
            )
    warnings = list(dict.fromkeys(before.warnings + after.warnings))
    is_certain = before.certain and after.certain
    return ActDiff(after.urn, before.at, after.at, is_certain, _list_changes(before, after), warnings)


def _list_changes(before: ActState, after: ActState) -> list[NodeChange]:
    old, new = ({node.node_id: node for node in state.nodes} for state in (before, after))
    changes = []
    for node_id, node in (new | {node_id: node for node_id, node in old.items() if node_id not in new}).items():
        old_node, new_node = old.get(node_id), new.get(node_id)
        if not (old_node and new_node and old_node.content_version_id == new_node.content_version_id):
            change = classify_change(old_node.status if old_node else None, new_node.status if new_node else None)
            changes.append(
                NodeChange(
                    node.node_type, node_id, change, diff_words(_format_wording(old_node), _format_wording(new_node))
                )
            )
    return changes


def diff_words(before: str, after: str) -> list[Edit]:
    """Return the edits that turn `before` into `after`. Adjacent edits have different operations."""
    edits = (edit for edit in _iter_edits(before.splitlines(True), after.splitlines(True)) if edit.text)
    return [Edit(op, "".join(edit.text for edit in run)) for op, run in groupby(edits, key=lambda edit: edit.op)]


def _format_wording(node: NodeState | None) -> str:
    return "".join(f"{part}\n" for part in (node.heading, node.text) if part) if node else ""


def _iter_edits(old: list[str], new: list[str], are_lines: bool = True) -> Iterator[Edit]:
    """Match paragraphs first, so that the work on words is proportional to the size of the change."""
    keys = ([part.rstrip() for part in parts] for parts in (old, new))
    matcher = SequenceMatcher(None, next(keys), next(keys), autojunk=len(new) > MAX_EXACT_WORDS)
    for op, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        deleted, inserted = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if op == "equal":
            yield Edit("equal", inserted)
        elif op != "replace" or not are_lines:
            yield from (Edit("delete", deleted), Edit("insert", inserted))
        elif old_end - old_start == new_end - new_start:
            for old_line, new_line in zip(old[old_start:old_end], new[new_start:new_end], strict=True):
                yield from _iter_edits(TOKEN.findall(old_line), TOKEN.findall(new_line), False)
        else:
            yield from _iter_edits(TOKEN.findall(deleted), TOKEN.findall(inserted), False)


def format_changed_lines(edits: list[Edit]) -> list[str]:
    """Return the paragraphs that changed, with [-deleted-] and {+inserted+} words."""
    lines, is_changed = [""], [False]
    for op, text in edits:
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append("")
                is_changed.append(False)
            words = part.rstrip()
            if op != "equal" and words:
                part = (f"[-{words}-]" if op == "delete" else f"{{+{words}+}}") + part[len(words) :]
                is_changed[-1] = True
            lines[-1] += part
    return [line for line, changed in zip(lines, is_changed, strict=True) if changed]

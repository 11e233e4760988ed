"""Parses the members of one task into raw rows.

A batch is a series of versions of one act, in parsing order. A node that is unchanged through several of them is
loaded once, as a span. dbt decides which versions count, and which intervals they make.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from hashlib import md5, sha256
from typing import Any

from wholesum.database.long_text import split_text
from wholesum.law.parse.act_identity import resolve_identity
from wholesum.law.parse.formats import read_versions
from wholesum.law.parse.members import (
    DirectoryMetadata,
    Member,
    MemberReader,
    NameMetadata,
    parse_directory,
    parse_member_name,
)
from wholesum.law.parse.model import Node, NodeCache, ParseError, Version
from wholesum.law.parse.revision import PARSER_VERSION, REVISED_PREFIX
from wholesum.law.parse.tasks import Task

Row = dict[str, Any]
RowsByTable = defaultdict[str, list[Row]]


def parse_task(task: Task, reader: MemberReader, known_documents: Container[str] = ()) -> RowsByTable:
    """Return the raw rows of `task`. A member whose id is in `known_documents` is hashed but not parsed."""
    rows: RowsByTable = defaultdict(list)
    cache, batch = NodeCache(), None
    for batch_id, member in enumerate(task.members, start=task.first_batch_id):
        name, directory = parse_member_name(member.name), parse_directory(member.name)
        row = _make_member_row(member, name, directory)
        rows["members"].append(row)
        try:
            content = reader.read(member)
            row["member_sha256"] = sha256(content).hexdigest()
            document_id = _hash_text(f"{row['member_sha256']} {PARSER_VERSION} {' '.join(map(str, name))}")
            revised_id = REVISED_PREFIX + _hash_text(f"{document_id} {' '.join(map(str, directory))}")
            if revised_id in known_documents:
                document_id = revised_id
            elif document_id not in known_documents:
                parsed = list(map(_check_version, read_versions(content, name, cache)))
                versions = [resolve_identity(version, directory) for version in parsed]
                if versions[0].format == "nir" or versions[0].urn != parsed[0].urn:
                    document_id = revised_id
                for version in versions:
                    if batch is None or batch.urn != version.urn:
                        batch = Batch(batch_id, version.urn, rows)
                    batch.add(version, document_id)
            row["document_id"] = document_id
        except ParseError as error:
            row["quarantine_reason"], row["quarantine_detail"] = error.reason, error.detail.replace("\0", "")
    return rows


def _make_member_row(member: Member, name: NameMetadata, directory: DirectoryMetadata) -> Row:
    return {
        "file_sha256": member.file.sha256,
        "member_name": member.name,
        "gu_date": name.gu_date,
        "codice": name.codice,
        "is_original": name.is_original,
        "named_date": name.named_date,
        "asked_date": name.asked_date,
        "version_number": name.version_number,
        "act_type": directory.act_type,
        "act_date": directory.act_date,
        "act_number": directory.act_number,
    }


def _make_snapshot_row(version: Version) -> Row:
    articles = [node for node in version.nodes if node.node_type == "article"]
    return {
        "format": version.format,
        "urn": version.urn,
        "gu_date": version.gu_date,
        "codice": version.codice,
        "version_date": version.version_date,
        "is_original": version.is_original,
        "version_number": version.version_number,
        "outdated_date": version.outdated_date,
        "act_type": version.act_type,
        "act_date": version.act_date,
        "act_number": version.act_number,
        "title": version.title,
        "note": version.note,
        "entry_into_force": version.entry_into_force,
        "character_count": version.character_count,
        "status": "repealed" if {node.status for node in articles} == {"repealed"} else "in_force",
        "node_count": len(version.nodes),
        "blank_article_count": sum(node.is_blank for node in articles),
        "empty_paragraph_count": sum(node.empty_paragraph_count for node in version.nodes),
    }


def _check_version(version: Version) -> Version:
    if all(node.is_blank for node in version.nodes if node.node_type in ("article", "annex", "other")):
        raise ParseError("blanked", "has no text in any article")
    missing_count = version.character_count - sum(node.character_count + node.mark_count for node in version.nodes)
    if missing_count:
        raise ParseError("text_lost", f"has a structure in which {abs(missing_count):,} characters belong to no node")
    return version


def _hash_text(text: str | bytes) -> str:
    return md5(text.encode() if isinstance(text, str) else text).hexdigest()[:20]


class Batch:
    """Appends the rows of consecutive versions of the act `urn` to `rows`."""

    def __init__(self, batch_id: int, urn: str, rows: RowsByTable) -> None:
        self.batch_id = batch_id
        self.urn = urn
        self.rows = rows
        self.ordinal = 0
        self.text_count = 0
        # The spans that include the last version added.
        self.nodes: dict[str, tuple[Node, Row]] = {}
        self.amending_acts: dict[object, Row] = {}

    def add(self, version: Version, document_id: str) -> None:
        """Add a snapshot, extend the spans of unchanged nodes, and open a span for each other node."""
        self.ordinal += 1
        previous_nodes, self.nodes = self.nodes, {}
        follows, checksum = None, 0
        for node_id, node in _assign_unique_ids(version.nodes):
            previous_node, span = previous_nodes.get(node_id) or (None, {})
            if node != previous_node:
                span = self._open_span("node_spans", self._add_text(node_id, node) | {"follows": follows})
            elif span["follows"] != follows:
                span = self._open_span("node_spans", span | {"follows": follows})
            span["last_ordinal"] = self.ordinal
            self.nodes[node_id], follows = (node, span), node_id
            checksum += span["checksum"]
        self.amending_acts = {
            act: self.amending_acts.get(act)
            or self._open_span("amending_acts", {"urn": act[0], "published_date": act[1]})
            for act in dict.fromkeys(version.amending_acts)
        }
        for span in self.amending_acts.values():
            span["last_ordinal"] = self.ordinal
        fields = {"batch_id": self.batch_id, "ordinal": self.ordinal, "document_id": document_id, "checksum": checksum}
        self.rows["snapshots"].append(_make_snapshot_row(version) | fields)

    def _open_span(self, table: str, span: Row) -> Row:
        span["batch_id"], span["first_ordinal"] = self.batch_id, self.ordinal
        self.rows[table].append(span)
        return span

    def _add_text(self, node_id: str, node: Node) -> Row:
        """Append a `node_texts` row, and return the columns of a span that refers to it."""
        self.text_count += 1
        self.rows["node_texts"].append(
            {
                "batch_id": self.batch_id,
                "text_number": self.text_count,
                "payload_parts": split_text(node.payload_json),
                "notes_json": node.notes_json,
                "updates_json": node.updates_json,
                "character_count": node.character_count,
                "mark_count": node.mark_count,
            }
        )
        content_version_id = _hash_text(f"{node_id} {node.wording_hash}")
        return {
            "node_type": node.node_type,
            "node_id": node_id,
            "status": node.status,
            "is_blank": node.is_blank,
            "text_number": self.text_count,
            "content_version_id": content_version_id,
            "checksum": int(content_version_id[:10], 16),
            "notes_hash": _hash_text(node.notes_json),
        }


def _assign_unique_ids(nodes: list[Node]) -> Iterator[tuple[str, Node]]:
    """Yield each node with a unique id. The second `allegato` of an act is `allegato~2`."""
    seen: set[str] = set()
    repeats: Counter[str] = Counter()
    for node in nodes:
        if node.node_id in seen:
            repeats[node.node_id] += 1
            yield f"{node.node_id}~{repeats[node.node_id] + 1}", node
        else:
            seen.add(node.node_id)
            yield node.node_id, node

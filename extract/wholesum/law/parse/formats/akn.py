"""Akoma Ntoso 3.0, as Normattiva writes it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree

from wholesum.law.identifiers import Outline, parse_link
from wholesum.law.parse.formats.akn_shortcut import PLACEHOLDER, split_document
from wholesum.law.parse.formats.header import make_version
from wholesum.law.parse.formats.markup import (
    PARSER,
    Dialect,
    detach_element,
    flatten_element,
    get_local_name,
    get_text,
    pop_child_text,
)
from wholesum.law.parse.members import NameMetadata
from wholesum.law.parse.model import (
    Node,
    NodeCache,
    ParseError,
    Version,
    count_characters,
    normalize_whitespace,
    parse_date,
)
from wholesum.law.parse.nodes import make_annex_node, make_node

AKN = "{http://docs.oasis-open.org/legaldocml/ns/akn/3.0}"
CONTENT, HEADING, NOTE, NUM, REF = (AKN + name for name in ("content", "heading", "authorialNote", "num", "ref"))
DIALECT = Dialect(text=frozenset({"p", "heading"}), commi=frozenset({"paragraph"}))
CONTAINERS = {AKN + name for name in ("body", "attachments", "attachment")}
DIVISIONS = {AKN + name for name in ("book", "part", "title", "chapter", "section", "subsection")}
TITLE_PARTS = tuple(AKN + name for name in ("docType", "docDate", "docNumber", "docTitle"))
HEADER_PARTS = tuple(AKN + name for name in ("FRBRalias", "FRBRdate", "publication", "eventRef", "passiveRef"))


class Part(NamedTuple):
    """A node that was parsed separately from its document."""

    node: Node
    # Counted in its XML, before the node was made.
    character_count: int


def read_version(root: etree._Element, name: NameMetadata, parts: Sequence[Part] = ()) -> Version:
    """Read the parsed document `root`. `parts` replace its placeholders, in order."""
    if not len(root) or not root.tag.startswith(AKN):
        raise ParseError("unknown_format", "contains no Akoma Ntoso 3.0 act")
    version = _read_header(root[0], name)
    version.character_count = _count_source(root) + sum(part.character_count for part in parts)
    nodes = _iter_nodes(root[0], Outline(), (part.node for part in parts))
    version.nodes = [node for node in nodes if node.character_count or node.is_blank]
    return version


def read_version_cached(content: bytes, name: NameMetadata, cache: NodeCache) -> Version | None:
    """Parse only the parts that are not in `cache`. Return None if `content` must be parsed in full."""
    document = split_document(content)
    if document is None:
        return None
    cache.advance()
    new_parts = {key: part for key, part in zip(document.keys, document.parts, strict=True) if key not in cache}
    try:
        root = etree.fromstring(document.skeleton, PARSER)
        elements = etree.fromstring(document.build_document(list(new_parts.values())), PARSER) if new_parts else []
    except etree.XMLSyntaxError:
        return None
    parents = [placeholder.getparent() for placeholder in root.iter(AKN + PLACEHOLDER)]
    if len(elements) != len(new_parts) or len(parents) != len(document.keys):
        return None
    if not all(_is_node_container(parent, root) for parent in set(parents)):
        return None
    parsed = dict(zip(new_parts, elements, strict=True))
    return read_version(root, name, [cache.get(key, _parse_part, parsed.get(key)) for key in document.keys])


def _is_node_container(element: etree._Element, root: etree._Element) -> bool:
    """Return False if `element` is inside a node, as where one article quotes another."""
    while element.tag in CONTAINERS or element.tag in DIVISIONS:
        element = element.getparent()
    return element is root[0]


def _parse_part(element: etree._Element) -> Part:
    character_count = _count_source(element)
    return Part(_make_leaf(element), character_count)


def _count_source(element: etree._Element) -> int:
    etree.strip_elements(element, AKN + "meta", with_tail=False)
    return count_characters(etree.tostring(element, method="text", encoding="utf-8", with_tail=False))


def _read_header(act: etree._Element, name: NameMetadata) -> Version:
    fields: dict[str | None, str | None] = {}
    events, links = [], {}
    meta = next(act.iterchildren(AKN + "meta"), None)
    for element in () if meta is None else meta.iter(HEADER_PARTS):
        kind = element.tag[len(AKN) :]
        if kind == "eventRef":
            events.append((element.get("source", "").lstrip("#"), element.get("date")))
        elif kind == "passiveRef":
            links[element.get("eId")] = element.get("href", "")
        elif kind == "FRBRalias":
            fields.setdefault(element.get("name"), element.get("value"))
        else:
            fields.setdefault(get_local_name(element.getparent()) if kind == "FRBRdate" else kind, element.get("date"))
    note = ""
    for preface in list(act.iterchildren(AKN + "preface")):
        for element in list(preface.iter(TITLE_PARTS)):
            kind = element.tag[len(AKN) :]
            if kind not in fields:
                fields[kind] = element.get("date") or get_text(element)
                detach_element(element)
        note += get_text(preface)
        act.remove(preface)
    version = make_version(
        name,
        format="akn",
        urn=fields.get("urn:nir"),
        eli=fields.get("eli"),
        gu_date=parse_date(fields.get("publication")),
        act_type=normalize_whitespace(fields.get("docType")),
        act_date=parse_date(fields.get("docDate") or fields.get("FRBRWork")),
        act_number=normalize_whitespace(fields.get("docNumber")),
        title=fields.get("docTitle"),
        note=None if note.strip() == "null" else note,
        text_date=parse_date(fields.get("FRBRExpression")),
    )
    for source, day in events:
        if urn := parse_link(links.get(source, ""))[0]:
            version.amending_acts.append((urn, parse_date(day)))
    return version


def _iter_nodes(parent: etree._Element, outline: Outline, extracted_nodes: Iterator[Node]) -> Iterator[Node]:
    for element in parent:
        tag = element.tag
        if tag == AKN + PLACEHOLDER and (node := next(extracted_nodes, None)):
            yield node
        elif tag in CONTAINERS:
            yield from _iter_nodes(element, outline, extracted_nodes)
        elif tag in DIVISIONS:
            heading = " ".join(get_text(part) for part in element.iterchildren(NUM, HEADING))
            yield _make_division(outline.enter(heading), heading)
            yield from _iter_nodes(element, outline, extracted_nodes)
        elif tag not in (NUM, HEADING) or parent.tag not in DIVISIONS:
            yield _make_leaf(element)


@lru_cache(maxsize=1 << 12)
def _make_division(node_id: str, heading: str) -> Node:
    return make_node("division", node_id, "", heading=heading)


def _make_leaf(element: etree._Element) -> Node:
    links, notes, empty_paragraph_count = [], [], 0
    for part in list(element.iter(REF, NOTE, CONTENT)):
        if part.tag == CONTENT:
            empty_paragraph_count += not len(part)
        elif part.tag == REF:
            links.append((part.get("href", ""), get_text(part)))
        else:
            notes.append(flatten_element(part, DIALECT))
            detach_element(part)
    parts: dict[str, Any] = {"links": links, "notes": notes, "empty_paragraph_count": empty_paragraph_count}
    kind = get_local_name(element)
    if kind == "doc":
        return make_annex_node(element.get("name", ""), flatten_element(element, DIALECT), **parts)
    if kind != "article":
        node_type = kind if kind in ("preamble", "conclusions") else "other"
        return make_node(node_type, kind, flatten_element(element, DIALECT), **parts)
    label, heading = pop_child_text(element, "num"), pop_child_text(element, "heading")
    return make_node("article", label, flatten_element(element, DIALECT), label=label, heading=heading, **parts)

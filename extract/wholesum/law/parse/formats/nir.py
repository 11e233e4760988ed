"""NormeInRete 2.2. A multivigente file contains old and new wordings together, and gives several versions."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from lxml import etree

from wholesum.law.identifiers import LEVELS, Outline, make_slug, normalize_number, parse_link
from wholesum.law.parse.formats.flat_annex import find_article_starts, format_article
from wholesum.law.parse.formats.header import make_version
from wholesum.law.parse.formats.markup import (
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
from wholesum.law.parse.nodes import make_node

HREF = "{http://www.w3.org/1999/xlink}href"
DIALECT = Dialect(
    text=frozenset({"rubrica"}),
    commi=frozenset({"comma"}),
    inline=frozenset({"span", "rif", "mrif", "irif", "mod", "mmod", "def", "data", "ente", "b", "i", "u", "a", "sup"}),
)
NODE_TYPES = {"formulainiziale": "preamble", "formulafinale": "conclusions", "conclusione": "conclusions"}
# Each date is one pass over the file. The most amended act has 348 versions.
MAX_VERSIONS = 2000


def read_versions(root: etree._Element, name: NameMetadata, cache: NodeCache) -> Iterator[Version]:
    """Yield a version for each date on which the text under `root` changes. Raises `ParseError`."""
    if not len(root):
        raise ParseError("unknown_format", "contains no NIR act")
    act = root[0]
    events = {event.get("id"): parse_date(event.get("data")) for event in act.iterfind("{*}meta//{*}evento")}
    entry_into_force = parse_date(_get_descriptor(act, "entratainvigore", "norm"))
    event_dates = {events.get(event) for event in act.xpath(".//@iniziovigore | .//@finevigore")} - {None}
    days = sorted(day for day in event_dates | {entry_into_force} if day) if event_dates and not name.named_date else []
    if len(days) > MAX_VERSIONS:
        raise ParseError("too_large", f"contains more than {MAX_VERSIONS} versions")
    if not days or name.is_original:
        version = _read_header(act, name if name.named_date else name._replace(is_original=True), entry_into_force)
        yield _read_text(act, version, events, cache)
        return
    for number, day in enumerate(days):
        dated = name._replace(is_original=not number, named_date=day, version_number=number)
        tree = copy.deepcopy(act)
        _filter_in_force(tree.find("{*}intestazione"), events, day)
        yield _read_text(tree, replace(_read_header(tree, dated, entry_into_force), version_date=day), events, cache)


def _get_descriptor(act: etree._Element, tag: str, attribute: str) -> str | None:
    element = act.find(f"{{*}}meta/{{*}}descrittori/{{*}}{tag}")
    return None if element is None else element.get(attribute) or element.text


def _read_header(act: etree._Element, name: NameMetadata, entry_into_force: date | None) -> Version:
    parts = {get_local_name(part): part for part in act.iterfind("{*}intestazione//*")}
    notes = _pop_notes(parts["titoloDoc"], _read_notes(act)) if "titoloDoc" in parts else []
    version = make_version(
        name,
        format="nir",
        urn=(_get_descriptor(act, "urn", "valore") or "").partition("@")[0],
        eli=None,
        gu_date=name.gu_date or parse_date(_get_descriptor(act, "pubblicazione", "norm")),
        act_type=normalize_whitespace(get_text(parts.get("tipoDoc")).upper()),
        act_date=parse_date(parts["dataDoc"].get("norm")) if "dataDoc" in parts else None,
        act_number=normalize_whitespace(get_text(parts.get("numDoc"))),
        title=get_text(parts.get("titoloDoc")),
        note=" ".join(notes),
        text_date=entry_into_force,
    )
    return replace(version, entry_into_force=entry_into_force)


def _read_notes(act: etree._Element) -> dict[str, str]:
    return {note.get("id"): " ".join(get_text(note).split()) for note in act.iterfind(".//{*}meta//{*}nota")}


def _pop_notes(element: etree._Element, notes: dict[str, str]) -> list[str]:
    references = list(element.iter("{*}ndr"))
    texts = [f"{get_text(reference)} {notes.get(reference.get('num', '').lstrip('#'), '')}" for reference in references]
    for reference in references:
        detach_element(reference)
    return texts


def _read_text(act: etree._Element, version: Version, events: dict[str, date | None], cache: NodeCache) -> Version:
    day, notes = version.version_date, _read_notes(act)
    sources = {link.get("id"): parse_link(link.get(HREF, ""))[0] for link in act.iterfind("{*}meta//{*}passiva")}
    for event in act.iterfind("{*}meta//{*}evento"):
        if (urn := sources.get(event.get("fonte"))) and (events[event.get("id")] or date.max) <= day:
            version.amending_acts.append((urn, None))
    for element in [*act.iterfind(".//{*}meta"), *act.iterchildren("{*}intestazione")]:
        detach_element(element)
    _filter_in_force(act, events, day)
    # A note is stored in the metadata, and counts as text of the node that refers to it.
    for reference in act.iter("{*}ndr"):
        reference.text = f"{reference.text or ''} {notes.get(reference.attrib.pop('num', '').lstrip('#'), '')}"
    version.character_count = count_characters(get_text(act))
    cache.advance()
    version.nodes = [node for node in _iter_nodes(act, None, Outline(), cache) if node.character_count]
    return version


def _filter_in_force(root: etree._Element | None, events: dict[str, date | None], day: date) -> None:
    """Remove the text that does not apply on `day`. A repealed article keeps its number, as in other formats."""
    if root is None:
        return
    seen: dict[tuple[object, str], etree._Element] = {}
    for element in root.xpath("descendant-or-self::*[@iniziovigore or @finevigore]")[::-1]:
        if day < (events.get(element.get("iniziovigore")) or day):
            detach_element(element)
        elif day >= (events.get(element.get("finevigore")) or date.max):
            articles = list(element.iter("{*}articolo"))
            for part in element.iter():
                part.text = part.text if _is_article_number(part) else None
                part.tail = part.tail if part is element else None
            for article in articles:
                article.set("repealed", "yes")
    # An article that was replaced, not repealed, has a later duplicate.
    for article in list(root.iter("{*}articolo")):
        key = (next(article.iterancestors("{*}annesso"), None), normalize_number(article.findtext("{*}num") or ""))
        duplicate = seen.get(key)
        if duplicate is not None and (duplicate.get("repealed") or article.get("repealed")):
            replaced, article = (duplicate, article) if duplicate.get("repealed") else (article, duplicate)
            detach_element(replaced)
        seen[key] = article


def _is_article_number(element: etree._Element) -> bool:
    return get_local_name(element) == "num" and get_local_name(element.getparent()) == "articolo"


def _iter_nodes(parent: etree._Element, annex: str | None, outline: Outline, cache: NodeCache) -> Iterator[Node]:
    prefix = f"{make_slug(annex)}/" if annex else ""
    for element in parent:
        kind = get_local_name(element)
        if kind == "articolo":
            yield cache.get((annex, etree.tostring(element, with_tail=False)), _make_article, element, annex)
        elif kind == "annesso":
            yield from _iter_annex_nodes(element, cache)
        elif kind in LEVELS:
            heading = " ".join(pop_child_text(element, tag) for tag in ("num", "rubrica"))
            yield make_node("division", prefix + outline.enter(heading), "", heading=heading, annex=annex)
            yield from _iter_nodes(element, annex, outline, cache)
        elif kind == "annessi" or next(element.iter("{*}articolo"), None) is not None:
            yield from _iter_nodes(element, annex, outline, cache)
        else:
            node_type = NODE_TYPES.get(kind, "other")
            name = "signatures" if kind == "conclusione" else NODE_TYPES.get(kind, kind)
            notes = _pop_notes(element, {})
            yield make_node(node_type, prefix + name, _flatten_text(element), notes=notes, links=_list_links(element))


def _iter_annex_nodes(element: etree._Element, cache: NodeCache) -> Iterator[Node]:
    name = normalize_whitespace(get_text(element.find("{*}testata/{*}denAnnesso"))) or "Allegato"
    if next(element.iter("{*}articolo"), None) is not None:
        yield make_node("annex", make_slug(name), pop_child_text(element, "testata"), annex=name)
        yield from _iter_nodes(element, name, Outline(), cache)
        return
    # The old codes are a flat run of paragraphs, in which only a line such as "Art. 61-bis." starts an article.
    notes, links, text = _pop_notes(element, {}), _list_links(element), _flatten_text(element)
    starts = find_article_starts(text)
    bounds = [start.start() for start in starts] + [len(text)]
    yield make_node("annex", make_slug(name), text[: bounds[0]], annex=name, notes=notes, links=[] if starts else links)
    for start, end in zip(starts, bounds[1:], strict=True):
        part = format_article(start, end)
        yield cache.get((name, part), _make_flat_article, start[1], part, name)


def _make_flat_article(number: str, text: str, annex: str) -> Node:
    return make_node("article", number, text, annex=annex)


def _make_article(element: etree._Element, annex: str | None) -> Node:
    notes, links = _pop_notes(element, {}), _list_links(element)
    label, heading = pop_child_text(element, "num"), pop_child_text(element, "rubrica")
    return make_node(
        "article",
        label or element.get("id", ""),
        _flatten_text(element),
        label=label,
        heading=heading,
        annex=annex,
        notes=notes,
        links=links,
        is_repealed=bool(element.get("repealed")),
    )


def _flatten_text(element: etree._Element) -> str:
    """Flatten `element`. In NIR a line break is only XML layout: paragraphs are elements."""
    for part in element.iter():
        part.text = part.text and re.sub(r"\s+", " ", part.text)
        part.tail = part.tail and re.sub(r"\s+", " ", part.tail)
    return flatten_element(element, DIALECT)


def _list_links(element: etree._Element) -> list[tuple[str, str]]:
    return [(link.get(HREF, ""), get_text(link)) for link in element.iter("{*}rif")]

"""Normattiva's JSON: a tree of groups, whose leaves contain each article as one string."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import orjson

from wholesum.law.identifiers import Outline, make_act_urn
from wholesum.law.parse.formats.header import make_version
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
from wholesum.law.parse.nodes import ARTICLE_LABEL, make_annex_node, make_node

Record = dict[str, Any]
MAX_DEPTH = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def read_version(document: Record, name: NameMetadata, cache: NodeCache) -> Version:
    """Read the decoded JSON `document`. Raises `ParseError`."""
    if not isinstance(document.get("metadati"), dict):
        upstream_error = f" (it says: {str(document['errore'])[:200]!r})" if document.get("errore") else ""
        raise ParseError("unknown_format", f"is JSON without the `metadati` of an act{upstream_error}")
    try:
        return _read_document(document, name, cache)
    except (AttributeError, TypeError, KeyError) as error:
        raise ParseError("malformed", f"has a field of an unexpected type ({error})") from error


def _read_document(document: Record, name: NameMetadata, cache: NodeCache) -> Version:
    meta = document["metadati"]
    trees = [document.get("articolato") or {}, document.get("annessi") or {}]
    elements = [element for tree in trees for element in _iter_descendants(tree, 0)]
    periods = [period for element in elements for period in element.get("dataVigoreVersione") or []]
    version = make_version(
        name,
        format="json",
        urn=_get_text(meta, "urn"),
        eli=_get_text(meta, "eli"),
        gu_date=parse_date(_get_text(meta, "dataPubblicazione")),
        act_type=normalize_whitespace(_get_text(meta, "tipoDoc")),
        act_date=parse_date(_get_text(meta, "dataDoc")),
        act_number=normalize_whitespace(_get_text(meta, "numDoc")),
        title=_get_text(meta, "titoloDoc"),
        note=_get_text(meta, "noteDoc"),
        text_date=min(filter(None, (parse_date(period.get("inizioVigore")) for period in periods)), default=None),
    )
    # The source's end dates are inclusive.
    ends = [day for period in periods if (day := parse_date(period.get("fineVigore"))) and day >= version.version_date]
    version.outdated_date = min(ends) + timedelta(days=1) if ends else None
    for event in ((meta.get("storia") or {}).get("elementi") or [])[1:]:
        if urn := make_act_urn(*(_get_text(event, key) for key in ("tipodoc", "emettitore", "datadoc", "numdoc"))):
            version.amending_acts.append((urn, parse_date(event.get("dataPubblicazione"))))
    version.character_count = sum(map(_count_source, elements))
    cache.advance()
    version.nodes = list(_make_nodes(elements, _index_amending_urns(meta), version.version_date, cache))
    return version


def _get_text(record: Record, key: str) -> str:
    value = record.get(key)
    return "" if value is None else _CONTROL.sub(" ", str(value) if isinstance(value, int) else value)


def _iter_descendants(tree: Record, depth: int) -> Iterator[Record]:
    if depth > MAX_DEPTH:
        raise ParseError("too_large", f"nests its groups more than {MAX_DEPTH} deep")
    for element in tree.get("elementi") or []:
        yield element
        yield from _iter_descendants(element, depth + 1)


def _is_group(element: Record) -> bool:
    return not element.get("nomeNir") and not element.get("testo")


def _count_source(element: Record) -> int:
    """Count the characters of `element`. A leaf's number and heading repeat its text, and are not counted."""
    keys = ("numNir", "noteArt") if _is_group(element) else ("testo", "noteArt")
    return sum(count_characters(_get_text(element, key)) for key in keys)


def _index_amending_urns(meta: Record) -> dict[tuple[str, str], str]:
    return {
        _get_publication_key(change.get("articoloAggiornante") or {}): _get_text(change, "urnModificante").partition(
            "#"
        )[0]
        for update in meta.get("aggiornamentiAtto") or []
        for change in update.get("urnModifiche") or []
    }


def _get_publication_key(provision: Record) -> tuple[str, str]:
    day = "-".join(reversed(_get_text(provision, "dataPubblicazioneGazzetta").split("/")))
    return day, _get_text(provision, "codiceRedazionale")


def _iter_updates(element: Record, urns: dict[tuple[str, str], str], version_date: date) -> Iterator[Record]:
    for provision in element.get("articoliAggiornanti") or []:
        day, codice = publication = _get_publication_key(provision)
        # Old versions also list changes that came after them.
        if (published := parse_date(day)) and published <= version_date:
            yield {
                "urn": urns.get(publication) or None,
                "basis": "stated",
                "published": day,
                "codice": codice,
                "text": normalize_whitespace(_get_text(provision, "testo")),
            }


def _make_nodes(elements: list[Record], urns: dict[tuple[str, str], str], day: date, cache: NodeCache) -> list[Node]:
    nodes, outline, is_first = [], Outline(), True
    for element in _join_parts(elements):
        name, text, note = (_get_text(element, key) for key in ("numNir", "testo", "noteArt"))
        if _is_group(element):
            heading = name.replace("*", " ")
            if count_characters(heading + note):
                nodes.append(make_node("division", outline.enter(heading), "", heading=heading, notes=[note]))
            continue
        is_annex = element.get("nomeNir") == "allegato"
        if is_first and not is_annex and (label := ARTICLE_LABEL.search(text)) and text[: label.start()].strip():
            nodes.insert(0, make_node("preamble", "preamble", text[: label.start()]))
            text = text[label.start() :]
        is_first = False
        updates = list(_iter_updates(element, urns, day))
        cache_key = (is_annex, name, text, note, orjson.dumps(updates))
        nodes.append(cache.get(cache_key, _make_leaf, is_annex, name, text, note, updates))
    return nodes


def _join_parts(elements: list[Record]) -> list[Record]:
    """Merge the leaves of a long article, which have one number and increasing `idProgrNir`."""
    joined: list[Record] = []
    for element in elements:
        last = joined[-1] if joined else {}
        is_same_article = all(element.get(key) == last.get(key) for key in ("nomeNir", "numNir", "tipoNir"))
        if is_same_article and not _is_group(element) and element.get("idProgrNir") != last.get("idProgrNir"):
            joined[-1] = element | {
                key: f"{_get_text(last, key)}\n{_get_text(element, key)}" for key in ("testo", "noteArt")
            }
        else:
            joined.append(element)
    return joined


def _make_leaf(is_annex: bool, name: str, text: str, note: str, updates: list[Record]) -> Node:
    if is_annex:
        return make_annex_node(name, text, notes=[note], updates=updates)
    return make_node("article", name, text, notes=[note], updates=updates)

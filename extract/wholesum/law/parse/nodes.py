"""Builds a `Node` from the flattened text of an article, annex or division, in any format."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import md5
from typing import Any

import orjson

from wholesum.law.identifiers import (
    SUFFIX,
    make_article_id,
    make_slug,
    normalize_number,
    parse_cited_urn,
    parse_link,
    split_annex_name,
)
from wholesum.law.parse.editorial_markers import remove_markers, split_notes
from wholesum.law.parse.lines import CELL, COMMA, ITEM, classify_lines, remove_duplicate_numbers, split_lines
from wholesum.law.parse.model import Node, count_characters

Note = dict[str, Any]

ARTICLE_LABEL = re.compile(
    rf"^[ (]*+(?:\w[\w .]{{1,40}}+-)?Art(?:icolo|icle|\.|\b)[\s{COMMA}]*(\d+{SUFFIX}|unico)[°º]?\.?", re.I | re.M
)
_BRACKETED_HEADING = re.compile(r"[\s.-]*\(((?:[^()]|\([^()]*\)){3,400})\)[ .]*(?:\n|$|(?=[A-Z1]))")
_PLAIN_HEADING = re.compile(rf"\s*([A-Z][^\n]{{2,250}})(?:\n\s*(?={COMMA}?1\.[ A-Z])|(?<=[a-z']) *\n *\n\s*(?=[A-Z]))")
_REPEAL = re.compile(
    r"\W*(?:(?:ARTICOLO|PROVVEDIMENTO|ALLEGATO|TABELLA|CAPO|TITOLO|SEZIONE) (?:DA RITENERSI )?"
    r"(?:ABROGAT|SOPPRESS|NON PI(?:U'|Ù) PREVIST)|DECRETO DECADUTO"
    r"|IL D.{0,90}HA CONFERMATO L'ABROGAZIONE DEL PRESENTE ART)"
)
_NOTE_REFERENCE = re.compile(rb"\(\d{1,3}[a-z]?\)(?= *(?:$|\(\d))", re.M)
_FULL_STOP = re.compile(rb"\.(?!\d)")
_TYPOGRAPHY = re.compile("[àèéìòùÀÈÉÌÒÙ’‘«»“”–—]")
_ASCII = dict(zip("àèéìòùÀÈÉÌÒÙ’‘«»“”–—", [v + "'" for v in "aeeiouAEEIOU"] + list('\'\'""""--'), strict=True))


def make_node(
    node_type: str,
    name: str,
    text: str,
    *,
    label: str = "",
    heading: str = "",
    annex: str | None = None,
    notes: Sequence[str] = (),
    links: Sequence[tuple[str, str]] = (),
    updates: Sequence[dict[str, Any]] = (),
    is_repealed: bool = False,
    empty_paragraph_count: int = 0,
) -> Node:
    """Build a node. `name` is an article's number, or any other node's id. `links` are pairs of href and link text."""
    text, heading, note_records, mark_count = _extract_editorial_text(text, heading, notes)
    preface, number = "", None
    if node_type == "article":
        number = normalize_number(name)
        preface, label, text, repeated_label_count = _split_label(text, label, number)
        heading, text, repeated_heading_count = _split_heading(text, heading)
        mark_count += repeated_label_count + repeated_heading_count
    heading, label = _normalize_heading(heading), " ".join(label.replace(COMMA, " ").split())
    lines = split_lines(text)
    is_repealed = is_repealed or _is_repeal_formula(lines, heading)
    has_content = bool(lines or is_repealed or heading and not empty_paragraph_count)
    text, blocks = _join_lines(preface, lines, is_article=number is not None)
    if is_repealed and not updates and (urn := parse_cited_urn(text)):
        updates = [{"urn": urn, "basis": "stated"}]
    payload: dict[str, Any] = {
        "number": number,
        "label": label or None,
        "heading": heading or None,
        "annex": annex,
        "text": text,
        "blocks": blocks,
        "references": _find_references(links, text) if links else [],
    }
    return Node(
        node_type,
        name if number is None else make_article_id(name, annex),
        "repealed" if is_repealed else "in_force",
        _hash_wording(f"{is_repealed:d}{heading}\n{text}"),
        orjson.dumps(payload),
        orjson.dumps(note_records),
        orjson.dumps(list(updates)),
        count_characters(label + heading + text + (_join_notes(note_records) if note_records else "")),
        mark_count,
        is_blank=node_type in ("article", "annex") and not has_content,
        empty_paragraph_count=empty_paragraph_count,
    )


def make_annex_node(name: str, text: str, **options: Any) -> Node:
    """Build the annex, or the article of an annex, that `name` identifies. `options` go to `make_node`."""
    annex, number = split_annex_name(name)
    if number is None:
        return make_node("annex", make_slug(annex), text, annex=annex, **options)
    return make_node("article", number, text, annex=annex, **options)


def _extract_editorial_text(text: str, heading: str, notes: Sequence[str]) -> tuple[str, str, list[Note], int]:
    """Return the legal text, the heading, all notes, and the count of characters that belong to none of them."""
    text, labelled_notes, caption_count = split_notes(text)
    labels = {label for label, _ in labelled_notes} if labelled_notes else set()
    text, text_marker_count = remove_markers(text, labels)
    heading, heading_marker_count = remove_markers(heading, labels)
    if heading.strip() == "null":
        heading, heading_marker_count = "", heading_marker_count + count_characters(heading)
    text, duplicate_count = remove_duplicate_numbers(text)
    records = _make_notes(labelled_notes, notes) if labelled_notes or notes else []
    return text, heading, records, caption_count + text_marker_count + heading_marker_count + duplicate_count


def _make_notes(labelled_notes: list[tuple[str, str]], notes: Sequence[str]) -> list[Note]:
    records: list[Note] = [{"label": label, "text": _normalize_note(note)} for label, note in labelled_notes]
    return records + [{"label": None, "text": note} for note in map(_normalize_note, notes) if note]


def _normalize_note(text: str) -> str:
    return "\n".join(split_lines(text)).replace(COMMA, "").replace(ITEM, "").replace(CELL, "\t")


def _join_notes(notes: list[Note]) -> str:
    return "".join([f"{note['label'] or ''}{note['text']}" for note in notes])


def _split_label(text: str, label: str, number: str) -> tuple[str, str, str, int]:
    """Return the text before the label `Art. 3-bis.`, the label, the rest, and the character count of a repeat."""
    if label:
        # NIR repeats the label at the start of the first comma.
        repeat = ARTICLE_LABEL.match(stripped := text.lstrip())
        if repeat and normalize_number(repeat[1]) == number:
            return "", label, stripped[repeat.end() :], count_characters(repeat[0])
        return "", label, text, 0
    for match in ARTICLE_LABEL.finditer(text, 0, 3000):
        # The title of an annex cites the article that refers to it: "(Articolo 15, comma 2)".
        is_citation = "(" in match[0] and match.start() > len(text) - len(text.lstrip())
        if normalize_number(match[1]) == number and not is_citation:
            return text[: match.start()], match[0].lstrip("( "), text[match.end() :], 0
    return "", "", text, 0


def _split_heading(text: str, heading: str) -> tuple[str, str, int]:
    """Return the heading, the text after it, and the character count of a repeat of `heading` in `text`."""
    match = _BRACKETED_HEADING.match(text) or _PLAIN_HEADING.match(text)
    if not match or _REPEAL.match(match[1]) or COMMA in match[1] or ITEM in match[1] or CELL in match[1]:
        return heading, text, 0
    if not heading.strip():
        return match[1], text[match.end() :], 0
    if _normalize_heading(match[1]) == _normalize_heading(heading):
        return heading, text[match.end() :], count_characters(match[1])
    return heading, text, 0


def _normalize_heading(heading: str) -> str:
    heading = " ".join(heading.split()).strip(" .-")
    if heading.startswith("(") and (heading.endswith(")") or ")" not in heading):
        heading = heading[1:].removesuffix(")")
    elif heading.endswith(")") and "(" not in heading:
        heading = heading[:-1]
    return heading.strip(" .")


def _is_repeal_formula(lines: list[str], heading: str) -> bool:
    return len(lines) <= 2 and bool(_REPEAL.match(lines[0] if lines else heading))


def _join_lines(preface: str, lines: list[str], is_article: bool) -> tuple[str, list[dict[str, str]]]:
    """Return the text of `preface` and `lines` without control characters, and the block of each line."""
    blocks = classify_lines(lines, is_article)
    if preface:
        preface_lines = split_lines(preface)
        lines, blocks = preface_lines + lines, [{"kind": "text"} for _ in preface_lines] + blocks
    return "\n".join([line.lstrip(COMMA + ITEM).removeprefix(CELL) for line in lines]).replace(CELL, "\t"), blocks


def _find_references(links: Sequence[tuple[str, str]], text: str) -> list[dict[str, str | None]]:
    references: dict[tuple[str | None, str | None], dict[str, str | None]] = {}
    # Links are in the order of the text, which can be a megabyte long, so each search starts at the previous match.
    start = 0
    for href, words in dict.fromkeys(links):
        target = urn, article = parse_link(href)
        if urn and target not in references:
            words = " ".join(words.replace("((", "").replace("))", "").split())
            # A link in a note, or around the article's own label, is not a citation by the law.
            if (offset := text.find(words, start)) >= 0 or (offset := text.find(words, 0, start + len(words))) >= 0:
                references[target], start = {"urn": urn, "article": article, "text": words}, offset
    return list(references.values())


def _hash_wording(text: str) -> str:
    """Hash `text`, ignoring spacing, brackets, full stops, references to notes, and `à` typed as `a'`."""
    if not text.isascii():
        text = _TYPOGRAPHY.sub(lambda match: _ASCII[match[0]], unicodedata.normalize("NFC", text))
    return md5(_FULL_STOP.sub(b"", _NOTE_REFERENCE.sub(b"", text.encode()).translate(None, b" \n\t()"))).hexdigest()

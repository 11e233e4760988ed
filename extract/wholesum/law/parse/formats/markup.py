"""Flattens the XML of one node into the lines that `make_node` reads. Text in an unknown tag is kept."""

from typing import NamedTuple

from lxml import etree

from wholesum.law.parse.lines import CELL, COMMA, ITEM

PARSER = etree.XMLParser(
    resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True, collect_ids=False
)


class Dialect(NamedTuple):
    """The local names of a format's tags, by role."""

    # Elements that contain running text, with inline markup only.
    text: frozenset[str]
    commi: frozenset[str]
    inline: frozenset[str] = frozenset()


def get_local_name(element: etree._Element) -> str:
    """Return the tag of `element` without its namespace."""
    return element.tag.rpartition("}")[2]


def get_text(element: etree._Element | None) -> str:
    """Return the text of `element` and its descendants, or "" for None."""
    if element is None:
        return ""
    if len(element):
        return etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return element.text or ""


def detach_element(element: etree._Element) -> None:
    """Clear `element`, but keep the text that follows it."""
    element.clear(keep_tail=True)
    element.tag = "removed"


def pop_child_text(parent: etree._Element, name: str) -> str:
    """Detach the first child of `parent` with the local name `name`, and return its text."""
    for element in parent.iterchildren("{*}" + name):
        text = get_text(element)
        detach_element(element)
        return text
    return ""


def flatten_element(element: etree._Element, dialect: Dialect) -> str:
    """Return the text of `element` as lines, with the COMMA, ITEM and CELL prefixes."""
    parts: list[str] = []
    _append_text(element, dialect, parts)
    # A number stays on the line of the text that it numbers.
    first, *numbered = "".join(parts).split("\0")
    return first + "".join(_add_separator(part.lstrip()) for part in numbered)


def _add_separator(text: str) -> str:
    return f"\n{text}" if text[:1] in (COMMA, ITEM, CELL) else f" {text}"


def _append_text(element: etree._Element, dialect: Dialect, parts: list[str]) -> None:
    parts.append(element.text or "")
    for child in element:
        name = child.tag.rpartition("}")[2]
        if name in dialect.text:
            parts.append(f"\n\n{get_text(child)}\n\n")
        elif name == "num":
            if number := " ".join(get_text(child).split()):
                parts.append(f"\n{COMMA if get_local_name(element) in dialect.commi else ITEM}{number}\0")
        elif name == "tr":
            cells = (" ".join(" ".join(cell.itertext()).split()) for cell in child)
            parts.append("\n" + "".join(CELL + cell for cell in cells) + "\n")
        elif name in dialect.inline or name == "removed":
            _append_text(child, dialect, parts)
        else:
            parts.append("\n\n")
            _append_text(child, dialect, parts)
            parts.append("\n\n")
        parts.append(child.tail or "")

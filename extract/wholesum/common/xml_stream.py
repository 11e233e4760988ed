"""Streams the repeated elements of a large XML document."""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

CHUNK_BYTES = 1 << 14
MAX_ELEMENT_BYTES = 16 << 20


def get_local_name(element: Any) -> str:
    """Return the tag of an ElementTree or lxml element, without its namespace."""
    return _strip_namespace(element.tag)


@lru_cache(maxsize=4096)
def _strip_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]


def iter_elements(stream: IO[bytes], depth: int) -> Iterator[Element]:
    """Yield each complete element `depth` levels below the root. Raises ValueError above `MAX_ELEMENT_BYTES`.

    Removing the elements from the tree after each chunk is several times as fast as one parser event per element.
    """
    builder = TreeBuilder()
    container, parser, pending_bytes = builder.start("container", {}), XMLParser(target=builder), 0
    while chunk := stream.read(CHUNK_BYTES):
        parser.feed(chunk)
        complete_elements = list(_pop_elements(container, depth, is_open=True))
        pending_bytes = 0 if complete_elements else pending_bytes + len(chunk)
        if pending_bytes > MAX_ELEMENT_BYTES:
            raise ValueError(f"An XML element is larger than {MAX_ELEMENT_BYTES} bytes.")
        yield from complete_elements
    parser.close()
    yield from _pop_elements(container, depth, is_open=False)


def _pop_elements(parent: Element, depth: int, is_open: bool) -> Iterator[Element]:
    # The last child of an open element may be open too.
    complete_children = parent[: -1 if is_open else None]
    del parent[: len(complete_children)]
    if not depth:
        yield from complete_children
        return
    for child in complete_children:
        yield from _pop_elements(child, depth - 1, is_open=False)
    for child in parent:
        yield from _pop_elements(child, depth - 1, is_open=True)

"""Extracts the articles from an Akoma Ntoso file before it is parsed.

Nearly all of them equal those of the previous version, and parsing them again is most of the cost of an export.
This is only an optimization: a file that cannot be split is parsed in full, with the same result.
"""

import re
from collections.abc import Hashable
from typing import NamedTuple

# Replaces an extracted part in the skeleton. No real file has a tag of this name.
PLACEHOLDER = "wholesum-part"

_ROOT = re.compile(rb"(?:<\?xml[^>]*>\s*)?<akomaNtoso\s[^>]*>")
_PART = re.compile(
    rb"<(article|doc|preamble|conclusions|analysis|proprietary|preservation|workflow)(?:>| [^>]*(?<!/)>)"
)
_IGNORED_TAGS = (b"analysis", b"proprietary", b"preservation", b"workflow")
# Running counters, which any earlier edit shifts.
_ID = re.compile(rb' eId="[^"]*"')
_PLACEHOLDER = f"<{PLACEHOLDER}/>".encode()


class SplitDocument(NamedTuple):
    """A document's extracted parts, and the skeleton that remains."""

    # The XML declaration and the root's start tag.
    head: bytes
    skeleton: bytes
    # In document order. Equal keys mean equal parts.
    keys: list[Hashable]
    parts: list[bytes]

    def build_document(self, parts: list[bytes]) -> bytes:
        """Return an XML document whose root has `parts` as its children."""
        return b"".join([self.head, *parts, b"</akomaNtoso>"])


def split_document(content: bytes) -> SplitDocument | None:
    """Split `content` into parts and a skeleton. Return None if byte searches cannot do so safely."""
    root = _ROOT.match(content)
    if not root:
        return None
    skeleton_parts, parts, offset = [], [], 0
    meta_end = content.find(b"</meta>")
    while start := _PART.search(content, offset):
        end = content.find(b"</" + start[1] + b">", start.end())
        if end < 0 or (start[1] in _IGNORED_TAGS) != (end < meta_end):
            return None
        skeleton_parts.append(content[offset : start.start()])
        offset = end + len(start[1]) + 3
        if end < meta_end:
            continue
        skeleton_parts.append(_PLACEHOLDER)
        part = content[start.start() : offset]
        # An attachment's own metadata is not read, and changes with every version.
        if start[1] == b"doc" and 0 < (first := part.find(b"<meta>")) < (last := part.find(b"</meta>")):
            part = part[:first] + part[last + len(b"</meta>") :]
        parts.append(part)
    skeleton = b"".join([*skeleton_parts, content[offset:]])
    # A comment or a CDATA section can contain text that looks like a tag.
    if b"<!" in skeleton:
        return None
    head = root[0]
    return SplitDocument(head, skeleton, [(head, _ID.sub(b"", part)) for part in parts], parts)

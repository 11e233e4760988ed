"""The types that every format adapter returns, and the text functions that the adapters share."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypeVar

# Every byte but ASCII letters and digits and the first byte of other letters. C2 and E2 start symbols and spaces.
_NOT_COUNTED = bytes(b for b in range(256) if not (bytes([b]).isalnum() or (b > 0xC2 and b != 0xE2)))
_ENTRY_INTO_FORCE = re.compile(r"Entrata in vigore[^:\d]{0,40}:?\s*(\d{1,2})\W{1,3}(\d{1,2})[-/. ](\d{4})", re.I)

Value = TypeVar("Value")


class ParseError(Exception):
    """Quarantines a member. `reason` is a short code; `detail` completes the sentence "The file ..."."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class Node(NamedTuple):
    """One wording of an article, division or other part. The counts are of letters and digits."""

    node_type: str
    node_id: str
    status: str
    # Equal for two wordings with the same legal text.
    wording_hash: str
    payload_json: bytes
    notes_json: bytes
    updates_json: bytes
    character_count: int
    mark_count: int
    is_blank: bool = False
    empty_paragraph_count: int = 0


@dataclass
class Version:
    """One act on one date. `character_count` is computed from the source, independently of `nodes`."""

    format: str
    urn: str
    version_date: date
    is_original: bool
    version_number: int | None
    gu_date: date | None
    codice: str | None
    act_type: str | None
    act_date: date | None
    act_number: str | None
    title: str | None
    note: str | None
    entry_into_force: date | None
    nodes: list[Node] = field(default_factory=list)
    character_count: int = 0
    # The URN and the publication date of each act that has amended this one so far.
    amending_acts: list[tuple[str, date | None]] = field(default_factory=list)
    # The first day on which, according to the file, some of its text no longer applies.
    outdated_date: date | None = None


class NodeCache:
    """Caches the nodes of the previous version, most of which the next version repeats."""

    def __init__(self) -> None:
        self._previous: dict[Hashable, Any] = {}
        self._current: dict[Hashable, Any] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._previous

    def advance(self) -> None:
        """Start the next version, and evict the entries that the current one did not use."""
        self._previous, self._current = self._current, {}

    def get(self, key: Hashable, factory: Callable[..., Value], *arguments: object) -> Value:
        """Return the cached value, or `factory(*arguments)`. `key` must cover every input of `factory`."""
        value = self._current[key] = self._previous.get(key) or self._current.get(key) or factory(*arguments)
        return value


def count_characters(text: str | bytes) -> int:
    """Count the letters and digits in `text`. Changes to spacing and brackets preserve this count."""
    return len((text.encode() if isinstance(text, str) else text).translate(None, _NOT_COUNTED))


def normalize_whitespace(text: str | None) -> str | None:
    """Collapse each run of whitespace to one space. Return None if `text` is blank."""
    return " ".join(text.split()) or None if text else None


def parse_date(text: str | None) -> date | None:
    """Parse `2005-03-08`, `20050308` or `2005/03/08`. Return None otherwise, as for the open end `99999999`."""
    with suppress(ValueError):
        day = date.fromisoformat((text or "").replace("/", "-"))
        return day if day.year < 9999 else None
    return None


def parse_entry_into_force(note: str | None) -> date | None:
    """Return the date after "Entrata in vigore" in `note`, if any."""
    match = _ENTRY_INTO_FORCE.search(note or "")
    return parse_date(f"{match[3]}-{match[2]:0>2}-{match[1]:0>2}") if match else None

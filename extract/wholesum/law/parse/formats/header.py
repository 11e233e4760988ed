"""Determines which version a file is. Its content takes precedence over its name."""

import re
from datetime import date
from typing import Any

from wholesum.law.parse.members import NameMetadata
from wholesum.law.parse.model import ParseError, Version, normalize_whitespace, parse_date, parse_entry_into_force

_ELI = re.compile(r"id/(\d{4}/\d\d/\d\d)/(\w+)/(?:(ORIGINAL)|CONSOLIDATED/(\d{8}))")


def make_version(
    name: NameMetadata,
    *,
    urn: str | None,
    eli: str | None,
    gu_date: date | None,
    title: str | None,
    note: str | None,
    text_date: date | None,
    **fields: Any,
) -> Version:
    """Return a `Version` without nodes. `text_date` dates an original whose note has no entry into force."""
    urn = (urn or "").strip()
    if not urn.startswith("urn:"):
        raise ParseError("no_identity", "does not state the act's URN")
    match = _ELI.search(eli or "")
    gu_date = (parse_date(match[1]) if match else None) or gu_date or name.gu_date
    is_original = name.is_original or bool(match and match[3] and not name.version_number)
    entry_into_force = parse_entry_into_force(note)
    if is_original:
        version_date = entry_into_force or text_date or gu_date
    else:
        version_date = (parse_date(match[4]) if match else None) or name.named_date
    if version_date is None:
        raise ParseError("no_identity", "does not say, in its content or its name, which version it is")
    title = normalize_whitespace((title or "").replace("((", "").replace("))", ""))
    return Version(
        urn=urn,
        version_date=version_date,
        is_original=is_original,
        version_number=name.version_number or 0 if is_original else name.version_number,
        gu_date=gu_date,
        codice=match[2] if match else name.codice,
        title=title,
        note=normalize_whitespace(note),
        entry_into_force=entry_into_force,
        **fields,
    )

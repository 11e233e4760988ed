"""Validates a document's URN. Acts are keyed by URN, so a URN that several acts share would merge them."""

import re
from dataclasses import replace

from wholesum.law.identifiers import make_act_urn
from wholesum.law.parse.members import DirectoryMetadata
from wholesum.law.parse.model import ParseError, Version
from wholesum.law.parse.revision import COMPLETE_URN

# The types whose authority is always `stato`, and whose spelling in a URN is known.
# Not read from the act_types seed: a replay of the journal must give the same rows after a user edits that file.
STATE_ACT_TYPES = {
    "LEGGE",
    "LEGGE COSTITUZIONALE",
    "DECRETO-LEGGE",
    "DECRETO LEGISLATIVO",
    "DECRETO DEL PRESIDENTE DELLA REPUBBLICA",
    "REGIO DECRETO",
    "REGIO DECRETO-LEGGE",
}
_YEAR_AND_NUMBER = re.compile(r":(\d{4})[-\d]*;(\d+)$")


def resolve_identity(version: Version, directory: DirectoryMetadata) -> Version:
    """Return `version`, with a URN built from `directory` if its own does not identify it. Raises `ParseError`."""
    if not re.fullmatch(COMPLETE_URN, version.urn):
        problem = f"has the incomplete URN {version.urn[:100]!r}"
    elif _is_other_act(version, directory):
        problem = f"has the URN {version.urn[:100]!r}, but is number {version.act_number} of {version.act_date}"
    else:
        return version
    act_type, act_date, number = (directory.act_type or "").upper(), directory.act_date, directory.act_number or ""
    if act_type not in STATE_ACT_TYPES or not act_date or not re.fullmatch("[1-9][0-9]*", number):
        raise ParseError("no_identity", f"{problem}, and no directory like LEGGE_19900807_241 that gives its URN")
    if version.act_date not in (None, act_date) or version.act_number not in (None, number):
        raise ParseError("no_identity", f"{problem}, and a date or number that differs from its directory's")
    urn = make_act_urn(act_type.lower(), "stato", act_date.isoformat(), number)
    return replace(version, urn=str(urn), act_type=act_type, act_date=act_date, act_number=number)


def _is_other_act(version: Version, directory: DirectoryMetadata) -> bool:
    """True if the header and the directory agree on a year and a number that are not those of the URN."""
    match = _YEAR_AND_NUMBER.search(version.urn)
    if not match or not version.act_date or not (version.act_number or "").isdecimal():
        return False
    is_confirmed = (version.act_date, version.act_number) == (directory.act_date, directory.act_number)
    return is_confirmed and (int(match[1]), match[2]) != (version.act_date.year, version.act_number)

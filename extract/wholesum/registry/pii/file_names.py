"""Finds identifiers in the name of a file, sheet or table."""

import re

from wholesum.registry.pii.identifiers import EMAIL, NOT_EMAIL, find_hits
from wholesum.registry.pii.normalization import normalize_text

# Without this, prices@oslo.csv would be an email address.
_EXTENSION = re.compile(r"(?i)(\.(csv|tsv|txt|xls[xm]?|ods|zip|parquet|json|jsonl|ndjson|geojson|gz))+(?=$| \[)")
# One such date and hour in 121 has the check digits of a fødselsnummer that lost its leading zero.
_DATE_AND_HOUR = re.compile(r"(?<!\d)(19|20)\d{8}(?!\d)")


def find_identifier_kinds(name: str) -> set[str]:
    """Return the kind of each identifier in `name`, such as `email` or `fodselsnummer`."""
    text = _DATE_AND_HOUR.sub(" ", _EXTENSION.sub("", normalize_text(name))).replace("_", " ")
    kinds = {hit.kind for hit in find_hits(text, shapes=True, digit_runs=True) if hit.passed}
    without_false_emails = re.sub(f"(?i){NOT_EMAIL}", " ", text)
    return kinds | ({"email"} if re.search(f"(?i){EMAIL}", without_false_emails) else set())

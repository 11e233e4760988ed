"""Makes table and column names that are the same on both databases."""

import re
import unicodedata
from collections.abc import Iterable

MAX_NAME_BYTES = 63
# PostgreSQL reserves these column names.
SYSTEM_COLUMNS = ("cmax", "cmin", "ctid", "tableoid", "xmax", "xmin")


def normalize_name(text: str, fallback: str, suffix: str = "") -> str:
    """Return `text`, or else `fallback`, as a name that ends in `suffix`: `Andel (%)` gives `andel_pct`."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower().replace("%", " pct "))
    max_bytes = MAX_NAME_BYTES - len(suffix)
    return ("_".join(words) or fallback).encode()[:max_bytes].decode(errors="ignore").rstrip("_") + suffix


def make_unique_names(labels: Iterable[str], fallback: str, reserved_names: Iterable[str] = ()) -> list[str]:
    """Normalize `labels`. A name that is repeated or in `reserved_names` gets the suffix `_2`, `_3` and so on."""
    names, used_names = [], set(reserved_names)
    for number, label in enumerate(labels, start=1):
        name, suffix_number = normalize_name(label, f"{fallback}_{number}"), 1
        while name in used_names:
            suffix_number += 1
            name = normalize_name(label, f"{fallback}_{number}", f"_{suffix_number}")
        used_names.add(name)
        names.append(name)
    return names


def make_column_names(labels: Iterable[str]) -> list[str]:
    """Return a unique column name for each of `labels`."""
    return make_unique_names(labels, "column", SYSTEM_COLUMNS)

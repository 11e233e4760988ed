"""Suggests seed rows for the buckets that the last build could not map to a category."""

import csv
import difflib
import io
import re
import unicodedata
from itertools import count
from typing import Any

from wholesum.common.bundled_project import PACKAGE
from wholesum.common.encoding import escape_formula
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import connect_database
from wholesum.fire.catalog import Catalog, Seed, normalize_key
from wholesum.fire.queries import build_unmapped_query
from wholesum.fire.records import SuggestionResult

SEED_COLUMNS = ("source_id", "dim_code", "cat_code", "label", "native_key")
UNMAPPED_SUMS_SQL = """
select slices.source_id, slices.dim_code, buckets.native_key, cast(sum(buckets.value) as double precision)
from ({unmapped}) as buckets
inner join intermediate.int_fire__slices as slices on buckets.slice_id = slices.slice_id
where buckets.cat_code is null and slices.dim_code is not null
group by 1, 2, 3
"""


def suggest_categories(home: Home, write: bool) -> SuggestionResult:
    """Suggest rows for the categories seed and, if `write` is set, append them."""
    catalog = Catalog(home)
    seed, suggestions = catalog.seeds["categories"], build_suggestions(home, catalog)
    if is_written := write and bool(suggestions):
        append_to_seed(seed, suggestions)
    return SuggestionResult(suggestions, seed.path, format_seed_lines(seed, suggestions), is_written)


def build_suggestions(home: Home, catalog: Catalog) -> list[dict[str, Any]]:
    """Return a new category for each unmapped key, with the nearest existing label for a person to compare."""
    with connect_database(home) as database:
        query = UNMAPPED_SUMS_SQL.format(unmapped=build_unmapped_query(database))
        unmapped = sorted(database.fetch_all(query), key=lambda row: row[:3])
    suggestions: dict[tuple[str, str, str], dict[str, Any]] = {}
    for source_id, dim_code, key, value in unmapped:
        spellings = catalog.get_spellings(catalog.get_dimension(source_id, dim_code))
        if normalize_key(key) in spellings:
            continue
        nearest = [
            spellings[close_key]
            for close_key in difflib.get_close_matches(normalize_key(key), spellings, n=1, cutoff=0)
        ]
        used_codes = {
            row["cat_code"] for row in [*spellings.values(), *suggestions.values()] if row["dim_code"] == dim_code
        }
        row = suggestions.setdefault(
            (source_id, dim_code, normalize_key(key)),
            {
                "source_id": source_id,
                "dim_code": dim_code,
                "cat_code": _generate_code(key, used_codes | {"unanswered"}),
                "label": key.strip(),
                "native_key": key.strip(),
                "value": 0,
                "nearest_label": nearest[0]["label"] if nearest else None,
                "nearest_cat_code": nearest[0]["cat_code"] if nearest else None,
            },
        )
        row["value"] += value or 0
    return list(suggestions.values())


def _generate_code(key: str, used_codes: set[str]) -> str:
    letters = unicodedata.normalize("NFKD", normalize_key(key).replace("æ", "ae").replace("ø", "o"))
    stem = re.sub("[^a-z0-9]+", "_", letters.encode("ascii", "ignore").decode()).strip("_") or "category"
    return next(code for suffix in count(1) if (code := stem if suffix == 1 else f"{stem}_{suffix}") not in used_codes)


def format_seed_lines(seed: Seed, suggestions: list[dict[str, Any]], newline: str = "\n") -> str:
    """Return `suggestions` as CSV, in the separator and column order of `seed`."""
    text = io.StringIO()
    csv.writer(text, delimiter=seed.separator, lineterminator=newline).writerows(
        [escape_formula(row[name]) if name in SEED_COLUMNS else "" for name in seed.header] for row in suggestions
    )
    return text.getvalue()


def append_to_seed(seed: Seed, suggestions: list[dict[str, Any]]) -> None:
    """Append `suggestions` to the file of `seed`, unless it is inside the installed package."""
    if seed.path.is_relative_to(PACKAGE):
        raise WholesumError(
            "CATALOG-READ-ONLY",
            "The catalogs in use are those inside the installed package, which an upgrade replaces.",
            "Run `wholesum init DIR`, then run this command in DIR with WHOLESUM_HOME set to this warehouse.",
        )
    content = seed.path.read_bytes()
    newline = "\r\n" if b"\r\n" in content else "\n"
    lines = ("" if content.endswith(b"\n") else newline) + format_seed_lines(seed, suggestions, newline)
    with seed.path.open("ab") as stream:
        stream.write(lines.encode())

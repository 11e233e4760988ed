"""Full-text search at a date. The two databases' own text indexes stem and rank differently, so neither is used."""

import re
import unicodedata
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import find_act
from wholesum.law.read.frames import to_arrow_table, to_data_frame
from wholesum.law.read.intervals import WORDINGS_SQL, format_date_condition

if TYPE_CHECKING:
    import pandas
    import pyarrow

# These patterns mean the same to Python, DuckDB and PostgreSQL.
NOT_LETTER = "[^a-z0-9À-ÖØ-öø-ÿ]"
VOWELS = {"a": "àÀ", "e": "èéÈÉ", "i": "ìÌ", "o": "òÒ", "u": "ùÙ"}
ANY_ENDING = f"h?[aeio{''.join(VOWELS.values())}]"
# A shorter word with another last vowel is most often another word.
MIN_INFLECTED_LENGTH = 5
HEADING_WEIGHT = 5
MAX_WORDS = 30
EXCERPT_CHARACTERS = 80


class Hit(NamedTuple):
    """A node that matches a query. `score` is the number of matches, weighted by `HEADING_WEIGHT`."""

    urn: str
    node_id: str
    heading: str | None
    excerpt: str
    score: int
    valid_from: date
    valid_to: date | None
    certain: bool
    verified_to: date

    def to_dict(self) -> dict[str, Any]:
        """Return an element of the --json field `hits`."""
        return {
            "urn": self.urn,
            "node_id": self.node_id,
            "heading": self.heading,
            "excerpt": self.excerpt,
            "score": self.score,
            "valid_from": self.valid_from,
            "valid_to": self.valid_to,
            "certain": self.certain,
            "verified_to": self.verified_to,
        }


class SearchResult(NamedTuple):
    """The best `hits` on the day `at`, out of `total` matches."""

    at: date
    total: int
    hits: list[Hit]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law search`."""
        return {"at": self.at, "total": self.total, "hits": [hit.to_dict() for hit in self.hits]}

    def to_arrow(self) -> "pyarrow.Table":
        """Return one row for each hit."""
        return to_arrow_table(Hit._fields, self.to_dict()["hits"])

    def to_pandas(self) -> "pandas.DataFrame":
        """Return one row for each hit."""
        return to_data_frame(self.to_arrow())


def search_text(
    database: Database, catalog: ActCatalog, query: str, day: date, act: str | None = None, limit: int = 20
) -> SearchResult:
    """Find the nodes in force on `day` that contain every word and "quoted phrase" of `query`."""
    phrases = [
        words
        for quoted, unquoted in re.findall(r'"([^"]*)"|([^\s"]+)', query)
        if (words := _tokenize_phrase(quoted or unquoted))
    ]
    if not 0 < sum(map(len, phrases)) <= MAX_WORDS:
        raise WholesumError(
            "BAD-QUERY",
            f"A search takes from 1 to {MAX_WORDS} words.",
            'Example: wholesum law search "silenzio assenso"',
        )
    patterns = [_build_pattern(words) for words in phrases]
    published = find_act(database, catalog, act)[0] if act else None
    build_filter, act_filter = (
        (f"blobs.build_id = {quote_literal(published.build_id)}", f"act_id = {quote_literal(published.act_id)}")
        if published
        else ("true",) * 2
    )
    in_gap = format_date_condition("missing", day)
    stems = sorted({_stem_word(word) for words in phrases for word in words}, key=lambda stem: (-len(stem), stem))
    counts = [
        _format_match_count("lower(coalesce(heading, '')) || ' | ' || lower(text)", pattern) for pattern in patterns
    ]
    in_heading = " + ".join(_format_match_count("lower(coalesce(heading, ''))", pattern) for pattern in patterns)
    names = [f"count_{number}" for number in range(len(counts))]
    # `offset 0` keeps PostgreSQL from parsing a payload again for each use.
    rows = database.fetch_all(
        f"""
        with wordings as (
            select spans.build_id, spans.node_id, spans.valid_from, spans.valid_to,
                (cast(blobs.payload_json as json) ->> 'heading') as heading,
                (cast(blobs.payload_json as json) ->> 'text') as text
            from {WORDINGS_SQL}
            where {build_filter} and status = 'in_force' and {format_date_condition("valid", day)}
                and {" and ".join(_format_prefilter(database, stem) for stem in stems[:3])}
            offset 0
        ), counted as (
            select *, {", ".join(map("{} as {}".format, counts, names))}, {in_heading} as in_heading
            from wordings offset 0
        )
        select act.urn_nir, node_id, heading, text,
            {" + ".join(names)} + {HEADING_WEIGHT - 1} * in_heading as score, valid_from, valid_to,
            build.act_id not in (select act_id from law.ig_missing_interval where act_id is not null and {in_gap}),
            build.verified_to, count(*) over ()
        from counted
        join law.ig_act_build as build on counted.build_id = build.build_id
        join law.ig_act as act on build.act_id = act.act_id
        where {" and ".join(f"{name} > 0" for name in names)}
        order by score desc, act.urn_nir collate "C", node_id collate "C"
        limit {int(limit)}
        """
    )
    uncertain_count = database.fetch_scalar(
        f"select count(distinct act_id) from law.ig_missing_interval where {act_filter} and {in_gap}"
    )
    hits = [Hit._make((*row[:3], _make_excerpt(row[3], patterns), *row[4:-1])) for row in rows]
    return SearchResult(day, rows[0][-1] if rows else 0, hits, _list_warnings(hits, uncertain_count, day))


def _list_warnings(hits: list[Hit], uncertain_count: int, day: date) -> list[str]:
    warnings = []
    if uncertain_count:
        warnings.append(
            f"The text of {uncertain_count} act(s) on {day} is uncertain or unavailable, so matches may be missing."
            " `wholesum law gaps` lists them."
        )
    if unverified := {hit.urn for hit in hits if hit.verified_to < day}:
        warnings.append(f"{len(unverified)} of these acts were last verified before {day}, and may have changed.")
    return warnings


def _tokenize_phrase(phrase: str) -> list[str]:
    unaccented = "".join(
        character for character in unicodedata.normalize("NFKD", phrase.lower()) if not unicodedata.combining(character)
    )
    return re.findall(r"[a-z0-9]+\*?", unaccented)


def _stem_word(word: str) -> str:
    if word.endswith("*"):
        return word[:-1]
    return re.sub(r"h?[aeiou]$", "", word) if len(word) >= MIN_INFLECTED_LENGTH else re.sub(r"[aeiou]$", "", word)


def _build_pattern(words: list[str]) -> str:
    def build_word_pattern(word: str) -> str:
        if word.endswith("*"):
            return word[:-1] + NOT_LETTER.replace("^", "") + "*"
        if word[-1] not in VOWELS:
            return word
        if len(word) >= MIN_INFLECTED_LENGTH and word[-1] != "u":
            return _stem_word(word) + ANY_ENDING
        return f"{word[:-1]}[{word[-1]}{VOWELS[word[-1]]}]"

    return f"(^|{NOT_LETTER}){f'{NOT_LETTER}+'.join(map(build_word_pattern, words))}($|{NOT_LETTER})"


def _format_prefilter(database: Database, stem: str) -> str:
    """Return a cheap condition that avoids parsing most payloads, in the form that `database` runs faster."""
    if database.target == "duckdb":
        return f"regexp_matches(payload_json, '{stem}', 'i')"
    return f"strpos(lower(payload_json collate \"C\"), '{stem}') > 0"


def _format_match_count(text: str, pattern: str) -> str:
    """Return SQL that counts the matches of `pattern` in `text`. The databases share no function for it."""
    longer, shorter = (
        f"length(regexp_replace({text}, {quote_literal(pattern)}, '{character}', 'g'))" for character in ("#", "")
    )
    return f"({longer} - {shorter})"


def _make_excerpt(text: str, patterns: list[str]) -> str:
    match = next(filter(None, (re.search(pattern, text, re.I) for pattern in patterns)), None)
    start, end = match.span() if match else (0, EXCERPT_CHARACTERS)
    start, end = max(start - EXCERPT_CHARACTERS, 0), end + EXCERPT_CHARACTERS
    return f"{'…' if start else ''}{' '.join(text[start:end].split())}{'…' if end < len(text) else ''}"

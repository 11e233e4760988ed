"""Builds node ids and URNs that do not depend on the spelling in one download."""

import re
import unicodedata
from functools import lru_cache

# The first spelling of each ordinal is the one that ids use.
UNITS = (
    "",
    "un semel",
    "bis duo",
    "ter",
    "quater",
    "quinquies quin",
    "sexies sex",
    "septies",
    "octies",
    "novies nonies",
)
TENS = ("", "decies", "vicies vigies", "tricies trigies", "quadragies", "quinquagies")
IRREGULAR = {11: "undecies", 12: "duodecies", 15: "quinquiesdecies", 18: "duodevicies", 19: "undevicies"}
# Outermost first.
LEVELS = ("libro", "parte", "titolo", "capo", "sezione", "paragrafo")

_MONTHS = "GENNAIO FEBBRAIO MARZO APRILE MAGGIO GIUGNO LUGLIO AGOSTO SETTEMBRE OTTOBRE NOVEMBRE DICEMBRE".split()
_CITED = re.compile(
    rf"(?:ABROGAT|SOPPRESS)[OA] DAL(?:LA)? (\D{{1,30}}) (\d\d?)°? ({'|'.join(_MONTHS)}) (\d{{4}}),? N\. ?(\d+)"
)
# Not read from the act_types seed: a replay of the journal must give the same rows after a user edits that file.
_ABBREVIATIONS = {
    "L": "legge",
    "LEGGE": "legge",
    "LCOSTITUZIONALE": "legge costituzionale",
    "DL": "decreto legge",
    "DLGS": "decreto legislativo",
    "DPR": "decreto del presidente della repubblica",
    "RD": "regio decreto",
}


def _build_ordinals() -> dict[str, str]:
    """Map every spelling of a Latin ordinal, without separators, to its canonical spelling."""
    spellings = {spelling: unit.split()[0] for unit in UNITS[2:] for spelling in unit.split()}
    for tens, ten in enumerate(TENS[1:], start=1):
        names = ten.split()
        spellings |= dict.fromkeys(names, names[0])
        for units, unit in enumerate(UNITS[1:], start=1):
            forms = unit.split()
            canonical = forms[0] + names[0] if tens == 1 else names[0] + ("semel" if units == 1 else forms[0])
            canonical = IRREGULAR.get(10 * tens + units, canonical)
            spellings[canonical] = canonical
            spellings |= {
                spelling: canonical for form in forms for name in names for spelling in (form + name, name + form)
            }
    return spellings | {"sedecies": "sexiesdecies", "duodetricies": "viciesocties", "undetricies": "viciesnovies"}


ORDINALS = _build_ordinals()
_PARTS = "|".join(sorted({*ORDINALS} - {"duo", "quin"} | {"semel"}, key=lambda part: (-len(part), part)))
# What may follow the digits of an article or comma: "-bis", " sex-decies", "-octies.1", "/2".
SUFFIX = rf"(?:[- ]{{0,3}}(?=[bdnoqstuv])(?:{_PARTS})(?![a-z])){{0,2}}(?:[./-]\d+(?!\d))*"
_ARTICLE_WORD = re.compile(r"^\W*art(?:icolo|icle|\b|(?=[\d_]))[\W_]*")
_ANNEX_ARTICLE = re.compile(r"(.*?)\s*-\s*art(?:icolo)?\b\.?\s*(\w.*)", re.I | re.S)
_DIVISION = re.compile(rf"\b({'|'.join(LEVELS)})\s+((?:[ivxlc]+|\d+|prim[oa]|second[oa]|terz[oa]){SUFFIX})\b", re.I)


@lru_cache(maxsize=1 << 14)
def normalize_number(number_text: str) -> str:
    """Return `21-novies` for `Art. 21 nonies.` or `21novies`. `01` stays `01`: it was inserted before `1`."""
    text = re.sub(r"(?<=\d)[°º]", "", _ARTICLE_WORD.sub("", number_text.lower()))
    head, *rest = re.findall(r"\d+|[^\W\d_]+", text) or [""]
    number, letters = head, ""
    for token in [*rest, ""]:
        if token.isalpha():
            letters += token
            continue
        number += f"-{ORDINALS.get(letters, letters)}" if letters else ""
        number += f".{token}" if token else ""
        letters = ""
    return number


def make_article_id(number_text: str, annex: str | None = None) -> str:
    """Return `art_2-bis` for `art. 2-bis`, or `codice-penale/art_2-bis` in the annex `Codice Penale`."""
    return f"{make_slug(annex) + '/' if annex else ''}art_{normalize_number(number_text)}"


def split_annex_name(name: str) -> tuple[str, str | None]:
    """Return the annex and article number of `Codice Penale-art. 3 bis`. The number of `Allegato-I` is None."""
    match = _ANNEX_ARTICLE.fullmatch(" ".join(name.split())[:300])
    return (match[1] or "Allegato", match[2]) if match else (name.strip() or "Allegato", None)


@lru_cache(maxsize=1 << 12)
def make_slug(name: str) -> str:
    """Return `name` as at most 80 lower-case ASCII letters, digits and hyphens."""
    ascii_name = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return "-".join(ORDINALS.get(word, word) for word in re.findall(r"[a-z0-9]+", ascii_name))[:80] or "senza-nome"


class Outline:
    """Builds division ids from printed labels. Sources list divisions flat, with only the levels that change."""

    def __init__(self) -> None:
        self._path: dict[str, str] = {}

    def enter(self, heading: str) -> str:
        """Move to the division with `heading` and return its id."""
        labels = parse_division_labels(heading)
        for level, number in labels:
            if level in self._path:
                self._path = dict(list(self._path.items())[: list(self._path).index(level)])
            self._path[level] = number
        return "/".join(f"{level}_{number}" for level, number in self._path.items()) if labels else make_slug(heading)


@lru_cache(maxsize=1 << 12)
def parse_division_labels(heading: str) -> tuple[tuple[str, str], ...]:
    """Return the level and number of each label, such as `Capo IV`, in `heading`."""
    # A label starts with a capital; "modifiche al titolo V" is prose.
    return tuple((m[1].lower(), normalize_number(m[2])) for m in _DIVISION.finditer(heading) if m[1][0].isupper())


def make_act_urn(act_type: str, authority: str, day: str, number: str) -> str | None:
    """Build the URN of an act from its parts. Return None if `act_type` or the year in `day` is missing."""
    urn_type = _join_with_dots(act_type)
    if urn_type == "costituzione":
        return "urn:nir:stato:costituzione"
    if not urn_type or not day[:4].isdigit():
        return None
    return f"urn:nir:{_join_with_dots(authority) or 'stato'}:{urn_type}:{day}" + (f";{number}" if number else "")


def parse_cited_urn(formula: str) -> str | None:
    """Return the URN of the act in a formula such as `ARTICOLO ABROGATO DALLA L. 21 APRILE 2026, N. 75`."""
    match = _CITED.search(formula)
    urn_type = match and _ABBREVIATIONS.get(re.sub(r"\W", "", match[1]))
    if not match or not urn_type:
        return None
    return make_act_urn(urn_type, "stato", f"{match[4]}-{_MONTHS.index(match[3]) + 1:02}-{match[2]:0>2}", match[5])


@lru_cache(maxsize=1 << 10)
def _join_with_dots(words: str) -> str:
    return ".".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", ".", words).lower()))


@lru_cache(maxsize=1 << 14)
def parse_link(href: str) -> tuple[str | None, str | None]:
    """Return the URN and the article id that an Akoma Ntoso path or a NIR URN refers to."""
    path, _, fragment = href.partition("#")
    parts = path.split("/")
    if path.startswith("urn:nir:"):
        urn = "urn:nir:stato:costituzione" if ":stato:costituzione" in path else re.split("[@!~]", path)[0]
    else:
        urn = make_act_urn(*parts[4:8]) if path.startswith("/akn/it/act/") and len(parts) >= 8 else None
    article = re.search(r"(?:^|-)art_?(\d+[a-z]*(?:\.\d+)?)", fragment)
    return urn, make_article_id(article[1]) if article else None

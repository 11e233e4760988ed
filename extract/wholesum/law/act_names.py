"""Parses the name of an act as people write it: "legge 241/1990", "art. 575 c.p.", or a URN."""

import re
from datetime import date
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.law.act_catalog import ActCatalog, normalize_name

# Normattiva's types of act, each with its usual abbreviations.
ACT_TYPES = {
    "COSTITUZIONE": "cost costituzioneitaliana costituzionedellarepubblicaitaliana",
    "DECRETO": "",
    "DECRETO DEL CAPO DEL GOVERNO": "",
    "DECRETO DEL CAPO DEL GOVERNO, PRIMO MINISTRO SEGRETARIO DI STATO": "",
    "DECRETO DEL CAPO PROVVISORIO DELLO STATO": "dcps",
    "DECRETO DEL DUCE": "",
    "DECRETO DEL DUCE DEL FASCISMO, CAPO DEL GOVERNO": "",
    "DECRETO DEL PRESIDENTE DEL CONSIGLIO DEI MINISTRI": "dpcm",
    "DECRETO DEL PRESIDENTE DELLA REPUBBLICA": "dpr",
    "DECRETO-LEGGE": "dl",
    "DECRETO-LEGGE LUOGOTENENZIALE": "dllgt",
    "DECRETO LEGISLATIVO": "dlgs dlg dlvo dlgvo",
    "DECRETO LEGISLATIVO DEL CAPO PROVVISORIO DELLO STATO": "dlcps dlgscps",
    "DECRETO LEGISLATIVO LUOGOTENENZIALE": "dlgslgt",
    "DECRETO LEGISLATIVO PRESIDENZIALE": "",
    "DECRETO LUOGOTENENZIALE": "dlgt",
    "DECRETO MINISTERIALE": "dm",
    "DECRETO PRESIDENZIALE": "",
    "DECRETO REALE": "",
    "DELIBERAZIONE": "",
    "DETERMINAZIONE DEL COMMISSARIO PER LE FINANZE": "",
    "DETERMINAZIONE DEL COMMISSARIO PER LA PRODUZIONE BELLICA": "",
    "DETERMINAZIONE INTERCOMMISSARIALE": "",
    "LEGGE": "l",
    "LEGGE COSTITUZIONALE": "lcost lc leggecost",
    "ORDINANZA": "",
    "REGIO DECRETO": "rd",
    "REGIO DECRETO-LEGGE": "rdl",
    "REGIO DECRETO LEGISLATIVO": "rdlgs",
    "REGOLAMENTO": "",
}
# Acts known by a name. The first name is also that of the annex, if the act keeps its articles in one.
NAMED_ACTS = {
    "regio.decreto:1930-10-19;1398": ("codice penale", "c.p.", "cod. pen."),
    "regio.decreto:1942-03-16;262": ("codice civile", "c.c.", "cod. civ."),
    "regio.decreto:1940-10-28;1443": ("codice di procedura civile", "c.p.c.", "cod. proc. civ."),
    "regio.decreto:1942-03-30;327": ("codice della navigazione", "cod. nav."),
    "decreto.del.presidente.della.repubblica:1988-09-22;447": ("codice di procedura penale", "c.p.p."),
    "decreto.del.presidente.della.repubblica:1986-12-22;917": ("testo unico delle imposte sui redditi", "tuir"),
    "decreto.legislativo:1992-04-30;285": ("codice della strada", "c.d.s."),
    "decreto.legislativo:1993-09-01;385": ("testo unico bancario", "tub"),
    "decreto.legislativo:1998-02-24;58": ("testo unico della finanza", "tuf"),
    "decreto.legislativo:2000-08-18;267": ("testo unico degli enti locali", "tuel"),
    "decreto.legislativo:2003-06-30;196": ("codice della privacy", "codice privacy"),
    "decreto.legislativo:2004-01-22;42": ("codice dei beni culturali",),
    "decreto.legislativo:2005-03-07;82": ("codice dell'amministrazione digitale", "cad"),
    "decreto.legislativo:2005-09-06;206": ("codice del consumo",),
    "decreto.legislativo:2023-03-31;36": ("codice dei contratti pubblici",),
    "legge:1941-04-22;633": ("legge sul diritto d'autore",),
    "legge:1970-05-20;300": ("statuto dei lavoratori",),
}
MONTHS = "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre".split()
MAX_NAME_LENGTH = 500

# Left uncompiled, so that a command pays only for the patterns that it reaches.
URN = (
    r"urn:nir:(?P<authority>[^:]+):(?P<type>[^:;~@!]+)"
    r"(?::(?P<year>\d{4})(?:-(?P<month>\d\d)-(?P<day>\d\d))?(?:;(?P<number>[^:~@!]*))?)?"
    r"(?::(?P<annex>[^~@!]+))?(?:~art(?P<article>[^@!]+?)(?:-com(?P<comma>[^@!]+))?)?"
    r"(?P<original>@originale)?(?:!vig=(?P<at>\d{4}-\d\d-\d\d)?)?"
)
ORDINAL = r"(?:[ -]?(?:bis|ter|quater|[a-z]+ies)\b)*"
PROVISION = (
    rf"\b(?:articolo|art\.?) ?(?P<article>\d+{ORDINAL}(?:[./-]\d+)?|unico)"
    rf"(?:,? ?(?:comma|co\.|c\.) ?(?P<comma>\d+{ORDINAL}))?,?(?: (?:della|dello|del|di)\b)?"
)
NUMBER = r"(?P<number>\d{1,6})"
DAY = r"(?P<day>\d\d?)[°º]?[ ./-](?P<month>\d\d?|[a-z]+)[ ./-](?P<year>\d{4})"
ISO_DAY = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
CITATIONS = (
    rf"{NUMBER} ?(?:/| del | ) ?(?P<year>\d{{4}}|\d\d)",
    *(rf"{day}(?: (?:n )?{NUMBER})?" for day in (DAY, ISO_DAY)),
    *(rf"{NUMBER} del(?: |l'){day}" for day in (DAY, ISO_DAY)),
    rf"(?P<year>\d{{4}}) n {NUMBER}",
)


class ActName(NamedTuple):
    """The parsed name of an act, optionally with a provision and a date. `text` is the input."""

    text: str
    act_type: str | None = None
    year: int | None = None
    act_date: date | None = None
    number: str | None = None
    authority: str | None = None
    annex: str | None = None
    article: str | None = None
    comma: str | None = None
    at: date | None = None
    is_original: bool = False


def parse_act_name(text: str, catalog: ActCatalog) -> ActName:
    """Parse `text`, with the act types and names of `catalog`. Raises BAD-ACT-NAME."""
    normalized = " ".join(text.lower().replace("’", "'").split())
    try:
        if len(normalized) > MAX_NAME_LENGTH:
            name = None
        elif "urn:nir:" in normalized:
            name = _parse_urn(text, normalized[normalized.index("urn:nir:") :], catalog)
        else:
            name = _parse_citation(text, normalized, catalog)
    except ValueError:
        name = None
    if name is None:
        raise WholesumError(
            "BAD-ACT-NAME",
            f'"{text[:MAX_NAME_LENGTH]}" is not the name of an act, or its date does not exist.',
            'Write it like "legge 241/1990", "d.lgs. 31 marzo 2023, n. 36" or "codice penale", or give its URN.',
        )
    return name


def _parse_urn(text: str, urn: str, catalog: ActCatalog) -> ActName | None:
    match = re.fullmatch(URN, urn)
    if not match:
        return None
    act_type = catalog.find_type(match["type"]) or match["type"].replace(".", " ").upper()
    name = ActName(
        text,
        act_type,
        authority=match["authority"],
        annex=match["annex"],
        article=match["article"],
        comma=match["comma"],
        at=date.fromisoformat(match["at"]) if match["at"] else None,
        is_original=bool(match["original"]),
    )
    # There is one Constitution, and its URN comes with a date and without.
    return _add_date_and_number(name, match.groupdict()) if match["year"] and act_type != "COSTITUZIONE" else name


def _parse_citation(text: str, words: str, catalog: ActCatalog) -> ActName | None:
    name = ActName(text)
    if "art" in words and (provision := re.search(PROVISION, words)):
        name = name._replace(article=provision["article"], comma=provision["comma"])
        words = words.replace(provision[0], " ")
    words = " ".join(words.replace(",", " ").split())
    if not re.search(r"\d", words):
        return _parse_title(name, words, catalog)
    words = re.sub(r"\b(?:numero|num|nr|n)[.°º]* ?(?=\d)", "n ", words)
    head, tail = re.split(r"(?=\d)", words, maxsplit=1)
    head = re.sub(r"\b(?:n |del |dell')$", "", head)
    act_type = catalog.find_type(head)
    match = next(filter(None, (re.fullmatch(pattern, tail.rstrip(". ")) for pattern in CITATIONS)), None)
    if not match or (normalize_name(head) and not act_type):
        return None
    return _add_date_and_number(name._replace(act_type=act_type), match.groupdict())


def _parse_title(name: ActName, words: str, catalog: ActCatalog) -> ActName | None:
    if catalog.find_type(words) == "COSTITUZIONE":
        return name._replace(act_type="COSTITUZIONE")
    named_act = catalog.find_named_act(words)
    if named_act and (act := _parse_urn(name.text, named_act.urn, catalog)):
        return act._replace(annex=named_act.annex, article=name.article, comma=name.comma)
    return None


def _add_date_and_number(name: ActName, parts: dict[str, str]) -> ActName:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        is_recent = 2000 + year <= date.today().year and "REGIO" not in (name.act_type or "")
        year += 2000 if is_recent else 1900
    day = None
    if month := parts.get("month"):
        day = date(year, int(month) if month.isdigit() else MONTHS.index(month) + 1, int(parts["day"]))
    return name._replace(year=year, act_date=day, number=(parts["number"] or "").lstrip("0") or None)

"""Writes small invented acts in Normattiva's formats, and exports of them.

    act = Act(number=7)
    act.add_version("2001-03-01", {"1": "1. Primo.\\n2. Secondo.", "2": Article("Testo.", heading="Rubrica")})
    act.amend("2005-06-01", {"1-bis": "Nuovo.", "2": REPEALED}, by=Act(number=9, date="2005-05-10"))
    write_export(tmp_path / "export.zip", act.make_members())

In a text, `[words](href)` is a link, for which `act.format_link(words, "2-bis")` gives the spelling.
"""

import json
import re
import zipfile
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

REPEALED = "((ARTICOLO ABROGATO DALLA L. 10 MAGGIO 2005, N. 9))"
LINK = re.compile(r"\[([^\]]*)\]\((/akn/[^)]*)\)")


@dataclass(frozen=True)
class Article:
    """An empty `text` is a blanked article. `notes` are pairs of label and text."""

    text: str
    heading: str = ""
    notes: tuple = ()


@dataclass
class Version:
    number: int
    date: str
    # By number, in reading order. A key such as "CAPO I" opens a chapter, and its value is the heading.
    articles: dict
    # Pairs of name, such as "Codice-art. 3 bis", and text.
    annexes: tuple
    title: str
    amended_by: tuple


@dataclass
class Act:
    number: int = 1
    date: str = "2001-02-03"
    title: str = "Norme inventate per le prove."
    gu_date: str = ""
    codice: str = ""
    versions: list = field(default_factory=list)

    def __post_init__(self):
        self.gu_date = self.gu_date or self.date
        self.codice = self.codice or f"{self.date[1:4]}Z{self.number:04d}"

    @property
    def urn(self):
        return f"urn:nir:stato:legge:{self.date};{self.number}"

    @property
    def href(self):
        return f"/akn/it/act/legge/stato/{self.date}/{self.number}/!main"

    def format_link(self, words, article=None):
        return f"[{words}]({self.href}{'#art_' + article.replace('-', '') if article else ''})"

    def add_version(self, date, articles, annexes=(), title=None, by=None):
        """Add the next version, with all its articles."""
        last = self.versions[-1] if self.versions else None
        articles = {key: Article(value) if isinstance(value, str) else value for key, value in articles.items()}
        amended_by = (last.amended_by if last else ()) + ((by,) if by else ())
        title = title or (last.title if last else self.title)
        self.versions.append(Version(len(self.versions), date, articles, tuple(annexes), title, amended_by))
        return self

    def amend(self, date, changes, **options):
        """Add the next version by its changes. None removes an article; `1-bis` goes after `1`."""
        last = self.versions[-1]
        keys = list(last.articles)
        for key in changes:
            if key not in keys:
                sibling_indices = [
                    index for index, existing in enumerate(keys) if existing.partition("-")[0] == key.partition("-")[0]
                ]
                keys.insert(sibling_indices[-1] + 1 if sibling_indices else len(keys), key)
        merged = last.articles | changes
        articles = {key: merged[key] for key in keys if merged[key] is not None}
        return self.add_version(date, articles, **{"annexes": last.annexes} | options)

    def get_member_name(self, number, extension="xml"):
        tag = f"VIGENZA_{self.versions[number].date}_V{number}" if number else "ORIGINALE_V0"
        return f"LEGGE_{self.date.replace('-', '')}_{self.number}/{self.gu_date}_{self.codice}_{tag}.{extension}"

    def make_members(self, *numbers, format="akn"):
        """Names and contents of these versions (default: all), as an export of every version has them."""
        write, extension = (self.to_json, "json") if format == "json" else (self.to_akn, "xml")
        return {self.get_member_name(n, extension): write(n) for n in numbers or range(len(self.versions))}

    def _format_eli(self, number):
        tail = f"CONSOLIDATED/{self.versions[number].date.replace('-', '')}" if number else "ORIGINAL"
        return f"eli/id/{self.gu_date.replace('-', '/')}/{self.codice}/{tail}"

    def _format_entry_into_force(self):
        return "Entrata in vigore del provvedimento: " + "/".join(reversed(self.versions[0].date.split("-")))

    def to_akn(self, number):
        version = self.versions[number]
        events = "".join(f'<eventRef date="{act.gu_date}" source="rp{n}"/>' for n, act in enumerate(version.amended_by))
        links = "".join(f'<passiveRef eId="rp{n}" href="{act.href}"/>' for n, act in enumerate(version.amended_by))
        body, closing = "", ""
        for position, (key, article) in enumerate(version.articles.items()):
            if key.startswith("CAPO"):
                body += f'{closing}<chapter eId="chp_{position}"><num>{key}</num><heading>{article.text}</heading>'
                closing = "</chapter>"
            else:
                body += f'\n<article eId="art_{position}"><num>Art. {key}.</num>'
                body += f"<heading>{escape(article.heading)}</heading>{_format_paragraphs(article)}</article>"
        annexes = "".join(
            f"<attachment><doc name={quoteattr(name)}><meta/>"
            f"<mainBody>{_format_paragraphs(Article(text))}</mainBody></doc>"
            "</attachment>"
            for name, text in version.annexes
        )
        return f"""<?xml version="1.0" encoding="UTF-8"?>
<akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0"><act name="monovigente">
<meta><identification><FRBRWork>
<FRBRalias name="urn:nir" value="{self.urn}"/><FRBRalias name="eli" value="{self._format_eli(number)}"/>
</FRBRWork><FRBRExpression><FRBRdate date="{version.date}"/></FRBRExpression></identification>
<publication date="{self.gu_date}"/><lifecycle>{events}</lifecycle><references>{links}</references></meta>
<preface><p><docType>LEGGE</docType> <docDate date="{self.date}">{self.date}</docDate>
<docNumber>{self.number}</docNumber> <docTitle>{escape(version.title)}</docTitle></p>
<p><authorialNote><p>{self._format_entry_into_force()}</p></authorialNote></p></preface>
<preamble><formula><p>PROMULGA la seguente legge:</p></formula></preamble>
<body>{body}{closing}</body><attachments>{annexes}</attachments></act></akomaNtoso>""".encode()

    def to_json(self, number, ends="99999999"):
        """`ends` is the last day of every wording."""
        version = self.versions[number]
        validity = [{"inizioVigore": version.date, "fineVigore": ends}]
        leaves = [
            {"nomeNir": None, "numNir": f"{key}*{article.text}*"}
            if key.startswith("CAPO")
            else {
                "nomeNir": "articolo",
                "numNir": key.replace("-", " "),
                "testo": f" Art. {key}. \n {f'({article.heading})' if article.heading else ''} \n "
                + LINK.sub(r"\1", article.text)
                + "".join(f"\n-----\nAGGIORNAMENTO ({label})\n{note}" for label, note in article.notes),
                "dataVigoreVersione": validity,
            }
            for key, article in version.articles.items()
        ]
        annexes = [{"nomeNir": "allegato", "numNir": name, "testo": text} for name, text in version.annexes]
        metadata = {"urn": self.urn, "eli": self._format_eli(number), "tipoDoc": "LEGGE", "numDoc": str(self.number)}
        metadata |= {"dataDoc": self.date, "titoloDoc": version.title, "noteDoc": self._format_entry_into_force()}
        document = {"metadati": metadata, "articolato": {"elementi": leaves}, "annessi": {"elementi": annexes}}
        return json.dumps(document).encode()


def _format_paragraphs(article):
    if not article.text:
        return "<paragraph><content/></paragraph>"
    xml = ""
    for line in article.text.split("\n"):
        number = re.match(r"(\d+(?:-[a-z]+)?\.) ", line)
        text = LINK.sub(r'<ref href="\2">\1</ref>', escape(line[number.end() :] if number else line))
        xml += f"<paragraph>{f'<num>{number[1]}</num>' if number else ''}<content><p>{text}</p></content></paragraph>"
    for label, note in article.notes:
        xml += (
            f"<paragraph><content><p>-----</p><p>AGGIORNAMENTO ({label})</p><p>{escape(note)}</p></content></paragraph>"
        )
    return xml


def write_export(path, *members):
    """A ZIP of one or more dicts of names and contents."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for part in members:
            for name, content in part.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path

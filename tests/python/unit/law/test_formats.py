import base64
import json
import zipfile
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.law_acts import Act, Article, write_export
from support.law_parsing import parse_bytes
from support.needs import get_shared_path
from wholesum.law.parse import formats, members
from wholesum.law.parse.members import parse_member_name
from wholesum.law.parse.model import NodeCache, ParseError

ACT = Act().add_version(
    "2001-03-01",
    {"CAPO I": "Fini", "1": Article("1. Uno e' qui.\n2. Due.", "Rubrica", (("3", "Nota."),)), "2": "Città."},
    [("Codice-art. 3 bis", "Art. 3-bis.\n(Titolo)\nTre."), ("Tabelle", "Prima."), ("Tabelle", "Seconda.")],
)
NAME, XML = ACT.get_member_name(0), ACT.to_akn(0)


def read_content(content, name=NAME):
    return list(formats.read_versions(content, parse_member_name(name), NodeCache()))


def parse_content(tmp_path, content, name=NAME, known=()):
    return parse_bytes(tmp_path, content, name, known)


def test_akn_and_json_give_the_same_nodes(tmp_path):
    akn, as_json = (parse_content(tmp_path, content)["node_spans"] for content in (XML, ACT.to_json(0)))
    ids = ["capo_i", "art_1", "art_2", "codice/art_3-bis", "tabelle", "tabelle~2"]
    assert [span["node_id"] for span in akn] == ["preamble", *ids]
    assert [span["content_version_id"] for span in akn[1:]] == [span["content_version_id"] for span in as_json]


@pytest.mark.parametrize(
    "content",
    [
        base64.encodebytes(XML),
        b"\xef\xbb\xbf\n" + XML.replace(b"\n", b"\r\n"),
        XML.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
        XML.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        XML.replace(b"<akomaNtoso", b'<!DOCTYPE akomaNtoso SYSTEM "absent.dtd"><akomaNtoso'),
        XML.replace(b"<body>", b"<body><!-- <article><num>9</num></article> -->"),
        XML.replace(b"Due.", b"<![CDATA[Due.]]>"),
    ],
    ids=["base64", "bom-crlf", "utf-16", "latin-1", "dtd", "comment", "cdata"],
)
def test_other_spellings_of_a_file_read_the_same(content):
    assert read_content(content) == read_content(XML)


def test_an_article_quoted_in_another_is_its_text():
    [version] = read_content(XML.replace(b"Due.", b"<mod><article><num>Art. 9.</num><p>Nove.</p></article></mod>"))
    assert [node.node_id for node in version.nodes if b"Nove." in node.payload_json] == ["art_1"]


BAD = {
    "empty": [b"", b" \n"],
    "html": [b"<!DOCTYPE html><html>Errore</html>", base64.b64encode(b"<html><body>Errore</body></html>")],
    "cut_off": [XML[:900], ACT.to_json(0)[:300], base64.b64encode(XML)[:901], b"PK\x03\x04abc"],
    "blanked": [Act().add_version("2001-03-01", {"1": "", "2": ""}).to_akn(0)],
    "malformed": [
        XML.replace(b"Due.", b"Due & tre"),
        XML.replace(b"<akomaNtoso", b'<!DOCTYPE a [<!ENTITY e "x">]><akomaNtoso').replace(b"Due.", b"&e;"),
        XML.replace(b"Due.", b"<b>" * 400 + b"</b>" * 400),
        b'{"metadati": {"urn": []}}',
    ],
    "unknown_format": [b"<rss/>", b"%PDF-1.4", b'{"errore": "assente"}'],
    "no_identity": [XML.replace(b"urn:nir", b"other")],
    "text_lost": [XML.replace(b"</body>", b"Fuori posto</body>")],
    "too_large": [b'{"metadati": {}, "articolato": ' + b'{"elementi": [' * 60 + b"{}" + b"]}" * 60 + b"}"],
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_member_is_quarantined_with_its_reason(tmp_path, reason):
    for content in BAD[reason]:
        rows = parse_content(tmp_path, content)
        assert list(rows) == ["members"] and rows["members"][0]["quarantine_reason"] == reason, content[:60]


def test_limits_on_size(tmp_path, monkeypatch):
    assert (
        parse_content(tmp_path, b"<a>" + b"<a/>" * formats.MAX_TAGS)["members"][0]["quarantine_reason"] == "too_large"
    )
    bomb = write_export(tmp_path / "bomb.zip", {NAME: b" " * (20 << 20)})
    assert "would grow more than" in parse_content(tmp_path, bomb.read_bytes())["members"][0]["quarantine_detail"]
    monkeypatch.setattr(members, "MAX_MEMBER_BYTES", 100)
    assert parse_content(tmp_path, XML)["members"][0]["quarantine_reason"] == "too_large"


@pytest.mark.parametrize("offset", [2, 31, 200], ids=["signature", "name", "data"])
def test_a_damaged_entry_does_not_affect_the_rest_of_its_zip(tmp_path, offset):
    content = bytearray(write_export(tmp_path / "a.zip", {"a.xml": XML, NAME: XML}).read_bytes())

    content[offset] ^= 0xFF
    reasons = {
        row["member_name"]: row.get("quarantine_reason") for row in parse_content(tmp_path, bytes(content))["members"]
    }
    assert reasons == {"a.xml": "damaged", NAME: None}


def test_a_known_member_is_not_parsed(tmp_path):
    document_id = parse_content(tmp_path, XML)["members"][0]["document_id"]
    assert list(parse_content(tmp_path, XML, known={document_id})) == ["members"]


@pytest.mark.parametrize(
    "name, number",
    [
        ("L_1/2001-02-03_001Z0001_VIGENZA_2005-01-01_V12.xml", 12),
        ("20010203_001Z0001_VIGENZA_20050101_V52.xml", 52),
        ("L_1/2001-02-03_001Z0001_VIGENZA_2005-01-01_V0.xml", None),
        ("001Z0001_ORIGINALE_!main.xml", 0),
    ],
)
def test_version_numbers_in_names(name, number):
    assert parse_member_name(name).version_number == number


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from([XML, ACT.to_json(0)]), st.integers(0, 2000), st.integers(0, 40), st.binary(max_size=3))
def test_any_damage_is_read_or_quarantined(content, offset, length, noise):
    try:
        assert read_content(content[:offset] + noise + content[offset + length :])[0].urn.startswith("urn:")
    except ParseError as error:
        assert error.reason in BAD


def test_nir_as_normattiva_is_said_to_write_it():
    content = b"""<NIR xmlns="http://www.normeinrete.it/nir/2.2/" xmlns:h="http://www.w3.org/HTML/1998/html4"><Legge>
    <meta><descrittori><urn valore="urn:nir:stato:legge:2001-02-03;1"/></descrittori></meta>
    <articolato><articolo id="1"><num>Art. 1.</num><comma><num/><corpo><h:p>Art. 1.</h:p><h:p>(Fini)</h:p>
    <h:p>1. Uno\xc2\xa0solo.</h:p><h:p>2. Due.</h:p></corpo></comma></articolo></articolato>
    <annessi><annesso><testata><denAnnesso>Codice</denAnnesso></testata>
    <h:p>Art. 61-bis.</h:p><h:p>Chiunque.</h:p><h:p>Art. 62.</h:p><h:p>Nessuno.</h:p></annesso></annessi>
    </Legge></NIR>"""
    [version] = read_content(content, "2001-02-03_001Z0001_VIGENZA_2005-01-01_V3.xml")
    payloads = {node.node_id: json.loads(node.payload_json) for node in version.nodes}
    assert (str(version.version_date), version.version_number) == ("2005-01-01", 3)
    assert (payloads["art_1"]["heading"], payloads["art_1"]["text"]) == ("Fini", "1. Uno solo.\n2. Due.")
    assert [payloads[f"codice/art_{number}"]["text"] for number in ("61-bis", "62")] == ["Chiunque.", "Nessuno."]


def test_the_shortcut_gives_what_a_full_parse_gives(monkeypatch):
    paths = [path for path in sorted(get_shared_path("data/law/akn").rglob("*.xml")) if path.stat().st_size < 1e6]
    cache = NodeCache()
    cached = [formats.akn.read_version_cached(path.read_bytes(), parse_member_name(path.name), cache) for path in paths]
    monkeypatch.setattr(formats.akn, "split_document", lambda content: None)
    assert cached == [read_content(path.read_bytes(), path.name)[0] for path in paths]


def test_every_word_of_the_real_json_export_is_in_its_nodes():
    def get_own_text(leaf):
        return (leaf["testo"] or leaf["numNir"]) + (leaf["noteArt"] or "")

    def list_texts(tree):
        return [text for leaf in tree["elementi"] for text in [get_own_text(leaf), *list_texts(leaf)]]

    def count_letters(text):
        return Counter(filter(str.isalpha, text.replace("AGGIORNAMENTO", "").replace("AGGIORAMENTO", "")))

    with zipfile.ZipFile(get_shared_path("data/law/json/export_multivigente.zip")) as export:
        for name in export.namelist():
            [version] = read_content(export.read(name), name)
            records = [json.loads(node.payload_json) for node in version.nodes]
            records += [note for node in version.nodes for note in json.loads(node.notes_json)]
            parsed_text = "".join(part.get(key) or "" for part in records for key in ("label", "heading", "text"))
            assert count_letters(parsed_text) == count_letters(
                "".join(list_texts(json.loads(export.read(name))["articolato"]))
            )
    assert version.version_number == 60

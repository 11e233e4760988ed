"""Acts are never merged by a shared URN, and a flat annex keeps its articles."""

import json

import pytest

from support.law_acts import Act
from support.law_parsing import parse_bytes
from wholesum.law.parse.formats import read_versions
from wholesum.law.parse.members import parse_member_name
from wholesum.law.parse.model import NodeCache

ACT = Act(number=7).add_version("2001-03-01", {"1": "1. Uno."})
FILE_NAME = ACT.get_member_name(0).rpartition("/")[2]


def parse_member(tmp_path, urn, directory, format="akn", known_documents=()):
    content = getattr(ACT, f"to_{format}")(0).replace(ACT.urn.encode(), urn.encode())
    return parse_bytes(tmp_path, content, f"{directory}/{FILE_NAME}", known_documents)


@pytest.mark.parametrize("format", ["akn", "json"])
@pytest.mark.parametrize(
    "urn",
    [
        "urn:",
        "urn:nir:",
        "urn:nir:::;",
        "urn:nir:stato:legge:;7",
        "urn:nir:stato:legge:2001-02-03;",
        "urn:nir:stato:legge:2001-02-03;8",
    ],
)
def test_a_urn_that_does_not_identify_the_act_is_built_from_the_directory(tmp_path, urn, format):
    rows = parse_member(tmp_path, urn, "LEGGE_20010203_7", format)
    assert [snapshot["urn"] for snapshot in rows["snapshots"]] == [ACT.urn]
    document_id = rows["members"][0]["document_id"]
    assert not parse_member(tmp_path, urn, "LEGGE_20010203_7", format, {document_id})["snapshots"]


@pytest.mark.parametrize(
    "directory", ["acts", "DECRETO MINISTERIALE_20010203_7", "LEGGE_20010203_8", "LEGGE_20010204_7", "LEGGE_20010203_0"]
)
def test_an_incomplete_urn_is_quarantined_unless_the_directory_is_conclusive(tmp_path, directory):
    rows = parse_member(tmp_path, "urn:", directory)
    assert rows["members"][0]["quarantine_reason"] == "no_identity" and not rows["snapshots"]


@pytest.mark.parametrize(
    "urn", [ACT.urn, "urn:nir:stato:costituzione", "urn:nir:ministero.salute:decreto:2001-02-03", "urn:nir:a:b:2001;7"]
)
def test_a_complete_urn_is_kept(tmp_path, urn):
    assert parse_member(tmp_path, urn, "LEGGE_20010203_7")["snapshots"][0]["urn"] == urn


def parse_annex(*lines):
    content = f"""<NIR xmlns:h="http://www.w3.org/HTML/1998/html4"><Legge>
    <meta><descrittori><urn valore="{ACT.urn}"/></descrittori></meta>
    <annessi><annesso>{"".join(f"<h:p>{line}</h:p>" for line in lines)}</annesso></annessi></Legge></NIR>"""
    [version] = read_versions(content.encode(), parse_member_name("001Z0007_VIGENZA_2005-01-01_V3.xml"), NodeCache())
    assert version.character_count == sum(node.character_count + node.mark_count for node in version.nodes)
    payloads = [json.loads(node.payload_json) for node in version.nodes if node.node_type == "article"]
    return [(payload["number"], payload["heading"], payload["text"]) for payload in payloads]


@pytest.mark.parametrize(
    "line, number, heading",
    [
        ("Art. 29 Azione civile", "29", "Azione civile"),
        ("Art. 29. - Azione civile", "29", "Azione civile"),
        ("ART. 28 bis Termini", "28-bis", "Termini"),
        ("Art. 30-ter (Altra rubrica)", "30-ter", "Altra rubrica"),
        ("Art. 30-ter. (Altra rubrica).", "30-ter", "Altra rubrica"),
    ],
)
def test_an_article_starts_at_a_line_with_its_title(line, number, heading):
    articles = parse_annex("Art. 28.", "Uno.", line, "Due.", "Art. 31.", "Tre.")
    assert articles == [("28", None, "Uno."), (number, heading, "Due."), ("31", None, "Tre.")]


@pytest.mark.parametrize(
    "line",
    ["Art. 29 del codice.", "Art. 29, comma 2.", "Art. 97 Cost.", "Art. 5 Disposizioni finali", "Art. 90 (Rinvio)"],
)
def test_a_citation_starts_no_article(line):
    articles = parse_annex("Art. 28.", "Uno.", line, "Art. 29 Titolo", "Due.")
    assert [article[0] for article in articles] == ["28", "29"] and line in articles[0][2]

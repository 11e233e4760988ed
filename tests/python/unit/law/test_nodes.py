import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wholesum.law.identifiers import Outline, make_article_id, parse_link, split_annex_name
from wholesum.law.parse.lines import CELL, COMMA, ITEM
from wholesum.law.parse.model import count_characters
from wholesum.law.parse.nodes import make_node


def make_payload(text, **parts):
    return json.loads(make_node("article", "5", text, **parts).payload_json)


@pytest.mark.parametrize(
    "node_id, spellings",
    [
        ("art_2-bis", ["art. 2-bis", "Art. 2 bis.", "2bis", "articolo 2-BIS", "art_2-bis"]),
        ("art_21-novies", ["21-nonies", "21 novies"]),
        ("art_102-terdecies", ["102-ter-decies", "102-ter decies", "102-terdecies"]),
        ("art_102-quinquiesdecies", ["102-quindecies", "102-quinquies decies"]),
        ("art_102-sexiesdecies", ["102-sex-decies", "102-sexies-decies"]),
        ("art_9-duodevicies", ["9-octiesdecies", "9 duodevicies"]),
        ("art_171-octies.1", ["171-octies-1", "171-octies.1."]),
        ("art_314.2", ["314/2", "314.2"]),
        ("art_unico", ["ARTICOLO UNICO", "Art. unico."]),
    ],
)
def test_spellings_of_a_number_share_an_id(node_id, spellings):
    assert {make_article_id(spelling) for spelling in spellings} == {node_id}


def test_annex_names_and_links():
    assert split_annex_name("Allegato I.9 - art. 3 bis") == ("Allegato I.9", "3 bis")
    assert split_annex_name("Allegato-I") == ("Allegato-I", None)
    link = "/akn/it/act/decretoLegge/stato/2020-05-19/34/!main#art_17bis-com3"
    assert parse_link(link) == ("urn:nir:stato:decreto.legge:2020-05-19;34", "art_17-bis")


def test_flat_divisions_are_named_by_their_labels():
    outline = Outline()
    headings = ["- TITOLO I Norme Capo I Fini", "Capo I-bis Modifiche al titolo V", "TITOLO II"]
    assert list(map(outline.enter, headings)) == ["titolo_i/capo_i", "titolo_i/capo_i-bis", "titolo_ii"]


def test_commi_lists_and_tables_stay_apart():
    payload = make_payload(
        f"Art. 5.\n(Rubrica).\n{COMMA}1. Spetta:\n{ITEM}a) il primo\nposto;\n((1-bis. Si legge: «Art. 9.\n2. Altro».))"
        f"\n 2. Vale la tabella:\n{CELL}Voce{CELL}{CELL}10"
    )
    assert (payload["label"], payload["heading"]) == ("Art. 5.", "Rubrica")
    assert [
        (line, *block.values()) for line, block in zip(payload["text"].split("\n"), payload["blocks"], strict=True)
    ] == [
        ("1. Spetta:", "comma", "1"),
        ("a) il primo posto;", "item", "a", "1"),
        ("1-bis. Si legge: «Art. 9.", "comma", "1-bis"),
        ("2. Altro».", "text", "1-bis"),
        ("2. Vale la tabella:", "comma", "2"),
        ("Voce\t\t10", "row", "2"),
    ]


def test_unnumbered_commi_are_counted():
    blocks = make_payload("Primo:\n1° voce;\n2° voce.\nSecondo.")["blocks"]
    assert [block["comma"] for block in blocks] == ["1", "1", "1", "2"]


def test_a_number_with_a_leading_zero_comes_before_the_plain_one():
    assert make_article_id("Art. 01.") == "art_01"
    assert [block["comma"] for block in make_payload("01. Premesso.\n1. Primo.")["blocks"]] == ["01", "1"]


@pytest.mark.parametrize("cited", ["15", "5, comma 2"])
def test_the_title_of_an_annex_does_not_hide_its_first_label(cited):
    payload = make_payload(f"Allegato I\n\n(Articolo {cited})\n\nArticolo\n{COMMA}5. Ambito.\n\n1. Testo.")
    assert (payload["label"], payload["heading"]) == ("Articolo 5.", "Ambito")
    assert [block["comma"] for block in payload["blocks"] if "comma" in block] == ["1"]


@pytest.mark.parametrize(
    "heading, text",
    [
        ("Fini.", "Art. 5.\n(( (Fini). ))\n\n((1. Vale:\na) uno.))"),
        ("Fini", f"\n{COMMA}1. 1. Vale:\n (\n\n{ITEM}a) a) uno."),
        ("Fini", "1. Vale:\na) uno.))"),
        (" null", "Fini\n\n1. Vale:\na) uno."),
    ],
)
def test_markup_errors_are_not_text(heading, text):
    node = make_node("article", "5", text, label="Art. 5.", heading=heading)
    payload = json.loads(node.payload_json)
    assert (payload["heading"], payload["text"]) == ("Fini", "1. Vale:\na) uno.")
    assert node.character_count + node.mark_count == count_characters(f"Art. 5.{heading}{text}")


def test_a_doubled_number_may_end_the_sentence_before():
    assert make_payload(f"1. Vedi il comma\n\n{COMMA}2. 2. Poi.")["text"] == "1. Vedi il comma 2.\n2. Poi."


NOTE = "\n-----\nAGGIORNAMENTO (5)\nLa Corte ha deciso."
PLAIN = "1. L'attivita' costa euro 5 (vedi lettera a)) ogni anno."


@pytest.mark.parametrize(
    "text",
    [
        "((\n1. L'attivita' costa   euro 5\n(vedi lettera a)) ogni anno.\n))",
        "1. L'attivita' ((...)) costa euro ((5)) (vedi lettera a)) ogni anno. ((5))" + NOTE,
        "1. L'attivita' costa ((euro 5 (vedi lettera a)) ogni anno)). (5)" + NOTE,
    ],
)
def test_marks_and_notes_leave_the_legal_text_alone(text):
    assert make_payload(text)["text"] == PLAIN
    assert make_node("article", "5", text).wording_hash == make_node("article", "5", PLAIN).wording_hash


def test_what_is_and_is_not_an_amendment():
    texts = [PLAIN, PLAIN.replace("ta'", "tà") + " ((12))", PLAIN.replace("5", "50"), PLAIN.replace("5", "5.0")]
    first, *others = (make_node("article", "5", text).wording_hash for text in texts)
    assert first == others[0] and len({first, *others}) == 3


def test_only_a_formula_for_the_whole_article_repeals_it():
    node = make_node("article", "5", "((ARTICOLO ABROGATO DAL D.LGS. 1 MARZO 2018, N. 21))")
    assert node.status == "repealed"
    assert json.loads(node.updates_json)[0]["urn"] == "urn:nir:stato:decreto.legislativo:2018-03-01;21"
    assert make_node("article", "5", "1. COMMA ABROGATO DALLA L. 1 MARZO 2018, N. 21.\n2. Resta.").status == "in_force"


FRAGMENTS = ["((", "))", "(", ")", "(5)", "((5))", "\n", " ", "Art. 5.", "1.", "a)", "è", "«", "Testo", ".", "-", NOTE]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*FRAGMENTS, f"\n{COMMA}2.", " 2. ", "comma", f"\n{CELL}x{CELL}"]), max_size=14).map(
        "".join
    )
)
def test_no_letter_is_lost_from_any_text(text):
    node = make_node("article", "5", text)
    payload = json.loads(node.payload_json)
    kept = [payload["label"], payload["heading"], payload["text"]]
    kept += [part for note in json.loads(node.notes_json) for part in note.values()]
    assert count_characters("".join(filter(None, kept))) == count_characters(text) - node.mark_count
    assert len(payload["blocks"]) == len(payload["text"].splitlines())

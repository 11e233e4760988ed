"""The scan's normalization, its recognition of people by their values, and headers that are not the column's own."""

import pickle
from urllib.parse import quote

import pyarrow as pa
import pytest
from faker import Faker

from support.scanning import scan_columns
from wholesum.registry.pii import Scanner, redact_identifiers
from wholesum.registry.pii.file_names import find_identifier_kinds


def generate_values(locale, template, count=60):
    fake = Faker(locale)
    fake.seed_instance(2)
    return [fake.parse(template) for _ in range(count)]


def list_kinds(findings):
    return [(column, kind) for column, kind, _ in findings]


@pytest.mark.parametrize(
    "kind, value",
    [
        *[("fodselsnummer", f"151086{gap}95088") for gap in ("\xa0", "\u202f", "\u2009", "\u2013", "\u200b", "\t")],
        *[("fodselsnummer", value) for value in ("151086  95088", "151086 - 95088", "15.10.86 95088")],
        ("fodselsnummer", "１５１０８６９５０８８"),
        ("fodselsnummer", quote("?id=15108695088&a=1")),
        ("email", "https://example.org/u?e=kari%40example.org"),
        ("email", quote(quote("to=kari@example.org"))),
        ("email", "kari＠example.org"),
        ("phone", quote("+47 912 34 567")),
        ("phone", "\u202a+47\xa0912\u201134\u2011567\u202c"),
        ("iban", "NO93\xa08601\xa01117\xa0947"),
        ("card", "5555.5555.5555.4444"),
    ],
)
def test_values_and_names_are_normalized(kind, value):
    long_column = pa.array(["x", *["50%", "4", None, "«æ»"] * 600, value])[1:]
    assert scan_columns(a=["%", "40", None, value, "%4"], b=long_column) == [("a", kind, 1), ("b", kind, 1)]
    assert f"<{kind}>" in redact_identifiers(value)
    assert find_identifier_kinds(f"{value}.csv") == {kind}


def test_normalization_keeps_values_apart_and_leaves_other_headers_unchanged():
    assert scan_columns(a=["kari%", "40example.org"], b=pa.array([b"151086\xc2", b"\xa095088", b"\xe2"])) == []
    assert redact_identifiers("Andel\xa0%20") == "Andel\xa0%20"


def test_zero_padded_ids_are_not_phone_numbers():
    assert scan_columns(a=[f"{number:012}" for number in range(10**9, 10**10, 3_000_001)]) == []


@pytest.mark.parametrize("locale", ["no_NO", "it_IT", "en_US", "de_DE"])
def test_a_column_of_people_is_found_in_any_order_and_case(locale):
    templates = ["{{first_name}} {{last_name}}", "{{last_name}} {{first_name}}", "{{last_name}}, {{first_name}}"]
    templates += ["K. {{last_name}}", "{{first_name}}", "{{last_name}}", "{{name}}"]
    columns = {f"c{index}": generate_values(locale, template) for index, template in enumerate(templates)}
    columns |= {"lower": [name.lower() for name in columns["c0"]], "upper": [name.upper() for name in columns["c1"]]}
    assert list_kinds(scan_columns(**columns)) == [(column, "name") for column in columns]


def test_a_header_of_things_that_are_named_after_people_needs_more_names():
    names = generate_values("it_IT", "{{first_name}} {{last_name}}")
    assert list_kinds(scan_columns(school=names[:10], company=names, a=names[:10])) == [
        ("a", "name"),
        ("company", "name"),
    ]


def test_people_are_found_in_a_long_sparse_column():
    values = [None, ""] * 20_000 + generate_values("no_NO", "{{first_name}} {{last_name}}", 5) + ["Ukjent"]
    assert scan_columns(a=values) == [("a", "name", 5)]


@pytest.mark.parametrize(
    "values",
    [
        ["Via Giuseppe Garibaldi", "Piazza Vittorio Emanuele", "Corso Camillo Cavour"],
        ["Karl Johans gate", "Henrik Ibsens Gate", "Camilla Colletts vei"],
        ["San Marco", "Santa Maria", "St. Louis", "Virginia Beach", "Victoria Station"],
        ["Hans Hansen AS", "John Lewis Ltd", "Mario Rossi Srl"],
        ["Per Capita", "Mark Price", "Net Total", "Rose Gold"],
        "January February March April May June July August September October November December".split(),
        "Red Green Blue White Black Brown Gray Silver Gold Orange".split(),
        [f"The bus stops at Karl Johans gate at {hour}" for hour in range(9)],
    ],
)
def test_locations_organisations_and_words_are_not_people(values):
    assert scan_columns(a=values) == []


@pytest.mark.parametrize(
    "locale, template",
    [
        ("no_NO", "Snakket med {{first_name}} {{last_name}} om saken i går."),
        ("it_IT", "Il pacco è stato ritirato dal Sig. {{last_name}} ieri"),
        ("en_GB", "{{first_name}} {{last_name}} asked for a refund"),
    ],
)
def test_names_in_free_text_need_evidence_from_the_column(locale, template):
    neutral = [f"Inspection {number} found nothing to report" for number in range(80)]
    sentences = generate_values(locale, template, 20)
    assert list_kinds(scan_columns(a=neutral + sentences, b=neutral + sentences[:1])) == [("a", "name")]


def test_any_header_row_gives_a_column_its_meaning():
    scanner = Scanner()
    for column, headers in {"name": ["Etternavn", "name"], "b": ["Fødselsdato", "dd.mm"], "c": ["Sum", "kr"]}.items():
        scanner.add_headers(column, headers)
    scanner.scan_rows([("name", pa.array(["Prøvesen"])), ("b", pa.array(["01.02.1980"])), ("c", pa.array(["12345"]))])
    assert scanner.findings() == [("b", "birth_date", 1), ("name", "name", 1)]


def test_a_key_is_the_header_of_the_value_in_its_row():
    pairs = [("last_name", "Prøvesen"), ("mobile", "12"), (None, "x"), ("dob", "1985-03-15"), ("order", "41234567")]
    results = scan_columns(
        fields=[[{"Name": key, "Value": value} for key, value in pairs]],
        harmless=[[{"key": key, "value": value} for key, value in [("mobile", "12"), ("order", "41234567")]]],
        map=pa.array([[("tlf", 41234567), ("total", 51234567)]], pa.map_(pa.string(), pa.int64())),
    )
    assert results == [("fields.Value", "birth_date", 1), ("fields.Value", "name", 1), ("map.value", "phone", 1)]


@pytest.mark.parametrize("headers, kinds", [(["id", "phone"], ["phone"]), (["phone", "id"], [])])
def test_listed_column_names_are_the_headers_of_positional_rows(headers, kinds):
    scanner, worker = Scanner(), Scanner()
    scanner.scan_rows([("columns[]", pa.array(headers))], pa.array([0, 1]))
    cells = pa.chunked_array([["1", "41234567"], ["2", "92345678"]])
    worker.scan_rows([("data[].value[]", cells)], pa.chunked_array([[0, 1], [0, 1]]))
    scanner.merge(pickle.loads(pickle.dumps(worker)))
    assert scanner.findings() == [("data[].value[]", kind, 2) for kind in kinds]


def test_wrappers_and_pairs_count_inside_json_text():
    texts = ['{"birthDate": {"$date": "1985-03-15"}}', '[{"key": "last_name", "value": "Prøvesen"}]']
    assert scan_columns(a=texts) == [("a", "birth_date", 1), ("a", "name", 1)]

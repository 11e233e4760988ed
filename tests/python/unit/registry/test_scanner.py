import pickle
import random
import uuid
from datetime import date
from decimal import Decimal
from hashlib import md5

import numpy as np
import pyarrow as pa
import pytest
from faker import Faker
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scanning import scan_columns
from wholesum.registry.model import COLUMN_NAMES
from wholesum.registry.pii import Scanner, identifiers, redact_identifiers

IDENTIFIERS = [
    ("email", "kari.nordmann+x@example.no"),
    ("email", "BJØRN@BLÅBÆR.NO"),
    ("phone", "+47 912 34 567"),
    ("phone", "+39 347 1234567"),
    ("phone", "(212) 555-0142"),
    ("phone", "0047 412 34 567"),
    ("phone", "004741234567"),
    ("phone", "0039 347 1234567"),
    ("bank_account", "8601.11.17947"),
    ("card", "4111111111111111"),
    ("card", "5555 5555 5555 4444"),
    ("card", "3782-822463-10005"),
    ("iban", "NO9386011117947"),
    ("iban", "NO93 8601 1117 947"),
    ("iban", "DE89370400440532013000"),
    ("iban", "IT60 X054 2811 1010 0000 0123 456"),
    ("fodselsnummer", "15108695088"),
    ("fodselsnummer", "151086 95088"),
    ("codice_fiscale", "RSSMRA85T10A562S"),
    ("codice_fiscale", "rssmra85t10a562s"),
    ("us_ssn", "460-89-9847"),
    ("ip_address", "84.210.3.4"),
    ("ip_address", "10.0.0.7"),
    ("ip_address", "2001:db8::8a2e:370:7334"),
]
HARMLESS = [
    *["logo@2x.png", "git@example.com:a/b.git", "left-pad@1.3.0", "@kari", "4111111111111112", "0.4111111111111111"],
    *["NO9386011117948", "RSSMRA85T10A562T", "15108695089", "83501790014", "974763230", "91234567", "1.2.3.4"],
    *["127.0.0.1", "Chrome/114.0.0.0", "1.234.567.890", "978-3-16-148410-0", "2019 2020 2021 2022", "000-12-3456"],
    *["2023-01-05T12:00:00+01:00", "+1 362 250", "07.00 - 23.15", "aa:bb:cc:dd:ee:ff:00:11", "tel. 2020-01-05"],
    *["8601.11.17948", "0047 000 00 000", "001234567890", "12 345 678 mobile users", "call at 10-12", "5%30"],
]


def generate_values(locale, method, count):
    fake = Faker(locale)
    fake.seed_instance(1)
    return [getattr(fake, method)() for _ in range(count)]


@pytest.mark.parametrize("kind, value", IDENTIFIERS)
def test_one_identifier_is_found_alone_in_a_sentence_and_as_a_header(kind, value):
    assert scan_columns(a=["x", None, value], b=[f"See {value} and then ({value}).", ""]) == [
        ("a", kind, 1),
        ("b", kind, 1),
    ]
    as_header = scan_columns(**{value: [value]})
    assert as_header == [(COLUMN_NAMES, kind, 1), (f"<{kind}>", kind, 1)]


@pytest.mark.parametrize("value", HARMLESS)
def test_a_near_match_is_not_flagged(value):
    assert scan_columns(a=[value, f"See {value} there"]) == []


@pytest.mark.parametrize(
    "kind, text",
    [
        ("phone", "Tlf: 912 34 567"),
        ("phone", "Text me on 912 34 567"),
        ("bank_account", "Kontonr 86011117947"),
        ("card", "card no 630427373398"),
        ("us_ssn", "SSN 460899847"),
        ("ip_address", "IP 8.8.8.8"),
    ],
)
def test_a_label_confirms_an_ambiguous_number(kind, text):
    assert scan_columns(a=[text], b=[text[next(i for i, c in enumerate(text) if c.isdigit()) :]]) == [("a", kind, 1)]


@pytest.mark.parametrize(
    "locale, kind",
    [("no_NO", "fodselsnummer"), pytest.param("it_IT", "codice_fiscale", marks=pytest.mark.long), ("en_US", "us_ssn")],
)
def test_every_invented_identity_number_is_counted(locale, kind):
    assert scan_columns(a=generate_values(locale, "ssn", 300)) == [("a", kind, 300)]


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.float64(), pa.decimal128(14, 2)])
def test_numbers_that_lost_their_leading_zero_are_found(kind):
    numbers = [int(number) for number in generate_values("no_NO", "ssn", 200) if number[0] == "0" and number[1] != "0"]
    assert scan_columns(a=pa.array([None, 5, *numbers]).cast(pa.float64()).cast(kind)[1:]) == [
        ("a", "fodselsnummer", len(numbers))
    ]


@pytest.mark.long
def test_random_ids_pass_their_checks_only_by_chance():
    rng = random.Random(1)
    columns = {
        f"n{n}": [str(rng.randrange(10 ** (n - 1), 10**n)) for _ in range(20_000)] for n in (8, 10, 11, 13, 16)
    }
    columns["hash"] = [md5(text.encode()).hexdigest() for text in columns["n11"]]
    columns["uuid"] = [str(uuid.UUID(text)) for text in columns["hash"]]
    columns["amount"] = [f"{rng.randrange(10**9, 10**10):,}".replace(",", ".") for _ in range(20_000)]
    assert scan_columns(**columns) == []
    assert scan_columns(a=columns["n11"] + generate_values("no_NO", "ssn", 500))[0].kind == "fodselsnummer"


def test_one_identifier_in_the_last_of_a_million_rows():
    filler = pa.array(np.arange(999_999)).cast(pa.string())
    columns = {f"c{i:02}": pa.concat_arrays([filler, pa.array([IDENTIFIERS[i][1]])]) for i in (0, 16, 22)}
    assert scan_columns(**columns) == [("c00", "email", 1), ("c16", "fodselsnummer", 1), ("c22", "ip_address", 1)]


@pytest.mark.parametrize(
    "kind, value", [*IDENTIFIERS, ("ip_address", "fe80::abcd"), ("email", "a@b.no"), ("ip_address", "84.21.3.45")]
)
def test_the_fast_path_for_long_columns_skips_nothing(kind, value):
    fillers = {"a": "Ja", "b": "2023-01-05", "c": "12"}
    results = scan_columns(**{name: [filler] * 2000 + [None, value] for name, filler in fillers.items()})
    assert results == [(name, kind, 1) for name in fillers]


@pytest.mark.parametrize(
    "header, value, kind",
    [
        *[
            (header, "Nordmann", "name")
            for header in ("Etternavn", "lastName", "COGNOME", "customers[].name", "Navn på eier")
        ],
        *[(header, "Storgata 1", "address") for header in ("Bostedsadresse", "home_address", "Indirizzo di residenza")],
        *[(header, "01.02.1980", "birth_date") for header in ("Fødselsdato", "DOB", "Data di nascita (gg/mm/aaaa)")],
        ("born", date(1980, 2, 1), "birth_date"),
        ("Tlf.", 91234567, "phone"),
        ("Cellulare 2", "347 1234567", "phone"),
        *[(header, "Prøvesen", "name") for header in ("kandidatnavn", "fname", "LNAME", "CUST_NM", "last_name.S")],
        *[(header, "Prøvesen", "name") for header in ("kundeetternavn", "Fornavn forelder", "nomecliente")],
        *[(header, "1985-03-15", "birth_date") for header in ("DT_NASCITA", "patientdob", "birthDate.$date", "D.O.B.")],
        *[(header, "412\xa034\xa0567", "phone") for header in ("Mob", "Recapito", "kundetelefon", "Tlf til eier")],
        ("born.$date.$numberLong", "479692800000", "birth_date"),
        ("Kontonummer", 86011117947, "bank_account"),
        ("Kontonummer", 1920, None),
        ("fname", "notes.txt", None),
        ("kommunenavn", "Eigersund", None),
        ("created.$date", "1985-03-15", None),
        ("Saksbehandler", "Prøvesen Kari", "name"),
        ("Customer", "C-1042", None),
        ("fnr", "01010112345", "fodselsnummer"),
        ("Navn", "Kari Nordmann", "name"),
        ("name", "Rossi, Mario", "name"),
        ("name[].family", "Rossi", "name"),
        ("name", "Elena Rossi, piano", None),
        ("Navn", "Eigersund", None),
        ("adresse", "Strandkaien", None),
        ("file_name", "notes", None),
        ("phone_sales", 91234567, None),
        ("mobile", 12, None),
        ("Fornavn", "", None),
        ("Codice fiscale", "83501790014", None),
    ],
)
def test_headers(header, value, kind):
    assert scan_columns(**{header: [value, None]}) == ([(header, kind, 1)] if kind else [])


def test_a_plain_address_is_personal_beside_a_person():
    columns = {"a.surname": ["Hansen"], "a.address": ["Storgata 1"], "b.address": ["Storgata 1"]}
    assert scan_columns(**columns) == [("a.address", "address", 1), ("a.surname", "name", 1)]


def test_a_personal_key_counts_inside_json_text():
    texts = ['{"eier": {"firstName": "Åse", "fødselsdato":"1980-02-01"}}', '{"surname": ""}']
    assert scan_columns(a=texts) == [("a", "birth_date", 1), ("a", "name", 1)]


def test_every_arrow_type_is_read():
    mail = pa.array(["x", "kari@example.no"])
    results = scan_columns(
        binary=pa.array([b"\xff kari@example.no"]),
        chunked=pa.chunked_array([mail, mail[:0], mail[:1]]),
        dictionary=mail.dictionary_encode(),
        large=mail.cast(pa.large_string()),
        map=pa.array([[("kari@example.no", 1)]], pa.map_(pa.string(), pa.int8())),
        nested=[[{"to": "kari@example.no"}], None],
        other=[{"a": True, "b": None, "c": Decimal("1.5"), "d": float("nan"), "e": date.min}],
    )
    assert results == [
        (name, "email", 1) for name in ("binary", "chunked", "dictionary", "large", "map.key", "nested.to")
    ]


def test_keys_are_scanned_once_and_never_shown():
    scanner = Scanner()
    for _ in range(2):
        scanner.scan_names(["kari@example.no", "15108695088", "id"])
    assert scanner.findings() == scanner.findings() == [(COLUMN_NAMES, "email", 1), (COLUMN_NAMES, "fodselsnummer", 1)]
    assert redact_identifiers("users.15108695088.phone") == "users.<fodselsnummer>.phone"


FRAGMENTS = st.sampled_from([value for _, value in IDENTIFIERS] + HARMLESS + list(" .,-+:0a(æ\n") + ["tlf ", "card "])
VALUES = st.lists(st.none() | st.lists(FRAGMENTS, max_size=3).map("".join), max_size=30)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(VALUES, st.integers(1, 9))
def test_batching_and_merging_change_nothing(values, size):
    array, merged = pa.array(values, pa.string()), Scanner()
    for start in range(0, len(array), size):
        worker = Scanner()
        worker.scan("a", array[start : start + size])
        merged.merge(pickle.loads(pickle.dumps(worker)))
    assert merged.findings() == scan_columns(a=array)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(VALUES)
def test_the_prefilter_drops_nothing_that_the_checks_would_take(values):
    results = {(int(column), kind) for column, kind, _ in scan_columns(**{str(i): [v] for i, v in enumerate(values)})}
    for index, value in enumerate(values):
        hits = list(identifiers.find_hits((value or "").encode().decode("latin-1"), shapes=True, digit_runs=True))
        failed_kinds = {hit.kind for hit in hits if not hit.passed}
        assert {(index, hit.kind) for hit in hits if hit.passed and hit.kind not in failed_kinds} <= results


def test_a_coincidental_match_counts_once_however_often_it_repeats():
    hours = list(range(1_489_500_000, 1_490_700_000, 3600))
    coincidence = 1489834800
    assert scan_columns(dt=[coincidence]) == [("dt", "fodselsnummer", 1)]
    assert scan_columns(dt=hours * 10 + [coincidence] * 200) == []
    assert scan_columns(a=["00000000000"] * 900 + ["15108695088"] * 30) == [("a", "fodselsnummer", 30)]


@pytest.mark.parametrize(
    "values, expected_kinds",
    [
        (["Kari Hansen (mor)", "Per Olsen (far)", "Anne Berg (mor)"], ["name"]),
        (["Mario Rossi (1971)", "Anna Bianchi (1980)"], ["name"]),
        (["Diesel oil (litres)", "Natural gas (cubic metres)", "Coal (tonnes)"], []),
    ],
)
def test_a_note_in_parentheses_does_not_hide_a_name(values, expected_kinds):
    scanner = Scanner()
    scanner.scan("relation", pa.array(values))
    assert [finding.kind for finding in scanner.findings()] == expected_kinds

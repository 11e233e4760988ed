from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.act_names import parse_act_name

SIGNED = date(1990, 8, 7)
CATALOG = ActCatalog()


@pytest.mark.parametrize(
    "text, act_type, year, act_date, number",
    [
        ("legge 241/1990", "LEGGE", 1990, None, "241"),
        ("L. n. 241 del 1990", "LEGGE", 1990, None, "241"),
        ("l.241/90", "LEGGE", 1990, None, "241"),
        ("241/1990", None, 1990, None, "241"),
        ("LEGGE 7 agosto 1990, n. 241", "LEGGE", 1990, SIGNED, "241"),
        ("Legge n° 241 del 07/08/1990", "LEGGE", 1990, SIGNED, "241"),
        ("legge del 7.8.1990 n.241.", "LEGGE", 1990, SIGNED, "241"),
        ("d.lgs. 36/2023", "DECRETO LEGISLATIVO", 2023, None, "36"),
        ("D. Lgs 36/23", "DECRETO LEGISLATIVO", 2023, None, "36"),
        ("decreto legge 34/2020", "DECRETO-LEGGE", 2020, None, "34"),
        ("l. cost. 1/1953", "LEGGE COSTITUZIONALE", 1953, None, "1"),
        ("r.d. 2440/23", "REGIO DECRETO", 1923, None, "2440"),
        ("dpcm 1° marzo 2020", "DECRETO DEL PRESIDENTE DEL CONSIGLIO DEI MINISTRI", 2020, date(2020, 3, 1), None),
        ("Codice Penale", "REGIO DECRETO", 1930, date(1930, 10, 19), "1398"),
        ("Cost.", "COSTITUZIONE", None, None, None),
        ("urn:nir:stato:costituzione:1947-12-27", "COSTITUZIONE", None, None, None),
        ("urn:nir:stato:legge:1990;241", "LEGGE", 1990, None, "241"),
        ("https://example.org/N2Ls?urn:nir:stato:legge:1990-08-07;241!vig=", "LEGGE", 1990, SIGNED, "241"),
    ],
)
def test_an_act_is_read_as_people_write_it(text, act_type, year, act_date, number):
    assert parse_act_name(text, CATALOG)[1:5] == (act_type, year, act_date, number)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("art. 2-bis della legge 241/1990", {"article": "2-bis", "number": "241"}),
        ("legge 241/1990, articolo 21 nonies, comma 1", {"article": "21 nonies", "comma": "1", "number": "241"}),
        ("art. 575 c.p.", {"article": "575", "annex": "codice penale"}),
        ("art. 2043 c.c.", {"article": "2043", "comma": None, "number": "262"}),
        ("urn:nir:stato:regio.decreto:1942-03-16;262:2~art2043", {"article": "2043", "annex": "2"}),
        ("urn:nir:stato:legge:1990;241~art2bis-com3!vig=1990-08-07", {"article": "2bis", "comma": "3", "at": SIGNED}),
        ("urn:nir:stato:legge:1990;241@originale", {"is_original": True}),
    ],
)
def test_a_name_may_contain_a_provision_and_a_date(text, expected):
    assert expected.items() <= parse_act_name(text, CATALOG)._asdict().items()


@pytest.mark.parametrize(
    "text", ["", "legge", "legge 241", "lege 241/1990", "legge 31 aprile 1990 n. 1", "l" * 10**6]
)
def test_an_invalid_name_is_rejected(text):
    with pytest.raises(WholesumError, match="not the name of an act"):
        parse_act_name(text, CATALOG)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(CATALOG.list_types()[1:]), st.dates(date(1861, 1, 1), date(2030, 1, 1)), st.integers(1, 9999))
def test_every_type_day_and_number_round_trips(act_type, day, number):
    assert parse_act_name(f"{act_type} {day:%d/%m/%Y}, n. {number}", CATALOG)[1:5] == (
        act_type,
        day.year,
        day,
        str(number),
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"0129/-.,;:~ ²n\0", "art", "legge", "urn:nir:a:", "1990", " del ", "!vig="])))
def test_any_text_gives_a_name_or_a_clear_error(parts):
    try:
        assert parse_act_name("".join(parts), CATALOG).text == "".join(parts)
    except WholesumError as error:
        assert error.code == "BAD-ACT-NAME"


def make_catalog(directory, **seeds):
    (directory / "dbt_project.yml").write_text("name: wholesum")
    (directory / "seeds/law").mkdir(parents=True)
    for name, text in seeds.items():
        (directory / f"seeds/law/{name}.csv").write_text(text)
    return ActCatalog(Home(directory / "warehouse", "duckdb", "unused"))


def test_the_seed_of_the_project_is_used_and_a_missing_one_is_the_bundled_one(tmp_path):
    catalog = make_catalog(
        tmp_path, act_names="\ufeffact_name,urn_nir,annex\r\n\r\nLegge Rossi,urn:nir:stato:legge:1990;241\r\n,"
    )
    name = parse_act_name("art. 2 legge rossi", catalog)
    assert (name.act_type, name.number, name.article, name.annex) == ("LEGGE", "241", "2", None)
    assert catalog.find_named_act("c.p.") is None and catalog.find_named_act("") is None
    assert catalog.find_type("dlgs") == "DECRETO LEGISLATIVO" and catalog.find_type("") is None


def test_a_seed_with_another_separator_is_named_in_the_error(tmp_path):
    with pytest.raises(WholesumError, match="act_types.csv has no column act_type"):
        parse_act_name("legge 1/1990", make_catalog(tmp_path, act_types="act_type;abbreviations\nLEGGE;l."))

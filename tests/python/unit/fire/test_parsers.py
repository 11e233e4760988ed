"""The parsers, with no database."""

import csv
import io
import json
import math
import re
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.fire_responses import (
    make_bris_request,
    make_bris_response,
    make_json_stat,
    make_ssb_response,
    save_bris_import,
    save_json,
)
from support.needs import get_shared_path
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.fire.records import SavedResponse
from wholesum.fire.saved_responses import inspect_response
from wholesum.fire.sources.brask.parser import parse_cross_table
from wholesum.fire.sources.bris.parser import parse_aggregate
from wholesum.fire.sources.bris.request import build_aggregate_request, parse_request
from wholesum.fire.sources.ssb import jsonstat

deterministic = settings(derandomize=True, deadline=None, max_examples=60, database=None)
TABLE = [
    ["", "2020", "2021", "SUM"],
    ["Lynnedslag", "1 200", "800", "2 000"],
    ["Antatt påsatt", "2 019", "0", "2 019"],
    ["SUM", "3 219", "800", "4 019"],
]
CELLS = {
    "Lynnedslag": {"2020": 1200, "2021": 800, "SUM": 2000},
    "Antatt påsatt": {"2020": 2019, "2021": 0, "SUM": 2019},
    "SUM": {"2020": 3219, "2021": 800, "SUM": 4019},
}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 2**63) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("01a", max_size=2), inner, max_size=3),
    max_leaves=5,
)


def encode_csv(rows, separator=",", encoding="utf-8"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue().encode(encoding)


def encode_html(rows):
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    body = re.sub(r"(\d) (\d)", r"\1&nbsp;\2", body)
    return f"<table><tr><td>Meny</td><td><table>{body}</table></td></tr></table>".encode()


def encode_xlsx(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet()
    for row in [["Brannskader"], [], *rows]:
        sheet.append([None, *(int(cell.replace(" ", "")) if cell[:1].isdigit() else cell for cell in row)])
    book.save(stream)
    return stream.getvalue()


def inspect_file(tmp_path, source, path, **options):
    return inspect_response(Home(tmp_path), SavedResponse(source, path, **options)).to_dict()


@pytest.mark.parametrize(
    "content",
    [
        encode_csv(TABLE),
        encode_csv([["Tittel"], [], *TABLE, [], ["Kilde: BRASK"]], ";", "cp1252"),
        encode_csv(TABLE, "\t", "utf-16"),
        encode_csv([TABLE[0][1:], *TABLE[1:]], "\t"),
        encode_csv(zip(*TABLE, strict=True)),
        encode_csv([[re.sub(r"(\d) ", r"\1,", cell) for cell in row] for row in TABLE]),
        "\n".join(map(" ".join, TABLE)).encode(),
        encode_html(TABLE),
        encode_xlsx(TABLE),
        encode_csv([[*reversed(row), "merknad"] for row in TABLE]),
        encode_csv(TABLE).replace(b"SUM", b"Totalsum"),
    ],
    ids="csv titled utf16 no-corner turned english spaces html xlsx reordered pivot".split(),
)
def test_a_cross_table_reads_the_same_however_it_is_saved(content):
    assert parse_cross_table(content, "table").cells == CELLS


@pytest.mark.parametrize(
    "rows, problem",
    [
        ([*TABLE[:2], TABLE[3]], "2020 adds up to 1200, but its SUM is 3219"),
        ([TABLE[0], ["Lynnedslag", "1 200", "800", "2 001"], *TABLE[2:]], '"Lynnedslag" adds up to 2000'),
        (TABLE[:3], "only one of its two SUM margins"),
        ([*TABLE[:2], *TABLE[1:]], '"Lynnedslag" twice'),
        ([TABLE[0], ["Lynnedslag", "12x", "800", "2 000"]], "not a number"),
        (TABLE[1:], "no row or column of years"),
    ],
)
def test_a_damaged_cross_table_is_rejected(rows, problem):
    with pytest.raises(WholesumError, match=problem):
        parse_cross_table(encode_csv(rows), "table")


def test_a_cross_table_covers_only_its_own_years_and_gives_its_cut_off(tmp_path):
    content = b"<p>Skader til og med 31.03.2022</p>" + encode_html([["", "2020", "2022", "SUM"], *TABLE[1:]])
    assert parse_cross_table(content, "page").cut_off == date(2022, 3, 31)
    (tmp_path / "page.html").write_bytes(content.replace(b"Lynnedslag", b"Torden"))
    result = inspect_file(tmp_path, "brask", tmp_path / "page.html", dim="cause")
    assert (result["slice_count"], result["unmapped"]) == (2, [{"native_key": "Torden", "value": 2000}])


@deterministic
@given(st.lists(st.lists(st.integers(0, 10**7), min_size=3, max_size=3), min_size=1, max_size=5), st.data())
def test_any_cross_table_comes_back(figures, data):
    rows = [[*row, sum(row)] for row in figures]
    rows.append([sum(column) for column in zip(*rows, strict=True)])
    labels, separator = [*"abcde"[: len(figures)], "SUM"], data.draw(st.sampled_from(["", " ", "\xa0", ".", ","]))
    table = [[label, *(f"{n:,}".replace(",", separator) for n in row)] for label, row in zip(labels, rows, strict=True)]
    content = encode_csv([["", 2019, 2020, 2021, "SUM"], *table], data.draw(st.sampled_from(",;\t")))
    assert [list(row.values()) for row in parse_cross_table(content, "table").cells.values()] == rows


@deterministic
@given(st.data())
def test_mangled_input_gives_a_result_or_a_message(data):
    cross_table = data.draw(
        st.sampled_from([encode_csv(TABLE), encode_html(TABLE), "\n".join(map(" ".join, TABLE)).encode()])
    )
    offset = data.draw(st.integers(0, len(cross_table)))
    cube, body = make_ssb_response({"EAK": 1, "0301": ":"}), make_bris_response({("Gass", 2020): 1})
    cube[data.draw(st.sampled_from(["id", "size", "value", "status", "dimension"]))] = data.draw(JSON_VALUES)
    body["result"][0]["buckets"]["Gass"][data.draw(st.sampled_from(["count", "subAggregationBuckets"]))] = data.draw(
        JSON_VALUES
    )
    for parse, content in (
        (parse_cross_table, cross_table[:offset] + data.draw(st.binary(max_size=3)) + cross_table[offset + 2 :]),
        (jsonstat.decode_cubes, json.dumps(cube).encode()),
        (parse_aggregate, json.dumps(body).encode()),
    ):
        try:
            assert parse(content, "input")
        except WholesumError as error:
            assert error.message.startswith("input ")


@deterministic
@given(st.lists(st.none() | st.integers(-9, 9) | st.sampled_from([".", (1.5, "*")]), min_size=6, max_size=6), st.data())
def test_every_form_of_json_stat_gives_the_same_cells(cells, data):
    codes = {"a": ["x", "y"], "b": ["1", "2", "3"]}
    remaining = iter(cells)
    dataset = make_json_stat(codes, lambda *_: next(remaining))
    keys = [(a, b) for a in codes["a"] for b in codes["b"]]
    expected = [(*key, dataset["value"][n], dataset["status"].get(str(n))) for n, key in enumerate(keys)]
    if data.draw(st.booleans()):
        dataset["value"] = {str(n): value for n, value in enumerate(dataset["value"]) if value is not None}
    if data.draw(st.booleans()):
        dataset["status"] = [dataset["status"].get(str(n)) for n in range(6)]
    index = data.draw(st.sampled_from([["1", "2", "3"], {"3": 2, "1": 0, "2": 1}]))
    dataset["dimension"]["b"]["category"]["index"] = index
    if data.draw(st.booleans()):
        dataset["dimension"] |= {"id": dataset.pop("id"), "size": list(map(str, dataset.pop("size")))}
        dataset = {"bundle": dataset}
    (cube,) = jsonstat.decode_cubes(
        json.dumps(dataset).encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig"]))), "reply"
    )
    assert [tuple(row.values()) for row in cube.to_arrow().to_pylist()] == expected


def test_public_json_stat_files_decode_to_their_known_counts(tmp_path):
    directory, checked = get_shared_path("data/fire"), 0
    for source in csv.DictReader((directory / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"):
        known = re.findall(r"cells=(\d+) value=\w+\[[1-9]\d*\] numeric=(\d+) strings=\d+ sum=([\d.]+)", source["facts"])
        if known:
            datasets = inspect_file(tmp_path, "ssb", directory / source["file"])["datasets"]
            for result, (cells, numeric, total) in zip(datasets, known, strict=True):
                assert (result["cells"], result["numeric_cells"]) == (int(cells), int(numeric))
                assert math.isclose(result["sum"], float(total), abs_tol=0.001)
            checked += 1
    assert checked == 16


def test_input_past_a_limit_is_rejected(tmp_path, monkeypatch):
    huge = make_json_stat({name: list("0123456789") for name in "ab"}, lambda *_: None) | {"value": {}}
    huge |= {"id": list("abcdefgh"), "size": [10] * 8, "dimension": dict.fromkeys("abcdefgh", huge["dimension"]["a"])}
    with pytest.raises(WholesumError, match="limit of 10000000 cells"):
        jsonstat.decode_cubes(json.dumps(huge).encode(), "reply")
    with pytest.raises(WholesumError, match="not valid JSON"):
        jsonstat.decode_cubes(b"[" * 100_000, "reply")
    with pytest.raises(WholesumError, match="limit of 1000000 cells"):
        parse_cross_table(b"," * 1_000_001, "table")
    with pytest.raises(WholesumError, match="the limit is 1e"):
        inspect_file(
            tmp_path,
            "bris",
            save_bris_import(tmp_path, {("Gass", 2020): 10**15})[1],
            request=tmp_path / "request.json",
        )
    with (tmp_path / "big").open("wb") as stream:
        stream.truncate(129 << 20)
    with pytest.raises(WholesumError, match="limit of 128 MB"):
        inspect_file(tmp_path, "ssb", tmp_path / "big")
    monkeypatch.setattr("wholesum.fire.sources.brask.grids.MAX_BYTES", 10_000)
    with pytest.raises(WholesumError, match="unpacked"):
        parse_cross_table(encode_xlsx(TABLE), "book")


def test_our_request_is_the_one_that_was_seen():
    observed_request = json.loads(
        get_shared_path("data/fire/bris/aggregate_10147_q352_by_year.request.json").read_text()
    )
    question_label = observed_request["aggregationQuery"]["aggregationDefinition"]["name"]
    assert build_aggregate_request("352", question_label, {"mission_type": "10147"}) == observed_request


@pytest.mark.parametrize(
    "change, problem",
    [
        ({"revisedMissionTypes": {"ids": [10147, 10146]}}, "several values of mission type"),
        ({"periodStart": "2020-03-01"}, "would stand in for whole years"),
        ({"aggregationQuery": None}, "not a BRIS aggregate request"),
    ],
)
def test_a_request_that_would_mislead_is_rejected(change, problem):
    with pytest.raises(WholesumError, match=problem):
        parse_request(json.dumps(make_bris_request() | change).encode(), "request", date(2023, 6, 1))


def test_a_response_must_agree_with_itself_and_its_request(tmp_path):
    body = make_bris_response({("Gass", 2020): 4})
    request = save_json(tmp_path / "request.json", make_bris_request(years=(2021, 2022)))
    with pytest.raises(WholesumError, match="buckets for 2020, outside the period"):
        inspect_file(tmp_path, "bris", save_json(tmp_path / "reply.json", body), request=request)
    body["result"][0]["buckets"]["Gass"]["count"] = 5
    with pytest.raises(WholesumError, match='"Gass" 5, but its years add up to 4'):
        parse_aggregate(json.dumps(body).encode(), "reply")

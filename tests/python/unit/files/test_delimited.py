import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.files_inputs import write_file
from wholesum.common.errors import WholesumError
from wholesum.files.options import Options
from wholesum.files.readers import delimited

CLEAN = "place,count,note\nÅlesund,1,a b\nForlì,2,\nBergen,3,c\n"
ROWS = [("Ålesund", "1", "a b"), ("Forlì", "2", None), ("Bergen", "3", "c")]


def read_csv(directory, content, **options):
    table = delimited.read_delimited(write_file(directory, "input.csv", content), Options(**options))
    batches = [{label: array.to_pylist() for label, array in batch.items()} for batch in table.batches]
    rows = [
        tuple(batch[label][index] if label in batch else None for label in table.labels)
        for batch in batches
        for index in range(len(next(iter(batch.values()))))
    ]
    assert table.input_row_count == len(rows) + table.skipped_row_count
    return table, rows


@pytest.mark.parametrize(
    "content, skipped_count",
    [
        (CLEAN.replace(",", ";").encode("cp1252"), 0),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), 0),
        (CLEAN.replace(",", "|").replace("\n", "\r").encode("utf-8-sig"), 0),
        (CLEAN.replace(",", ", ").rstrip(), 0),
        (CLEAN.replace("\n", ",,\n"), 0),
        (CLEAN.replace("a b", '"a b"').replace("2,", '2,""'), 0),
        ("sep=;\n" + CLEAN.replace(",", ";"), 1),
        ("Fires, by place\n\n" + CLEAN, 2),
        ("Fires,,\n,,\n" + CLEAN + ",,\n", 3),
        ("Exported,today\nBy,us\n" + CLEAN, 2),
        ("Exported,by us,today\n\n" + CLEAN, 2),
        ("# By us, for you, today\n# Licence: open\n" + CLEAN, 2),
        ("Where,How many,\n" + CLEAN, 1),
        (CLEAN.replace("Forlì", "\n  \nForlì"), 2),
        (CLEAN + "Total,6,\n", 1),
        (CLEAN + "Total,6,\n\nSource: the county\nPreliminary\n", 4),
        (CLEAN + "Figures for the last year are preliminary\n", 1),
    ],
)
def test_every_dialect_and_layout_gives_the_same_table(tmp_path, content, skipped_count):
    table, rows = read_csv(tmp_path, content)
    assert (table.labels, rows, table.skipped_row_count) == (["place", "count", "note"], ROWS, skipped_count)
    assert not any("missing" in warning for warning in table.warnings)


@pytest.mark.parametrize(
    "content, labels, row_count",
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], 2),
        ("amount\n1,5\n2,5\n", ["amount"], 2),
        ("place\nOslo\nRome, Italy\nBergen\nForlì\n", ["place"], 4),
        ("name\nHansen, Ola\nOlsen, Kari\n", ["name"], 2),
        ("# place,a,b,c\nOslo,1,2,3\n", ["# place", "a", "b", "c"], 1),
        ("place,2019,2020\nOslo,5,6\n", ["place", "2019", "2020"], 1),
        ("place,1,2,3\nOslo,5,6,9\n", ["place", "1", "2", "3"], 1),
        (",value\n0,1.5\n1,2.5\n", ["column 1", "value"], 2),
        ("a,b,\nx,1,\n", ["a", "b", "column 3"], 1),
        ("a,a\nx,y\n", ["a", "a 2"], 1),
        ("Oslo,2019,5\nBergen,2020,6\n", ["column 1", "column 2", "column 3"], 2),
        ("Oslo,ola@example.org\nBergen,kari@example.org\n", ["column 1", "column 2"], 2),
        ("sex,count\nMen,1\nTotal,1\nWomen,2\nTotal,2\n", ["sex", "count"], 4),
        ("place,count,note\nOslo,1,a\nBergen,,\n", ["place", "count", "note"], 2),
        ("<TICKER>,<OPEN>\nX,1\n", ["<TICKER>", "<OPEN>"], 1),
        ("a,b\n", ["a", "b"], 0),
    ],
)
def test_the_header_is_found_and_no_row_of_data_is_skipped(tmp_path, content, labels, row_count):
    table, rows = read_csv(tmp_path, content)
    assert (table.labels, len(rows), table.skipped_row_count) == (labels, row_count, 0)


def test_skipped_and_short_rows_are_reported_by_number(tmp_path):
    table, rows = read_csv(tmp_path, "Title\n" + CLEAN.replace("2,", "2") + "\nSource: us\n")
    assert rows == ROWS
    assert table.skipped_detail == "above the data: row 1; empty: row 6; in the footer: row 7"
    assert "missing at the end of row 4." in table.warnings[-1]


def test_a_sparse_row_with_a_value_below_an_empty_row_is_no_footer(tmp_path):
    assert read_csv(tmp_path, "place,a,b,c\nOslo,1,2,3\nBodø,4,5,6\n\nVoss,7,,\n")[1][-1] == ("Voss", "7", None, None)


def test_one_column_that_could_be_two_is_reported(tmp_path):
    assert "--delimiter ," in read_csv(tmp_path, "Staff\nname, city\nOla, Oslo\n")[0].warnings[0]


def test_options_override_the_layout(tmp_path):
    assert len(read_csv(tmp_path, CLEAN + "Total,6,\n", keep_footer=True)[1]) == 4
    assert read_csv(tmp_path, CLEAN, header_row=0)[1][0] == ("place", "count", "note")
    assert read_csv(tmp_path, CLEAN, header_row=1, data_row=3)[1] == ROWS[1:]
    assert read_csv(tmp_path, 'a\tb\n"Big" Joe\t1\n', no_quotes=True)[1] == [('"Big" Joe', "1")]
    assert read_csv(tmp_path, "a,b\nx,1\ny,2,3\n", ragged=True)[1] == [("x", "1", None), ("y", "2", "3")]
    assert read_csv(tmp_path, "by\nTromsø\n".encode("cp865"), encoding="cp865")[1] == [("Tromsø",)]


LONG_CSV = "a,b\n" + "x,1\n" * 20_000


@pytest.mark.parametrize(
    "content, code, location",
    [
        ("", "EMPTY-FILE", "empty"),
        (" \n,,\n", "EMPTY-FILE", "empty"),
        ("<!DOCTYPE html>\n<p>Not found</p>", "NOT-A-TABLE", "HTML"),
        (LONG_CSV + "y,2,3\n", "RAGGED-ROW", "Row 20002 has 3 fields"),
        (LONG_CSV + 'y,"2\nz,3\n', "BAD-QUOTES", "Row 20002 opens"),
        (LONG_CSV + 'y,"2"3\n', "BAD-QUOTES", "Row 20002 has text after"),
        (("ø" + LONG_CSV * 4).encode() + b"\xf8,1\n", "NOT-TEXT", "row 80005"),
        (",".join(f"c{n}" for n in range(1601)), "TOO-MANY-COLUMNS", "1,600"),
        (LONG_CSV.encode("utf-16-le"), "NOT-TEXT", "binary"),
        ("\n" * 150 + CLEAN, "NO-HEADER", "row 151"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input_is_rejected_with_its_location(tmp_path, content, code, location):
    with pytest.raises(WholesumError) as caught:
        read_csv(tmp_path, content)
    assert caught.value.code == code
    assert location in caught.value.message


@pytest.mark.parametrize("padding", [0, 20_000], ids=["by Python", "by Arrow"])
def test_a_quoted_empty_string_is_not_null(tmp_path, padding):
    rows = read_csv(tmp_path, "a,b\n" + "x,y\n" * padding + 'p,""\nq,\n"",""\n"","r,"",\n"",s"\n', keep_footer=True)[1]
    assert rows[padding:] == [("p", ""), ("q", None), ("", 'r,",\n",s')]


def test_a_row_over_the_size_limit_is_rejected(tmp_path):
    lower_limits = mock.patch.multiple(delimited, MAX_ROW_BYTES=1 << 20, BLOCK_BYTES=1 << 18)
    with lower_limits, pytest.raises(WholesumError, match="longer than 1 MB"):
        read_csv(tmp_path, LONG_CSV + "y," + "z" * (3 << 20))


def test_an_accent_far_into_the_file_decides_the_encoding(tmp_path):
    assert read_csv(tmp_path, (LONG_CSV * 5 + "Tromsø,2\n").encode("cp1252"))[1][-1] == ("Tromsø", "2")


def test_utf_8_that_looks_odd_is_still_utf_8(tmp_path):
    content = "crude;date;price\n" + "Vaë Fédô-Giçsämô;01.01.2019;498,84\n" * 11
    assert read_csv(tmp_path, content)[1][0][0] == "Vaë Fédô-Giçsämô"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(st.text('aø,;"\r\n \ufeff', max_size=5), st.text('b"\n,', max_size=4)), max_size=25),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(5, 60),
)
def test_any_table_round_trips_at_any_block_size(tmp_path_factory, cells, line_end, quoting, block_bytes):
    rows = [(first + "x", second or None) for first, second in cells]
    lines = []
    for row in [("p", "q"), *rows]:
        csv.writer(line := io.StringIO(), quoting=quoting).writerow(row)
        lines.append(line.getvalue()[:-2] + line_end)
    with mock.patch.multiple(delimited, BLOCK_BYTES=block_bytes, SAMPLE_BYTES=64):
        options = {"delimiter": ",", "encoding": "utf-8", "header_row": 1, "keep_footer": True}
        assert read_csv(tmp_path_factory.getbasetemp(), "".join(lines), **options)[1] == rows

"""Inputs of the kinds that users of other readers have reported as misread."""

import gzip
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.parquet
import pytest

from support.files_inputs import write_workbook
from support.files_reading import read_file, read_tables
from wholesum.common.errors import WholesumError

LOADED_CASES = {
    "ctrl-z on its own line": ("a,b\r\n1,2\r\n3,4\r\n\x1a", [(1, 2), (3, 4)]),
    "ctrl-z after the last value": ("a,b\r\n1,2\r\n3,4\x1a", [(1, 2), (3, 4)]),
    "text formulas": ('town;code\nAlta;="0001234"\nVik;="17"\n', [("Alta", "0001234"), ("Vik", "17")]),
    "two carriage returns": ('"a";"b"\r\r\n"x";1\r\r\n"y";2\r\r\n', [("x", 1), ("y", 2)]),
    "carriage return before a closing quote": ('a;b\n"x\r";1\ny;2\n', [("x\r", 1), ("y", 2)]),
    "trailing delimiter in data rows only": ("a\tb\n1\t4\t\n2\t5\t\n", [(1, 4), (2, 5)]),
    "trailing delimiter in the first row only": ("a,b\n0, 5, \n0, 6\n1, 7\n", [(0, 5), (0, 6), (1, 7)]),
    "empty last field with no line break": ("a,b\n1,2\n3,", [(1, 2), (3, None)]),
    "lists with commas": ("id;tags\n1;['a']\n2;['b', 'c']\n", [(1, "['a']"), (2, "['b', 'c']")]),
    "pipes in values": ("id,tags\n1,a|b|c\n2,d|e|f\n", [(1, "a|b|c"), (2, "d|e|f")]),
    "tab-separated title in quotes": ('id\ttitle\n1\t"No" said he\n2\tx\n', [(1, '"No" said he'), (2, "x")]),
    "integer above 64 bits": ("a,b\n99999999999999999999999,7\n8,9\n", [("99999999999999999999999", 7), ("8", 9)]),
    "codes that resemble dates": (
        "a,b\nABCE-01,Shop 11057\nABCE-02,Shop 2\n",
        [("ABCE-01", "Shop 11057"), ("ABCE-02", "Shop 2")],
    ),
    "inf as a word": ("a,b\ninf,1\nsup,2\n", [("inf", 1), ("sup", 2)]),
    "infinity among numbers": (
        "a,b\nx,1.5\ny,Infinity\nz,-inf\n",
        [("x", 1.5), ("y", float("inf")), ("z", -float("inf"))],
    ),
    "month names in capitals": ("a,b\nx,20-JUN-2011\n", [("x", date(2011, 6, 20))]),
}
WARNED_CASES = {
    "late text among integers": ("a,b\n" + "0,1\n" * 2_000 + "9a,1\n", "first in row 2,001"),
    "codes with two-digit years": ("a\n1-1-19\n1-1-20\n", "two-digit years"),
    "one date among words": ("a,b\n2020-01-01,1\n2020-01-02,2\nbanana,3\n", "not dates"),
    "largest double, rounded up": ("a,b\nx,1.797693135e+308\n", "too large"),
    "unquoted line feed": ("a;b;c\r\n1;x\ny;2\r\n3;z;4\r\n5;w;6\r\n", "Fields are missing"),
    "quotes that join two rows": ('id\tsize\tn\n1\tL\t5\n2\t"\t6\n3\t"\t7\n4\tM\t8\n', "--no-quotes"),
}


@pytest.mark.parametrize("content, expected", LOADED_CASES.values(), ids=LOADED_CASES)
def test_the_values_are_read(tmp_path, content, expected):
    assert read_file(tmp_path, content).rows == expected


@pytest.mark.parametrize("content, cause", WARNED_CASES.values(), ids=WARNED_CASES)
def test_the_cause_is_named(tmp_path, content, cause):
    assert cause in read_file(tmp_path, content).warnings


def test_an_unclosed_quote_after_a_spaced_delimiter_is_rejected(tmp_path):
    with pytest.raises(WholesumError, match="Row 3 opens a quote"):
        read_file(tmp_path, 'a, b\n"a", "b"\n"c", "d\n')


def test_a_truncated_gzip_file_does_not_load_its_first_rows(tmp_path):
    content = gzip.compress("".join(f"x{number},{number}\n" for number in range(5_000)).encode())
    with pytest.raises(WholesumError, match="truncated"):
        read_file(tmp_path, content[: len(content) // 2], "input.csv.gz")


def test_unsigned_parquet_integers_keep_their_sign(tmp_path):
    columns = {"a": pa.array([200], pa.uint8()), "b": pa.array([3 * 10**9], pa.uint32())}
    pyarrow.parquet.write_table(pa.table(columns | {"c": pa.array([2**64 - 1], pa.uint64())}), tmp_path / "a.parquet")
    assert read_tables(tmp_path / "a.parquet", tmp_path)["input"].rows == [(200, 3 * 10**9, 2**64 - 1)]


@pytest.mark.parametrize(
    "cell, expected",
    [
        ('<is><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></is>', "東京"),
        ("<is><t>item_x8C_I</t></is>", "item_x8C_I"),
        ("<is><t>a_x000D_\nb</t></is>", "a\r\nb"),
        ("", None),
    ],
    ids=["phonetic guide", "text that resembles an escape", "escaped carriage return", "empty inline string"],
)
def test_a_workbook_string_is_its_visible_text(tmp_path, cell, expected):
    def make_row(text, value):
        return f'<row><c t="inlineStr">{text}</c>{value}</row>'

    header = make_row("<is><t>name</t></is>", '<c t="inlineStr"><is><t>n</t></is></c>')
    sheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f"<sheetData>{header}{make_row(cell, '<c><v>1</v></c>')}</sheetData></worksheet>"
    )
    path = tmp_path / "edited.xlsx"
    with zipfile.ZipFile(write_workbook(tmp_path, A=[["a"]])) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, sheet if "sheet1" in name else source.read(name))
    assert read_tables(path, tmp_path)["input"].rows == [(expected, 1)]

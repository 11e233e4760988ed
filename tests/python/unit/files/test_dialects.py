import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.files_reading import read_file
from wholesum.common.errors import WholesumError
from wholesum.files.readers import delimited


@pytest.mark.parametrize(
    "content, column_count",
    [
        ("Oslo;1;12,5;x\nBergen;2;3,25;y\nBodø;3;7,75\nVik;4;1,5;z\n", 4),
        ("Oslo, N;1;x\nBergen, V;2\nBodø, N;3;y\nVik, S;4;z\n", 3),
        ("a;b\t1\tx\nc;d\t2\ne;f\t3\ty\n", 3),
        ("Rain, by town\nIn mm, rounded\ntown;rain;days\nOslo;1,5;3\nVik;2,5;4\nBodø;3,5;5\n", 3),
        ('"Fires" "2020"\ntown,n,area\nA,1,2\nB,2,3\nC,5,9\n', 3),
        ("id,list\n1,2;3\n2,4;5\n3,6;7\n", 2),
        ("id, tags\n1, a;b\n2, c;d\n3, e;f\n", 2),
        ("1,a;b;c\n2,d;e\n3,f;g;h\n", 2),
    ],
)
def test_short_rows_titles_and_lists_do_not_change_the_delimiter(tmp_path, content, column_count):
    assert len(read_file(tmp_path, content).columns) == column_count


@pytest.mark.parametrize("padding", [0, 40_000], ids=["early", "late"])
@pytest.mark.parametrize(
    "field, expected, warning",
    [
        (r'"say \"hi\" now"', 'say "hi" now', "escape"),
        (r'"a\", b"', 'a", b', "escape"),
        (r'"5\""', '5"', "escape"),
        (r'"a\\b \"c\" \n"', r'a\b "c" \n', "escape"),
        (r'"\\host\share \"c\""', r'\\host\share "c"', "escape"),
        ('"a \\"b\nc\\" d"', 'a "b\nc" d', "escape"),
        (r"a\,b", "a,b", "escape"),
        ('"C:\\data\\"', "C:\\data\\", None),
        ("C:\\data\\", "C:\\data\\", None),
        (r'"{""a"": ""b \""c\""""}"', r'{"a": "b \"c\""}', None),
        ('"a \\""\nb"', 'a \\"\nb', None),
        ('"say "hi" now"', 'say "hi" now', "not doubled"),
        ('"say "hi", then"', None, None),
        ('"a, "b""', 'a, "b"', "not doubled"),
        ('"TV 55""', 'TV 55"', "not doubled"),
        ('"5" disk"', '5" disk', "not doubled"),
        ('"Big" Joe', '"Big" Joe', "not doubled"),
        ('"a, b" ', "a, b", None),
        ('"a"b', None, None),
    ],
)
def test_inner_quotes_and_backslashes_are_read_or_rejected(tmp_path, field, expected, warning, padding):
    content = "id,note,unit\n" + "1,x,kg\n" * (padding + 2) + f'2,{field},"m"\n3,y,kg\n'
    if expected is None:
        with pytest.raises(WholesumError, match=f"Row {padding + 4} has text after"):
            read_file(tmp_path, content)
        return
    result = read_file(tmp_path, content)
    assert result.rows[-2:] == [(2, expected, "m"), (3, "y", "kg")]
    assert warning in result.warnings if warning else not result.warnings


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('a\\", \n', max_size=6), max_size=8), st.integers(20, 80))
def test_backslash_escapes_round_trip_at_any_block_size(tmp_path_factory, texts, block_bytes):
    rows = [(number, f"x{text}") for number, text in enumerate(['"a" b', *texts])]
    writer = csv.writer(output := io.StringIO(), doublequote=False, escapechar="\\", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("id", "note"), *rows])
    with mock.patch.multiple(delimited, BLOCK_BYTES=block_bytes, SAMPLE_BYTES=64):
        assert read_file(tmp_path_factory.getbasetemp(), output.getvalue(), keep_footer=True).rows == rows


@pytest.mark.parametrize(
    "content",
    [
        "mpg\tcyl\nVolvo\t21\t6\nFiat\t32\t4\n",
        '"mpg","cyl"\n"Volvo",21,6\n"Fiat",32,4\n',
        '"mpg" "cyl"\n"Volvo" 21 6\n"Fiat" 32 4\n',
    ],
)
def test_row_names_are_the_first_column(tmp_path, content):
    result = read_file(tmp_path, content)
    assert (list(result.columns), result.rows) == (["row_name", "mpg", "cyl"], [("Volvo", 21, 6), ("Fiat", 32, 4)])
    assert "row names" in result.warnings


@pytest.mark.parametrize("last_line, last_note", [('3,"TV 65""', 'TV 65"'), ("3,y", "y"), ('3,"y\nz"', "y\nz")])
def test_an_undoubled_quote_at_the_end_of_a_line_does_not_join_rows(tmp_path, last_line, last_note):
    assert read_file(tmp_path, f'id,note\n1,"TV 55""\n2,x\n{last_line}').rows == [
        (1, 'TV 55"'),
        (2, "x"),
        (3, last_note),
    ]


def test_a_file_that_is_truncated_after_a_doubled_quote_is_rejected(tmp_path):
    with pytest.raises(WholesumError, match="never closed"):
        read_file(tmp_path, 'id,note\n1,"say ""hi""')


@pytest.mark.parametrize("content, hint", [('"a,b"\n"x,1"\n"y,2"\n', "quotes"), ("a b\nx 1\ny 2\n", "--delimiter ' '")])
def test_one_column_that_looks_like_several_is_reported(tmp_path, content, hint):
    assert hint in read_file(tmp_path, content).warnings


def test_bytes_in_no_known_encoding_are_rejected_with_the_option(tmp_path):
    with pytest.raises(WholesumError) as caught:
        read_file(tmp_path, "sted;n\nÅlesund;1\n".encode("mac-roman"))
    assert "--encoding" in caught.value.hint


def test_a_title_or_an_unquoted_comma_is_not_read_as_row_names(tmp_path):
    assert "row_name" not in read_file(tmp_path, "Exported;today\nplace;n;area\nOslo;5;6\nVik;7;9\n").columns
    assert "row_name" not in read_file(tmp_path, "mpg\tcyl\n21\t6\tx\n32\t4\ty\n", ragged=True).columns
    with pytest.raises(WholesumError, match="Row 2 has 3 fields"):
        read_file(tmp_path, "town,rain\nOslo,12,5\nVik,3,5\n")


@pytest.mark.parametrize(
    "content",
    [
        "sted;n\nTromsø;1\n".encode("cp1252"),
        "sted;n\nTromsø;1\n".encode("mac-roman"),
        "miasto;n\nŁódź;1\n".encode("cp1250"),
        ("sted;n\n" + "Tromsø;1\n" * 200).encode() + b"Bod\xf8;2\n",
    ],
    ids=["cp1252", "mac-roman", "cp1250", "one invalid byte"],
)
def test_an_encoding_that_is_not_unicode_is_named(tmp_path, content):
    warnings = read_file(tmp_path, content).warnings
    assert "cp1252" in warnings and "--encoding" in warnings


@pytest.mark.parametrize("encoding, option", [("utf-8", None), ("utf-16", None), ("mac-roman", "mac-roman")])
def test_unicode_or_a_given_encoding_has_no_warning(tmp_path, encoding, option):
    result = read_file(tmp_path, "sted;n\nTromsø;1\n".encode(encoding), encoding=option)
    assert (result.rows, result.warnings) == ([("Tromsø", 1)], "")

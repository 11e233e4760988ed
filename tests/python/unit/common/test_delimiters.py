import pytest

from wholesum.common.delimiters import Header, detect_delimiters, find_header


def count_extra_fields(rows):
    return len(next(rows)) - 1


@pytest.mark.parametrize(
    "text, expected", [("a;b;c,d", [";"]), ("a,b|c\td", ["\t", "|", ","]), ('"a,b"', []), ("a", []), ("", [])]
)
def test_the_delimiters_with_the_highest_positive_score_are_returned(text, expected):
    assert detect_delimiters(text, count_extra_fields) == expected


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_the_header_is_the_first_line_with_the_required_columns(delimiter):
    lines = ['An unclosed "title, id\n', "\n", f'Note{delimiter} "Label"{delimiter}ID\r\n', f"id{delimiter}label\n"]
    assert find_header(lines, ["id", "label"]) == Header(2, delimiter, ["note", "label", "id"])


def test_a_header_that_is_incomplete_or_too_far_down_is_not_found():
    assert find_header(["id,name\n"], ["id", "label"]) is None
    assert find_header(["\n"] * 20 + ["id,label\n"], ["id", "label"]) is None

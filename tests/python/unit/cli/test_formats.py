from datetime import datetime
from decimal import Decimal

from wholesum.cli.formats import format_json, format_table


def test_a_table_aligns_numbers_and_leaves_text_unchanged():
    rows = [
        ("0301", Decimal("2.50"), " a\nb"),
        ("1e3", None, datetime(2020, 1, 2, 3, 4, 5, 6)),
        ("nan", 10**20, "\x01"),
    ]
    assert format_table(["code", "n", "note"], rows).splitlines() == [
        "code                      n  note",
        "----  ---------------------  -------------------",
        "0301                    2.5   a\\nb",
        "1e3                          2020-01-02 03:04:05",
        "nan   100000000000000000000  \\x01",
    ]


def test_a_table_without_rows_has_its_header():
    assert format_table(["code", "n"], []).splitlines() == ["code  n", "----  -"]
    assert format_table([], []).strip() == ""


def test_json_is_strict_and_exact():
    values = [float("nan"), Decimal("2.50"), Decimal("0.1234567890123456789"), "\udcff"]
    assert format_json(values) == '["nan", 2.5, "0.1234567890123456789", "\\udcff"]'

"""A file's rows are counted from its bytes, so a reader that loses one fails the load."""

import json

import ijson
import pytest

from support.files_inputs import MULTILINE_CSV, NESTED_COLLECTION, add_file, write_file, write_workbook
from wholesum.common import xlsx
from wholesum.files.readers import delimited

CSV_FORMS = {
    "quoted": MULTILINE_CSV,
    "stray_quote": MULTILINE_CSV + 'pipe,5" wide\nlast,row',
    "carriage_return": MULTILINE_CSV.replace("\n", "\r"),
    "utf16": MULTILINE_CSV.encode("utf-16"),
}


@pytest.fixture(scope="module")
def warehouse(make_warehouse, target):
    return make_warehouse(target, "row-counts")


def assert_fails_then_loads(warehouse, path, monkeypatch):
    assert [error["code"] for error in add_file(warehouse, path, status=1)["errors"]] == ["NOT-RECONCILED"]
    assert warehouse.fetch_scalar("select count(*) from information_schema.tables where table_name = ?", path.stem) == 0
    monkeypatch.undo()
    add_file(warehouse, path)


@pytest.mark.parametrize("form", CSV_FORMS)
def test_a_dropped_csv_row_fails_the_load(warehouse, tmp_path, monkeypatch, form):
    parse_rows = delimited._Reader._parse_with_python

    def drop_last_row(*arguments):
        rows, byte_count = parse_rows(*arguments)
        return rows[:-1], byte_count

    monkeypatch.setattr(delimited._Reader, "_parse_with_python", drop_last_row)
    assert_fails_then_loads(warehouse, write_file(tmp_path, f"{form}.csv", CSV_FORMS[form]), monkeypatch)


@pytest.mark.parametrize("row_number", ["2", "3"])
def test_a_dropped_sheet_row_fails_the_load(warehouse, tmp_path, monkeypatch, row_number):
    parse_elements = xlsx.iter_elements
    monkeypatch.setattr(
        xlsx,
        "iter_elements",
        lambda *arguments: (item for item in parse_elements(*arguments) if item.get("r") != row_number),
    )
    path = write_workbook(
        tmp_path, f"book{row_number}.xlsx", Sheet=[["name", "size"], ["a", 1], ["b", int(row_number)]]
    )
    assert_fails_then_loads(warehouse, path, monkeypatch)


def test_a_dropped_feature_fails_the_load(warehouse, tmp_path, monkeypatch):
    parse_items = ijson.items
    monkeypatch.setattr(ijson, "items", lambda *args, **kwargs: iter(list(parse_items(*args, **kwargs))[:2]))
    assert_fails_then_loads(
        warehouse, write_file(tmp_path, "layer.geojson", json.dumps(NESTED_COLLECTION)), monkeypatch
    )

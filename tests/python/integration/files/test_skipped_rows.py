"""The cells of skipped rows are a dataset's data: reconciled, queryable, verified, withheld and removed with it."""

import pytest

from support.files_inputs import PLANTED, add_file, fetch_table_rows, find_files_containing, write_file
from wholesum.files import text_arrays
from wholesum.files.inference.column_types import ColumnType
from wholesum.files.readers.grid import Grid

REPORT = 'Fires\ntown,n,note\nA,1,""\nB,-,x\nC,4,\nD, ,y\nSum,5,\n'


def list_skipped_tables(warehouse):
    rows = warehouse.fetch_all("select table_name from information_schema.tables where table_schema = 'main'")
    return [name for name, in rows if name.endswith("__skipped")]


def test_skipped_rows_follow_their_dataset(warehouse, tmp_path):
    path = write_file(tmp_path, "fires.csv", REPORT)
    assert "4 rows, 2 skipped" in warehouse.run("files", "add", path).stdout
    assert warehouse.fetch_all(
        "select unit, expected, landed, explained, status from audit.reconciliation order by 1"
    ) == [
        ("cells", 13, 8, 5, "reconciled"),
        ("rows", 6, 4, 2, "reconciled"),
    ]
    shown = warehouse.run("files", "show", "fires").stdout
    assert "above the data: row 1; total: row 7" in shown
    assert "main.fires__skipped" in shown
    assert warehouse.fetch_all("select * from main.fires__skipped order by 1, 2") == [
        (1, 1, "above the data", "Fires"),
        (7, 1, "total", "Sum"),
        (7, 2, "total", "5"),
    ]

    warehouse.run("status", "--verify")
    warehouse.execute("update main.fires__skipped set value = '6' where value = '5'")
    assert "fires__skipped" in warehouse.run("status", "--verify", status=1).stderr

    add_file(warehouse, write_file(tmp_path, "plain.csv", "town,n\nA,1\n"), "--name", "fires", "--replace")
    assert list_skipped_tables(warehouse) == []
    for title in "First", "Second":
        path = write_file(tmp_path, "fires.csv", REPORT.replace("Fires", title))
        add_file(warehouse, path, "--replace")
        assert warehouse.fetch_all("select value from main.fires__skipped where row_number = 1") == [(title,)]
    warehouse.run("files", "remove", "fires")
    assert list_skipped_tables(warehouse) == []


def test_personal_data_in_a_skipped_row_is_withheld_and_purged(warehouse, tmp_path):
    path = write_file(tmp_path, "fires.csv", f"{REPORT}\nSource: {PLANTED}\n")
    assert add_file(warehouse, path, status=None)["datasets"][0]["pii_status"] == "flagged"
    assert list_skipped_tables(warehouse) == (["fires__skipped"] if warehouse.target == "duckdb" else [])
    warehouse.run("files", "remove", "fires", "--purge")
    assert list_skipped_tables(warehouse) == find_files_containing(warehouse.home.path, PLANTED) == []


def test_a_users_table_with_the_skipped_name_is_kept(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "fires.csv", "town,n\nA,1\n"))
    duckdb_warehouse.execute("create table main.fires__skipped as select 1 as mine")
    output = add_file(duckdb_warehouse, write_file(tmp_path, "fires.csv", REPORT), "--replace", status=1)
    assert output["errors"][0]["code"] == "NAME-TAKEN"
    duckdb_warehouse.run("files", "remove", "fires")
    assert duckdb_warehouse.fetch_all("select * from main.fires__skipped") == [(1,)]


def test_each_table_of_a_file_loads_once(duckdb_warehouse, tmp_path):
    path = write_file(tmp_path, "two.csv", "town,n\nA,1\nB,5\n\ncounty,area\nC,100\nD,250\n")
    for header_row, name, rows in (1, "towns", [("A", 1), ("B", 5)]), (5, "counties", [("C", 100), ("D", 250)]):
        [dataset] = add_file(duckdb_warehouse, path, "--header-row", header_row, "--name", name)["datasets"]
        assert fetch_table_rows(duckdb_warehouse, dataset) == rows
    output = add_file(duckdb_warehouse, path, "--header-row", 5, "--name", "again", status=1)
    assert output["errors"][0]["code"] == "DUPLICATE-FILE"


def nullify_values(monkeypatch):
    monkeypatch.setattr(ColumnType, "convert", lambda _, array, *__: text_arrays.to_text_array([None] * len(array)))


def drop_column(monkeypatch):
    iter_batch = Grid._iter_batch
    monkeypatch.setattr(Grid, "_iter_batch", lambda *arguments: ({"a": batch["a"]} for batch in iter_batch(*arguments)))


@pytest.mark.parametrize("inject_fault", [nullify_values, drop_column])
def test_a_lost_cell_fails_the_load(warehouse, tmp_path, monkeypatch, inject_fault):
    inject_fault(monkeypatch)
    [error] = add_file(warehouse, write_file(tmp_path, "words.csv", "a,b\nw,x\ny,z\n"), status=1)["errors"]
    assert (error["code"], "has 4 cells" in error["message"]) == ("NOT-RECONCILED", True)

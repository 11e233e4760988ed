import pytest

from support.files_inputs import add_file, fetch_table_rows, write_file

NAME_LIST = "Kari Nordmann,Oslo\nOla Nordmann,Bergen\nMario Rossi,Roma\n"


@pytest.mark.parametrize(
    "content, row_count, is_flagged",
    [
        (NAME_LIST, 3, True),
        ("Nordmann;Kari\nRossi;Mario\n", 2, True),
        ("Zbigniew Kowalski,Oslo\n" + NAME_LIST, 3, True),
        (NAME_LIST.replace("\n", ",41\n"), 3, True),
        ("month,colour\nJan,Rosa\nFeb,Gul\nJan,Rosa\n", 3, False),
        ("school,pupils\nGiuseppe Verdi,120\nMaria Montessori,80\n", 2, False),
    ],
)
def test_personal_names_are_detected_without_a_header(duckdb_warehouse, tmp_path, content, row_count, is_flagged):
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, "list.csv", content))["datasets"]
    assert len(fetch_table_rows(duckdb_warehouse, dataset)) == row_count
    details = duckdb_warehouse.run("files", "show", dataset["table_name"], "--json").json
    assert [finding["kind"] for finding in details["findings"]] == ["name"] * is_flagged

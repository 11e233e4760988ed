"""Real files from Norwegian and Italian publishers, and the csv-spectrum and W3C CSVW test suites."""

import csv
import json
import re
from datetime import date
from decimal import Decimal

import pytest

from support.files_inputs import add_file, fetch_table_rows
from support.needs import get_shared_path


def matches_text(value, text):
    if isinstance(value, date):
        forms = f"{value} 00:00:00", f"{value:%d/%m/%Y}", f"{value.month}/{value.day}/{value.year}"
        return text in forms
    if isinstance(value, int | Decimal):
        return value == Decimal(text.replace(" ", "").replace(".", "" if "," in text else ".").replace(",", "."))
    return (value or "") == text


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.long)])
def target(request):
    return request.param


@pytest.fixture(scope="module")
def loaded_samples(make_warehouse, target):
    """By file: what is expected of it, and the rows of each of its datasets."""
    directory, warehouse, files = get_shared_path("data/files"), make_warehouse(target, "samples"), {}
    warehouse.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"{warehouse.env.get('PGHOST')}:{warehouse.env.get('PGPORT')}"
    with (directory / "EXPECTED.tsv").open(encoding="utf-8") as listing:
        for expected in csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE):
            if expected["file"].endswith((".csv", ".xlsx")):
                # Two of the files are the same, byte for byte.
                datasets = add_file(warehouse, directory / expected["file"], status=None)["datasets"]
                files[expected["file"]] = expected, {
                    dataset["part"]: fetch_table_rows(warehouse, dataset) for dataset in datasets
                }
    return warehouse, files


def parse_sheet_counts(counts):
    return {part.rpartition(":")[0] or None: int(part.rpartition(":")[2]) for part in counts.split("|")}


def test_counts_and_cells_are_as_listed(loaded_samples):
    _, files = loaded_samples
    assert len(files) >= 34
    for name, (expected, tables) in files.items():
        assert {part: len(rows) for part, rows in tables.items()} == parse_sheet_counts(expected["rows"]), name
        widths = {part: len(rows[0]) for part, rows in tables.items()}
        assert widths == parse_sheet_counts(expected["columns"]), name
        cells, rows = expected["cells (data rows, 1-based, as written)"], next(iter(tables.values()))
        expected_cells = [
            (int(r), int(c), json.loads(text))
            for r, c, text in re.findall(r'row (\d+) col (\d+)=("(?:\\.|[^"])*")', cells)
        ]
        expected_cells += [(1, "AB".index(c) + 1, text) for c, text in re.findall("([AB])2='([^']*)'", cells)]
        assert expected_cells, name
        for row, column, text in expected_cells:
            assert matches_text(rows[row - 1][column - 1], text), (name, row, column)


def test_every_cell_of_the_test_suites_matches_their_json(loaded_samples):
    suites = {
        name: tables[None]
        for name, (_, tables) in loaded_samples[1].items()
        if name.startswith(("csv-spectrum", "csvw"))
    }
    assert len(suites) == 15
    for name, rows in suites.items():
        records = json.loads(get_shared_path(f"data/files/{name[:-4]}.json").read_text("utf-8"))
        if name.startswith("csvw"):
            records = [row["describes"][0] for row in records["tables"][0]["row"]]
        for row, record in zip(rows, records, strict=True):
            assert all(
                matches_text(value, record.get(key, "")) for value, key in zip(row, records[0], strict=True)
            ), name


def test_as_text_csv_spectrum_round_trips_exactly(duckdb_warehouse):
    for path in sorted(get_shared_path("data/files/csv-spectrum").glob("*.csv")):
        [dataset] = add_file(duckdb_warehouse, path, "--text", "*", status=None)["datasets"]
        records = duckdb_warehouse.fetch_records(f'select * from main."{dataset["table_name"]}"')
        assert records == json.loads(path.with_suffix(".json").read_text("utf-8")), path.name


def test_the_istat_codes_stay_text_and_every_sample_reconciles(loaded_samples):
    warehouse, files = loaded_samples
    rows = files["it/istat-comuni-2020.csv"][1][None]
    assert (sum(row[13] == "NA" for row in rows), sum(row[5] == "None" for row in rows), rows[0][19]) == (92, 1, 2644)
    assert warehouse.fetch_all("select distinct status from audit.reconciliation") == [("reconciled",)]
    assert warehouse.fetch_all(
        "select expected, landed, explained from audit.reconciliation where subject like '%ssb%' and unit = 'rows'"
    ) == [(10496, 10494, 2)]

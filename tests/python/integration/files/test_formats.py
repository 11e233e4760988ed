import json
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from support.files_inputs import BUDGET, PLANTED, add_file, fetch_table_rows, write_file, write_workbook


def test_a_csv_file_is_typed_and_gets_normalized_names(warehouse, tmp_path):
    header = f'Kommune nr.;"Beløp\n(kr)";xmin;Andel %;Sist endret;{"long " * 20};{"long " * 21};Navn; navn\n'
    rows = '0301;1 234,50;1;2,5;31.01.2023 10:30;NA;it\'s {{ x }};A\u030alesund\0;\n1103;-;2;3;01.02.2023;"a;b";?;x;\n'
    output = add_file(warehouse, write_file(tmp_path, "Budsjett 2023.csv", header + rows))
    [dataset] = output["datasets"]
    assert dataset["table_name"] == "budsjett_2023"
    assert fetch_table_rows(warehouse, dataset) == [
        (
            "0301",
            Decimal("1234.50"),
            1,
            Decimal("2.5"),
            datetime(2023, 1, 31, 10, 30),
            "NA",
            "it's {{ x }}",
            "Ålesund",
            None,
        ),
        ("1103", None, 2, 3, datetime(2023, 2, 1), "a;b", "?", "x", None),
    ]
    columns = warehouse.run("files", "show", "budsjett_2023", "--json").json["columns"]
    assert [column["name"] for column in columns[:4]] == ["kommune_nr", "beløp_kr", "xmin_2", "andel_pct"]
    assert [column["type"] for column in columns[:3]] == ["text", "decimal(18,2)", "bigint"]
    assert "became null in beløp_kr (1)" in output["warnings"][0]
    assert "NUL characters were left out of navn (1)" in output["warnings"][1]


def test_a_large_file_keeps_every_row_in_order_and_exact(warehouse, tmp_path):
    amounts = [Decimal(n * 7_654_321_987 % 10**15) / 100 for n in range(130_000)]
    lines = "".join(f"{n},{amount:.2f}\n" for n, amount in enumerate(amounts))
    [dataset] = add_file(warehouse, write_file(tmp_path, "large.csv", f"n,amount\n{lines}"), "--no-scan", status=None)[
        "datasets"
    ]
    warehouse.run("files", "review", "large", "--reason", "Invented")
    assert fetch_table_rows(warehouse, dataset) == list(enumerate(amounts))


def test_text_and_trim_options(duckdb_warehouse, tmp_path):
    path = write_file(tmp_path, "a.csv", "Zip Code,place\n1103, Oslo\u00a0S \n")
    assert "--trim" in add_file(duckdb_warehouse, path)["warnings"][0]
    [dataset] = add_file(duckdb_warehouse, path, "--replace", "--trim", "--text", "zip code")["datasets"]
    assert fetch_table_rows(duckdb_warehouse, dataset) == [("1103", "Oslo S")]
    assert (
        add_file(duckdb_warehouse, path, "--replace", "--text", "nope", status=1)["errors"][0]["code"]
        == "NO-SUCH-COLUMN"
    )


def test_each_sheet_is_a_dataset_with_its_cell_formats_applied(warehouse, tmp_path):
    cells = [
        ["Title"],
        [],
        [None, "code", "share", "day", "clock", "hours", "ok", "sum"],
        [
            None,
            (301, "0000"),
            2.644,
            (date(2023, 1, 31), "dd.mm.yy"),
            (time(10, 30), "h:mm"),
            (timedelta(hours=30), "[h]:mm"),
            True,
            "=1+1",
        ],
        [None, (1103, "0000"), "#N/A", (date(1900, 1, 1), "d-mmm"), None, None, False, 5],
    ]
    path = write_workbook(tmp_path, Data=cells, Empty=[], Notes=[["note"], ["line\none"]])
    output = add_file(warehouse, path)
    data, notes = output["datasets"]
    assert (data["table_name"], data["original_filename"]) == ("book_data", "book.xlsx [Data]")
    assert fetch_table_rows(warehouse, data) == [
        ("0301", Decimal("2.644"), date(2023, 1, 31), "10:30:00", "30:00:00", True, None),
        ("1103", None, date(1900, 1, 1), None, None, False, 5),
    ]
    assert fetch_table_rows(warehouse, notes) == [("line\none",)]
    assert any("1 formula(s) have no stored result" in warning for warning in output["warnings"])
    assert [error["code"] for error in add_file(warehouse, path, status=1)["errors"]] == ["DUPLICATE-FILE"] * 2


def test_the_1904_system_hidden_sheets_and_merged_cells(duckdb_warehouse, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.epoch = CALENDAR_MAC_1904
    sheet = workbook.create_sheet("Secret")
    for row in ["county", "at"], ["Viken", datetime(2023, 1, 5, 10, 30)], [None, datetime(2023, 1, 6)]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet.sheet_state = "hidden"
    workbook.save(tmp_path / "mac.xlsx")
    assert (
        add_file(duckdb_warehouse, tmp_path / "mac.xlsx", "--sheet", "other", status=1)["errors"][0]["hint"]
        == "Choose from: Secret."
    )
    output = add_file(duckdb_warehouse, tmp_path / "mac.xlsx", "--sheet", "secret")
    assert fetch_table_rows(duckdb_warehouse, output["datasets"][0]) == [
        ("Viken", datetime(2023, 1, 5, 10, 30)),
        (None, datetime(2023, 1, 6)),
    ]
    assert ["hidden" in output["warnings"][0], "merged" in output["warnings"][1]] == [True, True]
    assert duckdb_warehouse.fetch_all("select status from app.data_sources") == [("completed",)]


@pytest.mark.parametrize(
    "sheet, code",
    [
        (b"<worksheet><sheetData>" + b" " * (70 << 20), "TOO-LARGE"),
        (b"<worksheet><sheetData><row>" + b" " * (17 << 20) + b"</row></sheetData></worksheet>", "BAD-WORKBOOK"),
        (b'<w xmlns="x"><sheetData><row r="999999999"><c><v>1</v></c></row></sheetData></w>', "BAD-WORKBOOK"),
        (b'<w xmlns="x"><sheetData><row><c><v>1</v></c></row><row>', "BAD-WORKBOOK"),
    ],
    ids=["expansion", "row size", "row number", "cut off"],
)
def test_a_workbook_past_a_limit_or_damaged_is_rejected(duckdb_warehouse, tmp_path, sheet, code):
    path = tmp_path / "bad.xlsx"
    with zipfile.ZipFile(write_workbook(tmp_path, A=[["a"]])) as valid_zip, zipfile.ZipFile(
        path, "w", 8
    ) as damaged_zip:
        for name in valid_zip.namelist():
            damaged_zip.writestr(name, sheet if "sheet1" in name else valid_zip.read(name))
    output = add_file(duckdb_warehouse, path, status=1)
    assert (output["errors"][0]["code"], output["datasets"][0]["status"]) == (code, "failed")


def test_parquet_keeps_its_types(warehouse, tmp_path):
    columns = {
        "code": (pa.array(["1103", ""]).dictionary_encode(), ["1103", ""]),
        "small": (pa.array([1, None], pa.int8()), [1, None]),
        "huge": (pa.array([2**64 - 1, 0], pa.uint64()), [2**64 - 1, 0]),
        "single": (pa.array([0.1, float("inf")], pa.float32()), [0.1, float("inf")]),
        "money": (pa.array([Decimal("1.10"), None], pa.decimal128(5, 2)), [Decimal("1.10"), None]),
        "at": (pa.array([1000, None], pa.timestamp("ns", "Europe/Oslo")), [datetime(1970, 1, 1, 0, 0, 0, 1), None]),
        "fine": (pa.array([1, None], pa.timestamp("ns")), ["1970-01-01 00:00:00.000000001", None]),
        "tags": (pa.array([[{"a": "ø"}], None]), ['[{"a": "ø"}]', None]),
        "blob": (pa.array([b"\0\xff", b"text"]), ["\\x00ff", "text"]),
        "nothing": (pa.nulls(2), [None, None]),
    }
    pq.write_table(pa.table({name: pair[0] for name, pair in columns.items()}), tmp_path / "t.parquet", version="2.6")
    rows = fetch_table_rows(warehouse, add_file(warehouse, tmp_path / "t.parquet")["datasets"][0])
    assert rows == list(zip(*(pair[1] for pair in columns.values()), strict=True))


def test_geojson_keeps_properties_geometry_and_crs(warehouse, tmp_path):
    point = {"type": "Point", "coordinates": [262000.5, 6649000]}
    features = [
        {
            "type": "Feature",
            "id": 7,
            "properties": {"code": "1103", "area": 2.644, "day": "2023-01-05"},
            "geometry": point,
        },
        {"type": "Feature", "properties": {"geometry": "round", "open": True}, "geometry": None},
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:25833"}}
    path = write_file(
        tmp_path, "places.geojson", json.dumps({"features": features, "crs": crs, "type": "FeatureCollection"})
    )
    first, second = fetch_table_rows(warehouse, add_file(warehouse, path)["datasets"][0])
    assert first[:6] == (7, "1103", Decimal("2.644"), date(2023, 1, 5), None, None)
    assert (json.loads(first[6]), first[7]) == (point, "EPSG:25833")
    assert second == (None, None, None, None, "round", True, None, None)


def test_json_goes_to_a_table_family(warehouse, tmp_path):
    path = write_file(tmp_path, "trips.json", '[{"stops": [1, 2]}, {"stops": []}]')
    [dataset] = add_file(warehouse, path)["datasets"]
    assert (dataset["schema_name"], dataset["row_count"]) == ("trips_src", 2)
    assert add_file(warehouse, path, status=1)["datasets"] == [dataset]
    conflict = add_file(warehouse, write_file(tmp_path, "b.csv", BUDGET), "--schema", "trips_src", status=1)
    assert conflict["errors"][0]["code"] == "NAME-TAKEN"
    warehouse.run("files", "remove", "trips")
    assert warehouse.fetch_all("select * from information_schema.tables where table_schema like 'trips%'") == []


def test_unreadable_files_are_rejected_without_their_values_and_the_rest_load(duckdb_warehouse, tmp_path):
    contents = {
        "old.xls": b"\xd0\xcf\x11\xe0",
        "cut.parquet": b"PAR1\x15",
        "cut.geojson": f'{{"type": "FeatureCollection", "features": [{{"properties": {{"a": "{PLANTED}" x',
        "deep.geojson": '{"type": "FeatureCollection", "features": ' + "[" * 1_000_000,
        "good.csv": BUDGET,
    }
    paths = [
        tmp_path,
        tmp_path / "absent.csv",
        *(write_file(tmp_path, name, content) for name, content in contents.items()),
    ]
    output = add_file(duckdb_warehouse, *paths, status=1)
    codes = ["NOT-A-FILE", "FILE-NOT-FOUND", "BAD-WORKBOOK", "BAD-PARQUET", "BAD-GEOJSON", "BAD-GEOJSON"]
    assert [error["code"] for error in output["errors"]] == codes
    assert output["datasets"][-1]["status"] == "completed"
    assert "planted" not in json.dumps(output) + duckdb_warehouse.home.journal_path.read_text()


def test_an_empty_string_stays_in_text_and_is_null_among_numbers(warehouse, tmp_path):
    path = write_file(tmp_path, "blanks.csv", 'id,word,amount\n1,"",""\n2,,5\n3,e\u0301,\n')
    assert fetch_table_rows(warehouse, add_file(warehouse, path)["datasets"][0]) == [
        (1, "", None),
        (2, None, 5),
        (3, "é", None),
    ]


def test_geojson_keeps_empty_strings_and_scans_extra_geometry_members(duckdb_warehouse, tmp_path):
    point = {"type": "Point", "coordinates": [1, 2], "surveyor": PLANTED}
    layer = {"type": "FeatureCollection", "features": [{"properties": {"word": ""}, "geometry": point}]}
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, "a.geojson", json.dumps(layer)))["datasets"]
    assert (dataset["pii_status"], fetch_table_rows(duckdb_warehouse, dataset)[0][0]) == ("flagged", "")
    keyed = write_file(tmp_path, "b.geojson", json.dumps(layer | {"features": {"first": layer["features"][0]}}))
    assert "no list of features" in add_file(duckdb_warehouse, keyed, status=1)["errors"][0]["message"]

"""`file_source` and `wfs_source` in a user's own dlt pipeline."""

import hashlib
import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from support.files_inputs import BUDGET, CONTACTS, PLANTED, add_file, find_files_containing, write_file, write_workbook
from support.loopback import serve_loopback
from support.stock_destinations import STOCK_DESTINATION_NAMES, StockDestination
from support.wfs_servers import Service, make_features
from wholesum.common.errors import UsageError, WholesumError
from wholesum.files.readers import delimited
from wholesum.sources import file_source, wfs_source

TYPED_CSV = """Budget

code;amount;ratio;count;day;changed;is_open;note;unused
0301;1 234 567 890 123,45;1,5e-3;-7;31.01.2023;2023-01-31T10:30:00+01:00;true;2023-01-05T10:00:00Z;
1103;-,07;-;;01.02.2023;;FALSE;it's {x};
"""
TYPED_ROWS = [
    {
        "code": "0301",
        "amount": Decimal("1234567890123.45"),
        "ratio": 0.0015,
        "count": -7,
        "day": date(2023, 1, 31),
        "changed": datetime(2023, 1, 31, 9, 30, tzinfo=UTC),
        "is_open": True,
        "note": "2023-01-05T10:00:00Z",
    },
    {"code": "1103", "amount": Decimal("-0.07"), "day": date(2023, 2, 1), "is_open": False, "note": "it's {x}"},
]
JSON_PARSERS = {"amount": Decimal, "areal": Decimal, "changed": datetime.fromisoformat}
JSON_PARSERS |= dict.fromkeys(["day", "dato"], date.fromisoformat)


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("WHOLESUM_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(
        "wholesum.files.source.TemporaryDirectory",
        lambda prefix, dir: TemporaryDirectory(None, prefix, dir or tmp_path),
    )


def read_values(destination, table_name):
    """Return the rows without their nulls, and with the filesystem's JSON strings parsed."""
    parsers = JSON_PARSERS if destination.name == "filesystem" else {}
    if destination.name == "duckdb":
        # DuckDB's client returns a timestamptz as a naive datetime in UTC.
        parsers = {"changed": lambda value: value.replace(tzinfo=UTC)}
    return [
        {name: parsers[name](value) if name in parsers else value for name, value in row.items() if value is not None}
        for row in destination.read_rows(table_name)
    ]


def list_value_types(rows):
    return [{name: type(value) for name, value in row.items()} for row in rows]


def list_tables(destination):
    with destination.open_pipeline() as pipeline, pipeline.sql_client() as client:
        return client.execute_sql("select table_name from information_schema.tables where table_schema = 'd'")


@pytest.mark.parametrize("destination_name", STOCK_DESTINATION_NAMES)
def test_every_format_arrives_with_its_types_and_values(request, tmp_path, destination_name):
    server = request.getfixturevalue("postgres") if destination_name == "postgres" else None
    destination = StockDestination(destination_name, tmp_path, server)
    pq.write_table(pa.table({"code": ["7"], "amount": [Decimal("1.10")]}), tmp_path / "export.parquet")
    collection = {"type": "FeatureCollection", "features": make_features(1)}
    paths = [
        write_file(tmp_path, "Budget 2023.csv", TYPED_CSV),
        write_workbook(
            tmp_path, Codes=[["code", "count"], [(301, "0000"), 5]], Days=[["day"], [(date(2023, 1, 31), "yyyy-mm-dd")]]
        ),
        tmp_path / "export.parquet",
        write_file(tmp_path, "points.geojson", json.dumps(collection)),
    ]
    files = file_source(paths)
    assert list(files.resources) == ["budget_2023", "book_codes", "book_days", "export", "points"]
    with serve_loopback(Service(make_features(25), cap=10)) as url:
        destination.run([files, wfs_source(f"{url}/wfs?key=PLANTEDSECRET")])

    rows = read_values(destination, "budget_2023")
    assert (rows, list_value_types(rows)) == (TYPED_ROWS, list_value_types(TYPED_ROWS))
    assert read_values(destination, "book_codes") == [{"code": "0301", "count": 5}]
    assert read_values(destination, "book_days") == [{"day": date(2023, 1, 31)}]
    assert read_values(destination, "export") == [{"code": "7", "amount": Decimal("1.10")}]
    [point], layer = read_values(destination, "points"), read_values(destination, "steder")
    assert [row["id"] for row in layer] == list(range(1, 26))
    for row in point, layer[0]:
        assert (row["kommunenr"], row["areal"], row["dato"]) == ("0301", Decimal("1.125"), date(2023, 1, 2))
        assert json.loads(row["geometry"]) == collection["features"][0]["geometry"]
    with destination.open_pipeline() as pipeline:
        columns = pipeline.schemas["files"].get_table_columns("budget_2023")
    data_types = [column["data_type"] for name, column in columns.items() if not name.startswith("_dlt")]
    assert data_types == ["text", "decimal", "double", "bigint", "date", "timestamp", "bool", "text", "text"]
    assert not list(tmp_path.glob("wholesum-*")) and not (tmp_path / "home").exists()
    assert not find_files_containing(tmp_path, "PLANTEDSECRET")


def test_the_source_yields_the_rows_that_files_add_loads(duckdb_warehouse, tmp_path):
    path = write_file(tmp_path, "budget.csv", TYPED_CSV)
    add_file(duckdb_warehouse, path, "--text", "count")
    rows = list(file_source(path, text_columns="count"))
    expected = duckdb_warehouse.fetch_records("select * exclude (changed, unused) from main.budget")
    assert [{name: row[name] for name in expected[0]} for row in rows] == expected
    assert rows[0]["count"] == "-7"


def test_flagged_data_is_rejected_before_any_row_until_it_is_reviewed(postgres, tmp_path, monkeypatch):
    destination = StockDestination("postgres", tmp_path, postgres)
    budget, contacts = write_file(tmp_path, "budget.csv", BUDGET), write_file(tmp_path, "offices.csv", CONTACTS)
    features = make_features(25)
    features[-1]["properties"]["navn"] = PLANTED
    with serve_loopback(Service(features, cap=10)) as url:
        hints = []
        for source in file_source([budget, contacts]), file_source(budget, no_scan=True), wfs_source(url):
            with pytest.raises(PipelineStepFailed, match=f"not sent to {destination.server}") as caught:
                destination.run(source)
            assert PLANTED not in str(caught.value)
            hints.append(caught.value.__context__.__context__.hint)
        assert list_tables(destination) == []
        assert find_files_containing(tmp_path, PLANTED) == ["offices.csv"]
        assert not list(tmp_path.glob("wholesum-*"))

        digests = re.findall("[0-9a-f]{64}", hints[0] + hints[2])
        assert digests[0] == hashlib.sha256(contacts.read_bytes()).hexdigest()
        destination.run([file_source(contacts, reviewed_sha256=digests), wfs_source(url, reviewed_sha256=digests)])
    assert destination.read_rows("offices")[0]["reach"] == destination.read_rows("steder")[-1]["navn"] == PLANTED
    monkeypatch.setenv("WHOLESUM_REGISTRY_TRUSTED_SERVERS", destination.server)
    destination.run(file_source(budget, no_scan=True))
    assert len(destination.read_rows("budget")) == 2


def test_warnings_are_logged_without_the_names_of_a_flagged_table(tmp_path, caplog):
    list(file_source(write_file(tmp_path, "sizes.csv", "id,area\n1,2.644\n")))
    list(file_source(write_file(tmp_path, "tenants.csv", f"reach,rent\n{PLANTED},2.644\n")))
    assert [message.partition(" stays text")[0] for message in caplog.messages] == [
        "sizes: Column area",
        "A flagged or unscanned table: Column 2",
    ]


def test_equal_file_names_get_separate_tables_and_sheets_can_be_selected(tmp_path):
    paths = [write_file(tmp_path, name, BUDGET) for name in ("a.csv", "A.tsv")]
    assert list(file_source(paths).resources) == ["a", "a_2"]
    book = write_workbook(tmp_path, One=[["n"], [1]], Two=[["n"], [2]])
    source = file_source(str(book), name="Second", sheets="two")
    assert (list(source.resources), list(source)) == (["second"], [{"n": 2}])


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("ragged.csv", "a,b\nx,1\ny,2\nz,3,4\n", "ragged.csv: Row 4 has 3 fields"),
        ("trips.json", "[]", "trips.json: It is JSON"),
        ("old.xls", b"\xd0\xcf\x11\xe0", "old.xls: It is not a valid xls"),
        ("absent.csv", None, "absent.csv does not exist"),
    ],
)
def test_an_error_names_the_file(tmp_path, name, content, message):
    path = tmp_path / name if content is None else write_file(tmp_path, name, content)
    with pytest.raises(Exception, match=message) as caught:
        list(file_source(path))
    assert isinstance(caught.value.__context__ or caught.value, WholesumError | FileNotFoundError)


def test_a_row_that_the_reader_drops_stops_the_extraction(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "to_block", lambda rows, to_block=delimited.to_block: to_block(rows[:-1]))
    with pytest.raises(Exception, match="has 2 rows, but 1 were"):
        list(file_source(write_file(tmp_path, "budget.csv", BUDGET)))


def test_invalid_arguments_are_rejected_before_any_input_is_read():
    for paths, options in ([], {}), (["a.csv", "b.csv"], {"name": "one"}), ("a.csv", {"decimal": ";"}):
        with pytest.raises(UsageError):
            file_source(paths, **options)
    service = Service(make_features(1))
    with serve_loopback(service) as url:
        for options in {"format": "csv"}, {"version": "1.0.0"}, {"page_size": 0}:
            with pytest.raises(UsageError, match=next(iter(options))):
                wfs_source(url, **options)
        assert list(wfs_source(url, "app:Steder").resources) == ["steder"]
    assert service.requests == []

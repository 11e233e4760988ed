"""Append, replace, replay and removal."""


import pytest

from support.json_families import (
    FIRST_RECORDS,
    RIDES,
    SECOND_RECORDS,
    export_records,
    get_ingest_error,
    ingest_and_wrap,
    ingest_json,
    list_columns,
    list_table_names,
    query_records,
    run_json,
    trust_server,
)
from wholesum.json_tables.shred import pivot
from wholesum.landing.journal import Journal

QUERIES = [
    "select _id, ref + 1, fare * 2 from rides_src.rides where _id <= 3 order by _id",
    "select _id, upper(ref), fare * 2, upper(note) from rides_view.rides where _id <= 3 order by _id",
    'select _id, "bike.gears" + 1, "note|type" from rides_view.rides__fields where _id <= 3 order by _id',
    "select * from mine order by 1",
]


@pytest.fixture
def rides(warehouse):
    ingest_and_wrap(trust_server(warehouse), "rides.ndjson", RIDES)
    warehouse.execute("create view mine as select _id, fare from rides_view.rides where _id <= 3")
    return warehouse


def test_append_keeps_queries_working(rides):
    before = [rides.fetch_all(query) for query in QUERIES]
    header, view_header = list_columns(rides, "rides_src", "rides"), list_columns(rides, "rides_view", "rides")
    response = ingest_json(rides, "later.ndjson", SECOND_RECORDS, "--name", "rides", "--append", "--verify")
    assert [rides.fetch_all(query) for query in QUERIES] == before
    assert list_columns(rides, "rides_src", "rides")[: len(header)] == header
    assert list_columns(rides, "rides_view", "rides")[: len(view_header)] == view_header
    assert export_records(rides, "rides") == query_records(rides, "rides") == FIRST_RECORDS + SECOND_RECORDS
    assert rides.fetch_all('select fare, "fare|string", note from rides_view.rides where _id = 4') == [
        (None, "free", "5")
    ]
    assert rides.fetch_all("select _id, _kind from rides_src.rides_stops_arr order by _parent, _pos") == [
        (1, "object"),
        (2, "object"),
        (3, "object"),
        (4, "value"),
    ]
    assert any(warning.startswith("fare has values of a new type") for warning in response["warnings"])
    assert all("rides.append-2" in path for path in response["artifacts"]["parquetFiles"])
    assert ingest_json(rides, "later.ndjson", SECOND_RECORDS, "--name", "rides", "--append")["recordCount"] == 0


def test_a_name_or_a_file_in_use_is_rejected(rides):
    assert "--append" in get_ingest_error(rides, "rides.json", [{"a": 1}])["hint"]
    assert get_ingest_error(rides, "copy.ndjson", RIDES)["code"] == "DUPLICATE-FILE"
    assert export_records(rides, "rides") == FIRST_RECORDS


def test_replace_swaps_the_family_and_keeps_what_reads_it(rides):
    if rides.target == "postgres":
        rides.execute("grant select on rides_view.rides to public")
    response = ingest_and_wrap(rides, "next.ndjson", [{"fare": 1.5}], "--name", "rides", "--replace")
    assert list_table_names(rides, "rides_src") == {"rides"}
    assert rides.fetch_all("select * from mine") == [(1, 1.5)]
    assert [str(path.relative_to(rides.project)) for path in rides.project.glob("dist/**/*.parquet")] == (
        response["artifacts"]["parquetFiles"]
    )
    assert rides.fetch_all("select original_filename from app.data_sources") == [("next.ndjson",)]
    if rides.target == "postgres":
        assert rides.fetch_scalar("select has_table_privilege('public', 'rides_view.rides', 'select')")
        assert (
            get_ingest_error(rides, "other.ndjson", [{"cost": 1}], "--name", "rides", "--replace")["code"]
            == "VIEWS-DEPEND"
        )
        assert rides.fetch_all("select * from mine") == [(1, 1.5)]


def test_a_new_database_is_filled_from_the_journal(duckdb_warehouse, make_warehouse):
    ingest_json(duckdb_warehouse, "rides.ndjson", [{"old": 1}])
    run_json(duckdb_warehouse, "wrap", "rides")
    ingest_json(duckdb_warehouse, "rides.ndjson", RIDES, "--replace")
    ingest_json(duckdb_warehouse, "later.ndjson", SECOND_RECORDS, "--name", "rides", "--append")
    server = trust_server(make_warehouse("postgres"))
    server.env["WHOLESUM_HOME"] = str(duckdb_warehouse.home.path)
    run_json(server, "wrap", "rides")
    for name in list_table_names(duckdb_warehouse, "rides_src"):
        query = f"select * from rides_src.{name} order by 1, 2"
        assert server.fetch_records(query) == duckdb_warehouse.fetch_records(query)
    query = "select * from rides_view.rides__fields order by _id"
    assert server.fetch_records(query) == duckdb_warehouse.fetch_records(query)


def test_a_load_that_loses_or_changes_a_value_is_rejected(duckdb_warehouse, monkeypatch):
    route_cells = pivot._Pivoter._route_cells
    monkeypatch.setattr(
        pivot._Pivoter, "_route_cells", lambda *arguments: (route_cells(*arguments)[0], route_cells(*arguments)[1] + 1)
    )
    assert "0 round trips" in get_ingest_error(duckdb_warehouse, "a.json", [{"a": 1, "b": 2}], "--verify")["message"]
    monkeypatch.setattr(
        pivot._Pivoter,
        "_route_cells",
        lambda *arguments: (route_cells(*arguments)[0].clip(max=1), route_cells(*arguments)[1]),
    )
    assert (
        "2 values where the input has 3" in get_ingest_error(duckdb_warehouse, "a.json", [{"a": 1, "b": 2}])["message"]
    )
    assert not list_table_names(duckdb_warehouse, "a_src")


def test_changed_tables_are_detected(duckdb_warehouse):
    ingest_json(duckdb_warehouse, "rides.ndjson", RIDES)
    duckdb_warehouse.execute("update rides_src.rides set ref = 9 where _id = 3")
    assert "Record 3 of rides" in get_ingest_error(duckdb_warehouse, "rides.ndjson", RIDES, "--verify")["message"]
    duckdb_warehouse.execute("delete from rides_src.rides_bike where _id = 1")
    assert "rides_bike lacks a row" in duckdb_warehouse.run("json", "export", "rides", status=1).stderr


@pytest.mark.parametrize(
    "record", [{"a": [{"b": {"c": "kari@nordmann.no"}}]}, {"kari@nordmann.no": {"a": 1}}], ids=["value", "key"]
)
def test_personal_data_waits_for_a_review(make_warehouse, record):
    server = make_warehouse("postgres")
    error = get_ingest_error(server, "people.json", [record])
    assert error["code"] == "PII-REFUSED" and "kari" not in server.home.journal_path.read_text()
    assert not list_table_names(server, "people_src")
    server.run("files", "review", "people_src.people", "--reason", "invented")
    assert export_records(server, "people") == [record]


def test_purge_clears_tables_views_and_files(warehouse):
    ingest_and_wrap(
        trust_server(warehouse), "kept.json", [{"planted-key": {"a": "planted-value"}}], "--dbt", "--schema-sql"
    )
    ingest_json(warehouse, "more.json", [{"b": "planted-value"}], "--name", "kept", "--append", "--output-dir", ".")
    warehouse.run("files", "remove", "kept_src.kept", "--purge")
    assert not any(list_table_names(warehouse, f"kept_{schema}") for schema in ("src", "view", "view_internal"))
    leaking_files = [
        path.name for path in warehouse.project.rglob("*") if path.is_file() and b"planted-" in path.read_bytes()
    ]
    assert sorted(leaking_files) == ["kept.json", "more.json"]


def test_an_append_needs_no_object_where_there_was_one(shared_duckdb):
    first, second = [{"bike": {"gears": 3}}], [{"bike": None}]
    ingest_json(shared_duckdb, "bikes.ndjson", first)
    ingest_json(shared_duckdb, "none.ndjson", second, "--name", "bikes", "--append")
    assert export_records(shared_duckdb, "bikes") == first + second
    assert (
        "--map was not applied"
        in ingest_json(shared_duckdb, "none.ndjson", second, "--name", "bikes", "--append", "--map", "bike")[
            "warnings"
        ][1]
    )


def test_a_demo_home_rejects_input_before_archiving(duckdb_warehouse):
    duckdb_warehouse.home.path.mkdir(parents=True, exist_ok=True)
    Journal(duckdb_warehouse.home.journal_path).create(demo=True)
    assert get_ingest_error(duckdb_warehouse, "rides.ndjson", RIDES)["code"] == "DEMO-HOME"
    assert not list(duckdb_warehouse.home.archive_path.glob("??/*"))

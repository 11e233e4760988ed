"""`fire ingest`, against loopback servers, with no build."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from support.fire_responses import SSB_SYMBOL_CELLS, Bris, Ssb, make_json_stat, save_json
from support.fire_warehouse import serve_upstream
from support.loopback import Response
from wholesum.common.errors import WholesumError
from wholesum.fire.ingest import ingest_source
from wholesum.fire.records import Selection
from wholesum.fire.sources.ssb.client import check_release_window
from wholesum.workspace import open_session

FIRES = [("Gass", 2020, "2020-03-01"), ("-1", 2021, "2021-01-01")]
FUEL = ("fire", "ingest", "bris", "--dim", "fuel", "--json")


def test_an_unchanged_response_adds_no_run_but_a_reverted_one_does(duckdb_warehouse):
    server, repeats = Bris(), []
    with serve_upstream(duckdb_warehouse, "BRIS", server):
        for fires in (FIRES, FIRES, FIRES[:1], FIRES):
            server.fires = fires
            repeats.append(duckdb_warehouse.run(*FUEL, "--no-build").json["is_repeat"])
    assert repeats == [False, True, False, False]


def test_two_ingests_at_once_fetch_and_land_once_and_hold_no_session(duckdb_warehouse):
    server, request_received, released = Bris(FIRES), threading.Event(), threading.Event()

    def handle_request(request):
        request_received.set()
        released.wait(30)
        return server(request)

    with serve_upstream(
        duckdb_warehouse, "BRIS", handle_request
    ), duckdb_warehouse.activate() as home, ThreadPoolExecutor() as pool:
        first = pool.submit(ingest_source, home, "bris", Selection(dims=["fuel"]), open_session, build=False)
        assert request_received.wait(30)
        second = pool.submit(ingest_source, home, "bris", Selection(dims=["fuel"]), open_session, build=False)
        with open_session(home) as session, session.connect():
            threading.Timer(0.5, released.set).start()
        results = [first.result(), second.result()]
    assert (len(server.requests), [result.is_repeat for result in results]) == (1, [False, True])


def test_what_arrived_before_an_outage_is_landed_and_not_fetched_again(duckdb_warehouse):
    server, is_down = Bris([("-1", 2020, "")]), True
    with serve_upstream(
        duckdb_warehouse, "BRIS", lambda request: Response("", 503) if is_down and server.requests else server(request)
    ):
        interrupted = duckdb_warehouse.run("fire", "ingest", "bris", "--json", "--no-build", status=1).json
        is_down = False
        resumed = duckdb_warehouse.run("fire", "ingest", "bris", "--json", "--no-build").json
    assert (interrupted["progress"], resumed["progress"], resumed["request_count"]) == (0.25, 1, 3)


def test_a_client_error_is_not_retried_and_is_recorded(duckdb_warehouse, monkeypatch):
    with serve_upstream(duckdb_warehouse, "BRIS", lambda request: Response("Too many filters", 400)):
        assert duckdb_warehouse.run(*FUEL, status=1).json["errors"][0]["code"] == "UPSTREAM-REFUSED"
    assert duckdb_warehouse.run("fire", "runs", "--json").json["runs"][0]["status"] == "failed"
    monkeypatch.setattr("wholesum.fire.fetcher.MAX_RESPONSE_BYTES", 10)
    with serve_upstream(duckdb_warehouse, "BRIS", Bris(FIRES)):
        assert duckdb_warehouse.run(*FUEL, status=1).json["errors"][0]["code"] == "TOO-LARGE"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("brask", "protocol is not known"),
        ("ssb --daily", "The source ssb has whole years only"),
        ("bris --daily --dim ignition_source", "The dimension ignition_source has whole years only"),
        ("bris --filter bris.mission_type.brann_i_bygning", "its native_key is not known"),
        ("bris --dim colour", "choose from: fuel"),
        ("bris --from 2022 --to 2020", "from_year=2022 is after to_year=2020"),
    ],
)
def test_a_plan_that_cannot_work_is_rejected(duckdb_warehouse, arguments, message):
    assert message in duckdb_warehouse.run("fire", "ingest", *arguments.split(), "--dry-run", status=1).stderr


@pytest.mark.parametrize("version, max_cells", [(1, 800_000), (2, 800_000), (2, 3)])
def test_ssb_queries_are_split_and_merged_again(duckdb_warehouse, version, max_cells):
    server = Ssb(SSB_SYMBOL_CELLS, max_cells=3)
    duckdb_warehouse.env |= {
        "WHOLESUM_FIRE_SSB_API_VERSION": str(version),
        "WHOLESUM_FIRE_SSB_MAX_CELLS": str(max_cells),
    }
    with serve_upstream(duckdb_warehouse, "SSB", server):
        result = duckdb_warehouse.run(
            "fire", "ingest", "ssb", "--measure", "dwelling_fires", "--json", "--no-build"
        ).json
    assert len(server.queries) == (4 if max_cells == 3 else 7)
    assert [(slice_["api_total"], slice_["bucket_count"]) for slice_ in result["slices"]] == [(9, 4), (3, 4)]
    assert duckdb_warehouse.fetch_all("select year, sum(value) from raw_fire.buckets group by 1 order by 1") == [
        (2019, 9),
        (2024, 3),
    ]


def test_an_ssb_table_with_no_catalog_rows_is_rejected(duckdb_warehouse, tmp_path):
    codes = {"Tid": ["2021"], "Type": ["a"], "ContentsCode": ["Antall"]}
    path = save_json(tmp_path / "table.json", make_json_stat(codes, lambda *_: 1, "01234"))
    assert "No dimension in the catalog fits" in duckdb_warehouse.run("fire", "import", "ssb", path, status=1).stderr


def test_ssb_is_not_queried_in_the_hours_before_a_release():
    check_release_window(datetime(2023, 6, 15, 6, tzinfo=UTC))
    with pytest.raises(WholesumError, match="05:00 to 08:00"):
        check_release_window(datetime(2023, 6, 15, 5, 59, tzinfo=UTC))


def test_a_replay_of_the_journal_lands_the_same_rows(duckdb_warehouse):
    missions = [("Brann annet", "2020-12-31T23:30:00Z"), ("", "2021-12-31T23:30:00Z")]
    with serve_upstream(duckdb_warehouse, "BRIS", Bris(FIRES, missions)):
        duckdb_warehouse.run(*FUEL, "--dim", "mission_type", "--from", 2021, "--to", 2021, "--no-build")
    tables = ("raw_fire.slices", "raw_fire.buckets")
    expected_rows = [duckdb_warehouse.fetch_all(f"select * from {table} order by all") for table in tables]
    duckdb_warehouse.execute("; ".join(f"delete from {table}" for table in (*tables, "raw_landing.runs")))
    with duckdb_warehouse.activate() as home, open_session(home) as session:
        session.replay_pending_runs()
    assert [duckdb_warehouse.fetch_all(f"select * from {table} order by all") for table in tables] == expected_rows
    assert duckdb_warehouse.fetch_all("select native_key, day from raw_fire.buckets where day is not null") == [
        ("Brann annet", date(2021, 1, 1))
    ]

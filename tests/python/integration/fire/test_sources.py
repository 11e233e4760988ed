"""The fire sources in a user's own dlt pipeline."""

from collections import Counter

import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from support.fire_responses import SSB_SYMBOL_CELLS, Bris, Ssb, make_ssb_response, save_bris_import, save_json
from support.fire_warehouse import COUNTS, import_bris, serve_upstream
from support.loopback import Response
from support.needs import get_shared_path
from support.stock_destinations import STOCK_DESTINATION_NAMES, StockDestination
from wholesum import sources
from wholesum.common.errors import UsageError

FIRES = [("Gass", 2020, "2020-03-01"), ("Gass", 2020, "2020-03-02"), ("-1", 2021, "2021-01-01")]


@pytest.mark.parametrize("name", STOCK_DESTINATION_NAMES)
def test_saved_and_fetched_responses_load_into_a_stock_destination(request, duckdb_warehouse, tmp_path, name):
    destination = StockDestination(name, tmp_path, request.getfixturevalue("postgres") if name == "postgres" else None)
    _, response_path, _, request_path = save_bris_import(tmp_path, COUNTS)
    (tmp_path / "causes.csv").write_text(";2020;SUM\nLynnedslag;40;40\nAntatt påsatt;2;2\nSUM;42;42\n")
    ssb_path = save_json(tmp_path / "ssb.json", make_ssb_response({"EAK": 7, "0301": 7, "1101": ":"}))
    bris_server, home_paths = Bris(FIRES, [("Brann annet", "2020-03-01T12:00:00Z")] * 5), {
        *duckdb_warehouse.home.path.iterdir()
    }

    with (
        serve_upstream(duckdb_warehouse, "BRIS", bris_server),
        serve_upstream(duckdb_warehouse, "SSB", Ssb(SSB_SYMBOL_CELLS)),
        duckdb_warehouse.activate(),
    ):
        fire_sources = [
            sources.bris_source(response_path=str(response_path), request_path=request_path),
            sources.bris_source(dims=["fuel", "mission_type"], from_year=2020, to_year=2020),
            sources.ssb_source(ssb_path),
            sources.ssb_source(measures=["dwelling_fires"], to_year=2019),
            sources.brask_source(tmp_path / "causes.csv", dim="cause"),
        ]
        assert not bris_server.requests, "the resources fetch, not the function"
        for source in fire_sources:
            assert set(source.selected_resources) == {"slices", "buckets"}
            destination.run(source)

    buckets, sums = destination.read_rows("buckets"), Counter()
    for bucket in buckets:
        sums[bucket["slice_id"]] += bucket.get("value") or 0
    slices = destination.read_rows("slices")
    assert sorted((row["source_id"], row["grain"], row["api_total"], sums[row["slice_id"]]) for row in slices) == [
        ("brask", "year", 42, 42),
        ("bris", "day", 5, 5),
        ("bris", "year", 3, 3),
        ("bris", "year", 5, 5),
        ("bris", "year", 100, 100),
        ("ssb", "year", 7, 7),
        ("ssb", "year", 9, 9),
    ]
    assert [str(row["day"])[:10] for row in buckets if row.get("day")] == ["2020-03-01"]
    assert [row["native_key"] for row in buckets if row.get("value_status") == "confidential"] == ["1101"]
    assert {*duckdb_warehouse.home.path.iterdir()} == home_paths


def test_the_public_bris_response_sums_to_its_total(tmp_path):
    stem = get_shared_path("data/fire/bris") / "aggregate_10147_q352_by_year"
    destination = StockDestination("duckdb", tmp_path)
    destination.run(sources.bris_source(response_path=f"{stem}.response.json", request_path=f"{stem}.request.json"))
    assert sum(row["value"] for row in destination.read_rows("buckets")) == 8889


def test_a_source_yields_the_rows_that_an_import_lands(duckdb_warehouse):
    import_bris(duckdb_warehouse, COUNTS)
    directory = duckdb_warehouse.project
    source = sources.bris_source(directory / "reply.json", directory / "request.json").with_resources("buckets")
    destination = StockDestination("duckdb", directory)
    destination.run(source)
    rows = sorted((row["native_key"], row["year"], row["value"]) for row in destination.read_rows("buckets"))
    assert rows == duckdb_warehouse.fetch_all("select native_key, year, value from raw_fire.buckets order by all")


def test_a_rejected_request_fails_the_extraction(duckdb_warehouse, tmp_path):
    with serve_upstream(duckdb_warehouse, "BRIS", lambda request: Response("No", 400)), duckdb_warehouse.activate():
        source = sources.bris_source(dims=["fuel"])
        with pytest.raises(PipelineStepFailed, match="BRIS answered HTTP 400"):
            StockDestination("duckdb", tmp_path).run(source)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"response_path": "response.json"}, "does not include its request"),
        ({"request_path": "request.json"}, "describe a saved response"),
        ({"response_path": "response.json", "request_path": "request.json", "to_year": 2020}, "cannot be narrowed"),
    ],
)
def test_conflicting_arguments_are_rejected_before_the_extraction(options, message):
    with pytest.raises(UsageError, match=message):
        sources.bris_source(**options)

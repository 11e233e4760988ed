import base64
import json
from datetime import date

import pytest

from support.files_inputs import add_layer, find_files_containing
from support.loopback import Response, serve_loopback
from support.wfs_servers import Service, format_exception_report, make_features, serve_mapserver
from wholesum.workspace import open_session

COLUMNS = "id, kommunenr, navn, areal, dato, geometry, crs"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve_mapserver(tmp_path_factory.mktemp("mapserver"), make_features(25), cap=10) as address:
        yield address


def fetch_error(warehouse, handle_request, *arguments):
    with serve_loopback(handle_request) as base_url:
        (error,) = add_layer(warehouse, base_url, *arguments, status=1)["errors"]
    assert not warehouse.home.archive_path.exists()
    return error


@pytest.mark.parametrize("target_name", ["duckdb", pytest.param("postgres", marks=pytest.mark.long)])
def test_a_capped_mapserver_loads_completely_in_both_versions_and_formats(make_warehouse, target_name, url):
    warehouse = make_warehouse(target_name)
    expected = [
        (
            *[*item["properties"].values()][:4],
            date.fromisoformat(item["properties"]["dato"]),
            item["geometry"],
            "EPSG:4326",
        )
        for item in make_features(25)
    ]
    for version in ("2.0.0", "1.1.0"):
        for format in ("gml", "geojson"):
            response = add_layer(warehouse, url, "--wfs-version", version, "--format", format)
            assert response["warnings"] == []
            (row,) = response["datasets"]
            assert (row["source_type"], row["source_url"], row["row_count"]) == ("wfs", f"{url}&typeNames=steder", 25)
            assert (row["status"], row["pii_status"], row["description"]) == ("completed", "clear", "Steder")
            rows = warehouse.fetch_all(f"select {COLUMNS} from main.steder order by id")
            assert [(*item[:5], json.loads(item[5]), item[6]) for item in rows] == expected
            assert warehouse.fetch_all(
                "select expected, landed, status from audit.reconciliation where unit = 'rows'"
            ) == [(25, 25, "reconciled")]
            warehouse.run("files", "remove", "steder")


@pytest.mark.parametrize("format", ["gml", "geojson"])
@pytest.mark.parametrize("crs, east, north", [("EPSG:25833", 222_000, 6_663_000), ("3035", 4_322_000, 4_101_000)])
def test_projected_coordinates_come_east_first(duckdb_warehouse, url, format, crs, east, north):
    add_layer(duckdb_warehouse, url, "--crs", crs, "--format", format, "--wfs-version", "1.1.0")
    ((geometry, name),) = duckdb_warehouse.fetch_all("select geometry, crs from main.steder where id = 1")
    assert json.loads(geometry)["coordinates"] == pytest.approx([east, north], abs=2_000)
    assert name == f"EPSG:{crs.removeprefix('EPSG:')}"


def test_mapserver_errors_under_http_200_are_recorded(duckdb_warehouse, url):
    assert (
        "not found in configuration"
        in add_layer(duckdb_warehouse, url.replace("map=t", "map=x"), status=1)["errors"][0]["message"]
    )
    (row,) = add_layer(duckdb_warehouse, url, "--crs", "EPSG:2154", "--wfs-version", "1.1.0", status=1)["datasets"]
    assert row["status"] == "failed" and "Invalid GetFeature Request" in row["error_message"]
    assert add_layer(duckdb_warehouse, url)["datasets"][0]["id"] == row["id"]


def test_layers_are_listed_and_never_guessed(duckdb_warehouse):
    with serve_loopback(Service(make_features(3), layers=("a:veger", "b:veger", "a:steder"))) as base_url:
        assert [layer["name"] for layer in add_layer(duckdb_warehouse, base_url, "--list")["layers"]] == [
            "a:veger",
            "b:veger",
            "a:steder",
        ]
        for arguments in ([], ["--layer", "veger"]):
            assert (
                add_layer(duckdb_warehouse, base_url, *arguments, status=1)["errors"][0]["code"] == "WFS-LAYER-NEEDED"
            )
        assert not duckdb_warehouse.home.journal_path.exists()
        assert (
            "It has: a:steder"
            in add_layer(duckdb_warehouse, base_url, "--layer", "stedr", status=1)["errors"][0]["message"]
        )
        pasted = f"{base_url}/?SERVICE=WFS&REQUEST=GetFeature&TYPENAME=STEDER&COUNT=1"
        assert add_layer(duckdb_warehouse, pasted)["datasets"][0]["row_count"] == 3


def test_refresh_replaces_only_what_changed_and_replays_with_no_network(warehouse, make_warehouse):
    service = Service(make_features(25), cap=10)
    with serve_loopback(service) as base_url:
        first = add_layer(warehouse, base_url, "--name", "mine", "--swap-axes")["datasets"][0]
        duplicate = add_layer(warehouse, base_url, status=1)
        assert first["id"] in duplicate["errors"][0]["message"] and duplicate["datasets"] == [first]
        assert (
            add_layer(warehouse, base_url, "--name", "copy", "--swap-axes", status=1)["errors"][0]["code"]
            == "DUPLICATE-FILE"
        )
        journal = warehouse.home.journal_path.read_bytes()
        assert add_layer(warehouse, base_url, "--refresh")["changed"] is False
        assert warehouse.home.journal_path.read_bytes() == journal
        service.features, service.hits = make_features(12), 13
        assert (
            "announced 13 features and sent 12"
            in add_layer(warehouse, base_url, "--refresh", status=1)["errors"][0]["message"]
        )
        assert warehouse.fetch_scalar("select count(*) from main.mine") == 25
        service.features, service.hits = make_features(25), None
        assert add_layer(warehouse, base_url, "--refresh")["changed"] is False
        assert warehouse.fetch_all("select id, status from app.data_sources") == [(first["id"], "completed")]
        service.features = make_features(12)
        assert add_layer(warehouse, base_url, "--refresh")["datasets"][0]["row_count"] == 12
    rows = warehouse.fetch_all(f"select {COLUMNS} from main.mine order by id")
    assert len(rows) == 12 and json.loads(rows[0][5])["coordinates"][0] > 60
    assert warehouse.fetch_all("select table_name, status from app.data_sources") == [("mine", "completed")]
    other = make_warehouse("postgres" if warehouse.target == "duckdb" else "duckdb", "replay")
    other.home = other.home._replace(path=warehouse.home.path)
    other.env |= other.home.environment
    with other.activate() as home, open_session(home) as session:
        session.replay_pending_runs()
    assert other.fetch_all(f"select {COLUMNS} from main.mine order by id") == rows


@pytest.mark.parametrize("features", [[], make_features(2) + make_features(2)], ids=["empty", "duplicates"])
def test_an_empty_layer_and_duplicate_features_are_loaded(duckdb_warehouse, features):
    with serve_loopback(Service(features)) as base_url:
        add_layer(duckdb_warehouse, base_url)
    assert duckdb_warehouse.fetch_scalar("select count(id) from main.steder") == len(features)


def test_a_layer_that_may_be_truncated_is_not_archived(duckdb_warehouse):
    assert (
        fetch_error(duckdb_warehouse, Service(make_features(25), cap=10, paging="refused"))["code"] == "WFS-INCOMPLETE"
    )


@pytest.mark.parametrize(
    "response, code",
    [
        (Response(format_exception_report("Out of memory")), "WFS-EXCEPTION"),
        (Response(format_exception_report("Out of memory"), 500), "WFS-EXCEPTION"),
        (
            Response(f"<FeatureCollection><member><a/></member>{format_exception_report('Lost')}</FeatureCollection>"),
            "WFS-EXCEPTION",
        ),
        (Response({"error": {"message": "Invalid token"}}), "WFS-EXCEPTION"),
        (Response('{"type": "FeatureCollection", "features": [{'), "WFS-BAD-REPLY"),
        (Response({"features": [1]}), "WFS-BAD-REPLY"),
        (Response(""), "WFS-BAD-REPLY"),
        (Response('<!DOCTYPE a [<!ENTITY b "c">]><FeatureCollection>&b;</FeatureCollection>'), "WFS-BAD-REPLY"),
        (Response(f"<FeatureCollection>{'<a>' * 100}{'</a>' * 100}</FeatureCollection>"), "WFS-BAD-REPLY"),
        (Response(" " * (2 << 20)), "WFS-REPLY-TOO-LARGE"),
        (Response({"features": []}, cut_at=5), "UPSTREAM-UNAVAILABLE"),
        (Response("", 401), "WFS-DENIED"),
    ],
)
def test_a_bad_last_page_lands_nothing(duckdb_warehouse, response, code):
    service = Service(make_features(25), cap=10)
    duckdb_warehouse.env |= {"WHOLESUM_WFS_LARGEST_REPLY_MB": "1", "WHOLESUM_HTTP_ATTEMPTS": "2"}
    error = fetch_error(
        duckdb_warehouse, lambda request: response if request.query.get("startIndex") == "20" else service(request)
    )
    assert error["code"] == code
    assert duckdb_warehouse.fetch_all("select status, error_message from app.data_sources") == [
        ("failed", error["message"])
    ]


def test_credentials_are_sent_but_never_kept_or_shown(duckdb_warehouse):
    service = Service(make_features(3))
    with serve_loopback(service) as base_url:
        url = base_url.replace("//", "//kari:hunter2%40x@") + "/wfs;key=PATHSECRET?map=t&gk=QUERY%2FSECRET"
        output = json.dumps(add_layer(duckdb_warehouse, url))
    assert service.requests[-1].query["gk"] == "QUERY/SECRET"
    assert service.requests[-1].headers["Authorization"] == f"Basic {base64.b64encode(b'kari:hunter2@x').decode()}"
    assert (
        duckdb_warehouse.fetch_scalar("select source_url from app.data_sources")
        == f"{base_url}/wfs;key=***?map=t&gk=***&typeNames=steder"
    )
    with serve_loopback(
        lambda request: Response(format_exception_report(f"Bad request {request.path}?{request.query_string}"))
    ) as other:
        output += json.dumps(add_layer(duckdb_warehouse, url.replace(base_url[7:], other[7:]), status=1))
    output += json.dumps(add_layer(duckdb_warehouse, url.replace("http", "htp"), status=1))
    for secret in ("hunter2", "SECRET"):
        assert secret not in output and not find_files_containing(duckdb_warehouse.home.path, secret)


def test_nested_personal_data_is_flagged_and_a_purge_clears_the_pages(duckdb_warehouse):
    features = make_features(25)
    features[-1]["properties"] |= {"eier": {"etternavn": "Plantetsen"}, "big": 10**21 + 1}
    with serve_loopback(Service(features, cap=10)) as base_url:
        assert add_layer(duckdb_warehouse, base_url)["datasets"][0]["pii_status"] == "flagged"
    assert str(duckdb_warehouse.fetch_scalar("select max(big) from main.steder")) == str(10**21 + 1)
    assert find_files_containing(duckdb_warehouse.home.path, "Plantetsen")
    duckdb_warehouse.run("files", "remove", "steder", "--purge")
    assert not find_files_containing(duckdb_warehouse.home.path, "Plantetsen")

"""A layer is downloaded completely, or not at all."""

import json

import pytest

from support.loopback import Response, serve_loopback
from support.wfs_servers import Service, format_exception_report, make_features
from wholesum.common.errors import UpstreamError
from wholesum.common.home import Home
from wholesum.files.wfs.client import Client
from wholesum.files.wfs.download import Download, fetch_capabilities
from wholesum.files.wfs.options import LayerOptions
from wholesum.files.wfs.service_url import ServiceUrl


@pytest.fixture(scope="module")
def download_ids(tmp_path_factory):
    """A function that downloads the layer that a request handler serves, and returns its sorted `id` properties."""
    directory, handlers = tmp_path_factory.mktemp("paging"), []

    def fetch_ids(handle_request, page_size=10):
        handlers.append(handle_request)
        client = Client(Home(directory), ServiceUrl(url))
        service = fetch_capabilities(client, None)
        with Download(directory) as download:
            download.fetch(client, service, service.find_layer(None), LayerOptions(), page_size)
            features = json.loads(b"".join(download.iter_geojson("steder")))["features"]
        assert download.feature_count == len(features)
        return sorted(feature["properties"]["id"] for feature in features)

    with serve_loopback(lambda request: handlers[-1](request)) as url:
        yield fetch_ids


def assert_incomplete(download_ids, handle_request, message=None):
    with pytest.raises(UpstreamError, match=message) as caught:
        download_ids(handle_request)
    assert caught.value.code == "WFS-INCOMPLETE"


def make_server(has_ids, uses_storage_order):
    """Storage order starts with the last three features, which also come on the last page in key order."""
    features = [
        feature | ({"id": f"steder.{feature['properties']['id']}"} if has_ids else {}) for feature in make_features(35)
    ]
    by_key, by_storage = Service(features, cap=10, hits=35), Service(features[-3:] + features[:-3], cap=10, hits=35)
    return lambda request: (by_storage if uses_storage_order(request.query) else by_key)(request)


@pytest.mark.parametrize(
    "service",
    [
        Service(make_features(25), cap=10, hits=10),
        Service(make_features(20), cap=10, advertises_cap=True),
        Service(make_features(25), cap=10, paging="sorted"),
        Service(make_features(25), paging="ignored", hits=25),
        Service(make_features(25), paging="refused", hits=25),
        Service([]),
    ],
    ids=["silent cap", "last page full", "no key", "offset ignored", "offset refused", "empty"],
)
def test_paging_reaches_the_last_feature(download_ids, service):
    assert download_ids(service, page_size=15) == [feature["properties"]["id"] for feature in service.features]


@pytest.mark.parametrize(
    "service",
    [
        Service(make_features(25), cap=10, paging="ignored", hits=25),
        Service(make_features(25), cap=10, paging="refused"),
        Service(make_features(25), cap=10, advertises_cap=True, paging="ignored", hits=10),
    ],
)
def test_a_layer_that_may_be_truncated_is_rejected(download_ids, service):
    assert_incomplete(download_ids, service)


def test_a_layer_that_shifts_between_pages_is_rejected(download_ids):
    service = Service([feature | {"id": feature["properties"]["id"]} for feature in make_features(25)], cap=10)

    def handle_request(request):
        if request.query.get("startIndex") == "10":
            service.features.insert(0, make_features(26)[-1])
        return service(request)

    assert_incomplete(download_ids, handle_request, "Pages overlap")


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_server_that_sorts_only_with_start_index_gives_every_feature(download_ids, has_ids):
    assert download_ids(make_server(has_ids, lambda query: "startIndex" not in query)) == list(range(1, 36))


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_repeat_of_a_much_earlier_page_is_rejected(download_ids, has_ids):
    assert_incomplete(download_ids, make_server(has_ids, lambda query: query.get("startIndex", "0") == "0"))


def test_an_unstable_layer_with_no_ids_is_downloaded_again_sorted(download_ids):
    server = make_server(False, lambda query: query.get("startIndex", "0") == "0" and "sortBy" not in query)
    assert download_ids(server) == list(range(1, 36))


def test_duplicates_in_the_layer_are_kept(download_ids):
    assert download_ids(Service(make_features(25) + make_features(2), cap=10)) == [1, 1, 2, 2, *range(3, 26)]


def test_ids_that_are_not_unique_are_accepted(download_ids):
    features = [feature | {"id": index % 4} for index, feature in enumerate(make_features(25))]
    assert download_ids(Service(features, cap=10)) == list(range(1, 26))


@pytest.mark.parametrize("accepts_sorted", [True, False])
def test_a_server_that_rejects_start_index_0_is_still_read(download_ids, accepts_sorted):
    service = Service(make_features(25), hits=25)

    def handle_request(request):
        if "startIndex" in request.query and not (accepts_sorted and "sortBy" in request.query):
            return Response(format_exception_report("Cannot do natural order without a primary key"), 400)
        return service(request)

    assert download_ids(handle_request) == list(range(1, 26))

"""A server that, like QGIS Server, obeys `srsName` only in GML."""

import json

import pytest

from support.loopback import Response, serve_loopback
from support.wfs_servers import Service, make_features
from wholesum.common.errors import UpstreamError
from wholesum.common.home import Home
from wholesum.files.wfs.client import Client
from wholesum.files.wfs.download import Download, fetch_capabilities
from wholesum.files.wfs.options import LayerOptions
from wholesum.files.wfs.service_url import ServiceUrl

GML_MEMBER = """<member><steder><geometry><Point xmlns="http://www.opengis.net/gml/3.2" srsName="{}">
<pos>262000 6650000</pos></Point></geometry><id>1</id></steder></member>"""


def download_layer(directory, options, gml_crs=None):
    service = Service(make_features(1), hits=1)

    def handle_request(request):
        query = request.query
        if query["request"] != "GetFeature" or query.keys() & {"outputFormat", "resultType"}:
            return service(request)
        member = "" if int(query.get("startIndex", 0)) else GML_MEMBER.format(gml_crs or query["srsName"])
        return Response(f"<FeatureCollection>{member}</FeatureCollection>")

    with serve_loopback(handle_request) as url, Download(directory) as download:
        client = Client(Home(directory), ServiceUrl(url))
        capabilities = fetch_capabilities(client, None)
        download.fetch(client, capabilities, capabilities.find_layer(None), options, 10)
        [feature] = json.loads(b"".join(download.iter_geojson("steder")))["features"]
    return download, feature["geometry"]["coordinates"]


def test_gml_is_used_if_geojson_has_another_crs(tmp_path):
    download, coordinates = download_layer(tmp_path, LayerOptions(crs="25833"))
    assert (download.crs, download.warnings, coordinates) == ("EPSG:25833", [], [262000, 6650000])


@pytest.mark.parametrize("crs", [None, "EPSG:4326"])
def test_geojson_is_used_if_its_crs_is_acceptable(tmp_path, crs):
    assert not download_layer(tmp_path, LayerOptions(crs=crs))[0].is_gml


def test_explicit_geojson_in_another_crs_is_rejected(tmp_path):
    with pytest.raises(UpstreamError, match="GeoJSON in EPSG:4326, not in the requested EPSG:25833"):
        download_layer(tmp_path, LayerOptions("geojson", "EPSG:25833"))


def test_gml_in_another_crs_has_a_warning(tmp_path):
    download, _ = download_layer(tmp_path, LayerOptions(crs="25833"), gml_crs="EPSG:25832")
    assert download.warnings == ["The server sent coordinates in EPSG:25832, not in the requested EPSG:25833."]

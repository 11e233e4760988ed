import csv
import re

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.needs import get_shared_path
from support.wfs_servers import make_features
from wholesum.common.errors import WholesumError
from wholesum.files.wfs.capabilities import Layer, read_capabilities, read_schema
from wholesum.files.wfs.features import FeatureReader
from wholesum.files.wfs.gml_geometry import list_positions
from wholesum.files.wfs.responses import RejectedRequestError, parse_response

UNKNOWN = Layer("a", "", None, None, None)
NORWAY = (4.0, 57.0, 32.0, 72.0)


def parse_recording(name):
    return parse_response(get_shared_path(f"data/files/wfs/{name}").read_bytes())


def make_collection(inner):
    root = '<FeatureCollection xmlns:gml="http://www.opengis.net/gml/3.2">'
    return f"{root}<member><a>{inner}</a></member></FeatureCollection>".encode()


def read_feature(geometry, layer=UNKNOWN):
    reader = FeatureReader(layer, {})
    gml = re.sub("<(/?)", r"<\1gml:", geometry)
    return reader.read(parse_response(make_collection(f"<shape>{gml}</shape>"))).features[0], reader


def test_recorded_responses_match_their_expected_counts():
    with get_shared_path("data/files/EXPECTED.tsv").open() as file:
        rows = [row for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row[0].startswith("wfs/")]
    assert len(rows) == 12
    for path, _, count, _, cells, _ in rows:
        document = parse_recording(path.removeprefix("wfs/"))
        if count.endswith("layers"):
            layers = read_capabilities(document).layers
            assert (f"{len(layers)} layers", f"first layer={layers[0].name}") == (count, cells)
            continue
        reader = FeatureReader(UNKNOWN, {})
        features = reader.read(document).features
        assert (len(features), reader.warnings) == (int(count), set()), path
        assert dict(re.findall(r"\('(\w+)', '(.*?)'\)", cells)).items() <= features[0]["properties"].items()


@pytest.mark.parametrize(
    "name, crs, geometry_type, position",
    [
        ("kartverket-sted-200.xml", "EPSG:4258", "Point", [7.397043, 58.710778]),
        ("arcgis-lines-110.xml", "EPSG:27700", "MultiLineString", [524115.138, 302427.605]),
        ("tinyows-comuni-110.xml", "EPSG:3857", "MultiPolygon", [4629462, 819841]),
        ("mapserver-polygons-100.xml", "EPSG:4326", "MultiPolygon", [-0.318987, 47.003018]),
        ("mapserver8/gml311-start10.xml", "EPSG:4326", "Point", [10.11, 60.11]),
    ],
)
def test_recorded_geometry_comes_east_first(name, crs, geometry_type, position):
    reader = FeatureReader(UNKNOWN, {})
    geometry = reader.read(parse_recording(name)).features[0]["geometry"]
    assert (reader.crs, geometry["type"], list_positions(geometry)[0]) == (crs, geometry_type, position)


def test_recorded_server_specific_behaviour():
    schema = read_schema(parse_recording("geoserver-pigma-describe-200.xsd"), "cd16:hierarchisation_l")
    page = FeatureReader(UNKNOWN, schema).read(parse_recording("geoserver-pigma-features-200.xml"))
    assert (page.matched_count, page.features[0]["properties"]["cumuld"], "id" in page.features[0]) == (
        1693,
        19363,
        False,
    )
    sted = FeatureReader(UNKNOWN, {}).read(parse_recording("kartverket-sted-200.xml")).features[0]
    assert sted["properties"]["kommune"]["Kommune"]["kommunenavn"] == "Åseral"
    assert read_capabilities(parse_recording("arcgis-koeln-capabilities-200.xml")).layers[0].geojson_format == "GEOJSON"
    assert [
        read_capabilities(parse_recording(f"mapserver8/caps-{version}.xml")).max_page_size for version in (110, 200)
    ] == [10, 10]


def test_recorded_errors_are_recognised():
    directory = get_shared_path("data/files/wfs")
    paths = [*directory.glob("exception-*"), *directory.glob("mapserver8/error-*")]
    assert len(paths) == 8
    for path in paths:
        with pytest.raises(RejectedRequestError, match=r"ms\w+\(\)"):
            parse_response(path.read_bytes())


@pytest.mark.parametrize(
    "name, position_text",
    [
        ("urn:ogc:def:crs:EPSG::4258", "60 10"),
        ("http://www.opengis.net/def/crs/EPSG/0/4326", "60 10"),
        ("http://www.opengis.net/gml/srs/epsg.xml#4326", "10 60"),
        ("urn:ogc:def:crs:OGC:1.3:CRS84", "10 60"),
        ("EPSG:4326", "60 10"),
        ("EPSG:4326", "10 60"),
    ],
)
def test_axis_order_follows_the_spelling_or_else_the_bounds(name, position_text):
    feature, reader = read_feature(
        f'<Point srsName="{name}"><pos>{position_text}</pos></Point>', UNKNOWN._replace(bounds=NORWAY)
    )
    assert (feature["geometry"]["coordinates"], reader.warnings) == ([10, 60], set())


def test_values_take_their_declared_type_or_stay_text():
    schema = {"code": "string", "n": "long", "odd": "int", "on": "boolean", "sum": "decimal", "gone": "double"}
    values = "<code>0301</code><n>7</n><odd>07</odd><on>1</on><sum>12345678901234567.89</sum><tag>a</tag><tag>b</tag>"
    properties = FeatureReader(UNKNOWN, schema).read(parse_response(make_collection(values))).features[0]["properties"]
    expected = b'{"code":"0301","n":7,"odd":"07","on":true,"sum":12345678901234567.89,"gone":null,"tag":["a","b"]}'
    assert orjson.dumps(properties) == expected


def test_a_server_that_contradicts_itself_gets_a_warning():
    point = '<Point srsName="urn:ogc:def:crs:EPSG::4326"><pos>10 60</pos></Point>'
    assert "--swap-axes" in read_feature(point, UNKNOWN._replace(bounds=NORWAY))[1].warnings.pop()


def test_surfaces_curves_heights_and_arcs():
    segments = "".join(
        f"<LineStringSegment><posList>{part}</posList></LineStringSegment>"
        for part in ("0 0 5 1 0 5", "1 0 5 1 1 5 0 0 5")
    )
    ring = f"<Ring><curveMember><Curve><segments>{segments}</segments></Curve></curveMember></Ring>"
    surface = f'<Surface srsDimension="3"><patches><PolygonPatch><exterior>{ring}</exterior>'
    surface += "</PolygonPatch></patches></Surface>"
    assert read_feature(surface)[0]["geometry"] == {
        "type": "Polygon",
        "coordinates": [[[0, 0, 5], [1, 0, 5], [1, 1, 5], [0, 0, 5]]],
    }
    feature, reader = read_feature(surface.replace("LineStringSegment", "Arc"))
    assert feature["geometry"] is None and "<gml:Arc>" in feature["properties"]["geometry_gml"] and reader.warnings


GML_TAGS = "Point pos posList coordinates coord Polygon exterior LinearRing MultiSurface Curve MultiGeometry"
TAGS = st.sampled_from(
    [
        "b",
        "boundedBy",
        *(f"gml:{name}" for name in GML_TAGS.split()),
    ]
)
ATTRIBUTES = st.sampled_from(
    ["", ' srsName="EPSG:4326"', ' srsName="EPSG:1"', ' srsDimension="0"', ' srsDimension="x"', ' cs=""']
)
XML = st.recursive(
    st.sampled_from(["", "1 2", "1,2 3,4", "1", "nan inf", "x"]),
    lambda inner: st.builds(
        lambda tag, attributes, parts: f"<{tag}{attributes}>{''.join(parts)}</{tag}>",
        TAGS,
        ATTRIBUTES,
        st.lists(inner, max_size=2),
    ),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(XML)
def test_any_gml_gives_one_feature_or_a_clear_error(inner):
    try:
        page = FeatureReader(UNKNOWN._replace(bounds=NORWAY), {}).read(
            parse_response(make_collection(f"<shape>{inner}</shape>"))
        )
    except WholesumError as error:
        assert error.code == "WFS-BAD-REPLY"
    else:
        assert len(page.features) == 1


def test_geojson_in_metres_that_names_no_crs_takes_the_layers():
    feature = make_features(1)[0] | {"geometry": {"type": "Point", "coordinates": [222_000, 6_663_000]}}
    reader = FeatureReader(UNKNOWN._replace(crs="urn:ogc:def:crs:EPSG::25833"), {})
    reader.read({"features": [feature]})
    assert reader.crs == "EPSG:25833"

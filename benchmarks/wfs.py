"""`files add-wfs` against fetching and parsing the same pages, and `validate` against importing Great Expectations."""

import json
from functools import cache
from xml.sax.saxutils import escape

from harness import WHOLESUM, create_warehouse, make_python_command, measure_command, parse_options, print_ratio
from support.loopback import Request, Response, serve_loopback
from support.wfs_servers import Service, make_features

PAGE_SIZE = 5_000
FLOOR = """
import sys, dlt, orjson, requests
from lxml import etree
url, format, count, size = sys.argv[1:]
for start in range(0, int(count) + 1, int(size)):
    query = {"request": "GetFeature", "startIndex": start, **({"outputFormat": "json"} if format == "geojson" else {})}
    (orjson.loads if format == "geojson" else etree.fromstring)(requests.get(url, query).content)
"""


def format_gml(features: list[dict]) -> str:
    """Return point `features` as a GML 3.2 feature collection."""
    members = []
    for feature in features:
        east, north = feature["geometry"]["coordinates"]
        point = f'<gml:Point srsName="urn:ogc:def:crs:EPSG::4326"><gml:pos>{north} {east}</gml:pos></gml:Point>'
        values = "".join(f"<{key}>{escape(str(value or ''))}</{key}>" for key, value in feature["properties"].items())
        members.append(f"<member><steder><shape>{point}</shape>{values}</steder></member>")
    return f'<FeatureCollection xmlns:gml="http://www.opengis.net/gml/3.2">{"".join(members)}</FeatureCollection>'


def main() -> None:
    """Run the selected cases, and print each ratio to its baseline."""
    arguments = parse_options(__doc__)
    cases, service = arguments.only or ["geojson", "gml", "validate"], Service(
        make_features(int(200_000 * arguments.scale))
    )

    @cache
    def render_page(start: int, is_json: bool) -> bytes:
        features = service.features[start : start + PAGE_SIZE]
        return (json.dumps({"features": features}) if is_json else format_gml(features)).encode()

    def handle_request(request: Request) -> Response:
        if request.query["request"] != "GetFeature" or "resultType" in request.query:
            return service(request)
        return Response(render_page(int(request.query.get("startIndex", 0)), "outputFormat" in request.query))

    with serve_loopback(handle_request) as url:
        for target in arguments.targets:
            for format in ("geojson", "gml"):
                if format in cases:
                    floor = measure_command(
                        make_python_command(FLOOR, url, format, len(service.features), PAGE_SIZE), repeat=2
                    )
                    with create_warehouse(target) as env:
                        timing = measure_command([WHOLESUM, "files", "add-wfs", url, "--format", format], env)
                    print_ratio(f"add-wfs {format}, {target}", timing, "importing dlt, fetching and parsing", floor)
            if "validate" in cases:
                with create_warehouse(target) as env:
                    measure_command([WHOLESUM, "files", "add-wfs", url], env)
                    timing = measure_command([WHOLESUM, "validate"], env)
                print_ratio(
                    f"validate, {target}",
                    timing,
                    "importing it",
                    measure_command(make_python_command("import great_expectations")),
                )


if __name__ == "__main__":
    main()

"""Two Web Feature Services on loopback: a real MapServer, and a mock with the behaviours of other servers."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from support.loopback import Response, serve_loopback
from support.needs import require_available

MAP_FILE = """
MAP NAME "t" EXTENT 0 50 30 75 PROJECTION "init=epsg:4326" END
  OUTPUTFORMAT NAME "geojson" DRIVER "OGR/GEOJSON" MIMETYPE "application/json; subtype=geojson"
    FORMATOPTION "STORAGE=stream" FORMATOPTION "FORM=SIMPLE" END
  WEB METADATA "wfs_enable_request" "*" "wfs_onlineresource" "{url}&"
    "wfs_srs" "EPSG:4326 EPSG:25833 EPSG:3035" "wfs_maxfeatures" "{cap}" END END
  LAYER NAME "steder" TYPE POINT STATUS ON CONNECTIONTYPE OGR CONNECTION "steder.geojson"
    METADATA "wfs_title" "Steder" "gml_include_items" "all" "gml_featureid" "id" "gml_types" "auto"
      "wfs_getfeature_formatlist" "geojson" END PROJECTION "init=epsg:4326" END END
END
"""


def make_features(count):
    return [
        {
            "type": "Feature",
            "properties": {
                "id": n,
                "kommunenr": f"{300 + n:04}",
                "navn": f"Bodø Ås {n}",
                "areal": None if n % 5 == 0 else n * 1.125,
                "dato": f"2023-01-{n % 28 + 1:02}",
            },
            "geometry": {"type": "Point", "coordinates": [10 + n % 64 / 64, 60 + n % 64 / 64]},
        }
        for n in range(1, count + 1)
    ]


@contextmanager
def serve_mapserver(directory, features, cap=10):
    """Yields the service's URL."""
    program = require_available(shutil.which("mapserv"), "MapServer (Debian's cgi-mapserver) is not installed")

    def handle_request(request):
        env = {
            "REQUEST_METHOD": "GET",
            "QUERY_STRING": request.query_string,
            "MAPSERVER_CONFIG_FILE": directory / "conf",
        }
        header_block, _, body = subprocess.run([program], env=env, capture_output=True).stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in header_block.decode().splitlines())
        return Response(body, int(headers.pop("Status", "200")[:3]), headers)

    with serve_loopback(handle_request) as base:
        (directory / "steder.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        (directory / "t.map").write_text(MAP_FILE.format(url=f"{base}/wfs?map=t", cap=cap))
        (directory / "conf").write_text(f'CONFIG ENV MS_MAP_NO_PATH "1" END MAPS t "{directory}/t.map" END END')
        yield f"{base}/wfs?map=t"


def format_exception_report(text):
    return f"<ExceptionReport><Exception><ExceptionText>{escape(text)}</ExceptionText></Exception></ExceptionReport>"


@dataclass
class Service:
    """A GeoJSON service. `paging` is works, ignored, refused, or sorted (works only with sortBy)."""

    features: list
    cap: int = 10**9
    advertises_cap: bool = False
    paging: str = "works"
    hits: int | None = None
    layers: tuple = ("app:steder",)
    requests: list = field(default_factory=list)

    def __call__(self, request):
        self.requests.append(request)
        query = request.query
        if query["request"] == "GetCapabilities":
            cap = f'<Constraint name="CountDefault"><DefaultValue>{self.cap}</DefaultValue></Constraint>'
            formats = "<OutputFormats><Format>application/json</Format></OutputFormats>"
            layers = "".join(f"<FeatureType><Name>{name}</Name>{formats}</FeatureType>" for name in self.layers)
            return Response(
                f'<WFS_Capabilities version="2.0.0">{cap * self.advertises_cap}'
                f"<FeatureTypeList>{layers}</FeatureTypeList></WFS_Capabilities>"
            )
        if query["request"] == "DescribeFeatureType":
            columns = '<element name="id" type="long"/><element name="areal" type="double"/>'
            return Response(f'<schema><element name="steder"><sequence>{columns}</sequence></element></schema>')
        if "resultType" in query:
            return Response(f'<FeatureCollection numberMatched="{self.hits or "unknown"}"/>')
        start = 0 if self.paging == "ignored" else int(query.get("startIndex", 0))
        if start and (self.paging == "refused" or self.paging == "sorted" and "sortBy" not in query):
            return Response(format_exception_report("Cannot do natural order without a primary key"), 400)
        page = self.features[start : start + min(self.cap, int(query.get("count", self.cap)))]
        return Response(
            {"type": "FeatureCollection", "features": page, "links": [{"href": f"/wfs?{request.query_string}"}]}
        )

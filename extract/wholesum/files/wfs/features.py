"""Converts a GetFeature response, in GML or GeoJSON, to GeoJSON features with easting first."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import orjson
from lxml import etree

from wholesum.common.xml_stream import get_local_name
from wholesum.files.wfs import crs
from wholesum.files.wfs.capabilities import Layer
from wholesum.files.wfs.gml_geometry import (
    GEOMETRY_NAMES,
    Geometry,
    UnsupportedGeometryError,
    list_positions,
    read_geometry,
    swap_axes,
)
from wholesum.files.wfs.responses import make_response_error

Feature = dict[str, Any]

GML = "{http://www.opengis.net/gml"
_HREF = "{http://www.w3.org/1999/xlink}href"
_NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"
_INTEGER_TYPES = re.compile("integer|int|long|short|byte|(non)?(Negative|Positive|positive|negative)Integer|unsigned.*")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_SRS_NAMES = etree.XPath(".//@srsName", smart_strings=False)
_INTEGER_TEXT = re.compile(r"\s*-?(0|[1-9][0-9]{0,17})\s*")
_DECIMAL_TEXT = re.compile(r"\s*[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?\s*")
# A value that does not fit its declared type stays text.
_CONVERTERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: _BOOLEANS.get(text.strip(), text),
    "bigint": lambda text: int(text) if _INTEGER_TEXT.fullmatch(text) else text,
    "double precision": lambda text: float(text) if _DECIMAL_TEXT.fullmatch(text) else text,
}


def _parse_decimal(text: str) -> Any:
    """Return a JSON number with all digits of `text`, which a float would round."""
    return orjson.Fragment(str(Decimal(text))) if _DECIMAL_TEXT.fullmatch(text) else text


class Page(NamedTuple):
    """The features of one GetFeature response."""

    features: list[Feature]
    # The announced size of the layer. A response's count of its own features is often wrong, so it is ignored.
    matched_count: int | None


def get_announced_count(document: Any, *names: str) -> int | None:
    """Return the first of the attributes or members `names` of `document` that is a count."""
    counts = (str(document.get(name)) for name in names)
    return next((int(count) for count in counts if count.isdecimal()), None)


class FeatureReader:
    """Reads the pages of one layer. `schema` has each property's XML Schema type, and may be empty."""

    def __init__(self, layer: Layer, schema: dict[str, str], should_swap_axes: bool = False) -> None:
        self.layer, self.schema, self.should_swap_axes = layer, schema, should_swap_axes
        self.crs: str | None = None
        self.warnings: set[str] = set()
        types = get_declared_types(schema)
        # GML omits null properties, but they are still columns of the layer.
        self._nulls = dict.fromkeys(types)
        self._converters = {
            name: _CONVERTERS.get(type_name) for name, type_name in types.items() if type_name != "number"
        }
        self._converters |= {name: _parse_decimal for name, type_name in schema.items() if type_name == "decimal"}
        self._is_swapped: dict[tuple[str | None, bool], bool] = {}

    def read(self, document: Any) -> Page:
        """Convert one parsed response."""
        features = self._read_geojson(document) if isinstance(document, dict) else self._read_gml(document)
        for feature in features:
            # GeoServer generates these ids for each request if a layer has no key.
            if "fid--" in str(feature.get("id", "fid--")):
                feature.pop("id", None)
        return Page(features, get_announced_count(document, "numberMatched", "totalFeatures"))

    def _read_geojson(self, document: dict[str, Any]) -> list[Feature]:
        features: Any = document.get("features")
        try:
            name = ((document.get("crs") or {}).get("properties") or {}).get("name")
            for geometry in [feature["geometry"] for feature in features if feature.get("geometry")]:
                if name is None and (positions := list_positions(geometry)):
                    # GeoJSON with no `crs` should be in degrees, but some servers omit it for a projected CRS.
                    in_degrees = abs(positions[0][0]) <= 360 and abs(positions[0][1]) <= 360
                    name = self.crs or (crs.WGS84 if in_degrees else self.layer.crs)
                self._normalize_axis_order(geometry, name, follows_epsg=False)
        except (AttributeError, TypeError, IndexError):
            raise make_response_error("is not a GeoJSON feature collection") from None
        return features

    def _read_gml(self, root: Any) -> list[Feature]:
        if get_local_name(root) != "FeatureCollection":
            raise make_response_error(f"is a {get_local_name(root)}, not a feature collection")
        envelope = root.find("{*}boundedBy/*[@srsName]")
        name = self.layer.crs if envelope is None else envelope.get("srsName")
        features = []
        for container in root.iterchildren("{*}member", "{*}featureMember", "{*}featureMembers"):
            if not len(container) and get_local_name(container) != "featureMembers":
                raise make_response_error("refers to a feature instead of containing it")
            for element in container:
                is_nested = get_local_name(element) == "FeatureCollection"
                features += self._read_gml(element) if is_nested else [self._read_feature(element, name)]
        return features

    def _read_feature(self, element: Any, srs_name: str | None) -> Feature:
        feature: Feature = {"type": "Feature", "geometry": None}
        feature |= {"id": value for key, value in element.items() if key == "fid" or key.endswith("}id")}
        values: list[tuple[str, Any]] = []
        has_geometry = False
        for child in element:
            name = get_local_name(child)
            if name == "boundedBy":
                srs_name = child[0].get("srsName", srs_name) if len(child) else srs_name
            elif not has_geometry and len(child) and _is_geometry(child[0]):
                geometry, has_geometry = self._read_geometry(child[0], srs_name), True
                if isinstance(geometry, str):
                    values.append(("geometry_gml", geometry))
                else:
                    feature["geometry"] = geometry
            elif (value := self._read_value(child, srs_name)) is not None:
                convert = self._converters.get(name)
                values.append((name, convert(value) if convert and isinstance(value, str) else value))
            elif not is_geometry_type(self.schema.get(name, "")):
                values.append((name, None))
        feature["properties"] = self._nulls | _group_values(values)
        return feature

    def _read_value(self, element: Any, srs_name: str | None) -> Any:
        if not len(element):
            return None if element.get(_NIL) in ("true", "1") else element.text or element.get(_HREF)
        if len(element) == 1 and _is_geometry(element[0]):
            return self._read_geometry(element[0], srs_name)
        if len(element) == 1 and get_local_name(element[0]) in ("timePosition", "TimeInstant"):
            return self._read_value(element[0], srs_name)
        return _group_values([(get_local_name(child), self._read_value(child, srs_name)) for child in element])

    def _read_geometry(self, element: Any, srs_name: str | None) -> Geometry | str:
        geometry_srs_name = element.get("srsName") or next(iter(_SRS_NAMES(element)), srs_name)
        try:
            geometry = read_geometry(element)
        except (UnsupportedGeometryError, ValueError):
            self.warnings.add(
                "Some geometries, such as arcs, have no GeoJSON form. They are kept as GML in geometry_gml."
            )
            return etree.tostring(element, encoding="unicode", with_tail=False)
        is_gml2 = crs.is_ambiguous(geometry_srs_name or "") and element.find(".//{*}coordinates") is not None
        self._normalize_axis_order(geometry, geometry_srs_name, follows_epsg=not is_gml2)
        return geometry

    def _normalize_axis_order(self, geometry: Geometry, name: str | None, follows_epsg: bool) -> None:
        """Swap the axes if needed. The first geometry with the CRS `name` determines the order for all others."""
        if (name, follows_epsg) not in self._is_swapped:
            if not (positions := list_positions(geometry)):
                return
            self._is_swapped[name, follows_epsg] = bool(name) and self._detect_north_first(
                str(name), follows_epsg, positions[0]
            )
        if self._is_swapped[name, follows_epsg] != self.should_swap_axes:
            swap_axes(geometry)

    def _detect_north_first(self, name: str, follows_epsg: bool, position: list[float]) -> bool:
        if self.crs not in (None, crs.normalize_name(name)):
            raise make_response_error(f"mixes coordinates in {self.crs} and {crs.normalize_name(name)}")
        self.crs = crs.normalize_name(name)
        is_swapped = follows_epsg and crs.is_north_first(name)
        x, y = position[1::-1] if is_swapped else position[:2]
        if self.layer.bounds and crs.is_in_bounds_only_swapped(name, x, y, self.layer.bounds):
            if crs.is_ambiguous(name) and crs.is_north_first(name):
                return not is_swapped
            if not self.should_swap_axes:
                self.warnings.add(
                    "The coordinates lie outside the layer's advertised bounds, and would lie inside with their axes"
                    " swapped. If they are wrong on a map, run again with --refresh --swap-axes."
                )
        return is_swapped


def _is_geometry(element: Any) -> bool:
    return element.tag.startswith(GML) and get_local_name(element) in GEOMETRY_NAMES


def is_geometry_type(type_name: str) -> bool:
    """Return whether the XML Schema type `type_name` is a GML geometry property."""
    return type_name.endswith("PropertyType") and type_name.removesuffix("PropertyType") in (
        *GEOMETRY_NAMES,
        "Geometry",
    )


def get_declared_types(schema: dict[str, str]) -> dict[str, str]:
    """Return the `RawTable.declared_types` of the properties in `schema` that are not geometries."""
    sql_types = {"double": "double precision", "float": "double precision", "decimal": "number", "boolean": "boolean"}
    return {
        name: "bigint" if _INTEGER_TYPES.fullmatch(type_name) else sql_types.get(type_name, "number")
        for name, type_name in schema.items()
        if not is_geometry_type(type_name)
    }


def _group_values(values: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `values` by name. A repeated property becomes a list."""
    if len(properties := dict(values)) == len(values):
        return properties
    lists: dict[str, list[Any]] = {}
    for name, value in values:
        lists.setdefault(name, []).append(value)
    return {name: items[0] if len(items) == 1 else items for name, items in lists.items()}

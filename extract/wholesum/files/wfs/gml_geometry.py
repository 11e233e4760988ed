"""Converts GML 2, 3.1 and 3.2 geometry to GeoJSON geometry, without changing the axis order."""

from math import isfinite
from typing import Any

from wholesum.common.xml_stream import get_local_name

Geometry = dict[str, Any]

_LINES = ("LineString", "LinearRing", "LineStringSegment")
_JOINED_LINES = ("Curve", "Ring", "CompositeCurve")
_POLYGONS = ("Polygon", "PolygonPatch", "Triangle", "Rectangle")
_MULTIPLES = {
    "MultiPoint": "Point",
    **dict.fromkeys(("MultiLineString", "MultiCurve"), "LineString"),
    **dict.fromkeys(("MultiPolygon", "MultiSurface", "CompositeSurface", "Surface"), "Polygon"),
    **dict.fromkeys(("PolyhedralSurface", "TriangulatedSurface"), "Polygon"),
}
_OTHERS = ("OrientableCurve", "OrientableSurface", "Solid", "MultiSolid", "CompositeSolid", "Tin", "Envelope")
GEOMETRY_NAMES = frozenset(("Point", *_LINES, *_JOINED_LINES, *_POLYGONS, *_MULTIPLES, *_OTHERS, "MultiGeometry"))


class UnsupportedGeometryError(Exception):
    """The geometry has no GeoJSON form: it is malformed, or has arcs, solids or members by reference."""


def read_geometry(element: Any, dimension: int = 2) -> Geometry:
    """Convert `element`. `dimension` applies unless it has its own `srsDimension`."""
    name = get_local_name(element)
    dimension = int(element.get("srsDimension", dimension))
    if name == "Point":
        (position,) = _read_positions(element, dimension)
        return {"type": "Point", "coordinates": position}
    if name in _LINES:
        return {"type": "LineString", "coordinates": _read_positions(element, dimension)}
    if name not in (*_JOINED_LINES, *_POLYGONS, *_MULTIPLES, "MultiGeometry"):
        raise UnsupportedGeometryError
    if any(not len(container) and not container.text for container in element):
        raise UnsupportedGeometryError
    parts = [read_geometry(part, dimension) for container in element for part in container]
    if name == "MultiGeometry":
        return {"type": "GeometryCollection", "geometries": parts}
    if name in _POLYGONS:
        return {"type": "Polygon", "coordinates": _collect_coordinates(parts, "LineString")}
    if name in _JOINED_LINES:
        line: list[list[float]] = []
        for segment in _collect_coordinates(parts, "LineString"):
            line += segment[1:] if line[-1:] == segment[:1] else segment
        return {"type": "LineString", "coordinates": line}
    if name == "Surface" and len(parts) == 1:
        return parts[0]
    return {"type": f"Multi{_MULTIPLES[name]}", "coordinates": _collect_coordinates(parts, _MULTIPLES[name])}


def _collect_coordinates(parts: list[Geometry], geometry_type: str) -> list[Any]:
    if any(part["type"].removeprefix("Multi") != geometry_type for part in parts):
        raise UnsupportedGeometryError
    return [
        item
        for part in parts
        for item in ([part["coordinates"]] if part["type"] == geometry_type else part["coordinates"])
    ]


def _read_positions(element: Any, dimension: int) -> list[list[float]]:
    positions: list[list[float]] = []
    for child in element:
        name, text = get_local_name(child), child.text or ""
        if name == "pos":
            positions.append(_parse_numbers(text.split()))
        elif name == "posList":
            numbers, position_size = _parse_numbers(text.split()), int(child.get("srsDimension", dimension))
            if position_size < 2 or len(numbers) % position_size:
                raise UnsupportedGeometryError
            positions += [numbers[start : start + position_size] for start in range(0, len(numbers), position_size)]
        elif name == "coordinates":
            tuples = text.replace(child.get("ts", " "), " ").split()
            decimal, separator = child.get("decimal", "."), child.get("cs", ",")
            positions += [
                _parse_numbers([part.replace(decimal, ".") for part in item.split(separator)]) for item in tuples
            ]
        elif name == "coord":
            positions.append(_parse_numbers([axis.text or "" for axis in child]))
        elif name not in ("name", "description", "identifier"):
            raise UnsupportedGeometryError
    if positions and min(map(len, positions)) < 2:
        raise UnsupportedGeometryError
    return positions


def _parse_numbers(texts: list[str]) -> list[float]:
    numbers = list(map(float, texts))
    if not isfinite(sum(numbers)):
        raise UnsupportedGeometryError
    return numbers


def list_positions(geometry: Geometry) -> list[list[float]]:
    """Return the position lists of `geometry`, not copies of them."""
    if "geometries" in geometry:
        return [position for part in geometry["geometries"] for position in list_positions(part)]
    items = [geometry.get("coordinates") or []]
    while (items := [item for item in items if item]) and isinstance(items[0][0], list):
        items = [inner for outer in items for inner in outer]
    return items


def swap_axes(geometry: Geometry) -> None:
    """Swap the first two coordinates of every position, in place."""
    for position in list_positions(geometry):
        position[0], position[1] = position[1], position[0]

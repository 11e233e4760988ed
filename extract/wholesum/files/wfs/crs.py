"""Normalizes the names of coordinate reference systems, and looks up their axis order."""

import re
from functools import cache
from typing import Any

WGS84 = "EPSG:4326"


@cache
def normalize_name(name: str) -> str:
    """Return any notation of an EPSG code in the form `EPSG:25833`, and other names unchanged."""
    if name.upper().endswith(("CRS84", "CRS:84")):
        return WGS84
    match = re.search(r"epsg\b.*?[:/#](\d+)$", name, re.IGNORECASE)
    return f"EPSG:{match[1]}" if match else name


def to_urn(name: str) -> str:
    """Return an EPSG code as a URN, the notation for which every server follows EPSG's axis order."""
    normalized = normalize_name(name)
    return (
        f"urn:ogc:def:crs:{normalized.replace(':', '::')}"
        if normalized.startswith("EPSG:") and "epsg" in name.lower()
        else name
    )


def is_ambiguous(name: str) -> bool:
    """Return whether servers disagree on `name`: in `EPSG:4326`, MapServer has latitude first and GeoServer last."""
    return name.upper().startswith("EPSG:")


@cache
def _get_definition(name: str) -> Any:
    import pyproj

    try:
        return pyproj.CRS(normalize_name(name)) if normalize_name(name).startswith("EPSG:") else None
    except pyproj.exceptions.CRSError:
        return None


@cache
def is_north_first(name: str) -> bool:
    """Return whether the CRS, in the notation `name`, has northing or latitude as its first axis."""
    if "epsg" not in name.lower() or "epsg.xml#" in name or not (definition := _get_definition(name)):
        return False
    axes = [axis.direction for axis in definition.axis_info[:2]]
    return len(axes) == 2 and axes[0] in ("north", "south") and axes[1] in ("east", "west")


def is_in_bounds_only_swapped(name: str, x: float, y: float, bounds: tuple[float, ...]) -> bool:
    """Return whether the point is within `bounds`, in degrees, only if `x` and `y` are swapped."""
    if not (definition := _get_definition(name)):
        return False
    import pyproj

    to_degrees = pyproj.Transformer.from_crs(definition, WGS84, always_xy=True).transform
    west, south, east, north = bounds

    def is_in_bounds(longitude: float, latitude: float) -> bool:
        # Advertised bounds are often slightly out of date.
        return west - 1 <= longitude <= east + 1 and south - 1 <= latitude <= north + 1

    return is_in_bounds(*to_degrees(y, x)) and not is_in_bounds(*to_degrees(x, y))

"""Parses GetCapabilities and DescribeFeatureType responses."""

from difflib import get_close_matches
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.xml_stream import get_local_name
from wholesum.files.wfs.responses import make_response_error

_GEOJSON_NAMES = ("application/json", "application/geo+json", "application/vnd.geo+json", "geojson", "json")


class Layer(NamedTuple):
    """A feature type of a service."""

    name: str
    title: str
    crs: str | None
    # West, south, east and north in degrees.
    bounds: tuple[float, ...] | None
    # The server's own name for GeoJSON, if it offers that.
    geojson_format: str | None


class Capabilities(NamedTuple):
    """A service's WFS version and layers."""

    version: str
    layers: list[Layer]
    # The advertised limit on features in one response.
    max_page_size: int | None

    def get_short_name(self, layer: Layer) -> str:
        """Return the name of `layer`, without its prefix if that is unique. MapServer has one only in 2.0.0."""
        is_unique = sum(_normalize_name(other.name) == _normalize_name(layer.name) for other in self.layers) == 1
        return layer.name.rpartition(":")[2] if is_unique else layer.name

    def find_layer(self, name: str | None) -> Layer:
        """Return the layer `name`, with or without its prefix. None selects the only layer of a service."""
        names = [layer.name for layer in self.layers]
        matches = [layer for layer in self.layers if name in (None, layer.name)] or [
            layer
            for layer in self.layers
            if name and _normalize_name(name) == _normalize_name(layer.name) and not (":" in name and ":" in layer.name)
        ]
        if len(matches) == 1:
            return matches[0]
        suggestions = [layer.name for layer in matches] or get_close_matches(name or "", names) or names
        name_list = ", ".join(suggestions[:10]) + (", ..." if len(suggestions) > 10 else "") or "none"
        if matches:
            message = f"The service has {len(matches)} layers to choose from: {name_list}."
            raise WholesumError("WFS-LAYER-NEEDED", message, "Name one with --layer. --list shows them all.")
        message = f"The service has no layer{f' {name}' if name else ''}. It has: {name_list}."
        raise WholesumError("WFS-NO-SUCH-LAYER", message, "--list shows them all.")


def _normalize_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _find_texts(element: Any, path: str) -> list[str]:
    return [text for match in element.iterfind(path) if (text := (match.text or "").strip())]


def read_capabilities(root: Any) -> Capabilities:
    """Parse the root element of a GetCapabilities response."""
    if isinstance(root, dict) or get_local_name(root) != "WFS_Capabilities":
        raise make_response_error("is not the capabilities of a WFS")
    version = root.get("version", "")
    if not version.startswith(("2.0.", "1.1.")):
        raise WholesumError(
            "WFS-VERSION",
            f"The server uses WFS {version}, not 2.0.0 or 1.1.0.",
            "Export the layer as a GeoJSON file.",
        )
    formats = _find_texts(root, ".//{*}Operation[@name='GetFeature']/{*}Parameter[@name='outputFormat']//{*}Value")
    formats += _find_texts(root, "{*}OperationsMetadata/{*}Parameter[@name='outputFormat']//{*}Value")
    layers = [_read_layer(element, formats) for element in root.iterfind("{*}FeatureTypeList/{*}FeatureType")]
    limits = [
        text
        for name in ("CountDefault", "DefaultMaxFeatures")
        for text in _find_texts(root, f".//{{*}}Constraint[@name='{name}']//*")
    ]
    return Capabilities(version, layers, next((int(text) for text in limits if text.isdecimal() and int(text)), None))


def _read_layer(element: Any, service_formats: list[str]) -> Layer:
    formats = _find_texts(element, "{*}OutputFormats/{*}Format")
    # MapServer lists each layer's real formats. GeoServer lists only GML there, and GML is always safe.
    geojson_formats = [name for name in formats or service_formats if name.partition(";")[0].lower() in _GEOJSON_NAMES]
    try:
        corners = " ".join(_find_texts(element, "{*}WGS84BoundingBox/*")).split()
        bounds = tuple(map(float, corners)) if len(corners) == 4 else None
    except ValueError:
        bounds = None
    return Layer(
        name=element.findtext("{*}Name", "").strip(),
        title=" ".join(element.findtext("{*}Title", "").split()),
        crs=next(iter(_find_texts(element, "{*}DefaultCRS") + _find_texts(element, "{*}DefaultSRS")), None),
        bounds=bounds,
        geojson_format=geojson_formats[0] if geojson_formats else None,
    )


def read_schema(root: Any, layer: str) -> dict[str, str]:
    """Return the XML Schema type of each property of `layer`, in order. Empty if `root` does not describe it."""
    if isinstance(root, dict):
        return {}
    element = next(
        (
            child
            for child in root.iterfind("{*}element")
            if _normalize_name(child.get("name", "")) == _normalize_name(layer)
        ),
        None,
    )
    if element is None:
        return {}
    named_types = (
        child
        for child in root.iterfind("{*}complexType")
        if _normalize_name(child.get("name", "")) == _normalize_name(element.get("type", ""))
    )
    sequence = next(named_types, element).find(".//{*}sequence")
    properties = [] if sequence is None else sequence.iterfind("{*}element[@name]")
    return {child.get("name"): _get_type_name(child) for child in properties}


def _get_type_name(element: Any) -> str:
    restriction = element.find("{*}simpleType/{*}restriction")
    return (element.get("type", "") if restriction is None else restriction.get("base", "")).rpartition(":")[2]

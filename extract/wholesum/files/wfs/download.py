"""Downloads a layer into anonymous temporary files, so that a failure or a kill leaves no data on disk."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from wholesum.common.errors import WholesumError
from wholesum.common.home_directory import create_home_directory
from wholesum.common.progress import open_progress_bar
from wholesum.files.wfs import crs
from wholesum.files.wfs.capabilities import Capabilities, Layer, read_capabilities, read_schema
from wholesum.files.wfs.client import Client
from wholesum.files.wfs.features import Feature, FeatureReader, get_declared_types
from wholesum.files.wfs.layer_reader import LayerMetadata
from wholesum.files.wfs.options import VERSIONS, LayerOptions
from wholesum.files.wfs.paging import Pager, PagingError
from wholesum.files.wfs.responses import RejectedRequestError
from wholesum.landing.archive import CHUNK_BYTES

logger = logging.getLogger(__name__)


def fetch_capabilities(client: Client, version: str | None) -> Capabilities:
    """Request the capabilities in `version`, or else in each of `VERSIONS` until the server accepts one."""
    *preferred_versions, last_version = [version] if version else VERSIONS
    for preferred_version in preferred_versions:
        with suppress(RejectedRequestError):
            return read_capabilities(client.get("GetCapabilities", version=preferred_version).document)
    return read_capabilities(client.get("GetCapabilities", version=last_version).document)


class Download:
    """One layer, stored in temporary files in `directory` until the `with` block ends."""

    def __init__(self, directory: Path) -> None:
        create_home_directory(directory)
        self._responses, self._features = (tempfile.TemporaryFile(dir=directory) for _ in range(2))
        self._response_sizes: list[int] = []
        self.feature_count = 0
        self.crs: str | None = None
        self.schema: dict[str, str] = {}
        self.warnings: list[str] = []
        self.is_gml = True

    def __enter__(self) -> "Download":
        return self

    def __exit__(self, *exception: object) -> None:
        self._responses.close()
        self._features.close()

    def fetch(self, client: Client, service: Capabilities, layer: Layer, options: LayerOptions, page_size: int) -> None:
        """Download every feature of `layer`. Raises WFS-INCOMPLETE unless the download is known to be complete."""
        query = {"version": service.version, "typeNames" if service.version >= "2" else "typeName": layer.name}
        with suppress(RejectedRequestError):
            # Some 2.0.0 servers accept only the older parameter name in this request.
            description = client.get("DescribeFeatureType", **query | {"typeName": layer.name})
            self.schema = read_schema(description.document, layer.name)
        if name := options.crs or layer.crs:
            query["srsName"] = crs.to_urn(f"EPSG:{name}" if name.isdecimal() else name)
            layer = layer._replace(crs=query["srsName"])
        if options.format == "geojson" and not layer.geojson_format:
            raise WholesumError("WFS-FORMAT", f"{layer.name} is not offered as GeoJSON.", "Use --format gml.")
        expected_crs = crs.normalize_name(query["srsName"]) if options.crs else None
        self.is_gml = options.format == "gml" or not layer.geojson_format
        if not self.is_gml:
            reader = FeatureReader(layer, self.schema, bool(options.swap_axes))
            pager = Pager(client, service, reader, query | {"outputFormat": str(layer.geojson_format)})
            # QGIS Server writes GeoJSON in WGS 84 whatever is requested, and obeys `srsName` in GML.
            self.is_gml = not self._fetch_pages(pager, page_size, expected_crs)
            if self.is_gml and options.format == "geojson":
                message = f"The server sends GeoJSON in {reader.crs}, not in the requested {expected_crs}."
                raise WholesumError("WFS-FORMAT", message, "Use --format gml.")
        if self.is_gml:
            reader = FeatureReader(layer, self.schema, bool(options.swap_axes))
            self._fetch_pages(Pager(client, service, reader, query), page_size)
        if expected_crs and reader.crs not in (None, expected_crs):
            reader.warnings.add(f"The server sent coordinates in {reader.crs}, not in the requested {expected_crs}.")
        self.crs, self.warnings = reader.crs, sorted(reader.warnings)
        logger.info("Downloaded a WFS layer: %d features in %d pages.", self.feature_count, len(self._response_sizes))

    def _fetch_pages(self, pager: Pager, page_size: int, expected_crs: str | None = None) -> bool:
        """Download all pages. Stop and return False at the first that is not in `expected_crs`, if that is given."""
        failures = []
        for strategy in pager.iter_strategies(page_size):
            for file in (self._responses, self._features):
                file.seek(0)
                file.truncate()
            self._response_sizes, self.feature_count = [], 0
            try:
                with open_progress_bar(pager.reader.layer.name, None, "features") as bar:
                    for content, features in pager.iter_pages(strategy):
                        if expected_crs and pager.reader.crs not in (None, expected_crs):
                            return False
                        self._add_page(content, features)
                        bar.update(len(features))
                return True
            except PagingError as error:
                failures.append((self.feature_count, error))
        # Report the attempt that received the most features.
        raise max(failures, key=lambda failure: failure[0])[1]

    def _add_page(self, content: bytes, features: list[Feature]) -> None:
        self._response_sizes.append(self._responses.write(content))
        lines = b",\n".join(orjson.dumps(feature) for feature in features)
        self._features.write((b",\n" if self.feature_count else b"") + lines)
        self.feature_count += len(features)

    def get_metadata(self) -> LayerMetadata:
        """Return what `read_layer` needs besides the GeoJSON file."""
        is_untyped = self.is_gml and not self.schema
        return LayerMetadata(self.feature_count, get_declared_types(self.schema), is_untyped, self.warnings)

    def iter_responses(self) -> Iterator[bytes]:
        """Yield the body of each page, as the server sent it except for masked secrets."""
        self._responses.seek(0)
        return map(self._responses.read, self._response_sizes)

    def iter_geojson(self, name: str) -> Iterator[bytes]:
        """Yield the layer as the FeatureCollection `name`. Equal features give equal bytes, unlike responses."""
        header: dict[str, Any] = {"type": "FeatureCollection", "name": name}
        header["crs"] = {"type": "name", "properties": {"name": self.crs or "unknown"}}
        yield orjson.dumps(header)[:-1] + b',"features":[\n'
        self._features.seek(0)
        yield from iter(partial(self._features.read, CHUNK_BYTES), b"")
        yield b"\n]}\n"

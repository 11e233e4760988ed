"""Pages through a layer until it is complete.

A server's signals are unreliable: page size limits are not advertised, and counts are truncated, unknown or zero. The
offset therefore advances by the number of features received, and only an empty page ends the layer. An announced
count is a lower bound.

GeoServer sorts by key only if a request has `startIndex`, so the first request has it too.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress

import orjson

from wholesum.common.errors import UpstreamError, WholesumError
from wholesum.files.wfs.capabilities import Capabilities
from wholesum.files.wfs.client import Client
from wholesum.files.wfs.features import Feature, FeatureReader, get_announced_count, is_geometry_type
from wholesum.files.wfs.responses import RejectedRequestError, make_response_error

UNSTABLE_ORDER_HINT = "Run the same command again, or add sortBy=<a unique property> to the URL."


class PagingError(UpstreamError):
    """The server rejected or ignored `startIndex`, or its order changes between requests."""


def _make_incomplete_error(message: str, hint: str, error_class: type[WholesumError] = WholesumError) -> WholesumError:
    return error_class("WFS-INCOMPLETE", f"{message} Nothing was loaded.", hint)


def _serialize_contents(features: list[Feature]) -> list[bytes]:
    try:
        return [orjson.dumps([feature.get("properties"), feature.get("geometry")]) for feature in features]
    except orjson.JSONEncodeError:
        raise make_response_error("is nested too deeply") from None


class RepeatDetector:
    """Compares each page with all earlier pages, by hashes of each feature's id and content."""

    def __init__(self) -> None:
        # True if a repeat may be either a duplicate in the layer or an overlap of pages.
        self.has_ambiguous_repeats = False
        self.layer_digest = hashlib.sha256()
        self._keys: set[int] = set()
        self._identified_features: set[int] = set()

    def add_page(self, features: list[Feature], contents: list[bytes]) -> int:
        """Return the number of features that an earlier page had with the same id and the same content."""
        keys, identified_features = set(), set()
        for feature, content in zip(features, contents, strict=True):
            self.layer_digest.update(content)
            key = orjson.dumps(feature["id"]) if "id" in feature else content
            keys.add(hash(key))
            if "id" in feature:
                identified_features.add(hash(key + content))
        repeat_count = len(identified_features & self._identified_features)
        self.has_ambiguous_repeats |= not keys.isdisjoint(self._keys)
        self._keys |= keys
        self._identified_features |= identified_features
        return repeat_count


class Pager:
    """Fetches the pages of one layer. `query` has the parameters that all its requests share."""

    def __init__(self, client: Client, service: Capabilities, reader: FeatureReader, query: dict[str, str]) -> None:
        self.client, self.service, self.reader, self.query = client, service, reader, query
        self.size_parameter = "count" if service.version.startswith("2") else "maxFeatures"
        self.announced_count: int | None = None
        with suppress(RejectedRequestError):
            hits_query = {name: value for name, value in query.items() if name != "outputFormat"}
            hits = client.get("GetFeature", **hits_query, resultType="hits").document
            self.announced_count = get_announced_count(hits, "numberMatched", "numberOfFeatures")

    def iter_strategies(self, page_size: int) -> Iterator[dict[str, object]]:
        """Yield the request parameters to try in order, for as long as `iter_pages` raises PagingError."""
        paging_parameters: dict[str, object] = {self.size_parameter: page_size, "startIndex": 0}
        yield paging_parameters
        # GeoServer pages a layer with no key only if it is sorted. Sorting by everything leaves no ties that matter.
        sortable_names = [name for name, type_name in self.reader.schema.items() if not is_geometry_type(type_name)]
        if sortable_names and "sortby" not in self.client.url.query:
            yield paging_parameters | {"sortBy": ",".join(sortable_names)}
        # For a server that rejects `startIndex` altogether.
        yield {}

    def iter_pages(self, strategy: dict[str, object]) -> Iterator[tuple[bytes, list[Feature]]]:
        """Yield the body and the features of each page that is not empty."""
        detector, first_page_size = RepeatDetector(), 0
        for content, features in self._fetch_pages(strategy, detector):
            first_page_size = first_page_size or len(features)
            yield content, features
        if not detector.has_ambiguous_repeats:
            return
        # Duplicates in the layer keep their positions when the page boundaries move. An overlap does not.
        second_detector = RepeatDetector()
        for _ in self._fetch_pages(strategy | {self.size_parameter: first_page_size - 1 or 2}, second_detector):
            pass
        if second_detector.layer_digest.digest() != detector.layer_digest.digest():
            message = "Features repeat across pages, and a second download with another page size gave other features."
            raise _make_incomplete_error(message, UNSTABLE_ORDER_HINT, PagingError)

    def _fetch_pages(
        self, strategy: dict[str, object], detector: RepeatDetector
    ) -> Iterator[tuple[bytes, list[Feature]]]:
        received_count, page_count = 0, 0
        digests: set[bytes] = set()
        while True:
            offset = {"startIndex": received_count} if received_count else {}
            try:
                response = self.client.get("GetFeature", **self.query, **strategy | offset)
            except RejectedRequestError as error:
                if received_count and self._is_known_complete(received_count, page_count):
                    break
                if page_count == 1 or (not received_count and strategy):
                    raise self._make_paging_error(received_count, error.message) from None
                raise
            page = self.reader.read(response.document)
            if page.matched_count:
                self.announced_count = max(page.matched_count, self.announced_count or 0)
            if not page.features:
                break
            # Some servers generate ids for each request, so a repeated page is detected by content.
            contents = _serialize_contents(page.features)
            digest = hashlib.sha256(b"".join(contents)).digest()
            if digest in digests:
                if self._is_known_complete(received_count, page_count):
                    break
                raise self._make_paging_error(received_count, "It sent the same page again.")
            if detector.add_page(page.features, contents):
                message = (
                    f"Pages overlap after {received_count:,} features: the layer changed, or its order is not stable."
                )
                raise _make_incomplete_error(message, UNSTABLE_ORDER_HINT)
            digests.add(digest)
            received_count, page_count = received_count + len(page.features), page_count + 1
            yield response.content, page.features
        if received_count < (self.announced_count or 0):
            message = f"The server announced {self.announced_count:,} features and sent {received_count:,}."
            raise _make_incomplete_error(message, "The layer may have changed meanwhile. Run the same command again.")

    def _is_known_complete(self, received_count: int, page_count: int) -> bool:
        """Return whether `received_count` equals the announced count, and is not the advertised page size limit."""
        if received_count != self.announced_count or received_count == self.service.max_page_size:
            return False
        if page_count == 1 and received_count % 100 == 0 and not self.service.max_page_size:
            self.reader.warnings.add(
                f"The server does not page, and counts exactly {received_count:,} features."
                " Ask its owner if that is a limit."
            )
        return True

    def _make_paging_error(self, received_count: int, reason: str) -> WholesumError:
        total = f" of {self.announced_count:,}" if (self.announced_count or 0) > received_count else ""
        return _make_incomplete_error(
            f"The server sent {received_count:,}{total} features and does not page, so there may be more. {reason}",
            "Try the other --wfs-version, or fetch the layer in parts with bbox= or filter= in the URL.",
            PagingError,
        )

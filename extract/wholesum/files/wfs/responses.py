"""Parses a response by its content, because servers send errors with HTTP 200 and any content type."""

import json
import re
from typing import Any

import orjson
from lxml import etree

from wholesum.common.errors import UpstreamError, WholesumError

MAX_MESSAGE_LENGTH = 400
# Replaces libxml2's depth limit, which `huge_tree` disables to allow long coordinate lists.
MAX_XML_DEPTH = 64


class RejectedRequestError(UpstreamError):
    """The server responded with an exception report, an error page or an HTTP client error."""


def make_response_error(problem: str) -> WholesumError:
    """Return WFS-BAD-REPLY. `problem` is the predicate of a sentence about the response."""
    return WholesumError(
        "WFS-BAD-REPLY", f"The server's response {problem}.", "Check that the URL is that of a WFS, or try --format."
    )


def _make_rejection(text: str) -> RejectedRequestError:
    return RejectedRequestError(
        "WFS-EXCEPTION", f"The server rejected the request: {' '.join(text.split())}", "Check the URL and the options."
    )


def parse_response(content: bytes) -> Any:
    """Return the root element or the JSON object. Raises for an exception report, a web page or malformed content."""
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    if content.startswith(b"{"):
        return _parse_json(content)
    if b"<html" in content[:500].lower():
        page = etree.HTML(content[:100_000])
        raise _make_rejection(
            f"it sent a web page that says: {' '.join(page.xpath('//body//text()[not(parent::script)]'))}"
        )
    if b"<!ENTITY" in content[:100_000]:
        raise make_response_error("declares XML entities, which no WFS needs")
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        # The parser's own message can quote the data.
        raise make_response_error(f"is neither JSON nor well-formed XML (line {error.lineno})") from None
    if root.getroottree().docinfo.internalDTD is not None and root.getroottree().docinfo.internalDTD.entities():
        raise make_response_error("declares XML entities, which no WFS needs")
    if root.xpath(f"boolean({'/*' * (MAX_XML_DEPTH + 1)})"):
        raise make_response_error(f"nests more than {MAX_XML_DEPTH} levels deep")
    # A failure while streaming is reported after the features that were already sent.
    for report in root.iter("{*}ExceptionReport", "{*}ServiceExceptionReport"):
        raise _make_rejection(" ".join(report.itertext()).strip() or " ".join(report.xpath("*/@exceptionCode")))
    return root


def _parse_json(content: bytes) -> Any:
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise make_response_error(f"is not valid JSON (line {error.lineno})") from None
    if re.search(rb'":\s*-?\d{19}', content):
        # orjson rounds integers past 64 bits.
        document = json.loads(content, parse_int=lambda text: int(text) if len(text) < 19 else orjson.Fragment(text))
    if "features" not in document and (problem := document.get("exceptions") or document.get("error")):
        raise _make_rejection(orjson.dumps(problem).decode())
    return document

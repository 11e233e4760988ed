"""Sends requests to the URL that the user provided, never to one that a response names."""

from typing import Any, NamedTuple

import requests

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.http_client import RETRY_STATUSES, HttpClient, RetryableError
from wholesum.files.wfs import responses
from wholesum.files.wfs.service_url import ServiceUrl
from wholesum.landing.archive import CHUNK_BYTES


class Response(NamedTuple):
    """A response body with its secrets masked, and its root element or JSON object."""

    content: bytes
    document: Any


class Client:
    """An HTTP client for one service. Its errors contain no credentials."""

    def __init__(self, home: Home, url: ServiceUrl) -> None:
        self.url = url
        self.largest_reply_mb = home.settings.wfs.max_response_mb
        self._http = HttpClient(home, "The WFS", home.settings.wfs.interval_seconds)

    def get(self, request: str, **parameters: object) -> Response:
        """Send the WFS operation `request` with `parameters`, and parse the response."""
        query = [*self.url.parameters, ("service", "WFS"), ("request", request), *parameters.items()]
        try:
            # HTTP 500 often carries an exception report, which is more useful than a retry.
            return self._http.request(
                "GET",
                self.url.base,
                self._read_response,
                retry_statuses=RETRY_STATUSES - {500},
                params=query,
                auth=self.url.credentials,
            )
        except WholesumError as error:
            message = self.url.mask_message(error.message)[: responses.MAX_MESSAGE_LENGTH]
            hint = error.hint.removesuffix(" What has arrived is kept.")
            raise type(error)(error.code, message, hint) from None

    def _read_response(self, response: requests.Response) -> Response:
        status = response.status_code
        if status in (401, 403):
            raise WholesumError(
                "WFS-DENIED",
                f"The server denied access (HTTP {status}).",
                "Put the key or user:password@ in the URL, or the login in ~/.netrc.",
            )
        content = self.url.mask_response(self._read_body(response))
        try:
            document = responses.parse_response(content)
        except WholesumError:
            if status == 200 or b"ExceptionReport" in content[:2000]:
                raise
        else:
            if status == 200:
                return Response(content, document)
        if status >= 500:
            raise RetryableError(f"HTTP {status}")
        raise responses.RejectedRequestError("WFS-EXCEPTION", f"The server returned HTTP {status}.", "Check the URL.")

    def _read_body(self, response: requests.Response) -> bytes:
        limit, content_length, body = (
            self.largest_reply_mb << 20,
            response.headers.get("Content-Length", ""),
            bytearray(),
        )
        for chunk in response.iter_content(CHUNK_BYTES):
            body += chunk
            if len(body) > limit or (content_length.isdecimal() and int(content_length) > limit):
                raise WholesumError(
                    "WFS-REPLY-TOO-LARGE",
                    f"A response is larger than {self.largest_reply_mb} MB.",
                    "Lower --page-size, or raise largest_reply_mb under [wfs] in the settings.",
                )
        return bytes(body)

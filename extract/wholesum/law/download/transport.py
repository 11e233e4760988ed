"""HTTP requests to Normattiva: which responses to retry, which URLs to follow, and when a ZIP is complete."""

import ipaddress
import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
from tenacity import Retrying, retry_if_exception, stop_after_attempt

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.http_client import RETRY_STATUSES, HttpClient, RetryableError
from wholesum.common.settings_schema import Settings
from wholesum.landing.archive import CHUNK_BYTES, Archive, Archived

Result = TypeVar("Result")

BASE_URL = Settings().normattiva.base_url
MAX_RESPONSE_BYTES = 64 << 20
MAX_REDIRECTS = 5
# An outage (500) can last minutes, so it gets this many rounds of the usual attempts.
OUTAGE_ROUNDS = 3
# States of an export job.
DONE, FAILED, OVERLOADED = 3, 4, 5
ZIP_END = b"PK\x05\x06"
EMPTY_ZIP_BYTES = 22
# The end record, with the longest comment that it can carry.
ZIP_TAIL_BYTES = EMPTY_ZIP_BYTES + 0xFFFF


class Response(NamedTuple):
    """A response whose body has been read."""

    status: int
    location: str | None
    text: str
    # The body as JSON, or None.
    body: Any

    def get_field(self, name: str) -> Any:
        """Return the field `name` of a JSON object body, or None."""
        return self.body.get(name) if isinstance(self.body, dict) else None

    def to_error(self) -> WholesumError:
        """Return the UPSTREAM-REFUSED error for this response."""
        reason = (
            self.get_field("message")
            or self.get_field("error")
            or self.get_field("descrizioneErrore")
            or "no reason given"
        )
        code = f", code {self.get_field('code')}" if self.get_field("code") else ""
        return WholesumError(
            "UPSTREAM-REFUSED",
            f"Normattiva answered HTTP {self.status}{code}: {str(reason)[:300]}.",
            "Check the arguments, and the base_url setting under [normattiva].",
        )


class ResourceGoneError(Exception):
    """The download URL returned 404 or 410."""


class _EmptyDownloadError(Exception):
    pass


class Transport:
    """Sends requests, and collects the `events` of the current attempt."""

    def __init__(self, home: Home) -> None:
        self.base_url = home.settings.normattiva.base_url.rstrip("/")
        if not self.base_url.startswith(("http://", "https://")):
            raise WholesumError(
                "BAD-SETTING", "base_url under [normattiva] is not a web address.", f"The default is {BASE_URL}."
            )
        self.max_zip_bytes = home.settings.normattiva.max_download_mb << 20
        self.archive = Archive(home.archive_path)
        self.http = HttpClient(home, "Normattiva", home.settings.normattiva.interval_seconds)
        self.http.session.hooks["response"].append(self._record_status)
        self.events: list[dict[str, str]] = []
        self._last_status = 0

    def record_event(self, event: str, detail: str) -> None:
        """Add a row for `raw_downloads.events`."""
        self.events.append(
            {"occurred_at": datetime.now(UTC).isoformat(), "event": event, "detail": sanitize_text(detail)}
        )

    def call(self, method: str, path: str, parse: Callable[[Response], Result], body: Any = None) -> Result:
        """Send a request and return `parse(response)`. `parse` also receives the 503 of a job dropped for overload."""

        def read_body(http_response: requests.Response) -> Result:
            response = _read_response(http_response)
            if response.status == 503 and response.get_field("stato") != OVERLOADED:
                raise RetryableError("HTTP 503")
            return parse(response)

        # With no body, requests sends no Content-Type, which on a GET the firewall would block.
        return self._request(method, self.base_url + path, read_body, json=body, retry_statuses=RETRY_STATUSES - {503})

    def download(self, location: str, *, may_be_empty: bool) -> Archived | None:
        """Stream the ZIP at `location` into the archive. Return None if it is empty and `may_be_empty`."""

        def read_body(http_response: requests.Response) -> Archived | str | None:
            if http_response.is_redirect:
                return self._resolve_location(http_response.url, http_response.headers["Location"])
            if http_response.status_code not in (200, 204):
                response = _read_response(http_response)
                raise ResourceGoneError("its download had expired") if response.status in (
                    404,
                    410,
                ) else response.to_error()
            try:
                return self.archive.put_chunks(self._iter_zip_chunks(http_response))
            except (requests.RequestException, RetryableError):
                self.record_event("transfer_cut", "the ZIP was truncated")
                raise
            except _EmptyDownloadError:
                if may_be_empty:
                    return None
                raise RetryableError("an empty download") from None

        url = self._resolve_location(
            self.base_url, self.base_url + location if location.startswith("/coll") else location
        )
        for _ in range(MAX_REDIRECTS + 1):
            result = self._request("GET", url, read_body)
            if not isinstance(result, str):
                return result
            url = result
        raise WholesumError(
            "UPSTREAM-REFUSED", f"The download was redirected more than {MAX_REDIRECTS} times.", "Try again later."
        )

    def _request(self, method: str, url: str, read: Callable[[requests.Response], Result], **options: Any) -> Result:
        def send_request() -> Result:
            self._last_status = 0
            return self.http.request(method, url, read, allow_redirects=False, **options)

        retrying = Retrying(
            stop=stop_after_attempt(OUTAGE_ROUNDS), retry=retry_if_exception(self._is_outage), reraise=True
        )
        return retrying(send_request)

    def _is_outage(self, error: BaseException) -> bool:
        return isinstance(error, WholesumError) and error.code == "UPSTREAM-UNAVAILABLE" and self._last_status == 500

    def _record_status(self, http_response: requests.Response, **_: Any) -> None:
        self._last_status = http_response.status_code
        if http_response.status_code >= 400:
            self.record_event("http_error", f"HTTP {http_response.status_code}")

    def _resolve_location(self, current: str, location: str) -> str:
        """Resolve `location` against `current`. It must keep the scheme, and name the same or a public host."""
        base = urlsplit(self.base_url)
        try:
            url = urljoin(current, location)
            target = urlsplit(url)
            if target.scheme == base.scheme and (target.netloc == base.netloc or _is_public(target.hostname or "")):
                return url
        except ValueError:
            pass
        raise WholesumError(
            "UNSAFE-ADDRESS",
            f"Normattiva named {location.partition('?')[0][:200]!r} as the download, which was not followed.",
            f"Only public {base.scheme} addresses are. Check the base_url setting under [normattiva].",
        )

    def _iter_zip_chunks(self, http_response: requests.Response) -> Iterator[bytes]:
        """Yield the body. Raises before the end, so that only a complete ZIP enters the archive."""
        size, tail = 0, b""
        for chunk in http_response.iter_content(CHUNK_BYTES):
            if not size and not b"PK".startswith(chunk[:2]):
                raise RetryableError("a download that is not a ZIP")
            size, tail = size + len(chunk), (tail + chunk[-ZIP_TAIL_BYTES:])[-ZIP_TAIL_BYTES:]
            if size > self.max_zip_bytes:
                raise WholesumError(
                    "REPLY-TOO-LARGE",
                    f"The download is larger than {self.max_zip_bytes >> 20} MB.",
                    "Ask for less, or raise max_download_mb under [normattiva].",
                )
            yield chunk
        if size and ZIP_END not in tail[: 4 - EMPTY_ZIP_BYTES]:
            raise RetryableError("a ZIP that was cut off")
        if size <= EMPTY_ZIP_BYTES:
            raise _EmptyDownloadError()


def sanitize_text(text: str) -> str:
    """Remove NUL characters and replace lone surrogates, which JSON allows and the databases reject."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _is_public(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        # A name whose last label is not a word is another spelling of an address.
        *labels, last = host.rstrip(".").split(".")
        return bool(labels) and last.isalpha() and last not in ("localhost", "local", "internal")


def _read_response(http_response: requests.Response) -> Response:
    content = bytearray()
    for chunk in http_response.iter_content(CHUNK_BYTES):
        content += chunk
        if len(content) > MAX_RESPONSE_BYTES:
            raise WholesumError(
                "REPLY-TOO-LARGE",
                f"Normattiva sent a response of more than {MAX_RESPONSE_BYTES >> 20} MB instead of a list of acts.",
                "Check the base_url setting under [normattiva].",
            )
    text = content.decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    location = http_response.headers.get("x-ipzs-location") or http_response.headers.get("Location")
    response = Response(http_response.status_code, location, text, body)
    if response.status == 409:
        raise WholesumError(
            "UPSTREAM-BLOCKED",
            f"Normattiva's firewall blocked the request (HTTP 409, support id {response.get_field('supportId')}).",
            "It blocks some networks, such as hosted CI runners. Run the same command from another one.",
        )
    if response.status == 400 and not response.get_field("code"):
        raise RetryableError("HTTP 400 with no rule code")
    return response

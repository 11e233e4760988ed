"""Fetches response bodies into the archive and caches their hashes, so that an interrupted ingest resumes."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests
from filelock import FileLock, Timeout

from wholesum.common.errors import UpstreamError, WholesumError
from wholesum.common.home import Home
from wholesum.common.home_directory import create_home_directory
from wholesum.common.http_client import HttpClient, RetryableError
from wholesum.fire.responses import MAX_RESPONSE_BYTES, make_limit_error, parse_json
from wholesum.landing.archive import CHUNK_BYTES, Archive

# Older responses are fetched again, as the publisher may have revised its figures.
CACHE_TTL_SECONDS = 12 * 3600


class TooManyCellsError(UpstreamError):
    """The server rejected a query as too large. The caller may split it and retry."""


class Fetcher:
    """An HTTP client for one source. It reuses the entries of `cache_path` fetched since `min_fetch_time`."""

    def __init__(self, home: Home, source_id: str, archive: Archive, cache_path: Path, min_fetch_time: float) -> None:
        self.home = home
        self.archive = archive
        self.service = source_id.upper()
        interval = getattr(home.settings.fire, f"{source_id}_interval_seconds")
        self.client = HttpClient(home, self.service, interval)
        self.request_count = 0
        self.on_response: Callable[[], object] = lambda: None
        self._cache_path = cache_path
        # A line that a kill cut off has no newline.
        lines = cache_path.read_text().split("\n")[:-1] if cache_path.exists() else []
        recent_lines = [line for line in lines if float(line.split()[2]) >= min_fetch_time]
        cache_path.write_text("".join(f"{line}\n" for line in recent_lines))
        self._response_cache = dict(line.split()[:2] for line in recent_lines)

    def fetch(self, url: str, body: Any = None) -> str:
        """Return the SHA-256 of the archived response to a GET or, if `body` is given, a POST."""
        key = hashlib.sha256(json.dumps([url, body], sort_keys=True).encode()).hexdigest()
        if key not in self._response_cache or not self.archive.is_intact(self._response_cache[key]):
            self.request_count += 1
            method, headers = "GET" if body is None else "POST", {"Accept": "application/json"}
            content = self.client.request(method, url, self._read_body, json=body, headers=headers)
            self._response_cache[key] = self.archive.put_bytes(content).sha256
            with self._cache_path.open("a") as stream:
                stream.write(f"{key} {self._response_cache[key]} {time.time()}\n")
        self.on_response()
        return self._response_cache[key]

    def load_body(self, sha256: str) -> bytes:
        """Return the archived body with the hash `sha256`."""
        return self.archive.get_path(sha256).read_bytes()

    def _read_body(self, response: requests.Response) -> bytes:
        content = bytearray()
        for chunk in response.iter_content(CHUNK_BYTES):
            content += chunk
            if len(content) > MAX_RESPONSE_BYTES:
                raise make_limit_error(f"A response of {self.service}", f"{MAX_RESPONSE_BYTES >> 20} MB")
        if response.status_code != 200:
            excerpt = " ".join(content[:300].decode(errors="replace").split())
            is_too_large = response.status_code in (400, 403) and "too many" in excerpt.lower()
            raise (TooManyCellsError if is_too_large else WholesumError)(
                "UPSTREAM-REFUSED",
                f"{self.service} answered HTTP {response.status_code}: {excerpt}",
                "Check the address, and the native ids in the seeds.",
            )
        try:
            parse_json(bytes(content), "the response")
        except WholesumError as error:
            raise RetryableError(error.message.removesuffix(".")) from None
        return bytes(content)


@contextmanager
def open_fetcher(home: Home, source_id: str, refresh: bool) -> Iterator[tuple[Fetcher, Callable[[], None]]]:
    """Lock `source_id`, and yield a fetcher and a callback that marks the ingest as finished.

    An ingest that waited for the lock reuses the responses of the one that held it. So does one that follows an
    unfinished ingest, unless `refresh` is set.
    """
    create_home_directory(home.path)
    directory = home.path / "fire"
    directory.mkdir(exist_ok=True)
    marker_path, min_fetch_time = directory / f"{source_id}.unfinished", time.time()
    with suppress(FileNotFoundError, ValueError):
        start_time = float(marker_path.read_text())
        if not refresh and min_fetch_time - start_time < CACHE_TTL_SECONDS:
            min_fetch_time = min(min_fetch_time, start_time)
    lock = FileLock(directory / f"{source_id}.lock")
    try:
        lock.acquire(timeout=home.settings.fire.ingest_wait_seconds)
    except Timeout:
        raise WholesumError(
            "INGEST-BUSY", f"Another ingest of {source_id} is still running.", "Let it finish, then try again."
        ) from None
    try:
        marker_path.write_text(str(min_fetch_time))
        cache_path = directory / f"{source_id}.replies"
        yield Fetcher(home, source_id, Archive(home.archive_path), cache_path, min_fetch_time), marker_path.unlink
    finally:
        lock.release()

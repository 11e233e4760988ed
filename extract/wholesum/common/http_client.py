"""An HTTP client that limits its request rate and retries transient failures."""

import logging
import time
from collections.abc import Callable, Collection
from typing import Any, NoReturn, TypeVar, cast
from urllib.parse import urlsplit

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

RETRY_STATUSES = frozenset({429, 500, 502, 503, 504, 529})
MAX_WAIT_SECONDS = 300.0


class RetryableError(Exception):
    """Raised by a reader for a response that a retry may correct, such as an HTML page in place of JSON."""

    # The response's Retry-After header.
    retry_after_seconds: float | None = None


class HttpClient:
    """Sends requests to one `service`, at least `interval_seconds` apart. The `[http]` settings configure retries."""

    def __init__(self, home: Home, service: str, interval_seconds: float) -> None:
        settings = home.settings.http
        self.service = service
        self.interval_seconds = interval_seconds
        self.attempts = settings.attempts
        self.backoff_seconds = settings.backoff_seconds
        self.timeout_seconds = settings.timeout_seconds
        self.session = requests.Session()
        self.session.headers["User-Agent"] = "wholesum"
        self._next_request_at = 0.0

    def request(
        self,
        method: str,
        url: str,
        read: Callable[[requests.Response], Result],
        *,
        retry_statuses: Collection[int] = RETRY_STATUSES,
        **options: Any,
    ) -> Result:
        """Pass the streamed response to `read`, unless its status is in `retry_statuses`. `options` go to requests.

        Raises UPSTREAM-UNAVAILABLE when no attempt is left.
        """

        def raise_last_error(state: RetryCallState) -> NoReturn:
            # The wait also applies to the caller's next request.
            self._delay_next_request(self._get_wait_seconds(state))
            raise self._make_unavailable_error(url, str(_get_error(state)))

        if not self.attempts:
            raise self._make_unavailable_error(url, "attempts under [http] is 0")
        retrying = Retrying(
            retry=retry_if_exception_type(RetryableError),
            stop=stop_after_attempt(self.attempts),
            wait=self._get_wait_seconds,
            sleep=self._delay_next_request,
            before_sleep=self._log_retry,
            retry_error_callback=raise_last_error,
        )
        return cast(Result, retrying(self._send_request, method, url, read, retry_statuses, options))

    def _send_request(
        self,
        method: str,
        url: str,
        read: Callable[[requests.Response], Result],
        retry_statuses: Collection[int],
        options: dict[str, Any],
    ) -> Result:
        time.sleep(max(0.0, self._next_request_at - time.monotonic()))
        self._next_request_at = time.monotonic() + self.interval_seconds
        try:
            with self.session.request(method, url, stream=True, timeout=self.timeout_seconds, **options) as response:
                # The URL is not logged, since its path or query can contain a credential.
                logger.debug("%s: %s returned HTTP %d.", self.service, method, response.status_code)
                # urllib3 1 would accept a truncated body.
                response.raw.enforce_content_length = True
                if response.status_code in retry_statuses:
                    raise RetryableError(f"HTTP {response.status_code}")
                return read(response)
        except RetryableError as error:
            error.retry_after_seconds = _parse_retry_after(response)
            raise
        except requests.RequestException as error:
            # The error's own text contains the URL.
            if isinstance(error, requests.exceptions.SSLError | ValueError):
                raise self._make_unavailable_error(url, type(error).__name__) from None
            raise RetryableError(type(error).__name__) from None

    def _get_wait_seconds(self, state: RetryCallState) -> float:
        backoff = wait_exponential(multiplier=self.backoff_seconds)
        return min(_get_error(state).retry_after_seconds or backoff(state), MAX_WAIT_SECONDS)

    def _delay_next_request(self, seconds: float) -> None:
        self._next_request_at = max(self._next_request_at, time.monotonic() + seconds)

    def _log_retry(self, state: RetryCallState) -> None:
        message = "%s: attempt %d of %d failed. Retrying in %g s."
        logger.info(message, self.service, state.attempt_number, self.attempts, self._get_wait_seconds(state))

    def _make_unavailable_error(self, url: str, reason: str) -> WholesumError:
        return WholesumError(
            "UPSTREAM-UNAVAILABLE",
            f"{self.service} ({urlsplit(url).hostname}) gave no usable response: {reason}.",
            "Check the URL and the network, then run the same command again. Completed downloads are kept.",
        )


def _get_error(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _parse_retry_after(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return None

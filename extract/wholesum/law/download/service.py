"""Normattiva's open-data API: the search, the list of amended acts, the export job and the collections."""

import logging
import re
import time
from collections.abc import Iterator
from datetime import date
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlencode

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.http_client import RetryableError
from wholesum.landing.archive import Archived
from wholesum.law.download.transport import (
    DONE,
    FAILED,
    OVERLOADED,
    ResourceGoneError,
    Response,
    Transport,
    sanitize_text,
)
from wholesum.law.download.windows import ONE_DAY, SERVICE_FORMATS, Edition, Window, format_time_bounds

logger = logging.getLogger(__name__)

PAGE_SIZE = 100
JOB_ATTEMPTS = 4
SPAN_LIMIT_CODES = ("1501", "1502")
# Raised by reading a field that is missing or has the wrong type.
MALFORMED_FIELD_ERRORS = (KeyError, TypeError, ValueError, AttributeError)


class ListedAct(NamedTuple):
    """An act in a search result. `window` selects this act alone."""

    gu_date: date
    codice: str
    label: str
    window: Window
    modified_date: date | None
    amended_by: str


class Listing(NamedTuple):
    """One page of acts, and the `total` of all pages."""

    total: int
    acts: list[ListedAct]


class Collection(NamedTuple):
    """A prepared collection in one export mode."""

    name: str
    mode: str
    act_count: int
    created_date: date


class _JobLostError(Exception):
    """The export job cannot finish, and a new job may succeed."""


class Service:
    """The API's operations."""

    def __init__(self, home: Home) -> None:
        self.transport = Transport(home)
        self.poll_seconds = home.settings.normattiva.poll_seconds
        self.job_seconds = home.settings.normattiva.job_timeout_seconds

    def search(self, window: Window, page: int = 1) -> Listing:
        """Return page `page` of the acts in `window`."""
        paging = {"paginaCorrente": page, "numeroElementiPerPagina": PAGE_SIZE}
        body = window.to_filters(for_search=True) | {"orderType": "vecchio", "paginazione": paging}
        return self.transport.call("POST", "/ricerca/avanzata", _parse_listing, body)

    def fetch_all_pages(self, window: Window, first: Listing) -> list[ListedAct]:
        """Return the distinct acts of the page `first` and of all later pages."""
        acts = dict.fromkeys(first.acts)
        for page in count(2):
            previous_count = len(acts)
            if previous_count < first.total:
                acts |= dict.fromkeys(self.search(window, page).acts)
            if len(acts) == previous_count:
                break
        return list(acts)

    def iter_amended(self, first: date, last: date) -> Iterator[ListedAct]:
        """Yield the acts amended from `first` to `last`. A rejected or truncated span is halved: it has no pages."""

        def parse_response(response: Response) -> Listing | WholesumError:
            return (
                response.to_error() if str(response.get_field("code")) in SPAN_LIMIT_CODES else _parse_listing(response)
            )

        body = dict(
            zip(("dataInizioAggiornamento", "dataFineAggiornamento"), format_time_bounds(first, last), strict=True)
        )
        listing = (
            self.transport.call("POST", "/ricerca/aggiornati", parse_response, body)
            if _is_within_span_limit(first, last)
            else None
        )
        if isinstance(listing, Listing) and len(listing.acts) >= listing.total:
            yield from listing.acts
        elif first < last:
            middle = first + (last - first) // 2
            yield from self.iter_amended(first, middle)
            yield from self.iter_amended(middle + ONE_DAY, last)
        else:
            raise WholesumError(
                "UPSTREAM-REFUSED",
                f"Normattiva does not list all the acts amended on {first}.",
                f"Download your acts again with --refresh, then go on with --updates --since {first + ONE_DAY}.",
            )

    def list_collections(self) -> list[Collection]:
        """Return the catalog of prepared collections."""
        return self.transport.call("GET", "/collections/collection-predefinite", _parse_collections)

    def download_collection(self, name: str, edition: Edition) -> Archived | None:
        """Archive the collection `name`. Return None if the service no longer has it."""
        query = urlencode({"nome": name, "formato": SERVICE_FORMATS[edition.format], "formatoRichiesta": edition.mode})
        try:
            return self.transport.download(
                f"/collections/download/collection-preconfezionata?{query}", may_be_empty=False
            )
        except ResourceGoneError:
            return None

    def export(self, window: Window, edition: Edition) -> Archived | None:
        """Run an export job for `window` and archive its ZIP. Return None if the export is empty."""
        retrying = Retrying(
            stop=stop_after_attempt(JOB_ATTEMPTS),
            wait=wait_exponential(self.transport.http.backoff_seconds),
            retry=retry_if_exception_type((_JobLostError, ResourceGoneError)),
            after=self._record_restart,
            reraise=True,
        )
        try:
            return retrying(self._run_job, window, edition)
        except (_JobLostError, ResourceGoneError) as error:
            raise WholesumError(
                "EXPORT-FAILED",
                f"Normattiva lost the export of {window.label} {JOB_ATTEMPTS} times; the last time, {error}.",
                "Run the same command again later. Finished windows are not fetched again.",
            ) from None

    def _record_restart(self, state: RetryCallState) -> None:
        logger.debug("Export job %d of %d was lost.", state.attempt_number, JOB_ATTEMPTS)
        self.transport.record_event("restarted", str(state.outcome and state.outcome.exception()))

    def _run_job(self, window: Window, edition: Edition) -> Archived | None:
        call = self.transport.call
        job = {
            "formato": SERVICE_FORMATS[edition.format],
            "richiestaExport": edition.mode,
            "tipoRicerca": "A",
            "modalita": "C",
            "parametriRicerca": window.to_filters(for_search=False),
        }
        token = call("POST", "/ricerca-asincrona/nuova-ricerca", _parse_token, job)
        self.transport.record_event("requested", window.label)
        if call("PUT", "/ricerca-asincrona/conferma-ricerca", _check_job_state, {"token": token}).status == 204:
            return None
        deadline = time.monotonic() + self.job_seconds
        while time.monotonic() < deadline:
            response = call("GET", f"/ricerca-asincrona/check-status/{token}", _check_job_state)
            if response.status == 303 or response.get_field("stato") == DONE:
                location = response.location or f"/collections/download/collection-asincrona/{token}"
                return self.transport.download(location, may_be_empty=True)
            time.sleep(self.poll_seconds)
        raise WholesumError(
            "EXPORT-FAILED",
            f"The export of {window.label} was not ready after {self.job_seconds:g} seconds.",
            "Run the same command again later, or raise job_timeout_seconds under [normattiva].",
        )


def _is_within_span_limit(first: date, last: date) -> bool:
    """Return True if the span, with its overlap, is within the service's limit of 12 months."""
    return (last - first).days <= 360


def _parse_token(response: Response) -> str:
    if response.status not in (200, 202):
        raise response.to_error()
    token = response.text.strip().strip('"')
    if not re.fullmatch(r"[\w-]{1,100}", token, re.ASCII):
        raise RetryableError("a response with no token")
    return token


def _check_job_state(response: Response) -> Response:
    if response.status == 404:
        raise _JobLostError("its token had expired")
    if response.get_field("stato") == OVERLOADED:
        raise _JobLostError("it was refused for overload")
    if response.get_field("stato") == FAILED:
        raise _JobLostError(f"it failed ({str(response.get_field('descrizioneErrore'))[:300]})")
    if response.status not in (200, 202, 204, 303):
        raise response.to_error()
    return response


def _parse_listing(response: Response) -> Listing:
    if response.status != 200:
        raise response.to_error()
    try:
        return Listing(
            int(response.body["numeroAttiTrovati"]), list(map(_parse_listed_act, response.body["listaAtti"] or []))
        )
    except MALFORMED_FIELD_ERRORS:
        raise RetryableError("a response that is not a list of acts") from None


def _parse_listed_act(item: dict[str, Any]) -> ListedAct:
    def parse_integer(part: str) -> int | None:
        text = str(item.get(f"{part}Provvedimento"))
        return int(text) or None if text.isdecimal() else None

    window = Window(
        sanitize_text(item["denominazioneAtto"]),
        parse_integer("anno"),
        parse_integer("mese"),
        parse_integer("giorno"),
        parse_integer("numero"),
    )
    modified = item.get("dataUltimaModifica")
    return ListedAct(
        date.fromisoformat(item["dataGU"][:10]),
        sanitize_text(item["codiceRedazionale"]),
        sanitize_text(item.get("descrizioneAtto") or window.label),
        window,
        date.fromisoformat(modified[:10]) if modified else None,
        sanitize_text(item.get("ultimiAttiModificanti") or ""),
    )


def _parse_collections(response: Response) -> list[Collection]:
    if response.status != 200:
        raise response.to_error()
    try:
        return [
            Collection(
                sanitize_text(item["nomeCollezione"]),
                item["formatoCollezione"],
                int(item["numeroAtti"]),
                date.fromisoformat(item["dataCreazione"][:10]),
            )
            for item in response.body
        ]
    except MALFORMED_FIELD_ERRORS:
        raise RetryableError("a response that is not a list of collections") from None

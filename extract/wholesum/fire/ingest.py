"""`fire ingest`: plan, fetch without an open session, then land all responses as one run."""

import logging
from datetime import UTC, datetime
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.progress import open_progress_bar
from wholesum.fire.catalog import Catalog
from wholesum.fire.fetcher import Fetcher, open_fetcher
from wholesum.fire.planner import SliceRequest, plan_requests
from wholesum.fire.records import LoadResult, Selection
from wholesum.fire.sources.bris import client as bris_client
from wholesum.fire.sources.dispatch import ParsedResponse, parse_response
from wholesum.fire.sources.ssb import client as ssb_client
from wholesum.landing.session import OpenSession

logger = logging.getLogger(__name__)

CLIENTS = {"bris": bris_client.fetch_slice, "ssb": ssb_client.fetch_slice}
# These would fail every later request too.
FATAL_ERROR_CODES = ("UPSTREAM-UNAVAILABLE", "BAD-SETTING")


def describe_plan(home: Home, source_id: str, selection: Selection) -> list[dict[str, Any]]:
    """Return the requests that `ingest_source` would send. It uses no network and writes nothing."""
    return [
        slice_request.to_json()
        for slice_request in plan_requests(Catalog(home), source_id, selection, datetime.now(UTC).date())
    ]


def fetch_response(fetcher: Fetcher, slice_request: SliceRequest) -> ParsedResponse:
    """Fetch, archive and parse the response to `slice_request`."""
    response = CLIENTS[slice_request.dimension["source_id"]](fetcher, slice_request, datetime.now(UTC))
    logger.info("%s has arrived in %d part(s).", response.name, len(response.body_hashes))
    return parse_response(response, fetcher.load_body)


def ingest_source(
    home: Home,
    source_id: str,
    selection: Selection,
    open_session: OpenSession,
    *,
    build: bool = True,
    refresh: bool = False,
) -> LoadResult:
    """Fetch and land `selection`. The home is not locked during the requests, so they precede the run's extraction.

    Raises only for an invalid selection or a locked home. Errors of the upstream and the gate are in `errors`.
    """
    from wholesum.fire.loading import load_responses

    slice_requests = plan_requests(Catalog(home), source_id, selection, datetime.now(UTC).date())
    parsed_responses, errors = [], []
    with open_fetcher(home, source_id, refresh) as (fetcher, mark_finished):
        with open_session(home) as session:
            session.require_own_data()
        with open_progress_bar(source_id, len(slice_requests), "slice") as bar:
            fetcher.on_response = lambda: bar.set_postfix(requests=fetcher.request_count)
            for slice_request in slice_requests:
                try:
                    parsed_responses.append(fetch_response(fetcher, slice_request))
                except WholesumError as error:
                    errors.append(error)
                    if error.code in FATAL_ERROR_CODES:
                        break
                bar.update(1)
        with open_session(home) as session:
            progress = round(len(parsed_responses) / len(slice_requests), 4)
            result = load_responses(
                session, "fire.ingest", source_id, parsed_responses, build=build, progress=progress, errors=errors
            )
        if not any(error.code in FATAL_ERROR_CODES for error in errors):
            mark_finished()
    result.request_count = fetcher.request_count
    return result

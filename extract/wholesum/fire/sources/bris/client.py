"""The BRIS client. It uses only the calls and fields that have been observed."""

from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from wholesum.common.errors import WholesumError
from wholesum.fire.catalog import get_dimension_key, get_filter_keys
from wholesum.fire.fetcher import Fetcher
from wholesum.fire.planner import SliceRequest
from wholesum.fire.responses import ArchivedResponse, make_limit_error
from wholesum.fire.sources.bris.parser import SEARCH_DIMENSION, parse_aggregate, parse_page
from wholesum.fire.sources.bris.request import build_aggregate_request, build_search_request

PAGE_SIZE = 200
MAX_PAGES = 5000
ONE_DAY = timedelta(days=1)


def fetch_slice(fetcher: Fetcher, slice_request: SliceRequest, now: datetime) -> ArchivedResponse:
    """Fetch and archive every body that `slice_request` needs. `now` is the time of the request."""
    base_url = fetcher.home.settings.fire.bris_url.rstrip("/")
    time_zone = fetcher.home.settings.fire.bris_time_zone
    try:
        today = now.astimezone(ZoneInfo(time_zone)).date()
    except (ZoneInfoNotFoundError, ValueError):
        raise WholesumError("BAD-SETTING", f"bris_time_zone is {time_zone!r}.", "Give one like Europe/Oslo.") from None
    dimension, filter_keys = slice_request.dimension, get_filter_keys(slice_request.filters)

    def fetch_aggregate(period: tuple[date, date] | None = None) -> str:
        request = build_aggregate_request(get_dimension_key(dimension), dimension["label"], filter_keys, period)
        return fetcher.fetch(f"{base_url}/missionreports/aggregate", request)

    options: dict[str, Any] = {"dimension_key": get_dimension_key(dimension), "filter_keys": filter_keys}
    if slice_request.years is None:
        parser, body_hashes = "bris.years", [fetch_aggregate()]
        options |= {"from_year": None, "last_day": None, "by_year": True}
    else:
        year = slice_request.years[0]
        first_day, last_day = date(year, 1, 1), date(year, 12, 31)
        options |= {"year": year, "time_zone": time_zone}
        if dimension["native_id"] == SEARCH_DIMENSION:
            # Neither the zone of the period nor whether its end is inclusive is known, so the request has a margin.
            request = build_search_request(filter_keys, (first_day - ONE_DAY, last_day + 2 * ONE_DAY))
            parser, body_hashes = "bris.missions", _fetch_pages(
                fetcher, f"{base_url}/missionreports/search", request, slice_request.name
            )
        else:
            # Today is left out: it would grow between the request for the year and that for the day.
            last_day = max(first_day, min(last_day, today - ONE_DAY))
            parser, body_hashes = "bris.days", [fetch_aggregate((first_day, last_day))]
            if parse_aggregate(fetcher.load_body(body_hashes[0]), slice_request.name).total:
                body_hashes += [
                    fetch_aggregate((first_day + offset * ONE_DAY,) * 2)
                    for offset in range((last_day - first_day).days + 1)
                ]
        if year == today.year:
            # Changes the digest, because one more day with no mission is new information.
            options["asked_on"] = str(today)
    return ArchivedResponse(parser, slice_request.name, body_hashes, options, now.isoformat(), str(today))


def _fetch_pages(fetcher: Fetcher, url: str, request: dict[str, Any], name: str) -> list[str]:
    body_hashes, skipped_count = [], 0
    for _ in range(MAX_PAGES):
        body_hashes.append(fetcher.fetch(url, request | {"hitsToReturn": PAGE_SIZE, "skipped": skipped_count}))
        total, missions = parse_page(fetcher.load_body(body_hashes[-1]), name)
        skipped_count += len(missions)
        # A page that is empty or repeated leaves the slice short of its total, which the gate reports.
        if skipped_count >= total or not missions or body_hashes[-1] in body_hashes[:-1]:
            return body_hashes
    raise make_limit_error(name, f"{MAX_PAGES} pages")

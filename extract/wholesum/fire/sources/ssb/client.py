"""The SSB client, for versions 1 and 2 of the PxWeb API. It keeps each query below the cell limit."""

import math
from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from wholesum.common.errors import WholesumError
from wholesum.fire.fetcher import Fetcher, TooManyCellsError
from wholesum.fire.planner import SliceRequest
from wholesum.fire.responses import ArchivedResponse, make_limit_error, make_response_error, parse_json
from wholesum.fire.sources.ssb import parser
from wholesum.fire.sources.ssb.jsonstat import get_category_codes

DEFAULT_URLS = {1: "https://data.ssb.no/api/v0/no/table", 2: "https://data.ssb.no/api/pxwebapi/v2/tables"}

Codes = dict[str, list[str]]


def fetch_slice(fetcher: Fetcher, slice_request: SliceRequest, now: datetime) -> ArchivedResponse:
    """Fetch and archive every body that `slice_request` needs. `now` is the time of the request."""
    home = fetcher.home
    version = home.settings.fire.ssb_api_version
    if version not in DEFAULT_URLS:
        raise WholesumError("BAD-SETTING", f"ssb_api_version is {version}.", "Set it to 1 or 2.")
    base_url = (home.settings.fire.ssb_url or DEFAULT_URLS[version]).rstrip("/")
    if base_url in DEFAULT_URLS.values():
        check_release_window(now)
    options = parser.build_table_options(slice_request.dimension)
    url, variable = f"{base_url}/{options['native_table']}", options["native_id"]
    available_codes = _fetch_available_codes(fetcher, url, version)
    required_codes = {parser.CONTENTS: slice_request.measure["native_id"], **options["fixed"]}
    missing = [name for name in (variable, parser.TIME) if name not in available_codes]
    missing += [f"{name}={code}" for name, code in required_codes.items() if code not in available_codes.get(name, [])]
    if missing:
        hint = "Correct seeds/fire/dimensions.csv or measures.csv."
        raise WholesumError("BAD-CATALOG", f"SSB table {options['native_table']} has no {missing[0]}.", hint)
    years = [
        year
        for year in available_codes[parser.TIME]
        if not slice_request.years or year in map(str, slice_request.years)
    ]
    if not years:
        raise WholesumError(
            "BAD-PERIOD", f"SSB has none of those years, only {', '.join(available_codes[parser.TIME])}."
        )
    selection = {
        # The table's own list, not the catalog's: it has the codes of former municipalities, and new ones.
        variable: [key for key in available_codes[variable] if not parser.is_skipped(options, key)],
        parser.TIME: years,
        **{name: [code] for name, code in required_codes.items()},
    }

    def send_query(codes: Codes) -> str:
        if version == 1:
            query = [
                {"code": name, "selection": {"filter": "item", "values": values}} for name, values in codes.items()
            ]
            return fetcher.fetch(url, {"query": query, "response": {"format": "json-stat2"}})
        body = {"selection": [{"variableCode": name, "valueCodes": values} for name, values in codes.items()]}
        return fetcher.fetch(f"{url}/data?lang=no&outputFormat=json-stat2", body)

    body_hashes = _fetch_in_halves(send_query, selection, variable, home.settings.fire.ssb_max_cells)
    return ArchivedResponse("ssb.table", slice_request.name, body_hashes, options, now.isoformat(), str(now.date()))


def check_release_window(now: datetime) -> None:
    """Raise UPSTREAM-UNAVAILABLE if `now` is in the hours before SSB's daily release."""
    if 5 <= now.astimezone(ZoneInfo("Europe/Oslo")).hour < 8:
        raise WholesumError(
            "UPSTREAM-UNAVAILABLE",
            "From 05:00 to 08:00 Norwegian time, SSB can show figures that it is about to revise as 0.",
            "Run the ingest after 08:00.",
        )


def _fetch_available_codes(fetcher: Fetcher, url: str, version: int) -> Codes:
    name = "SSB's metadata"
    metadata = parse_json(fetcher.load_body(fetcher.fetch(url if version == 1 else f"{url}/metadata?lang=no")), name)
    try:
        if version == 1:
            return {variable["code"]: list(map(str, variable["values"])) for variable in metadata["variables"]}
        return get_category_codes(metadata)
    except (KeyError, TypeError, ValueError):
        hint = "Check that ssb_url and ssb_api_version belong together."
        raise make_response_error(name, f"is not in the form of API version {version}", hint) from None


def _fetch_in_halves(send_query: Callable[[Codes], str], codes: Codes, variable: str, max_cells: int) -> list[str]:
    """Bisect the query until it fits. Years are split first, so a slice comes from one body where possible."""
    cell_count = math.prod(map(len, codes.values()))
    if cell_count <= max_cells:
        try:
            return [send_query(codes)]
        except TooManyCellsError:
            pass
    if cell_count <= 1:
        raise make_limit_error("A query for one cell", "SSB's server")
    name = parser.TIME if len(codes[parser.TIME]) > 1 else variable
    middle = len(codes[name]) // 2
    return [
        sha256
        for half in (codes[name][:middle], codes[name][middle:])
        for sha256 in _fetch_in_halves(send_query, codes | {name: half}, variable, max_cells)
    ]

"""Builds the body of a BRIS request for a slice, and parses a saved one."""

import json
from datetime import date
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.fire.responses import make_response_error, parse_json

YEAR_LEVEL = "MISSION_CALL_TIME_YEAR"
LIST_FIELDS = """revisedMissionTypes missionTypes monthNumbers dayOfWeek counties municipalities basicStatisticalUnits
fireDepartments fireStations dispatchedFireDepartments hundredAndTenCentrals buildingTypes naceCodes""".split()
NULL_FIELDS = """periodStart periodEnd sambasModifiedStart sambasModifiedEnd approvedDate timeStart timeEnd
responseTimeLimit callOutTimeLimit effortDuration callSignal callSignalArrivedAtLocation""".split()
TRUE_FIELDS = """responseTimeLimitGreaterThan callOutTimeLimitGreaterThan effortDurationGreaterThan
onlyApprovedMissions includeApprovedMissions""".split()
FALSE_FIELDS = """includeExercises includeMissionsHandledByHundredAndTen includePoliceCauseWithNoMission
includeRVRMissionsFromBris includeAssistanceMissions isRestricted""".split()
# Fields that do not choose which missions count, or that are read on their own.
NON_POPULATION_FIELDS = {
    "hitsToReturn",
    "skipped",
    "searchCombinationId",
    "aggregationQuery",
    "periodStart",
    "periodEnd",
}
# The axis of each field that has one, and the width of its codes.
AXIS_FIELDS = {
    "revisedMissionTypes": ("mission_type", 0),
    "counties": ("region", 2),
    "municipalities": ("region", 4),
    "naceCodes": ("industry", 0),
}


def build_standard_request() -> dict[str, Any]:
    """Return the body of DSB's own saved search. It has every field, since the optional ones are not known."""
    return {
        "hitsToReturn": 10,
        "skipped": 0,
        **{name: {"ids": [], "isMissingValue": False} for name in LIST_FIELDS},
        **dict.fromkeys(NULL_FIELDS),
        **dict.fromkeys(TRUE_FIELDS, True),
        **dict.fromkeys(FALSE_FIELDS, False),
        **dict.fromkeys(["missionId", "streetAddress", "searchCombinationId"], ""),
        "geoShapeFilter": {"polygons": [], "circles": []},
        "answers": [],
    }


def build_search_request(filter_keys: dict[str, str], period: tuple[date, date] | None) -> dict[str, Any]:
    """Return the standard request, restricted to `filter_keys` (by axis) and `period` (first and last day)."""
    request = build_standard_request()
    try:
        if key := filter_keys.get("mission_type"):
            request["revisedMissionTypes"]["ids"] = [int(key)]
        for setting in filter(None, filter_keys.get("population", "").split("&")):
            name, value = setting.split("=", 1)
            request[name] = json.loads(value)
    except ValueError:
        raise WholesumError(
            "BAD-CATALOG",
            f"No BRIS request can be built from the filter keys {filter_keys}.",
            "In filters.csv a mission type is a whole number, and a population reads like includeExercises=true.",
        ) from None
    if key := filter_keys.get("region"):
        request["counties" if len(key) == 2 else "municipalities"]["ids"] = [key]
    if key := filter_keys.get("industry"):
        request["naceCodes"]["ids"] = [key]
    if period:
        request["periodStart"], request["periodEnd"] = map(str, period)
    return request


def build_aggregate_request(
    question_id: str, question_label: str, filter_keys: dict[str, str], period: tuple[date, date] | None = None
) -> dict[str, Any]:
    """Return a request that counts missions by their answer to `question_id`, then by year."""
    years = _build_aggregation_level(YEAR_LEVEL, "År", "DATE_HISTOGRAM", "YEAR", None)
    definition = _build_aggregation_level(question_id, question_label, "TERMS", None, years) | {
        "category": "Bakgrunn og omfang"
    }
    query = {"includeNationalFigures": False, "aggregationDefinition": definition}
    return build_search_request(filter_keys, period) | {"aggregationQuery": query}


def _build_aggregation_level(id: str, label: str, type: str, interval: str | None, inner: Any) -> dict[str, Any]:
    return {
        "id": id,
        "name": label,
        "label": label,
        "type": type,
        "interval": interval,
        "question": type == "TERMS",
        "includeMissing": True,
        **dict.fromkeys(["restricted", "groupAnswer", "isDisabled"], False),
        "calculatedSubAggregationDefinitions": [],
        "nextLevelAggregationDefinition": inner,
    }


def parse_request(content: bytes, name: str, today: date) -> dict[str, Any]:
    """Return the options of `parse_years` for a saved request. Reject one that does not cover whole years."""
    request = parse_json(content, name)
    try:
        outer = request["aggregationQuery"]["aggregationDefinition"]
        inner = outer.get("nextLevelAggregationDefinition")
        if outer["type"] != "TERMS" or (inner and (inner["id"], inner["interval"]) != (YEAR_LEVEL, "YEAR")):
            raise make_response_error(
                name, "does not ask for one question by year", "Group by the question, then by year."
            )
        first_day, last_day = (request.get(edge) for edge in ("periodStart", "periodEnd"))
        first_day, last_day = first_day and date.fromisoformat(first_day[:10]), last_day and date.fromisoformat(
            last_day[:10]
        )
        options = {"dimension_key": str(outer["id"]), "filter_keys": _parse_filter_keys(request, name)}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise make_response_error(name, "is not a BRIS aggregate request", "Give the body that was posted.") from None
    starts_year = not first_day or (first_day.month, first_day.day) == (1, 1)
    ends_year = not last_day or (last_day.month, last_day.day) == (12, 31) or last_day.year >= today.year
    if not starts_year or not ends_year or (first_day and first_day > (last_day or today)):
        raise make_response_error(
            name,
            f"asks for {first_day or 'the start'} to {last_day or 'the end'}, which would stand in for whole years",
            "Ask from 1 January to 31 December. `wholesum fire ingest bris --daily` fetches days.",
        )
    if not inner and not (first_day and first_day.year == (last_day or today).year):
        raise make_response_error(
            name, "spans several years without splitting them", "Add the year as the second level."
        )
    return options | {
        "from_year": first_day.year if first_day else None,
        "last_day": last_day and str(last_day),
        "by_year": bool(inner),
    }


def _parse_filter_keys(request: dict[str, Any], name: str) -> dict[str, str]:
    keys: dict[str, str] = {}
    other_fields = {field: value for field, value in request.items() if field not in NON_POPULATION_FIELDS}
    for field, (axis, width) in AXIS_FIELDS.items():
        for id in (other_fields.get(field) or {}).get("ids") or []:
            if axis in keys:
                raise WholesumError(
                    "SEVERAL-FILTERS",
                    f"{name} asks for several values of {axis.replace('_', ' ')} ({keys[axis]}, {id}) at once.",
                    "BRIS merges their counts with no trace of which gave what. Send one request for each.",
                )
            keys[axis] = str(id).zfill(width)
            other_fields[field] = other_fields[field] | {"ids": []}
    # Any other restriction makes another population, which must never replace the standard one.
    standard = build_standard_request()
    differences = [
        f"{field}={json.dumps(value, sort_keys=True, separators=(',', ':'))}"
        for field, value in sorted(other_fields.items())
        if value != standard.get(field) and (_is_restrictive(value) or standard.get(field) is True)
    ]
    return keys | ({"population": "&".join(differences)} if differences else {})


def _is_restrictive(value: Any) -> bool:
    return any(map(_is_restrictive, value.values())) if isinstance(value, dict) else bool(value)

"""Parses BRIS responses: bucket maps from the aggregate call, and missions from the search call."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from wholesum.fire.responses import ArchivedResponse, BodyLoader, make_response_error, parse_json
from wholesum.fire.slices import Slice, build_bucket_table

MEASURE_KEY = "count"
MISSING_KEY = "-1"
# The field of a mission that the search call can be counted by.
SEARCH_DIMENSION = "revisedMissionType"


class Aggregate(NamedTuple):
    """The stated total, the count of each label, and the count of each (label, year)."""

    total: int
    counts: dict[str, int]
    counts_by_year: dict[tuple[str, int], int]


def parse_aggregate(content: bytes, name: str, by_year: bool = True) -> Aggregate:
    """Parse an aggregate body. With `by_year`, each label's years must add up to its count."""
    body = parse_json(content, name)
    counts, counts_by_year = {}, Counter[tuple[str, int]]()
    try:
        (result,) = body["result"]
        total = _parse_count(result["total"])
        for label, node in result["buckets"].items():
            counts[label] = _parse_count(node["count"])
            years = {
                key: _parse_count(child["count"]) for key, child in (node.get("subAggregationBuckets") or {}).items()
            }
            if (by_year or years) and sum(years.values()) != counts[label]:
                raise make_response_error(
                    name, f'gives "{label}" {counts[label]}, but its years add up to {sum(years.values())}'
                )
            # Missions with no date belong to no year. They show as a difference from the total.
            for key in years.keys() - {MISSING_KEY}:
                counts_by_year[label, _parse_year_key(key, name)] += years[key]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else "it needs one result, of buckets and a total"
        raise make_response_error(name, f"is not a BRIS aggregate response: {problem}") from None
    return Aggregate(total, counts, dict(sorted(counts_by_year.items())))


def _parse_count(value: Any) -> int:
    if type(value) not in (int, float) or value < 0 or value != int(value):
        raise ValueError(value)
    return int(value)


def _parse_year_key(key: str, name: str) -> int:
    """Return the year of `key`, the epoch milliseconds of 1 January at midnight UTC or local time."""
    day = (datetime.fromtimestamp(int(key) / 1000, UTC) + timedelta(hours=12)).date()
    if (day.month, day.day) != (1, 1):
        raise make_response_error(name, f"has the year key {key}, which is {day} and not 1 January")
    return day.year


def parse_years(response: ArchivedResponse, load_body: BodyLoader) -> list[Slice]:
    """Return the yearly slice of one aggregate body."""
    options = response.options
    from_year, last_day = options["from_year"], options["last_day"] and date.fromisoformat(options["last_day"])
    to_year = min(last_day or response.obtained_date, response.obtained_date).year
    aggregate = parse_aggregate(load_body(response.body_hashes[0]), response.name, options["by_year"])
    counts = aggregate.counts_by_year
    if not options["by_year"]:
        counts = {(label, to_year): count for label, count in aggregate.counts.items()}
    years = [year for _, year in counts]
    if outside_years := [year for year in years if not (from_year or year) <= year <= to_year]:
        hint = "Give the request of this response and, with --obtained, the right date."
        raise make_response_error(
            response.name, f"has buckets for {outside_years[0]}, outside the period that was requested", hint
        )
    complete_before = min(response.obtained_date, last_day + timedelta(days=1)) if last_day else response.obtained_date
    if not response.obtained_on and not last_day and years:
        # The response may have been saved in its last year.
        complete_before = date(max(years), 1, 1)
    buckets = build_bucket_table((label, year, count) for (label, year), count in counts.items())
    return [
        Slice(
            options["dimension_key"],
            MEASURE_KEY,
            from_year,
            to_year,
            complete_before,
            aggregate.total,
            buckets,
            response.body_hashes[0],
            filter_keys=options["filter_keys"],
        )
    ]


def parse_days(response: ArchivedResponse, load_body: BodyLoader) -> list[Slice]:
    """Return one daily slice. The first body has the year's total; one body follows for each day from 1 January."""
    options = response.options
    year_sha256, *day_hashes = response.body_hashes
    aggregates = {sha256: parse_aggregate(load_body(sha256), response.name) for sha256 in set(response.body_hashes)}
    first_day = date(options["year"], 1, 1)
    buckets = build_bucket_table(
        (label, first_day + timedelta(days=offset), count)
        for offset, sha256 in enumerate(day_hashes)
        for label, count in aggregates[sha256].counts.items()
        if count
    )
    return [_build_year_slice(response, "day", aggregates[year_sha256].total, buckets)]


def parse_page(content: bytes, name: str) -> tuple[int, list[Any]]:
    """Return `totalHits` and the missions of one page of a search."""
    page = parse_json(content, name)
    try:
        return _parse_count(page["totalHits"]), list(page["missionReport"])
    except (KeyError, TypeError, ValueError):
        raise make_response_error(name, "is not a BRIS search response: it needs totalHits and missionReport") from None


def parse_missions(response: ArchivedResponse, load_body: BodyLoader) -> list[Slice]:
    """Count the missions of one year by type, as a yearly and a daily slice.

    The pages extend past both ends of the year, whose bounds are applied here in the option `time_zone`.
    """
    year, zone = response.options["year"], ZoneInfo(response.options["time_zone"])
    totals, missions = set(), {}
    for sha256 in response.body_hashes:
        total, page = parse_page(load_body(sha256), response.name)
        totals.add(total)
        try:
            for mission in page:
                call_time = datetime.fromisoformat(mission["callTimeUtc"])
                day = call_time.replace(tzinfo=call_time.tzinfo or UTC).astimezone(zone).date()
                missions[mission["id"]] = (str(mission.get(SEARCH_DIMENSION) or MISSING_KEY), day)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise make_response_error(response.name, "has a mission with no id or no readable callTimeUtc") from None
    if len(totals) > 1:
        raise make_response_error(response.name, f"changed between pages, from {min(totals)} missions to {max(totals)}")
    by_day = Counter(mission for mission in missions.values() if mission[1].year == year)
    by_year = Counter(label for label, _ in by_day.elements())
    total = totals.pop() - (len(missions) - by_day.total())
    return [
        _build_year_slice(
            response,
            "year",
            total,
            build_bucket_table((label, year, count) for label, count in sorted(by_year.items())),
        ),
        _build_year_slice(
            response, "day", total, build_bucket_table((*mission, count) for mission, count in sorted(by_day.items()))
        ),
    ]


def _build_year_slice(response: ArchivedResponse, grain: str, total: int, buckets: Any) -> Slice:
    options = response.options
    year = options["year"]
    return Slice(
        options["dimension_key"],
        MEASURE_KEY,
        year,
        year,
        min(response.obtained_date, date(year + 1, 1, 1)),
        total,
        buckets,
        response.body_hashes[0],
        grain,
        options["filter_keys"],
        options["time_zone"],
    )

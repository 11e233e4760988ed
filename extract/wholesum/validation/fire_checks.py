"""The aggregates of each fire source, by series and year, so that the source's total hides no short response."""

from collections import defaultdict
from functools import partial

from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.validation.aggregates import (
    MIN_CASE_COUNT,
    build_distribution_rows,
    build_null_rate_rows,
    build_unanswered_row,
    build_volume_row,
)
from wholesum.validation.records import Comparison, Profile, Row, Subject, Volumes

# A count below this can halve by chance when a publisher revises it. The source's total still covers it.
MIN_VOLUME = 20
# From one year to the next, only large counts are steady.
MIN_PREVIOUS_YEAR_VOLUME = 1_000
_KEY = "source_id, dim_code, measure_code, " + ", ".join(
    f"{axis}_filter_id" for axis in ("mission_type", "region", "industry", "population")
)
_CELLS = f"""
    with facts as (
        select {_KEY}, 'year' as grain, year, cat_code, value, is_partial from fire_data.fact_yearly
        union all
        select {_KEY}, 'day', cast(extract(year from day) as integer), cat_code, value, is_partial
        from fire_data.fact_daily
    )
    select {_KEY}, grain, year, cat_code, sum(value), count(*), count(value), count(*) filter (where value < 0),
        bool_or(is_partial)
    from facts
    group by {_KEY}, grain, year, cat_code
"""
_YEARS = f"""
    select {_KEY}, grain, years.year, max(old_value)
    from fire_data.published_years as years
    left join fire_data.ledger_events as events
        on years.slice_id = events.slice_id and years.year = events.year and event = 'replaced'
    group by {_KEY}, grain, years.year
"""


def list_subjects(database: Database) -> list[Subject]:
    """Return a subject for each source in the catalog. The keys of its profile are a stored format."""
    unfiltered = {row[0] for row in database.fetch_all("select id from fire_data.filters where is_all")}
    unanswered = set(
        database.fetch_all(
            "select source_id, dim_code, cat_code from fire_data.categories where lower(label) = 'ikke besvart'"
        )
    )
    counted = set(
        database.fetch_all(
            "select source_id, measure_code from fire_data.measures"
            " where additive_over like '%time%' and unit != 'NOK' and unit not like 'amount%'"
        )
    )
    profiles: defaultdict[str, Profile] = defaultdict(dict)
    replaced: defaultdict[str, Volumes] = defaultdict(dict)

    def get_year_profile(source: str, dimension: str, measure: str, *rest: str) -> tuple[str, Profile]:
        *filters, grain, year = rest
        filter_names = [name.partition(".")[2] for name in filters if name not in unfiltered]
        item = " ".join([dimension, measure, *filter_names, *(["daily"] if grain == "day" else []), str(year)])
        empty = {"values": {}, "rows": 0, "nulls": 0, "negatives": 0, "is_partial": False}
        return item, profiles[source].setdefault(item, empty | {"is_count": (source, measure) in counted})

    for *key, old_value in database.fetch_all(_YEARS):
        item, _ = get_year_profile(*key)
        if old_value is not None:
            replaced[key[0]][item] = float(old_value)
    for *key, category, total, row_count, value_count, negative_count, is_partial in database.fetch_all(_CELLS):
        _, year = get_year_profile(*key)
        year["values"][category] = float(total or 0)
        year["rows"] += row_count
        year["nulls"] += row_count - value_count
        year["negatives"] += negative_count
        year["is_partial"] |= is_partial
        if (key[0], key[1], category) in unanswered:
            year["unanswered"] = float(total or 0)
    return [
        Subject(
            f"fire.{source}",
            f"fire.{source}",
            profiles[source],
            partial(_compare_profiles, profiles[source]),
            replaced[source],
            ["fire", f"fire.{source}"],
            f"select * from fire_data.fact_yearly where source_id = {quote_literal(source)}",
        )
        for (source,) in sorted(database.fetch_all("select source_id from fire_data.sources"))
    ]


def _sum_year(year: Profile | None) -> float:
    return sum(value for _, value in sorted(year["values"].items())) if year else 0.0


def _compare_profiles(profile: Profile, baseline: Profile | None, replaced: Volumes) -> Comparison:
    baseline = baseline or {}
    volumes, distributions, unanswered_shares, baseline_total = [], [], [], 0.0
    for item in sorted({*profile, *baseline}):
        year, earlier = profile.get(item), baseline.get(item)
        # A year that the baseline lacks is compared with the response that it replaced.
        expected = _sum_year(earlier) if earlier else replaced.get(item)
        if (year or baseline[item])["is_count"]:
            baseline_total += _sum_year(year) if expected is None else expected
        if expected is not None and expected >= MIN_VOLUME:
            volumes.append(build_volume_row(item, _sum_year(year), expected, not earlier or earlier["is_partial"]))
        elif expected is None and year:
            volumes += _compare_with_previous_year(item, year, baseline)
        if year and earlier and year["is_count"]:
            distributions += build_distribution_rows(item, year["values"], earlier["values"])
        if year and "unanswered" in year and (share := _compute_unanswered_share(year)) is not None:
            unanswered_shares.append(build_unanswered_row(item, share, _compute_unanswered_share(earlier)))
    shared_years = [year for item, year in profile.items() if item in baseline]
    counts = [
        sum(year[key] for year in years) for years in (shared_years, baseline.values()) for key in ("nulls", "rows")
    ]
    aggregates = {
        "years": [_build_year_row(item, profile[item]) for item in sorted(profile)],
        "volumes": volumes,
        "distributions": distributions,
        "unanswered_shares": unanswered_shares,
        "null_rates": build_null_rate_rows("withheld figures", *counts),
    }
    # Costs and rates can be negative.
    negative_count = sum(year["negatives"] for year in baseline.values() if year["is_count"])
    return Comparison(aggregates, {"baseline_total": baseline_total, "baseline_negative_count": negative_count})


def _build_year_row(item: str, year: Profile) -> Row:
    return {
        "item": item,
        "is_count": year["is_count"],
        "is_partial": year["is_partial"],
        "total": _sum_year(year),
        "row_count": year["rows"],
        "null_count": year["nulls"],
        "negative_count": year["negatives"],
    }


def _compute_unanswered_share(year: Profile | None) -> float | None:
    total = _sum_year(year)
    return year.get("unanswered", 0) / total if year and total >= MIN_CASE_COUNT else None


def _compare_with_previous_year(item: str, year: Profile, baseline: Profile) -> list[Row]:
    series, _, number = item.rpartition(" ")
    previous_total = _sum_year(baseline.get(f"{series} {int(number) - 1}"))
    if year["is_partial"] or year["nulls"] or not year["is_count"] or previous_total < MIN_PREVIOUS_YEAR_VOLUME:
        return []
    return [build_volume_row(f"{item}, against the year before", _sum_year(year), previous_total, may_grow=True)]

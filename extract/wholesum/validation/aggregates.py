"""The rows of the aggregates that the suites run against. They have measurements and baselines, but no bounds."""

from collections.abc import Mapping

from wholesum.validation.records import Row

# A share of fewer cases than this varies too much by chance.
MIN_CASE_COUNT = 100
# So that a change of exactly the tolerance passes, despite floating-point error.
CHANGE_DIGITS = 10
# A rise of one null, with a margin for floating-point error, never fails a small table.
IGNORED_NULL_COUNT = 1.01
AGGREGATE_COLUMNS = {
    "volumes": ("item", "volume", "baseline_volume", "volume_change", "may_grow"),
    "distributions": ("item", "shift"),
    "null_rates": ("item", "row_count", "null_rate", "baseline_null_rate", "null_rate_rise"),
    "unanswered_shares": ("item", "share", "has_baseline", "baseline_share", "share_rise"),
    "ranges": ("item", "out_of_range_share"),
    "types": ("item", "type", "baseline_type"),
    "years": ("item", "is_count", "is_partial", "total", "row_count", "null_count", "negative_count"),
    "nodes": ("item", "node_type", "status", "node_count", "implausible_date_count"),
}
# A failure on a relative column is reported as the figure that it derives from.
REPORTED_COLUMNS = {"volume_change": "volume", "null_rate_rise": "null_rate", "share_rise": "share"}


def convert_bounds(column: str, row: Row, low: float | None, high: float | None) -> tuple[float | None, float | None]:
    """Return the bounds on `column` of `row` as bounds on its entry in REPORTED_COLUMNS."""
    if column == "volume_change":
        if not (baseline := row["baseline_volume"]):
            return 0.0, None
        return low if low is None else baseline * (1 + low), high if high is None else baseline * (1 + high)
    if column not in REPORTED_COLUMNS:
        return low, high
    baseline = row[f"baseline_{REPORTED_COLUMNS[column]}"] or 0.0
    if high is not None and column == "null_rate_rise":
        high = min(max(high, IGNORED_NULL_COUNT / row["row_count"]), 1 - baseline)
    return low if low is None else baseline + low, high if high is None else baseline + high


def build_volume_row(item: str, volume: float, baseline_volume: float | None, may_grow: bool) -> Row:
    """Return a row of `volumes`. `volume_change` is null if `baseline_volume` is None or zero."""
    change = round(volume / baseline_volume - 1, CHANGE_DIGITS) if baseline_volume else None
    return dict(zip(AGGREGATE_COLUMNS["volumes"], (item, volume, baseline_volume, change, may_grow), strict=True))


def build_distribution_rows(item: str, counts: Mapping[str, float], baseline: Mapping[str, float]) -> list[Row]:
    """Return the row of `distributions`, if both sides have MIN_CASE_COUNT cases. `shift` is the total variation."""
    total, baseline_total = sum(counts.values()), sum(baseline.values())
    if min(total, baseline_total) < MIN_CASE_COUNT:
        return []
    keys = sorted({*counts, *baseline})
    distance = sum(abs(counts.get(key, 0) / total - baseline.get(key, 0) / baseline_total) for key in keys)
    return [{"item": item, "shift": round(distance / 2, CHANGE_DIGITS)}]


def build_null_rate_rows(
    item: str, null_count: float, row_count: float, baseline_null_count: float, baseline_row_count: float
) -> list[Row]:
    """Return the row of `null_rates`, if both sides have rows. `null_rate_rise` is null for a rise of one row."""
    if not row_count or not baseline_row_count:
        return []
    rate, baseline_rate = null_count / row_count, baseline_null_count / baseline_row_count
    rise = None if 0 < (rate - baseline_rate) * row_count <= IGNORED_NULL_COUNT else rate - baseline_rate
    values = item, row_count, rate, baseline_rate, rise and round(rise, CHANGE_DIGITS)
    return [dict(zip(AGGREGATE_COLUMNS["null_rates"], values, strict=True))]


def build_unanswered_row(item: str, share: float, baseline_share: float | None) -> Row:
    """Return a row of `unanswered_shares`."""
    rise = None if baseline_share is None else round(share - baseline_share, CHANGE_DIGITS)
    values = item, share, baseline_share is not None, baseline_share, rise
    return dict(zip(AGGREGATE_COLUMNS["unanswered_shares"], values, strict=True))

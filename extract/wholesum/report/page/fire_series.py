"""Published fire values over time. Nothing is added across categories or filters."""

from collections import defaultdict
from typing import Any

from wholesum.database.base import Database
from wholesum.report.page import plots
from wholesum.report.page.blocks import Chart, Figure, format_value

MAX_DISPLAYED_SERIES = 40
COLORS = (plots.BLUE, plots.AMBER, plots.GREEN, plots.RED, plots.PURPLE, "#3fb6cf", "#8c6244", plots.SLATE)
# For other sources, a year with no row may be one in which the category did not exist.
SOURCES_WITHOUT_ZEROS = ("bris",)
FILTERS = [f"{axis}_filter_id" for axis in ("mission_type", "region", "industry", "population")]
SERIES_KEY = ["source_id", "dim_code", "measure_code", *FILTERS]

# By category and period: the value, and whether the period is partial.
Lines = dict[str, dict[Any, tuple[float | None, bool]]]


def build_series_chart(database: Database) -> Chart:
    """Return a view for each of the least filtered series."""
    filter_labels = dict(database.fetch_all("select id, label from fire_data.filters where not is_all"))
    all_series = database.fetch_records(
        f"select series_id, {', '.join(f'years.{column}' for column in SERIES_KEY)}, grain, unit,"
        " count(*) as year_count, dimensions.label as dimension, measures.label as measure"
        " from fire_data.published_years as years"
        " inner join fire_data.dimensions on (years.source_id, years.dim_code)"
        " = (dimensions.source_id, dimensions.dim_code)"
        " inner join fire_data.measures on (years.source_id, years.measure_code)"
        " = (measures.source_id, measures.measure_code)"
        " where grain = 'year' or additive_over like '%time%'"
        " group by 1, 2, 3, 4, 5, 6, 7, 8, grain, unit, dimensions.label, measures.label"
    )
    for series in all_series:
        series["filters"] = [filter_labels[series[column]] for column in FILTERS if series[column] in filter_labels]
    all_series.sort(key=lambda series: (len(series["filters"]), -series["year_count"], series["series_id"]))
    displayed = all_series[:MAX_DISPLAYED_SERIES]
    lines, views = _read_lines(database, [series["series_id"] for series in displayed]), {}
    for series in displayed:
        years = database.fetch_all(
            "select year from fire_data.published_years where series_id = ?", series["series_id"]
        )
        labels = [series["dimension"], series["measure"], *series["filters"]]
        name = f"{series['source_id'].upper()}: {' · '.join(labels)}{' · by month' * (series['grain'] == 'day')}"
        name += f" ({series['series_id']})" * (name in views)
        views[name] = _build_series_figure(series, lines[series["series_id"]], {year for year, in years})
    note = f"Up to {len(COLORS)} of the largest categories. A break is a value that is withheld or was not fetched."
    note += " An open marker is a period that had not ended."
    if len(all_series) > len(displayed):
        note += (
            f" These are the {len(displayed)} broadest of {len(all_series):,} series; `wholesum fire data` gives any."
        )
    return Chart("series", "Series over time", views, note)


def _read_lines(database: Database, series_ids: list[str]) -> dict[str, Lines]:
    lines: dict[str, Lines] = defaultdict(lambda: defaultdict(dict))
    for table, year, month in (
        ("fact_yearly", "facts.year", "0"),
        ("fact_daily", "extract(year from facts.day)", "extract(month from facts.day)"),
    ):
        for series_id, label, code, *period, value, is_partial in database.fetch_all(
            f"select years.series_id, categories.label, facts.cat_code, years.year, cast({month} as integer),"
            " case when count(value) = count(*) then sum(value) end, bool_or(is_partial)"
            f" from fire_data.{table} as facts"
            f" inner join fire_data.published_years as years on facts.slice_id = years.slice_id and {year} = years.year"
            " inner join fire_data.categories on facts.source_id = categories.source_id"
            " and facts.dim_code = categories.dim_code and facts.cat_code = categories.cat_code"
            f" where years.series_id in (null{', ?' * len(series_ids)}) group by 1, 2, 3, 4, 5",
            *series_ids,
        ):
            # Two municipalities can share a name.
            lines[series_id][f"{label}\0{code}"][tuple(period)] = None if value is None else float(value), is_partial
    return lines


def _build_series_figure(series: dict[str, Any], lines: Lines, covered_years: set[int]) -> Figure:
    months = range(1, 13) if series["grain"] == "day" else [0]
    periods = [(year, month) for year in range(min(covered_years), max(covered_years) + 1) for month in months]
    # The months after the last value may be in the future.
    last = max((period for line in lines.values() for period in line), default=periods[-1])
    periods = [period for period in periods if period <= last or not period[1]]
    partial_periods = {period for line in lines.values() for period, (_, is_partial) in line.items() if is_partial}
    x_values = [f"{year}-{month:02d}" if month else year for year, month in periods]
    largest = sorted(lines, key=lambda key: (-sum(abs(value or 0) for value, _ in lines[key].values()), key))
    traces = []
    for key, color in zip(largest, COLORS, strict=False):
        label, absent = key.partition("\0")[0], 0 if series["source_id"] in SOURCES_WITHOUT_ZEROS else None
        values = [lines[key].get(period, [absent if period[0] in covered_years else None])[0] for period in periods]
        traces.append(
            {
                "name": plots.escape_label(label, 40),
                "mode": "lines+markers",
                "x": x_values,
                "y": values,
                "line": {"color": color, "width": 2},
                "marker": {
                    "size": 7,
                    "symbol": ["circle-open" if period in partial_periods else "circle" for period in periods],
                },
                "hovertext": [
                    plots.format_hover_text(label, f"{x}: {format_value(value)}")
                    for x, value in zip(x_values, values, strict=True)
                ],
            }
        )
    by_year = {"tickformat": "d", "dtick": 1 + len(periods) // 10}
    return plots.build_figure(
        traces,
        400,
        xaxis={"showgrid": False} | ({"type": "date"} if series["grain"] == "day" else by_year),
        yaxis={"title": {"text": plots.escape_label(series["unit"])}, "rangemode": "tozero", "fixedrange": True},
    )

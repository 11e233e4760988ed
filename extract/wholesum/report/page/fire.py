"""The fire section. Only the series are read from the marts. The rest is current even while the gate is blocked."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from wholesum.database.base import Database
from wholesum.fire.queries import build_unmapped_query
from wholesum.report.page import plots
from wholesum.report.page.blocks import MAX_DISPLAYED_ROWS, Chart, Figure, Section, Table, format_value
from wholesum.report.page.fire_series import build_series_chart
from wholesum.report.page.reconciliation import STATUS_RANK

MAX_DISPLAYED_SLICES = 240
# Best first. A cell that represents several filters takes the worst.
COVERAGE_COLORS = {
    "missing": plots.PALE,
    "reconciled": plots.GREEN,
    "partly fetched": "#a5d6c7",
    "unverifiable": plots.SLATE,
    "waived": plots.BLUE,
    "over": plots.PURPLE,
    "short": plots.RED,
}
DISPOSITION_COLORS = {
    "published": plots.GREEN,
    "superseded": plots.SLATE,
    "unmapped": plots.AMBER,
    "waived or within bounds": plots.BLUE,
    "unexplained": plots.RED,
}


def build_fire_section(database: Database, built_names: set[str], is_gate_blocked: bool) -> Section:
    """Return the fire charts and tables whose relations are among `built_names`."""
    blocks: list[Table | Chart] = []
    if "fire_coverage" in built_names:
        blocks.append(_build_coverage_chart(database))
    if built_names >= {"int_fire__balances", "fire_reconciliation"}:
        blocks += [_build_disposition_chart(database), _build_unmapped_table(database)]
    if built_names >= {
        "fact_yearly",
        "fact_daily",
        "published_years",
        "categories",
        "dimensions",
        "measures",
        "filters",
    }:
        blocks.append(build_series_chart(database))
    note = "The gate is blocked. Coverage and totals describe unpublished data; series are from the last good build."
    return Section("fire", "Fire statistics", blocks, note=note if is_gate_blocked else "")


def _build_coverage_chart(database: Database) -> Chart:
    cells: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for source, dimension, measure, grain, year, status, count in database.fetch_all(
        "select source_id, dim_code, measure_code, grain, year, status, count(*) from audit.fire_coverage"
        " where source_id in (select source_id from audit.fire_coverage where status != 'missing')"
        " group by 1, 2, 3, 4, 5, 6"
    ):
        cells[f"{source} {dimension} {measure}{' by day' if grain == 'day' else ''}"][year][status] = count
    if not cells:
        return Chart("coverage", "", {})
    planned = {year for row in cells.values() for year in row}
    first = min(year for row in cells.values() for year, counts in row.items() if set(counts) != {"missing"})
    note = (
        "Each year of each planned or loaded series. A cell shows the worst of its filters. Missing means not fetched."
    )
    if min(planned) < first:
        note += f" The plan starts in {min(planned)}, but nothing before {first} is loaded."
    figure = _build_heat_map(dict(sorted(cells.items())), list(range(first, max(planned) + 1)))
    return Chart("coverage", "Slice coverage", {"Coverage": figure}, note)


def _get_cell_level(counts: Counter[str]) -> int:
    statuses = {*counts, "partly fetched"} if counts["missing"] and len(counts) > 1 else set(counts)
    return max(map(list(COVERAGE_COLORS).index, statuses))


def _build_heat_map(cells: dict[str, dict[int, Counter[str]]], years: list[int]) -> Figure:
    levels = [[_get_cell_level(row[year]) if year in row else None for year in years] for row in cells.values()]
    heat_map = {
        "type": "heatmap",
        "x": years,
        "z": levels,
        "zmin": -0.5,
        "zmax": len(COVERAGE_COLORS) - 0.5,
        "colorscale": [
            [(index + end) / len(COVERAGE_COLORS), color]
            for index, color in enumerate(COVERAGE_COLORS.values())
            for end in (0, 1)
        ],
        "hovertext": [
            [
                plots.format_hover_text(
                    f"{name}, {year}", *(f"{n:,} {status}" for status, n in sorted(row.get(year, {}).items()))
                )
                for year in years
            ]
            for name, row in cells.items()
        ],
        "hoverongaps": False,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    # A heat map has no legend of its own, so empty traces provide one.
    square = {"symbol": "square", "size": 12}
    legend = [
        {"x": [None], "y": [None], "name": name, "mode": "markers", "marker": square | {"color": color}}
        for level, (name, color) in enumerate(COVERAGE_COLORS.items())
        if any(level in row for row in levels)
    ]
    fixed = {"showgrid": False, "fixedrange": True}
    labels = {"tickvals": list(range(len(cells))), "ticktext": [plots.escape_label(name, 44) for name in cells]}
    figure = plots.build_figure(
        [heat_map, *legend],
        70 + 24 * len(cells),
        xaxis=fixed | {"tickformat": "d", "dtick": 1 + len(years) // 14, "tickangle": 0},
        meta={"min_width": 220 + 38 * min(len(years), 14)},
        yaxis=fixed | labels | {"autorange": "reversed", "ticksuffix": " "},
    )
    figure["layout"]["legend"] |= {"itemclick": False, "itemdoubleclick": False}
    return figure


def _build_disposition_chart(database: Database) -> Chart:
    slices = database.fetch_records(
        "select subject, unit, api_total, published, superseded, unmapped, count(*) over () as slice_count,"
        ' unexplained - remainder as "waived or within bounds", remainder as unexplained'
        " from intermediate.int_fire__balances inner join ("
        "  select subject_id as slice_id, unexplained as remainder from audit.fire_reconciliation"
        " ) as reconciliation using (slice_id) where api_total is not null"
        f' order by not is_current, {STATUS_RANK}, subject collate "C", slice_id collate "C"'
        f" limit {MAX_DISPLAYED_SLICES}"
    )
    note = "The total that the publisher states for each slice, by disposition. Mismatches come first."
    if slices and slices[0]["slice_count"] > len(slices):
        note += f" These are {len(slices)} of {slices[0]['slice_count']:,}; `audit.fire_reconciliation` has them all."
    views = {name: _build_disposition_figure(page) for name, page in plots.split_into_views(slices, "Slices")}
    return Chart("dispositions", "Disposition of each api_total", views, note)


def _build_disposition_figure(slices: Sequence[dict[str, Any]]) -> Figure:
    """Buckets that exceed their total show as a part left of zero."""
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": disposition,
            "width": 0.32,
            "marker": {"color": color},
            "y": list(range(len(slices))),
            "x": [
                float(100 * row[disposition] / (abs(row["api_total"]) or abs(row["unexplained"]) or 1))
                for row in slices
            ],
            "hovertext": [
                plots.format_hover_text(
                    f"{format_value(row[disposition])} of {format_value(row['api_total'])} {disposition}"
                )
                for row in slices
            ],
        }
        for disposition, color in DISPOSITION_COLORS.items()
        if disposition == "published" or any(row[disposition] for row in slices)
    ]
    labels = [f"{row['subject']}: {format_value(row['api_total'])} {row['unit'] or ''}" for row in slices]
    return plots.build_row_figure(bars, labels, barmode="relative", xaxis={"ticksuffix": "%", "fixedrange": True})


def _build_unmapped_table(database: Database) -> Table:
    rows = database.fetch_all(
        "select buckets.native_key, balances.subject, sum(buckets.value), balances.unit, count(*) over ()"
        f" from ({build_unmapped_query(database)}) as buckets"
        " inner join intermediate.int_fire__balances as balances on buckets.slice_id = balances.slice_id"
        " group by buckets.native_key, balances.slice_id, balances.subject, balances.unit"
        ' order by 3 desc nulls last, buckets.native_key collate "C", balances.slice_id collate "C"'
        f" limit {MAX_DISPLAYED_ROWS}"
    )
    return Table(
        "unmapped",
        "Unmapped buckets",
        ["Label in the response", "Slice", "Value", "Unit"],
        [row[:-1] for row in rows],
        "The catalogs have no mapping for these. `wholesum fire suggest` prints the rows to add.",
        rows[0][-1] if rows else 0,
        "wholesum fire suggest",
    )

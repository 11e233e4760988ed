"""Queries the built fire tables and SQL functions."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database, require_relation
from wholesum.database.quoting import quote_literal
from wholesum.fire.catalog import AXES

FILTER_COLUMNS = [f"{axis}_filter_id" for axis in AXES]
SERIES_COLUMNS = ["source_id", "dim_code", "measure_code", *FILTER_COLUMNS, "grain"]
DATA_COLUMNS = {
    **{"period": "text", "period_start": "date", "period_end": "date"},
    **dict.fromkeys(("cat_code", "label", *FILTER_COLUMNS), "text"),
    **{"value": "double", "value_status": "text", "is_partial": "boolean"},
}
COVERAGE_COLUMNS = {
    **dict.fromkeys((*SERIES_COLUMNS, "status", "slice_id"), "text"),
    **{"api_total": "double", "shortfall": "double", "from_year": "integer", "to_year": "integer"},
}
PERIOD_FORMATS = {"year": "%Y", "quarter": "%Y-Q{}", "month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}


def get_fire_data(
    home: Home,
    source_id: str,
    dim_code: str,
    measure_code: str | None = None,
    *,
    per: str = "year",
    from_date: date | None = None,
    to_date: date | None = None,
    filters: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """Return rows of DATA_COLUMNS. `measure_code` may be omitted if the dimension has only one measure."""
    with connect_database(home) as database:
        require_relation(database, "fire_data", "published_years")
        if measure_code is None:
            measure_codes = database.fetch_all(
                "select distinct measure_code from fire_data.published_years where source_id = ? and dim_code = ?",
                source_id,
                dim_code,
            ) or database.fetch_all("select measure_code from fire_data.measures where source_id = ?", source_id)
            if len(measure_codes) > 1:
                choices = ", ".join(sorted(code for code, in measure_codes))
                raise WholesumError("BAD-QUESTION", f"{source_id} has several measures.", f"Name one: {choices}.")
            measure_code = measure_codes[0][0] if measure_codes else ""
        axis_by_filter = dict(database.fetch_all("select id, axis from fire_data.filters"))
        if unknown_filters := [id for id in filters if id not in axis_by_filter]:
            raise WholesumError("BAD-QUESTION", f"There is no filter {unknown_filters[0]}.", "See fire_data.filters.")
        named_arguments = {"per": per, "from_date": from_date and str(from_date), "to_date": to_date and str(to_date)}
        named_arguments |= {
            axis: ",".join(id for id in dict.fromkeys(filters) if axis_by_filter[id] == axis) for axis in AXES
        }
        arguments = [quote_literal(code) for code in (source_id, dim_code, measure_code)]
        arguments += [f"{name} := {quote_literal(value)}" for name, value in named_arguments.items() if value]
        try:
            rows = database.fetch_records(f"select * from fire_data.get_fire_data({', '.join(arguments)})")
        except WholesumError as error:
            if match := re.search("get_fire_data: (.*)", error.message):
                raise WholesumError("BAD-QUESTION", match[1], "The catalogs are in the schema fire_data.") from None
            raise
    # Sorted here, as the two databases collate text differently.
    rows.sort(key=lambda row: [row[name] for name in ("period_start", *FILTER_COLUMNS, "cat_code")])
    return [{"period": _format_period(row["period_start"], per)} | _convert_figures(row) for row in rows]


def get_coverage(
    home: Home, source_id: str | None = None, from_year: int | None = None, to_year: int | None = None
) -> list[dict[str, Any]]:
    """Return one row for each contiguous range of years that one slice covers, or that is missing."""
    with connect_database(home) as database:
        require_relation(database, "audit", "fire_coverage")
        rows = database.fetch_records(
            "select * from fire_data.probe_slice_coverage(for_source := ?, from_year := ?, to_year := ?)",
            source_id,
            from_year,
            to_year,
        )
    rows.sort(key=lambda row: [row[name] for name in (*SERIES_COLUMNS, "year")])
    ranges = []
    for _, indexed_rows in groupby(
        enumerate(rows), lambda pair: [pair[1]["year"] - pair[0], *map(pair[1].get, (*SERIES_COLUMNS, "slice_id"))]
    ):
        range_rows = [row for _, row in indexed_rows]
        years = {"from_year": range_rows[0]["year"], "to_year": range_rows[-1]["year"]}
        ranges.append(
            {name: value for name, value in _convert_figures(range_rows[0]).items() if name != "year"} | years
        )
    return ranges


def build_unmapped_query(database: Database) -> str:
    """Return a query for the `slice_id`, `native_key`, `cat_code` and `value` of each unmapped bucket and year."""
    table, column = "int_fire__bucket_mappings", "disposition"
    relations = database.list_relations()
    # A project that `wholesum init` copied in release 1 builds this model under its former names.
    if ("intermediate", table) not in relations and ("intermediate", "int_fire__placements") in relations:
        table, column = "int_fire__placements", "fate"
    require_relation(database, "intermediate", table)
    return f"select slice_id, native_key, cat_code, value from intermediate.{table} where {column} = 'unmapped'"


def _format_period(start: date, per: str) -> str:
    return start.strftime(PERIOD_FORMATS[per]).format((start.month + 2) // 3)


def _convert_figures(row: dict[str, Any]) -> dict[str, Any]:
    """Replace each decimal of `row` by an int or, if it has a fraction, a float."""
    for name in ("value", "api_total", "shortfall"):
        if (value := row.get(name)) is not None:
            row[name] = int(value) if value == int(value) else float(value)
    return row

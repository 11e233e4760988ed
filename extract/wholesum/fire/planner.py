"""Plans the requests of an ingest from the catalogs."""

from collections.abc import Sequence
from datetime import date
from itertools import product
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.fire.catalog import AXES, Catalog, Row, is_applicable, is_true
from wholesum.fire.records import Selection
from wholesum.fire.slices import YEARS
from wholesum.fire.sources.bris.parser import SEARCH_DIMENSION

PLAN_COLUMNS = {
    **{"dim_code": "text", "measure_code": "text", "filters": "text[]"},
    **{"grain": "text", "from_year": "integer", "to_year": "integer"},
}


class SliceRequest(NamedTuple):
    """The catalog rows and period of one request. `years` is None for all years that the publisher has."""

    dimension: Row
    measure: Row
    filters: list[Row]
    grain: str
    years: range | None

    def to_json(self) -> dict[str, Any]:
        """Return the entry of this request in the `plan` field of `--json`."""
        return {
            "dim_code": self.dimension["dim_code"],
            "measure_code": self.measure["measure_code"],
            "filters": [row["id"] for row in self.filters if not is_true(row["is_all"])],
            "grain": self.grain,
            "from_year": self.years[0] if self.years and self.years[0] > YEARS[0] else None,
            "to_year": self.years[-1] if self.years else None,
        }

    @property
    def name(self) -> str:
        """The name of this request's response in error messages."""
        summary = self.to_json()
        year = [str(self.years[0])] if self.years and len(self.years) == 1 else []
        words = [self.dimension["source_id"], summary["dim_code"], summary["measure_code"], *summary["filters"], *year]
        return f"The response for {' '.join(words)}"


def plan_requests(catalog: Catalog, source_id: str, selection: Selection, today: date) -> list[SliceRequest]:
    """Return one request for each combination of dimension, measure, filters and period in `selection`."""
    source = catalog.get_source(source_id)
    if source_id not in ("bris", "ssb"):
        raise WholesumError(
            "NO-LIVE-DOWNLOAD",
            f"{source_id} cannot be downloaded: its protocol is not known.",
            "Save the table from its web page, and run `wholesum fire import brask FILE --dim cause`.",
        )
    if selection.daily and not is_true(source["supports_subyear"]):
        raise _make_years_only_error(f"The source {source_id}")
    last_year = min(selection.to_year or today.year, today.year)
    first_year = selection.from_year or last_year
    if not YEARS[0] <= first_year <= last_year:
        problem = f"is after to_year={last_year}" if first_year > last_year else f"is before {YEARS[0]}"
        raise WholesumError("BAD-PERIOD", f"from_year={first_year} {problem}.", "Check --from and --to.")
    dimensions = [catalog.get_dimension(source_id, code) for code in dict.fromkeys(selection.dims)]
    measures = [catalog.get_measure(source_id, code) for code in dict.fromkeys(selection.measures)]
    selected_filters = [catalog.get_filter(source_id, id) for id in dict.fromkeys(selection.filters)]
    _check_filters(selected_filters, dimensions)
    slice_requests = []
    for dimension, measure in product(
        dimensions or _list_planned_rows(catalog, "dimensions", source_id),
        measures or _list_planned_rows(catalog, "measures", source_id),
    ):
        if dimension["native_table"] != measure["native_table"]:
            continue
        if selection.daily and dimensions and not is_true(dimension["supports_subyear"]):
            raise _make_years_only_error(f"The dimension {dimension['dim_code']}")
        filters_by_axis = [_choose_filters(catalog, dimension, axis, selected_filters) for axis in AXES]
        for filters in product(*filters_by_axis):
            _check_filters(filters, [dimension])
            periods = _list_periods(dimension, selection, last_year)
            slice_requests += [SliceRequest(dimension, measure, list(filters), *period) for period in periods]
    if not slice_requests:
        raise WholesumError("NOTHING-PLANNED", "No slice fits that selection.", "Check is_planned in the seeds.")
    return slice_requests


def _list_planned_rows(catalog: Catalog, seed: str, source_id: str) -> list[Row]:
    return [row for row in catalog.list_rows(seed, source_id) if is_true(row["is_planned"])]


def _choose_filters(catalog: Catalog, dimension: Row, axis: str, selected_filters: list[Row]) -> list[Row]:
    rows = [row for row in selected_filters if row["axis"] == axis]
    if not rows and (axis, dimension["native_id"]) == ("mission_type", SEARCH_DIMENSION):
        # Each mission comes with its type, so one request covers all types.
        rows = [row for row in catalog.list_rows("filters", "bris") if row["axis"] == axis and is_true(row["is_all"])]
    rows = rows or [
        row for row in _list_planned_rows(catalog, "filters", dimension["source_id"]) if row["axis"] == axis
    ]
    return [row for row in rows if is_applicable(row, dimension)]


def _list_periods(dimension: Row, selection: Selection, last_year: int) -> list[tuple[str, range | None]]:
    if dimension["source_id"] == "ssb":
        is_bounded = selection.from_year or selection.to_year
        return [("year", range(selection.from_year or YEARS[0], last_year + 1) if is_bounded else None)]
    daily_periods: list[tuple[str, range | None]] = [
        ("day", range(year, year + 1)) for year in range(selection.from_year or last_year, last_year + 1)
    ]
    if dimension["native_id"] == SEARCH_DIMENSION:
        return daily_periods
    # All years at once is the one form that BRIS has been seen to answer, and costs one request.
    return [("year", None), *(daily_periods if selection.daily and is_true(dimension["supports_subyear"]) else [])]


def _check_filters(filters: Sequence[Row], dimensions: list[Row]) -> None:
    for row in filters:
        if not is_true(row["is_all"]) and (not row["native_key"] or row["source_id"] != "bris"):
            raise WholesumError(
                "NO-NATIVE-KEY",
                f"{row['source_id']} cannot be filtered by {row['id']}: its native_key is not known.",
                "For BRIS, copy the id from a request of the web site into native_key in seeds/fire/filters.csv.",
            )
        if dimensions and not any(is_applicable(row, dimension) for dimension in dimensions):
            problem = f"{row['id']} does not apply to {dimensions[0]['dim_code']}."
            raise WholesumError("FILTER-NOT-APPLICABLE", problem, "See applicable_dim_codes in seeds/fire/filters.csv.")


def _make_years_only_error(subject: str) -> WholesumError:
    return WholesumError("YEARS-ONLY", f"{subject} has whole years only (supports_subyear is false).", "Drop --daily.")

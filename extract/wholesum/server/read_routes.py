"""The routes that read. Each opens its own connection, and closes it before it responds."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import ORJSONResponse

from wholesum.api.warehouse import Warehouse
from wholesum.common.home import Home

Source = Literal["bris", "brask", "ssb"]
Period = Literal["year", "quarter", "month", "week", "day"]
Year = Annotated[int | None, Query(ge=1900, le=2999)]


def create_router(home: Home) -> APIRouter:
    """Return the GET routes for `home`."""
    warehouse = Warehouse(home)
    # Each route's `name` sets its OpenAPI operation id, on which generated clients depend.
    router = APIRouter(prefix="/api")

    @router.get("/fire/runs", tags=["fire"], name="fire_runs")
    def list_fire_runs() -> ORJSONResponse:
        """Every fire run, newest first."""
        return _make_response(runs=warehouse.fire.list_runs().to_dicts())

    @router.get("/fire/coverage", tags=["fire"], name="fire_coverage")
    def get_fire_coverage(source: Source | None = None, from_year: Year = None, to_year: Year = None) -> ORJSONResponse:
        """Each planned or loaded slice, as missing, short or reconciled."""
        return _make_response(slices=warehouse.fire.get_coverage(source, from_year, to_year).to_dicts())

    @router.get("/fire/data", tags=["fire"], name="fire_data")
    def get_fire_data(
        source: Source,
        dim: str,
        measure: str | None = None,
        per: Period = "year",
        from_date: Annotated[date | None, Query(alias="from")] = None,
        to_date: Annotated[date | None, Query(alias="to")] = None,
        filters: Annotated[list[str] | None, Query(alias="filter")] = None,
    ) -> ORJSONResponse:
        """The figures of one source, dimension and measure."""
        result = warehouse.fire.get_data(
            source, dim, measure, per=per, from_date=from_date, to_date=to_date, filters=filters or ()
        )
        return _make_response(rows=result.to_dicts())

    @router.get("/law/act", tags=["law"], name="law_act")
    def get_law_act(
        act: str, at: date | None = None, article: str | None = None, notes: bool = False
    ) -> ORJSONResponse:
        """An act, named by URN or as people write it, on a day (default: today)."""
        return _make_response(**warehouse.law.get_state(act, at, article).to_dict(notes))

    return router


def _make_response(**fields: Any) -> ORJSONResponse:
    return ORJSONResponse({"status": "ok", **fields})

"""The `wholesum fire` commands."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from wholesum.api.base import DomainApi, api_method, to_list
from wholesum.api.results import QueryResult
from wholesum.fire.records import (
    InspectionResult,
    LoadResult,
    SavedResponse,
    Selection,
    SuggestionResult,
    UndoResult,
)


class FireApi(DomainApi):
    """Norwegian fire statistics. `source_id` is bris, brask or ssb.

    A failed request, a blocked gate and an alert all raise. `build=False` lands a run without the dbt build.
    """

    @api_method
    def import_response(
        self,
        source_id: str,
        path: str | os.PathLike[str],
        *,
        request: str | os.PathLike[str] | None = None,
        dim: str | None = None,
        measure: str | None = None,
        filters: Sequence[str] = (),
        obtained: date | None = None,
        build: bool = True,
    ) -> LoadResult:
        """Land the file at `path`, saved on `obtained`. BRIS requires its `request` body, and BRASK its `dim`."""
        from wholesum.fire.saved_responses import import_response
        from wholesum.workspace import open_session

        saved = SavedResponse(
            source_id, Path(path), Path(request) if request else None, dim, measure, filters, obtained
        )
        saved.check_options()
        with open_session(self.home) as session:
            return import_response(session, saved, build=build)

    @api_method
    def inspect_response(
        self,
        source_id: str,
        path: str | os.PathLike[str],
        *,
        request: str | os.PathLike[str] | None = None,
        dim: str | None = None,
        measure: str | None = None,
        filters: Sequence[str] = (),
        obtained: date | None = None,
    ) -> InspectionResult:
        """Count the cells and unknown labels of a file that `import_response` takes, or of any JSON-stat table."""
        from wholesum.fire.saved_responses import inspect_response

        saved = SavedResponse(
            source_id, Path(path), Path(request) if request else None, dim, measure, filters, obtained
        )
        saved.check_options()
        return inspect_response(self.home, saved)

    @api_method
    def ingest(
        self,
        source_id: str,
        *,
        dims: Sequence[str] = (),
        measures: Sequence[str] = (),
        filters: Sequence[str] = (),
        from_year: int | None = None,
        to_year: int | None = None,
        daily: bool = False,
        refresh: bool = False,
        build: bool = True,
    ) -> LoadResult:
        """Fetch and land the slices of `plan_ingest`. `refresh` discards the responses of an interrupted ingest."""
        from wholesum.fire.ingest import ingest_source
        from wholesum.workspace import open_session

        selection = Selection(to_list(dims), to_list(measures), to_list(filters), from_year, to_year, daily)
        return ingest_source(self.home, source_id, selection, open_session, build=build, refresh=refresh)

    @api_method
    def plan_ingest(
        self,
        source_id: str,
        *,
        dims: Sequence[str] = (),
        measures: Sequence[str] = (),
        filters: Sequence[str] = (),
        from_year: int | None = None,
        to_year: int | None = None,
        daily: bool = False,
    ) -> QueryResult:
        """List the slices that `ingest` would request. An empty sequence selects the catalog's planned rows."""
        from wholesum.fire.ingest import describe_plan
        from wholesum.fire.planner import PLAN_COLUMNS

        plan = describe_plan(
            self.home,
            source_id,
            Selection(to_list(dims), to_list(measures), to_list(filters), from_year, to_year, daily),
        )
        return QueryResult.from_dicts(PLAN_COLUMNS, plan)

    @api_method
    def undo_run(self, run_id: str, *, build: bool = True) -> UndoResult:
        """Take `run_id` out of the facts or, if it is an undo, restore its run."""
        from wholesum.fire.history import undo_run
        from wholesum.transform.dbt_runner import build_domain
        from wholesum.workspace import open_session

        with open_session(self.home) as session:
            result = undo_run(session, run_id)
            if build:
                result.add_build(build_domain(session, "fire"))
        return result

    @api_method
    def list_runs(self) -> QueryResult:
        """List the imports, ingests and undos, newest first."""
        from wholesum.fire import history

        return QueryResult.from_dicts(history.RUN_COLUMNS, history.list_runs(self.home))

    @api_method
    def get_data(
        self,
        source_id: str,
        dim_code: str,
        measure_code: str | None = None,
        *,
        per: str = "year",
        from_date: date | None = None,
        to_date: date | None = None,
        filters: Sequence[str] = (),
    ) -> QueryResult:
        """Return the figures `per` year, quarter, month, week or day. `measure_code` defaults to the only one."""
        from wholesum.fire import queries

        rows = queries.get_fire_data(
            self.home,
            source_id,
            dim_code,
            measure_code,
            per=per,
            from_date=from_date,
            to_date=to_date,
            filters=to_list(filters),
        )
        return QueryResult.from_dicts(queries.DATA_COLUMNS, rows)

    @api_method
    def get_coverage(
        self, source_id: str | None = None, from_year: int | None = None, to_year: int | None = None
    ) -> QueryResult:
        """Return the status of each planned or loaded range of years, as of the last build."""
        from wholesum.fire import queries

        rows = queries.get_coverage(self.home, source_id, from_year, to_year)
        return QueryResult.from_dicts(queries.COVERAGE_COLUMNS, rows)

    @api_method
    def suggest_categories(self, *, write: bool = False) -> SuggestionResult:
        """Return a seed row for each label that the last build could not map. `write` appends them to the seed."""
        from wholesum.fire.suggestions import suggest_categories

        return suggest_categories(self.home, write)

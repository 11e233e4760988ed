"""Converts the outcomes of Great Expectations to the figures that are stored and shown."""

from itertools import groupby
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from wholesum.validation.aggregates import REPORTED_COLUMNS, convert_bounds
from wholesum.validation.records import Metric, Result, Row

if TYPE_CHECKING:
    from wholesum.validation.expectations import Expectation

MAX_LISTED_PER_CHECK = 12


class ResultCollector:
    """Collects the results of one subject. Expectations of one check on the same figure make one result."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._results: dict[object, Result] = {}

    def add_outcome(self, expectation: "Expectation", outcome: Any, frame: Any, rows: list[Row] | None) -> None:
        """Add the `outcome` of `expectation` on `frame`. `rows` are those of an aggregate, which get a result each."""
        if outcome.exception_info.get("raised_exception"):
            cause = "" if expectation.hides_values else f": {outcome.exception_info['exception_message']}"
            self.warnings.append(
                f"{expectation.label} could not be evaluated, and counts as failed{cause.rstrip('.')}."
            )
        if rows and "unexpected_index_list" in outcome.result:
            self._add_rows(expectation, outcome, frame, rows)
        else:
            check, item = _format_names(expectation)
            metric = Metric(check, item, *_measure_outcome(expectation, outcome))
            self._results[expectation.number] = Result(metric, bool(outcome.success))

    def _add_rows(self, expectation: "Expectation", outcome: Any, frame: Any, rows: list[Row]) -> None:
        arguments, check = expectation.configuration.kwargs, expectation.configuration.meta.get("check")
        column, condition = arguments.get("column", ""), arguments.get("row_condition")
        reported_column, bounds = REPORTED_COLUMNS.get(column, column), _get_bounds(arguments)
        failed_indices = set() if outcome.success else set(outcome.result["unexpected_index_list"])
        for index in (frame.query(condition) if condition else frame).index:
            row, passed = rows[index], index not in failed_indices
            names = (check, row["item"]) if check else _format_names(expectation, f" of {row['item']}")
            if bounds and _is_number(row[reported_column]):
                metric = Metric(*names, row[reported_column], *convert_bounds(column, row, *bounds))
            else:
                metric = Metric(*names, float(passed), low=1)
            key = (check if bounds and check else expectation.number, expectation.aggregate, reported_column, index)
            self._results[key] = _merge_results(self._results.get(key), Result(metric, passed))

    def list_results(self) -> list[Result]:
        """Return the MAX_LISTED_PER_CHECK worst results of each check, and a count of the failures among the rest."""
        used_names: set[str] = set()
        results = []
        for (check, item, *numbers), passed in self._results.values():
            while f"{check}: {item}" in used_names:
                item += "_"
            used_names.add(f"{check}: {item}")
            rounded: list[Any] = [None if number is None else round(float(number), 4) for number in numbers]
            results.append(Result(Metric(check, item, *rounded), passed))
        results.sort(key=lambda result: (result.metric.check, result.passed, -result.metric.excess))
        listed = []
        for check, group in groupby(results, lambda result: result.metric.check):
            ranked = list(group)
            listed += sorted(ranked[:MAX_LISTED_PER_CHECK])
            if rest := ranked[MAX_LISTED_PER_CHECK:]:
                failure_count = float(sum(not result.passed for result in rest))
                metric = Metric(check, f"failures among {len(rest):,} more", failure_count, high=0.0)
                listed.append(Result(metric, not failure_count))
        return listed


def _merge_results(first: Result | None, second: Result) -> Result:
    if first is None:
        return second
    low = max((bound for bound in (first.metric.low, second.metric.low) if bound is not None), default=None)
    high = min((bound for bound in (first.metric.high, second.metric.high) if bound is not None), default=None)
    return Result(first.metric._replace(low=low, high=high), first.passed and second.passed)


def _format_names(expectation: "Expectation", suffix: str = "") -> tuple[str, str]:
    """Return the check and the item. The suite's own words may be names of a restricted dataset."""
    configuration = expectation.configuration
    if expectation.hides_names:
        return configuration.expectation_type, f"item {expectation.number}"
    columns = [
        str(configuration.kwargs[key]) for key in ("column", "column_A", "column_B") if key in configuration.kwargs
    ]
    item = ", ".join(columns or map(str, configuration.kwargs.get("column_list") or ["table"]))
    return (
        configuration.meta.get("check") or configuration.expectation_type,
        (configuration.meta.get("item") or item) + suffix,
    )


def _measure_outcome(expectation: "Expectation", outcome: Any) -> tuple[float, float | None, float | None]:
    """Return the count of unexpected rows, else the observed number, else 1 for success; and its bounds."""
    arguments, result = expectation.configuration.kwargs, outcome.result
    if _is_number(result.get("unexpected_count")):
        evaluated_count = result["element_count"] - (result.get("missing_count") or 0)
        return result["unexpected_count"], None, (1 - (arguments.get("mostly") or 1)) * evaluated_count
    bounds = _get_bounds(arguments)
    may_show = not expectation.hides_values or "row_count" in expectation.configuration.expectation_type
    if bounds and may_show and _is_number(result.get("observed_value")):
        return result["observed_value"], *bounds
    return float(bool(outcome.success)), 1, None


def _get_bounds(arguments: dict[str, Any]) -> tuple[float | None, float | None] | None:
    low, high = (arguments[key] if _is_number(arguments.get(key)) else None for key in ("min_value", "max_value"))
    return None if low is None and high is None else (low, high)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and isfinite(value)

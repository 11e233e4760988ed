"""Runs a subject's suites with Great Expectations, which alone decides what passes."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas
from great_expectations.core import ExpectationConfiguration, ExpectationSuite
from great_expectations.core.batch import Batch, BatchDefinition, IDDict
from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.registry import get_expectation_impl
from great_expectations.validator.validator import Validator

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.registry.disclosure import TextRedactor
from wholesum.validation import batches
from wholesum.validation.records import Comparison, Result, Subject
from wholesum.validation.reporting import ResultCollector
from wholesum.validation.suite_files import Suite, make_suite_error

ROW_EXPECTATION_PREFIXES = ("expect_column_values", "expect_column_pair_values")
HIDDEN_CAUSE = "the cause is omitted, because it may quote personal data"


class Expectation(NamedTuple):
    """A parsed entry of a suite. It runs on `aggregate` or `query`; with neither, its table was dropped."""

    label: str
    number: int
    configuration: ExpectationConfiguration
    aggregate: str | None
    query: str | None
    hides_names: bool
    hides_values: bool


class Outcome(NamedTuple):
    """The listed `results` of one subject. `suite` has its resolved expectations, except those on personal data."""

    results: list[Result]
    suite: ExpectationSuite
    warnings: list[str]


class SuiteRunner:
    """Validates subjects in `database`. `tolerances` are evaluation parameters, which a suite may override."""

    def __init__(self, database: Database, tolerances: Mapping[str, float], redactor: TextRedactor) -> None:
        logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
        self.database, self.tolerances, self.redactor = database, tolerances, redactor

    def run_suites(self, subject: Subject, suites: Sequence[Suite], comparison: Comparison) -> Outcome:
        """Run `suites` on `subject`, with one batch for each aggregate or query. Raise BAD-SUITE for an invalid one."""
        parameters = dict(self.tolerances)
        for suite in suites:
            parameters |= suite.evaluation_parameters
        parameters |= comparison.baselines
        by_batch: defaultdict[tuple[str | None, str | None], list[Expectation]] = defaultdict(list)
        entries = [(suite, *pair) for suite in suites for pair in enumerate(suite.expectations, start=1)]
        for number, (suite, position, entry) in enumerate(entries, start=1):
            label = f"Expectation {position} of {suite.label}"
            expectation = self._parse_expectation(subject, label, number, entry, parameters, comparison)
            by_batch[expectation.aggregate, expectation.query].append(expectation)
        collector = ResultCollector()
        for expectations in by_batch.values():
            self._run_batch(expectations, comparison, collector)
        public = [entry.configuration for batch in by_batch.values() for entry in batch if not entry.hides_values]
        return Outcome(collector.list_results(), ExpectationSuite("run", expectations=public), collector.warnings)

    def _parse_expectation(
        self, subject: Subject, label: str, number: int, entry: Any, parameters: dict[str, Any], comparison: Comparison
    ) -> Expectation:
        try:
            meta = dict(entry.get("meta") or {})
            configuration = ExpectationConfiguration(entry["expectation_type"], dict(entry.get("kwargs") or {}), meta)
            configuration.process_evaluation_parameters(parameters)
            get_expectation_impl(configuration.expectation_type)(configuration)
        # The expectations check their arguments with exceptions of many types.
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}"
            raise make_suite_error(label, f"is invalid: {HIDDEN_CAUSE if subject.hides_names else cause}") from None
        if not all(isinstance(meta.get(key, ""), str) for key in ("aggregate", "query", "check", "item")):
            raise make_suite_error(label, "has an aggregate, query, check or item in `meta` that is not a string")
        if aggregate := meta.get("aggregate"):
            if aggregate not in comparison.aggregates:
                raise make_suite_error(label, f"names no aggregate of these: {', '.join(comparison.aggregates)}")
            return Expectation(label, number, configuration, aggregate, None, False, False)
        query = meta.get("query", "")
        is_restricted = bool(query and self.redactor.find_dataset(query))
        query = query.replace("{table}", f"({subject.table_query})") if query else subject.table_query
        hides_names = subject.hides_names or is_restricted
        return Expectation(label, number, configuration, None, query, hides_names, hides_names or subject.hides_values)

    def _run_batch(self, expectations: list[Expectation], comparison: Comparison, collector: ResultCollector) -> None:
        first = expectations[0]
        rows = comparison.aggregates[first.aggregate] if first.aggregate else None
        if first.aggregate:
            frame = batches.build_aggregate_batch(first.aggregate, rows or [])
            expectations = [
                entry
                for entry in expectations
                if rows or not entry.configuration.expectation_type.startswith(ROW_EXPECTATION_PREFIXES)
            ]
        else:
            frame = self._fetch_batch(expectations)
        # Only an aggregate's rows are identified. No value of a table's row is reported.
        for expectation, outcome in _validate_frame(frame, expectations, "COMPLETE" if rows else "BASIC"):
            collector.add_outcome(expectation, outcome, frame, rows)

    def _fetch_batch(self, expectations: list[Expectation]) -> pandas.DataFrame:
        first = expectations[0]
        if first.query is None:
            return pandas.DataFrame()
        try:
            with self.database.translate_errors():
                configurations = [entry.configuration for entry in expectations]
                return batches.fetch_query_batch(self.database, first.query, configurations)
        except WholesumError as error:
            if error.code == "TOO-LARGE":
                raise WholesumError(error.code, f"{first.label}: {error.message}", error.hint) from None
            cause = HIDDEN_CAUSE if first.hides_values else error.message
            raise make_suite_error(first.label, f"has a query that failed: {cause}") from None


def _validate_frame(
    frame: pandas.DataFrame, expectations: list[Expectation], result_format: str
) -> list[tuple[Expectation, Any]]:
    if not expectations:
        return []
    batch = Batch(frame, batch_definition=BatchDefinition("wholesum", "batches", "batch", IDDict()))
    validator = Validator(PandasExecutionEngine(), batches=[batch])
    validator.metrics_calculator.show_progress_bars = False
    options = {"result_format": result_format, "catch_exceptions": True}
    # The results come back in another order, so `meta` carries the index.
    configurations = [
        ExpectationConfiguration(
            entry.configuration.expectation_type, entry.configuration.kwargs | options, {"n": index}
        )
        for index, entry in enumerate(expectations)
    ]
    outcomes = validator.graph_validate(configurations, runtime_configuration=options)
    outcomes.sort(key=lambda outcome: outcome.expectation_config.meta["n"])
    return list(zip(expectations, outcomes, strict=True))

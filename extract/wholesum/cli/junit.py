"""JUnit XML, which CI systems show as a list of tests."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click

from wholesum.common.errors import WholesumError, to_user_error
from wholesum.common.home import Home

INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _check_report_path(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    """The report is written even when the command fails, so a mistyped `path` could overwrite an input."""
    if path and path.is_file() and not context.resilient_parsing:
        with path.open("rb") as stream:
            if (start := stream.read(200)) and b"<testsuite" not in start:
                raise click.BadParameter(f"{path} is not a JUnit report, and would be overwritten.")
    return path


junit_option: Callable[[Any], Any] = click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_check_report_path,
    help="Also write the results as JUnit XML.",
)


class JUnitCase(NamedTuple):
    """`outcome` is failure, error, skipped, or None for a pass."""

    class_name: str
    name: str
    outcome: str | None = None
    message: str = ""
    seconds: float = 0.0


@contextmanager
def open_junit_report(path: Path | None, suite_name: str) -> Iterator[list[JUnitCase]]:
    """Yield a list of cases, and write it to `path` on exit. An exception of the block is written as an error case."""
    cases: list[JUnitCase] = []
    try:
        yield cases
    except BaseException as error:
        cases.append(JUnitCase(suite_name, "run", "error", to_user_error(error).message))
        raise
    finally:
        if path:
            _write_report(path, suite_name, _redact_cases(cases))


def _redact_cases(cases: Sequence[JUnitCase]) -> list[JUnitCase]:
    """Name by id the cases about a restricted dataset: a dbt node's name or error can contain its keys or values."""
    from wholesum.registry.disclosure import TextRedactor, format_id, format_omission
    from wholesum.registry.projection import read_catalog
    from wholesum.registry.restricted_nodes import find_restricted_nodes
    from wholesum.transform.dbt_runner import get_output_directory

    try:
        home = Home.from_environment()
        redactor = TextRedactor(read_catalog(home))
    except WholesumError as error:
        # Without the registry, no case is known to be free of personal data.
        return [JUnitCase(error.code, "run", "error", error.message)]
    manifest, nodes = get_output_directory(home) / "manifest.json", {}
    if redactor.has_datasets and manifest.exists():
        nodes = find_restricted_nodes(json.loads(manifest.read_bytes()), redactor)
    redacted = []
    for number, case in enumerate(cases, start=1):
        if dataset := nodes.get(f"{case.class_name}.{case.name}") or redactor.find_dataset(case.name):
            case = case._replace(name=f"{format_id(dataset)}, case {number}", message=format_omission(dataset))
        redacted.append(case._replace(message=redactor.redact_message(case.message)))
    return redacted


def _write_report(path: Path, suite_name: str, cases: Sequence[JUnitCase]) -> None:
    from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

    outcome_classes = {"failure": Failure, "error": Error, "skipped": Skipped}
    elements = []
    for case in cases:
        class_name, name, message = (
            INVALID_XML_CHARACTERS.sub("\ufffd", text) for text in (case.class_name, case.name, case.message)
        )
        element = TestCase(name, class_name, round(case.seconds, 3))
        if case.outcome:
            outcome = outcome_classes[case.outcome](message)
            outcome.text = message
            element.result = [outcome]
        elements.append(element)
    suite, report = TestSuite(suite_name), JUnitXml()
    suite.add_testcases(elements)
    report.add_testsuite(suite)
    path.parent.mkdir(parents=True, exist_ok=True)
    report.write(str(path))

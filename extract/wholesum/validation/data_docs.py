"""Writes Data Docs and the resolved suites. The pages show the listed figures, so they have no sample values."""

import json
import re
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from great_expectations import __version__
from great_expectations.core import (
    ExpectationConfiguration,
    ExpectationSuiteValidationResult,
    ExpectationValidationResult,
    RunIdentifier,
)
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view.view import DefaultJinjaView

from wholesum.validation.expectations import Outcome
from wholesum.validation.records import Result

TEMPLATES_DIRECTORY = Path(__file__).with_name("templates")


def write_data_docs(directory: Path, outcomes: Sequence[tuple[str, Outcome]]) -> Path:
    """Replace `directory` with the files of `outcomes`, by subject name, and return the path of the index page."""
    # Not `build_data_docs`: its pages load files from other sites, and its index is empty without them.
    template = DefaultJinjaView(custom_views_directory=str(TEMPLATES_DIRECTORY)).env.get_template("offline_page.j2")
    shutil.rmtree(directory, ignore_errors=True)
    used_names: set[str] = set()
    subjects, written_at = [], datetime.now(UTC)
    for subject_name, (results, suite, _) in outcomes:
        name = suite.expectation_suite_name = _reserve_name(re.sub(r"[^\w.]", "_", subject_name), used_names)
        suite_path = directory.joinpath("expectations", *name.split("."))
        _write_file(suite_path.with_suffix(".json"), json.dumps(suite.to_json_dict(), indent=2))
        page = template.render(title=name, sections=_render_sections(name, results), written_at=written_at)
        _write_file(directory / f"data_docs/validations/{name}.html", page)
        subjects.append((name, len(results), sum(not result.passed for result in results)))
    index_path = directory / "data_docs/index.html"
    _write_file(index_path, template.render(title="Validations", subjects=subjects, written_at=written_at))
    return index_path


def _write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _reserve_name(name: str, used_names: set[str]) -> str:
    while name in used_names:
        name += "_"
    used_names.add(name)
    return name


def _render_sections(name: str, results: list[Result]) -> list[Any]:
    """Return an overview, and a section for each of `results`, failures first."""
    used_names: set[str] = set()
    # The renderer puts names into HTML, Markdown and templates without escaping them.
    by_column = {
        _reserve_name(re.sub(r"[^\w .,:|+-]", "_", result.metric.name), used_names): result for result in results
    }
    outcomes = [
        ExpectationValidationResult(
            passed,
            ExpectationConfiguration(
                "expect_column_max_to_be_between", {"column": column, "min_value": metric.low, "max_value": metric.high}
            ),
            {"observed_value": metric.observed},
        )
        for column, (metric, passed) in by_column.items()
    ]
    passed_count = sum(result.passed for result in results)
    statistics = {
        "evaluated_expectations": len(results),
        "successful_expectations": passed_count,
        "unsuccessful_expectations": len(results) - passed_count,
        "success_percent": 100 * passed_count / len(results) if results else 100,
    }
    meta = {
        "expectation_suite_name": name,
        "run_id": RunIdentifier("validate"),
        "great_expectations_version": __version__,
    }
    outcome = ExpectationSuiteValidationResult(passed_count == len(results), outcomes, None, statistics, meta)
    overview, *sections = ValidationResultsPageRenderer().render(outcome).to_json_dict()["sections"]
    # The other blocks link to pages that are not written, or need scripts.
    overview["content_blocks"] = [
        block for block in overview["content_blocks"] if block["content_block_type"] == "table"
    ]
    return [overview, *sorted(sections, key=lambda section: by_column[section["section_name"]].passed)]

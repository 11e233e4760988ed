"""The `wholesum validate` command."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wholesum.api.results import CommandResult, QueryResult
from wholesum.common.errors import WholesumError, make_usage_error
from wholesum.common.home import Home

SUBJECT_COLUMNS = {"subject": "text", "checks": "bigint", "failed": "bigint", "status": "text"}
RESULT_COLUMNS = {
    **dict.fromkeys(("subject", "check", "item"), "text"),
    **dict.fromkeys(("observed", "low", "high"), "double"),
    "passed": "boolean",
}


@dataclass
class ValidationResult(CommandResult):
    """`subjects` has the status of each subject, `results` each listed figure, and `data_docs` the index page."""

    subjects: QueryResult
    results: QueryResult
    data_docs: Path

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {
            "subjects": self.subjects.to_dicts(),
            "results": self.results.to_dicts(),
            "data_docs": str(self.data_docs),
        }


def run_validation(home: Home, subjects: Sequence[str], accept: bool, reason: str | None) -> ValidationResult:
    """Validate `subjects`, or all. The result has a VALIDATION-FAILED error for each subject that fails."""
    from wholesum.validation.validate import validate_subjects
    from wholesum.workspace import open_session

    if reason is not None and not accept:
        raise make_usage_error("--reason goes with --accept.")
    with open_session(home) as session:
        validation = validate_subjects(session, subjects, (reason or "") if accept else None)
    subject_rows, errors = [], []
    for record in validation.records:
        failed = [result.metric for result in record.results if not result.passed]
        is_accepted = record.subject in validation.accepted
        status = "failed" if failed else "accepted" if is_accepted else "passed"
        subject_rows.append((record.subject, len(record.results), len(failed), status))
        if failed:
            lines = "".join(f"\n  {metric.name} is {metric.describe()}" for metric in failed)
            command = f'wholesum validate {shlex.quote(record.subject)} --accept --reason "..."'
            hint = f"Fix the data or, if it is right, run `{command}`."
            if is_accepted:
                hint = "These expectations do not depend on the baseline. Fix the data, or edit the suite."
            errors.append(WholesumError("VALIDATION-FAILED", f"{record.subject} failed validation:{lines}", hint))
    result_rows = [
        (record.subject, metric.check, metric.item, metric.observed, metric.low, metric.high, passed)
        for record in validation.records
        for metric, passed in record.results
    ]
    tables = QueryResult(SUBJECT_COLUMNS, subject_rows), QueryResult(RESULT_COLUMNS, result_rows)
    return ValidationResult(*tables, validation.data_docs, errors=errors, warnings=validation.warnings)

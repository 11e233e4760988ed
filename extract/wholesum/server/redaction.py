"""Keeps the names of restricted datasets out of HTTP responses."""

from typing import Any

from wholesum.common.home import Home
from wholesum.landing.journal import Journal
from wholesum.registry.datasets import Catalog
from wholesum.registry.disclosure import TextRedactor, format_omission


def redact_response(home: Home, result: dict[str, Any]) -> dict[str, Any]:
    """Return a command's `--json` result without the errors and warnings that name a restricted dataset.

    Any writing command can have those, because it first replays the runs that the database lacks.
    """
    redactor = TextRedactor(Catalog(Journal(home.journal_path)))
    errors = []
    for error in result["errors"]:
        if dataset := redactor.find_dataset(f"{error['message']} {error['hint']}"):
            error = error | {"message": format_omission(dataset), "hint": "Run `wholesum status` to see it."}
        errors.append(error)
    return result | {"errors": errors, "warnings": list(map(redactor.redact_message, result["warnings"]))}

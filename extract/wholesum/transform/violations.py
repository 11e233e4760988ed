"""Reads the violations of the gates as errors and warnings."""

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database


def read_violations(database: Database, domain: str | None = None) -> tuple[list[WholesumError], list[str]]:
    """Return the errors and the warnings of `domain`, or of all domains if it is None."""
    errors, warnings = [], []
    for rule, severity, message, hint in database.fetch_all(
        "select rule, severity, message, hint from audit.violations"
        " where domain = coalesce(?, domain) order by domain, rule, subject_id",
        domain,
    ):
        if severity == "error":
            errors.append(WholesumError(rule.upper().replace("_", "-"), message, hint))
        else:
            warnings.append(f"{message} {hint}")
    return errors, warnings

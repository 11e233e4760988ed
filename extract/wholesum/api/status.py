"""The result of `Warehouse.get_status`, and the order of its checks."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wholesum.api.base import translate_os_errors
from wholesum.api.results import QueryResult
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.results import CommandResult
from wholesum.status.health import Status, get_database_lags, read_status

RECONCILIATION_COLUMNS = {"domain": "text", "status": "text", "proofs": "bigint"}


class CheckCounts(NamedTuple):
    """How many archive objects or tables were checked, and how many of them are damaged or missing."""

    checked: int
    damaged: int


@dataclass
class StatusResult(CommandResult):
    """`reconciliation` counts the rows of audit.reconciliation by domain and status.

    `archive`, `contents` and `runs_behind` (by target) are set by `verify=True`. `contents` stays None if the tables
    could not be compared.
    """

    home: Home
    run_count: int
    is_demo: bool
    reconciliation: QueryResult
    archive: CheckCounts | None = None
    contents: CheckCounts | None = None
    runs_behind: dict[str, int] = field(default_factory=dict)

    @property
    def is_healthy(self) -> bool:
        """Whether there are no errors."""
        return not self.errors

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `wholesum status`."""
        fields: dict[str, Any] = {}
        if self.archive:
            contents = self.contents or CheckCounts(0, 0)
            fields = {
                "archive": {"objects": self.archive.checked, "damaged": self.archive.damaged},
                "runs_behind": self.runs_behind,
                "contents": {"tables": contents.checked, "damaged": contents.damaged},
            }
        return fields | {
            "whole": self.is_healthy,
            "home": str(self.home.path),
            "target": self.home.target,
            "runs": self.run_count,
            "proofs": self.reconciliation.to_dicts(),
        }


def check_status(home: Home, verify: bool) -> StatusResult:
    """Check `home`. With `verify`, also check its archive and then the contents of its tables."""
    status = read_status(home)
    reconciliation = QueryResult.from_dicts(RECONCILIATION_COLUMNS, status.reconciliation)
    result = StatusResult(
        home, status.run_count, status.is_demo, reconciliation, errors=status.errors, warnings=status.warnings
    )
    if verify:
        try:
            with translate_os_errors():
                _verify_warehouse(result, status)
        except WholesumError as error:
            result.errors.append(error)
    return result


def _verify_warehouse(result: StatusResult, status: Status) -> None:
    from wholesum.status.archive_check import check_archive
    from wholesum.status.verification.contents import verify_contents

    object_count, archive_errors = check_archive(result.home)
    result.errors += archive_errors
    result.archive = CheckCounts(object_count, len(archive_errors))
    result.runs_behind = get_database_lags(result.home)
    if status.is_comparable and not archive_errors:
        verification = verify_contents(result.home)
        reported = {error.message for error in result.errors}
        result.errors += [error for error in verification.errors if error.message not in reported]
        result.warnings = [warning for warning in result.warnings if warning not in status.outdated_warnings]
        result.warnings += verification.warnings
        result.contents = CheckCounts(verification.table_count, len(verification.errors))
    elif result.errors:
        result.warnings.append("Table contents were not compared. Resolve the errors, then run the same command again.")

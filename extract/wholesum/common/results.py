"""The base class of the results that commands return."""

import copy
from dataclasses import dataclass, field
from typing import Any, Protocol

from wholesum.common.errors import WholesumError


class PersonalDataWarning(str):
    """The text of a warning that the CLI prints however many others there are."""


class Diagnostics(Protocol):
    """The part of a `transform.dbt_runner.BuildResult` that a command reports."""

    @property
    def errors(self) -> list[WholesumError]:
        """The failures."""

    @property
    def warnings(self) -> list[str]:
        """The messages that do not fail the command."""


@dataclass(kw_only=True)
class CommandResult:
    """The base class of results that can have warnings, or can partly fail.

    A method whose result has `errors` raises the first, with the result as the exception's `result` attribute.
    """

    errors: list[WholesumError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_build(self, build: Diagnostics) -> None:
        """Add the errors and warnings of a dbt invocation."""
        self.errors += build.errors
        self.warnings += build.warnings

    def raise_for_errors(self) -> None:
        """Raise the first of `errors`, if there is one."""
        if self.errors:
            # A copy, so that this result does not refer to an error that refers to this result.
            error = copy.copy(self.errors[0])
            error.result = self
            if len(self.errors) > 1:
                error.add_note(f"This is the first of {len(self.errors)} errors. The `errors` attribute lists them.")
            raise error

    def to_dict(self) -> dict[str, Any]:
        """Return the command's own --json fields, without `errors` and `warnings`."""
        return {}

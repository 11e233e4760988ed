"""The options and results of the fire commands. Importing this module imports no parser or database driver."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError, make_usage_error
from wholesum.common.results import CommandResult

# The options of a saved response that apply to each source. The first is required, except for SSB.
SAVED_RESPONSE_OPTIONS = {"bris": ("request",), "brask": ("dim", "measure", "filters"), "ssb": ("dim",)}


class Selection(NamedTuple):
    """The options of `fire ingest`. An empty sequence selects the catalog's planned rows."""

    dims: Sequence[str] = ()
    measures: Sequence[str] = ()
    filters: Sequence[str] = ()
    from_year: int | None = None
    to_year: int | None = None
    daily: bool = False


class SavedResponse(NamedTuple):
    """A saved file and the metadata that it lacks. BRIS requires `request`, and BRASK requires `dim`."""

    source_id: str
    path: Path
    request: Path | None = None
    dim: str | None = None
    measure: str | None = None
    filters: Sequence[str] = ()
    obtained: date | None = None

    def check_options(self) -> None:
        """Raise a usage error unless the options fit `source_id`."""
        if self.source_id not in SAVED_RESPONSE_OPTIONS:
            raise make_usage_error(f"There is no source {self.source_id}.", "Give bris, brask or ssb.")
        allowed_names = SAVED_RESPONSE_OPTIONS[self.source_id]
        options = {"request": self.request, "dim": self.dim, "measure": self.measure, "filters": self.filters}
        for name, value in options.items():
            if value and name not in allowed_names:
                message = f"--{name.removesuffix('s')} does not apply to {self.source_id}."
                raise make_usage_error(message)
        if self.source_id != "ssb" and not options[allowed_names[0]]:
            message = f"A file from {self.source_id} does not include its request."
            raise make_usage_error(message, f"Give --{allowed_names[0]}.")
        if self.obtained and self.obtained > date.today():
            raise make_usage_error("--obtained is in the future.")


class Balance(NamedTuple):
    """How a build accounts for the total of one slice. `is_current` is false if newer slices cover all its years."""

    subject: str
    status: str
    is_current: bool
    published: float
    superseded: float
    unmapped: float
    unexplained: float | None

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {
            "subject": self.subject,
            "status": self.status,
            "is_current": self.is_current,
            "published": self.published,
            "superseded": self.superseded,
            "unmapped": self.unmapped,
            "unexplained": self.unexplained,
        }


@dataclass
class SliceResult:
    """One landed slice. `balance` is None without a build."""

    slice_id: str
    api_total: float | None
    bucket_count: int
    balance: Balance | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        fields = {"slice_id": self.slice_id, "api_total": self.api_total, "bucket_count": self.bucket_count}
        return fields | (self.balance.to_dict() if self.balance else {})


@dataclass
class LoadResult(CommandResult):
    """The result of an import or ingest. If `is_repeat`, nothing was new and `run_id` is the existing run."""

    run_id: str | None
    source_id: str
    is_repeat: bool
    progress: float
    slices: list[SliceResult]
    is_blocked: bool = False
    request_count: int | None = None
    # Each alert is also in `errors`.
    alerts: list[WholesumError] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {
            "run_id": self.run_id,
            "source_id": self.source_id,
            "is_repeat": self.is_repeat,
            "progress": self.progress,
            "slices": [slice_.to_dict() for slice_ in self.slices],
            "is_held_back": self.is_blocked,
            "alerts": [alert.to_dict() for alert in self.alerts],
            **({} if self.request_count is None else {"request_count": self.request_count}),
        }


@dataclass
class UndoResult(CommandResult):
    """The result of an undo. `run_id` is None if `target_run_id` was already in the requested state."""

    run_id: str | None
    source_id: str
    target_run_id: str
    is_undone: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {
            "run_id": self.run_id,
            "source_id": self.source_id,
            "target_run_id": self.target_run_id,
            "is_undone": self.is_undone,
        }


@dataclass
class InspectionResult(CommandResult):
    """The counts of a saved file. `unmapped` has its keys with no category, and `datasets` its JSON-stat tables."""

    cells: int
    numeric_cells: int
    sum: float
    api_total: float | None
    slice_count: int
    unmapped: list[dict[str, Any]]
    datasets: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {
            "cells": self.cells,
            "numeric_cells": self.numeric_cells,
            "sum": self.sum,
            "api_total": self.api_total,
            "slice_count": self.slice_count,
            "unmapped": self.unmapped,
            "datasets": self.datasets,
        }


class SuggestionResult(NamedTuple):
    """New categories for the seed at `seed_path`. `seed_lines` has them as CSV, in the format of that file."""

    suggestions: list[dict[str, Any]]
    seed_path: Path
    seed_lines: str
    is_written: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the `--json` fields."""
        return {"suggestions": self.suggestions, "seed": str(self.seed_path), "written": self.is_written}

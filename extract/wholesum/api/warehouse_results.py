"""The results of the commands that span all domains."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholesum.api.results import QueryResult
from wholesum.common.home import Home
from wholesum.common.results import CommandResult

if TYPE_CHECKING:
    from wholesum.status.reader_changes import DatasetChange
    from wholesum.transform.dbt_runner import NodeResult


@dataclass
class DbtBuildResult(CommandResult):
    """`nodes` has the `unique_id`, `status`, `message` and `seconds` of each model, seed and test."""

    nodes: list["NodeResult"] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the number of nodes by status."""
        return {"nodes": dict(Counter(node.status for node in self.nodes))}


@dataclass
class RebuildResult(CommandResult):
    """`run_count` counts the completed runs in the journal. `changed_datasets` got other columns or values."""

    run_count: int = 0
    changed_datasets: list["DatasetChange"] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `wholesum rebuild`."""
        return {"runs": self.run_count, "changed_datasets": [change.to_dict() for change in self.changed_datasets]}


@dataclass
class DemoResult(CommandResult):
    """`Warehouse(result.home)` opens the demo. `reconciliation` has the rows of its audit.reconciliation."""

    home: Home
    reconciliation: QueryResult

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point the CLI and dbt at the demo."""
        return {"WHOLESUM_HOME": str(self.home.path)} if self.home.target == "duckdb" else self.home.environment

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `wholesum demo`."""
        return {"invented": True, "environment": self.environment, "reconciliation": self.reconciliation.to_dicts()}


@dataclass
class OutputResult(CommandResult):
    """`path` is the absolute path of what was written."""

    path: Path

    def to_dict(self) -> dict[str, Any]:
        """Return the path as a --json field."""
        return {"path": str(self.path)}

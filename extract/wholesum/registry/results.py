"""What the `files` commands return. Each `to_dict` gives the --json fields, whose names are a public interface."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.results import CommandResult
from wholesum.registry.model import ReconciliationResult

# The columns of app.data_sources in --json order, with their types. Each is an attribute of `DatasetRecord`.
DATASET_COLUMNS = {
    "id": "text",
    "filename": "text",
    "original_filename": "text",
    "content_type": "text",
    "size_bytes": "bigint",
    "file_hash": "text",
    "source_type": "text",
    "source_url": "text",
    "part": "text",
    "schema_name": "text",
    "table_name": "text",
    "description": "text",
    "created_by": "text",
    "owner": "text",
    "owner_id": "text",
    "owner_type": "text",
    "row_count": "bigint",
    "status": "text",
    "error_message": "text",
    "has_pii": "boolean",
    "pii_status": "text",
    "created_at": "timestamp",
    "updated_at": "timestamp",
    "updated_by": "text",
    "run_id": "text",
}


@dataclass(frozen=True)
class DatasetRecord:
    """A row of app.data_sources. Times are in UTC."""

    id: str
    filename: str
    original_filename: str
    content_type: str
    size_bytes: int
    file_hash: str | None
    source_type: str
    source_url: str | None
    part: str | None
    schema_name: str
    table_name: str
    description: str | None
    created_by: str
    owner: str | None
    owner_id: str
    owner_type: str
    row_count: int | None
    status: str
    error_message: str | None
    has_pii: bool
    pii_status: str
    created_at: datetime
    updated_at: datetime
    updated_by: str
    run_id: str

    @property
    def label(self) -> str:
        """`schema.table (id)`, for messages."""
        return f"{self.schema_name}.{self.table_name} ({self.id})"

    def to_dict(self) -> dict[str, Any]:
        """Return the value of each of `DATASET_COLUMNS`."""
        return {column: getattr(self, column) for column in DATASET_COLUMNS}


class LoadedDataset(NamedTuple):
    """A dataset that a call has loaded. `dbt_directory` is where it was declared as a dbt source, if requested."""

    dataset: DatasetRecord
    skipped_row_count: int
    dbt_directory: Path | None = None


@dataclass
class AddResult(CommandResult):
    """`datasets` has the row of each input: the new dataset, the failed one, or the one that it duplicates."""

    datasets: list[DatasetRecord] = field(default_factory=list)
    loaded: list[LoadedDataset] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files add`."""
        return {"datasets": [dataset.to_dict() for dataset in self.datasets]}


@dataclass
class AddLayerResult(AddResult):
    """`has_changed` is False if the load failed, or a refresh found the same features."""

    has_changed: bool = False
    dbt_directory: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files add-wfs`."""
        return super().to_dict() | {"changed": self.has_changed}


class Review(NamedTuple):
    """Who allowed a dataset to be exported, when and why."""

    user_name: str
    reviewed_at: datetime
    reason: str


@dataclass
class DatasetDetails(CommandResult):
    """A dataset's metadata, with no values. `columns` maps names to SQL types. A finding is (column, kind, count)."""

    dataset: DatasetRecord
    user_name: str
    group_name: str | None
    columns: dict[str, str]
    reconciliations: list[ReconciliationResult]
    findings: list[tuple[str, str, int]]
    reviews: list[Review]
    notes: list[str]
    dbt_directory: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files show`."""
        return {
            "dataset": self.dataset.to_dict() | {"user_name": self.user_name, "group_name": self.group_name},
            "columns": [{"name": name, "type": sql_type} for name, sql_type in self.columns.items()],
            "reconciliation": [reconciliation.to_dict() for reconciliation in self.reconciliations],
            "findings": [{"column": column, "kind": kind, "count": count} for column, kind, count in self.findings],
            "reviews": [
                {"user": review.user_name, "at": review.reviewed_at, "reason": review.reason} for review in self.reviews
            ],
            "notes": self.notes,
        }


@dataclass
class ReviewResult(CommandResult):
    """`has_changed` is False if the dataset could already be exported and nothing was withheld."""

    dataset: DatasetRecord
    has_changed: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files review`."""
        return {"datasets": [self.dataset.to_dict()]}


@dataclass
class PushResult(CommandResult):
    """`row_counts` is by `schema.table`, as counted on `server`."""

    dataset: DatasetRecord
    server: str
    row_counts: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files push`."""
        return {"datasets": [self.dataset.to_dict()], "server": self.server, "row_counts": self.row_counts}


@dataclass
class RemoveResult(CommandResult):
    """`datasets` has the rows that app.data_sources had for the removed datasets."""

    datasets: list[DatasetRecord]
    is_purged: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `files remove`."""
        return {"removed": [dataset.id for dataset in self.datasets], "purged": self.is_purged}

"""What a domain passes to the registry. All of it is written to the journal, so none of it may hold a data value."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database

# The column of a finding in the headers or keys themselves.
COLUMN_NAMES = "(column names)"
# Increment it when the scan finds more. A dataset that a lower version found clear is scanned again before an export.
SCANNER_VERSION = 2
CELLS_UNIT = "cells"
# No dataset's name has two consecutive underscores.
SKIPPED_SUFFIX = "__skipped"
# With `SKIPPED_SUFFIX`, this is PostgreSQL's limit of 63 bytes.
MAX_SKIPPED_PREFIX_BYTES = 54

Mode = Literal["create", "append", "replace"]


def get_skipped_relation(relation: tuple[str, str]) -> tuple[str, str]:
    """Return the table that has the cells of the rows that the load of `relation` skipped, if it skipped any."""
    schema, name = relation
    if len(encoded := name.encode()) > MAX_SKIPPED_PREFIX_BYTES:
        digest = hashlib.sha256(encoded).hexdigest()[:8]
        name = f"{encoded[: MAX_SKIPPED_PREFIX_BYTES - len(digest) - 1].decode(errors='ignore')}_{digest}"
    return schema, name + SKIPPED_SUFFIX


class Source(NamedTuple):
    """One input, which becomes one row of app.data_sources.

    `file_hash` is its archive object. `part` distinguishes the datasets of one file, such as a workbook's sheets.
    `source_url` must not contain credentials.
    """

    original_filename: str
    content_type: str
    size_bytes: int
    file_hash: str | None
    source_type: Literal["file", "wfs"] = "file"
    source_url: str | None = None
    part: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields under their keys in the journal."""
        return {
            "original_filename": self.original_filename,
            "content_type": self.content_type,
            "size_bytes": self.size_bytes,
            "file_hash": self.file_hash,
            "source_type": self.source_type,
            "source_url": self.source_url,
            "part": self.part,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Source":
        """Read the keys of `to_dict` from `stored`."""
        return cls(
            original_filename=stored["original_filename"],
            content_type=stored["content_type"],
            size_bytes=stored["size_bytes"],
            file_hash=stored["file_hash"],
            source_type=stored["source_type"],
            source_url=stored["source_url"],
            part=stored["part"],
        )


class Plan(NamedTuple):
    """What is known about a load before its inputs are parsed.

    Mode `create` needs an unused relation name. `append` adds datasets to those of the relation, which are then
    removed and pushed together. `replace` supersedes them all, with new ids and no review.
    """

    sources: Sequence[Source]
    schema_name: str
    table_name: str
    mode: Mode = "create"
    description: str | None = None
    # The owning group. Without one, the user owns the dataset.
    group: str | None = None

    @property
    def relation(self) -> tuple[str, str]:
        """The schema and the table."""
        return self.schema_name, self.table_name

    @classmethod
    def from_payload(cls, stored: Mapping[str, Any]) -> "Plan":
        """Read the `registry` key of a run's payload."""
        first, sources = stored["datasets"][0], [Source.from_dict(dataset) for dataset in stored["datasets"]]
        return cls(
            sources,
            first["schema_name"],
            first["table_name"],
            stored["mode"],
            first["description"],
            first["group_name"],
        )


class ReconciliationResult(NamedTuple):
    """One row of audit.reconciliation. It is reconciled if expected = landed + explained."""

    unit: str
    expected: int | None
    landed: int
    explained: int = 0
    detail: str | None = None

    def check(self) -> None:
        """Raise NOT-RECONCILED if `expected` is known, and differs from `landed` + `explained`."""
        if self.expected not in (None, self.landed + self.explained):
            raise WholesumError(
                "NOT-RECONCILED",
                f"The input has {self.expected:,} {self.unit}, but {self.landed:,} were loaded and"
                f" {self.explained:,} reported as skipped.",
                "Nothing was landed. If the table has a trigger or rule, remove it; otherwise report this as a bug.",
            )

    def to_list(self) -> list[Any]:
        """Return the journal's format."""
        return [self.unit, self.expected, self.landed, self.explained, self.detail]

    @classmethod
    def from_list(cls, stored: Sequence[Any]) -> "ReconciliationResult":
        """Read the format of `to_list`."""
        unit, expected, landed, explained, detail = stored
        return cls(unit=unit, expected=expected, landed=landed, explained=explained, detail=detail)

    def to_dict(self) -> dict[str, Any]:
        """Return the columns of raw_registry.proofs, which are also the --json fields."""
        return dict(zip(("unit", "expected", "landed", "explained", "detail"), self.to_list(), strict=True))


class Owned(NamedTuple):
    """The relations that `files remove` drops. A dataset whose table names come from the data owns entire schemas."""

    tables: Sequence[tuple[str, str]] = ()
    schemas: Sequence[str] = ()
    # Files under the home in which release 1 listed the artifacts that it wrote elsewhere.
    listings: Sequence[str] = ()

    def to_list(self) -> list[Any]:
        """Return the journal's format."""
        return [[[schema, name] for schema, name in self.tables], list(self.schemas), list(self.listings)]

    @classmethod
    def from_list(cls, stored: Sequence[Any]) -> "Owned":
        """Read the format of `to_list`."""
        tables, schemas, listings = stored
        return cls(tables=[(schema, name) for schema, name in tables], schemas=schemas, listings=listings)


@dataclass(kw_only=True)
class ParsedInput(ABC):
    """The result of parsing and scanning the inputs of one run, with the domain's SQL around the load of its rows."""

    # One for each of the plan's sources.
    row_counts: Sequence[int]
    # The scanner's (column, kind, count), or None if nothing was scanned. A replay keeps the first run's findings.
    findings: Sequence[tuple[str, str, int]] | None
    owned: Owned
    warnings: Sequence[str] = ()
    # The headers of a single table, in column order, so that findings can be shown by column number.
    column_labels: Sequence[str] = ()
    # Counted while parsing. They are journaled only if the export policy withholds the run.
    reconciliations: Sequence[ReconciliationResult] = ()

    def prepare_tables(self, database: Database) -> None:  # noqa: B027
        """Run SQL in the load's transaction, before its rows. With mode `replace`, the tables may not exist."""

    @abstractmethod
    def reconcile(self, database: Database) -> Sequence[ReconciliationResult]:
        """Compare the input's counts with the rows in `database`, after the load and in its transaction."""

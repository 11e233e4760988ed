"""The results of the `json` commands."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholesum.common.results import CommandResult

if TYPE_CHECKING:
    from wholesum.json_tables.artifacts import LoadArtifacts, WrapperArtifacts
    from wholesum.json_tables.views.package import WrapperPackage
    from wholesum.registry.datasets import Dataset


@dataclass
class JsonIngestResult(CommandResult):
    """A loaded family. `datasets` and the counts are this load's, so they are empty if it added nothing.

    `artifacts`, `wrapper`, `dbt_directory` and `exasol_dsn` are None unless their step was requested and completed.
    """

    name: str
    inputs: list[Path]
    source_schema: str
    root_table: str
    table_count: int
    record_count: int
    value_count: int
    is_verified: bool
    datasets: "list[Dataset]" = field(repr=False)
    artifacts: "LoadArtifacts | None" = None
    wrapper: "WrapperArtifacts | None" = None
    dbt_directory: Path | None = None
    exasol_dsn: str | None = None
    exasol_schema: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields of the table-family contract, with the counts and datasets."""
        fields: dict[str, Any] = {
            "input": str(self.inputs[0]),
            "inputs": list(map(str, self.inputs)),
            "name": self.name,
            "sourceSchema": self.source_schema,
            "rootTable": self.root_table,
            "tableCount": self.table_count,
            "recordCount": self.record_count,
            "valueCount": self.value_count,
            "verified": self.is_verified,
            "datasets": [dataset.to_row() for dataset in self.datasets],
        }
        if self.wrapper:
            fields |= _serialize_wrapper(self.wrapper) | {"exasol": None}
        if artifacts := self.artifacts:
            paths = {
                "sourceManifest": artifacts.source_manifest and str(artifacts.source_manifest),
                "outputDir": str(artifacts.output_directory),
            }
            fields |= {"artifactDir": str(artifacts.artifact_directory), "artifactFiles": paths}
            # A wrapper package has the absolute path of the source manifest.
            fields["artifacts"] = paths | fields.get("artifacts", {})
            fields["artifacts"]["parquetFiles"] = list(map(str, artifacts.parquet_files))
        if self.dbt_directory:
            fields["dbtFolder"] = str(self.dbt_directory)
        if self.exasol_dsn:
            fields["exasol"] = {"dsn": self.exasol_dsn, "sourceSchema": self.exasol_schema, "sourceSchemaEnsured": True}
        return fields


@dataclass
class JsonWrapResult(CommandResult):
    """The installed and validated views of a family."""

    wrapper: "WrapperArtifacts"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields of the table-family contract."""
        return _serialize_wrapper(self.wrapper)


@dataclass
class JsonPackageResult(CommandResult):
    """A wrapper package, as its files describe it."""

    package: "WrapperPackage"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields of the table-family contract."""
        return self.package.to_dict() | {"description": self.package.description}


@dataclass
class JsonExportResult(CommandResult):
    """An export. `output` is None if the records were written to a stream."""

    record_count: int
    output: Path | None

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields."""
        return {"recordCount": self.record_count, "output": self.output and str(self.output)}


def _serialize_wrapper(wrapper: "WrapperArtifacts") -> dict[str, Any]:
    return wrapper.package.to_dict() | {
        "workflowName": wrapper.family_name,
        "runArtifactDir": str(wrapper.directory),
        "validatedInstalled": True,
        "validation": {"objectCount": wrapper.relation_count, "recordCount": wrapper.record_count},
    }

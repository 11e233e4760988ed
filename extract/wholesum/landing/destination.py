"""Wholesum's dlt destination: `dlt.pipeline(destination="wholesum.landing.destination")`.

dlt's own destinations commit file by file, load Parquet by position or not at all, and record a load whose jobs
failed. This one loads by column name inside the run's transaction, so a package is loaded completely or not at all.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from dlt.common.configuration import configspec
from dlt.common.configuration.container import Container
from dlt.common.configuration.specs import ContainerInjectableContext
from dlt.common.destination import DestinationCapabilitiesContext
from dlt.common.destination.reference import DestinationClientDwhConfiguration, JobClientBase, LoadJob
from dlt.common.schema import Schema
from dlt.destinations.job_impl import EmptyLoadJobWithoutFollowup

from wholesum.database import long_text
from wholesum.database.base import Database
from wholesum.database.schema import Table, ensure_tables
from wholesum.database.text_parts import find_long_parquet_columns
from wholesum.landing.jobs import Job


@dataclass
class PackageLoad:
    """One package being loaded into `database`, whose transaction the caller owns. `jobs` is keyed by file name."""

    database: Database
    run_id: str
    tables: Iterable[Table]
    jobs: Mapping[str, Job]
    # The error of the first job that failed.
    error: Exception | None = None
    storage_tables: set[tuple[str, str]] = field(default_factory=set)

    def insert_job(self, job: Job) -> None:
        """Append the rows of `job` to its table, or to that table's storage table if it has long text."""
        name, long_columns = (job.table.schema, job.table.name), job.long_columns
        if self.database.target == "duckdb":
            long_columns = find_long_parquet_columns(job.path) if long_columns is None else long_columns
            if long_columns or name in self.storage_tables:
                self.storage_tables.add(name)
                long_text.insert_parquet(self.database, *name, job.path, long_columns)
                return
        self.database.insert_parquet(job.table.relation, job.path)


@configspec(init=True)
class PackageLoadContext(ContainerInjectableContext):
    """Passes the open transaction to the clients that dlt creates."""

    package_load: Any
    can_create_default: ClassVar[bool] = False


@configspec(init=True)
class WarehouseClientConfiguration(DestinationClientDwhConfiguration):
    """Has no credentials, because the run provides the connection."""

    destination_name: str = "wholesum"

    def __str__(self) -> str:
        return "the Wholesum warehouse"


class WarehouseClient(JobClientBase):
    """dlt's job client over the `PackageLoad` in dlt's container."""

    def __init__(self, schema: Schema, config: WarehouseClientConfiguration) -> None:
        super().__init__(schema, config)
        self._load: PackageLoad = Container()[PackageLoadContext].package_load

    def initialize_storage(self, staging: bool = False, truncate_tables: Any = None) -> None:
        """Create the missing schemas, tables and columns, also for tables that have no job."""
        ensure_tables(self._load.database, self._load.tables)
        self._load.storage_tables = set(long_text.list_storage_tables(self._load.database))

    def is_storage_initialized(self, staging: bool = False) -> bool:
        """Return True: the session creates the raw tables before any run."""
        return True

    def update_storage_schema(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        """Return no update: the tables' SQL types, not dlt's, define the warehouse."""
        return {}

    def start_file_load(self, table: dict[str, Any], file_path: str, load_id: str) -> LoadJob:
        """Insert the job at `file_path`, unless an earlier job has failed."""
        if self._load.error is None:
            try:
                self._load.insert_job(self._load.jobs[Path(file_path).name])
            except Exception as error:
                # dlt would retry the job in the failed transaction, and store the error's text.
                self._load.error = error
        state = "completed" if self._load.error is None else "failed"
        return EmptyLoadJobWithoutFollowup.from_file_path(file_path, state, "The transaction was rolled back.")

    def restore_file_load(self, file_path: str) -> LoadJob:
        """Raise: an interrupted package is rolled back, and its run is repeated from the archive."""
        raise NotImplementedError("Wholesum does not resume a load package.")

    def create_merge_job(self, table_chain: Any) -> Any:
        """Raise: the only write disposition is append."""
        raise NotImplementedError("Wholesum's load packages only append.")

    def complete_load(self, load_id: str) -> None:
        """Record `load_id` in `_dlt_loads`."""
        self._load.database.execute(
            "insert into raw_landing._dlt_loads (load_id, schema_name, status, inserted_at, run_id)"
            " values (?, ?, 0, ?, ?)",
            load_id,
            self.schema.name,
            datetime.now(UTC),
            self._load.run_id,
        )

    def __enter__(self) -> "WarehouseClient":
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def _get_capabilities() -> DestinationCapabilitiesContext:
    context = DestinationCapabilitiesContext.generic_capabilities("parquet")
    context.supported_loader_file_formats = ["parquet"]
    return context


def _get_spec() -> type[WarehouseClientConfiguration]:
    return WarehouseClientConfiguration


# dlt's protocol for a destination module.
capabilities, spec, client = _get_capabilities, _get_spec, WarehouseClient

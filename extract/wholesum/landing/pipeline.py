"""The dlt pipeline of one run, in WHOLESUM_HOME/pipelines/wholesum_<domain>.

The extract step writes each batch as a Parquet job, and the load step loads them as a ready-made package. dlt's
normalizer is bypassed, because it handles one row at a time: docs/dlt.md has the measurement.

The working directory never contains data. A package's job files are empty, and name the Parquet files in the run's
temp directory. Tables whose names derive from a dataset appear as table_1, table_2 and so on. Each run starts with an
empty working directory, which therefore describes the latest run, and a package left by a kill is never loaded.
"""

import logging
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dlt
from dlt.common.configuration.container import Container
from dlt.common.exceptions import DltException
from dlt.common.schema import Schema
from dlt.common.schema.utils import new_table
from dlt.extract.source import DltSource
from dlt.pipeline.trace import end_trace, start_trace

from wholesum.common.home import Home
from wholesum.database.base import Database
from wholesum.database.schema import Table, load_raw_tables
from wholesum.landing import destination
from wholesum.landing.dlt_isolation import FAILURE_TEXT, is_isolated, isolate_dlt
from wholesum.landing.jobs import Job, write_job
from wholesum.landing.resources import TableBatch
from wholesum.landing.stock_rows import list_static_hints

logger = logging.getLogger(__name__)


class RunPipeline:
    """Collects the jobs of the run `run_id` in `temp_directory`, with no connection, and loads them on request."""

    def __init__(self, home: Home, domain: str, run_id: str, temp_directory: Path) -> None:
        self._run_id = run_id
        self._temp_directory = temp_directory
        self._job_count = 0
        # By file name.
        self._jobs: dict[str, Job] = {}
        # The tables of the next package, by their name in dlt's schema.
        self._tables: dict[str, Table] = {}
        self._dlt_names: dict[tuple[str, str], str] = {}
        self._uncommitted_load_ids: list[str] = []
        self._pipeline = _create_pipeline(home, f"wholesum_{domain}")

    def extract(self, source: DltSource) -> None:
        """Run dlt's extract step on the selected resources of `source`, and queue their batches."""

        def consume_batch(batch: TableBatch, meta: Any = None) -> None:
            self.add_batch(batch)

        with self._run_step():
            schema = self._pipeline.default_schema
            # The constructor copies the resources, so `source` is not changed.
            copy = DltSource(schema.name, source.section, schema, list(source.resources.values()))
            for resource in copy.resources.values():
                resource.add_step(consume_batch)
            self._pipeline.extract(copy)
        # dlt extracts its own state as a file for the normalizer, and would report that file as pending.
        for path in Path(self._pipeline.working_dir).glob("normalize/extracted/*"):
            path.unlink()

    def add_batch(self, batch: TableBatch) -> None:
        """Queue `batch` for the next package."""
        dlt_name = self._register_table(batch.table)
        self._tables[dlt_name] = batch.table
        self._job_count += 1
        path = self._temp_directory / f"{dlt_name}.{self._job_count:09d}.0.parquet"
        if job := write_job(batch, path):
            self._jobs[path.name] = job

    def load(self, database: Database) -> None:
        """Run dlt's load step on the queued jobs. The caller owns the transaction."""
        if not self._tables:
            return
        package_load = destination.PackageLoad(database, self._run_id, self._tables.values(), self._jobs)
        with self._run_step(package_load):
            load_id = self._write_package()
            Container()[destination.PackageLoadContext] = destination.PackageLoadContext(package_load)
            self._pipeline.load(workers=len(self._jobs) + 1, raise_on_failed_jobs=True)
        logger.debug("Loaded package %s of run %s, with %d jobs.", load_id, self._run_id, len(self._jobs))
        shutil.rmtree(self._get_load_directory() / "loaded" / load_id / "completed_jobs")
        for job in self._jobs.values():
            job.path.unlink()
        self._jobs, self._tables = {}, {}

    def record_commit(self) -> None:
        """Note that the transaction of the packages loaded so far has committed."""
        self._uncommitted_load_ids.clear()

    def record_failure(self) -> None:
        """Delete the packages that were rolled back, and mark the trace as failed."""
        for load_id in self._uncommitted_load_ids:
            for state in ("", "normalized", "loaded"):
                shutil.rmtree(self._get_load_directory() / state / load_id, ignore_errors=True)
        if steps := self._pipeline._trace.steps:
            steps[-1].step_exception, steps[-1].step_info = FAILURE_TEXT, None
            with suppress(OSError):
                self._save_trace()

    def _register_table(self, table: Table) -> str:
        key = table.schema, table.name
        if key not in self._dlt_names:
            raw_table = next((raw for raw in load_raw_tables().values() if (raw.schema, raw.name) == key), None)
            if raw_table is None or table.name in self._dlt_names.values():
                self._dlt_names[key] = f"table_{len(self._dlt_names) + 1}"
            else:
                self._dlt_names[key] = table.name
                hints = new_table(table.name, columns=list_static_hints(raw_table), resource=table.name)
                self._pipeline.default_schema.update_schema(hints)
        return self._dlt_names[key]

    def _write_package(self) -> str:
        storage, load_id = self._pipeline._get_load_storage(), str(time.time())
        self._uncommitted_load_ids.append(load_id)
        storage.create_temp_load_package(load_id)
        for name in self._jobs:
            (self._get_load_directory() / load_id / "new_jobs" / name).touch()
        # The loader validates this schema on each of its passes, and needs only the table names.
        schema = Schema(self._pipeline.default_schema_name)
        for name in self._tables:
            schema.update_schema(new_table(name, write_disposition="append"))
        storage.save_temp_schema(schema, load_id)
        storage.save_temp_schema_updates(load_id, {})
        storage.commit_temp_load_package(load_id)
        return load_id

    def _get_load_directory(self) -> Path:
        return Path(self._pipeline.working_dir, "load")

    @contextmanager
    def _run_step(self, package_load: destination.PackageLoad | None = None) -> Iterator[None]:
        """Isolate a step, and raise the original error where dlt has wrapped one."""
        cause: BaseException | None = None
        try:
            with isolate_dlt():
                yield
        except DltException as error:
            cause = package_load and package_load.error or _find_original_error(error)
        # Outside the handler, so that the error keeps its own context.
        if cause is not None:
            raise cause
        self._save_trace()

    def _save_trace(self) -> None:
        end_trace(self._pipeline._trace, self._pipeline, self._pipeline.working_dir)


def _create_pipeline(home: Home, name: str) -> dlt.Pipeline:
    directory = home.path / "pipelines" / name
    # Private, unless a group shares the home: each of its writers must be able to delete the directory.
    mode = 0o2770 if home.path.stat().st_mode & stat.S_IWGRP else 0o700
    directory.parent.mkdir(mode=mode, exist_ok=True)
    # A replay that starts inside another run's extract step must leave that step's files in place.
    if directory.exists() and not is_isolated():
        shutil.rmtree(directory)
    with isolate_dlt():
        pipeline = dlt.pipeline(
            pipeline_name=name,
            pipelines_dir=str(directory.parent),
            destination=destination,
            dataset_name="raw_landing",
            restore_from_destination=False,
        )
        directory.chmod(mode)
        (directory / ".gitignore").write_text("*\n")
        pipeline._inject_schema(Schema(name))
        # One trace for all steps of the run, as in `Pipeline.run`.
        pipeline._trace = start_trace("run", pipeline)
    return pipeline


def _find_original_error(error: BaseException) -> BaseException:
    while isinstance(error, DltException) and (cause := error.__cause__ or error.__context__):
        error = cause
    return error

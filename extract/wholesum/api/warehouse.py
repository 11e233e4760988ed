"""The entry point of the Python API. Each method imports what it needs, so that a command starts quickly."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholesum.api.base import DomainApi, api_method, translate_os_errors
from wholesum.api.results import ArrowQueryResult, QueryResult
from wholesum.common.errors import make_usage_error
from wholesum.common.home import Home

if TYPE_CHECKING:
    from wholesum.api.files import FilesApi
    from wholesum.api.fire import FireApi
    from wholesum.api.json_tables import JsonApi
    from wholesum.api.law import LawApi
    from wholesum.api.status import StatusResult
    from wholesum.api.validation import ValidationResult
    from wholesum.api.warehouse_results import DbtBuildResult, DemoResult, OutputResult, RebuildResult

logger = logging.getLogger(__name__)
# dbt variables, as a mapping or as the YAML that `dbt --vars` takes.
Variables = Mapping[str, Any] | str | None


class Warehouse(DomainApi):
    """One home and its database. Creating it changes nothing and opens no connection.

    `home` defaults to WHOLESUM_HOME, else ./warehouse. `target` is "duckdb" or "postgres", and defaults to
    WHOLESUM_TARGET, else "duckdb". The PG* variables name the PostgreSQL database.
    """

    def __init__(self, home: str | os.PathLike[str] | Home | None = None, target: str | None = None) -> None:
        super().__init__(home if isinstance(home, Home) else Home.from_environment(home, target))

    def __repr__(self) -> str:
        return f"Warehouse({str(self.home.path)!r}, target={self.home.target!r})"

    @cached_property
    def law(self) -> "LawApi":
        """Italian legislation: the `wholesum law` commands."""
        from wholesum.api.law import LawApi

        return LawApi(self.home)

    @cached_property
    def fire(self) -> "FireApi":
        """Norwegian fire statistics: the `wholesum fire` commands."""
        from wholesum.api.fire import FireApi

        return FireApi(self.home)

    @cached_property
    def json(self) -> "JsonApi":
        """JSON as table families: the `wholesum json` commands."""
        from wholesum.api.json_tables import JsonApi

        return JsonApi(self.home)

    @cached_property
    def files(self) -> "FilesApi":
        """Tabular files, WFS layers and the dataset registry: the `wholesum files` commands."""
        from wholesum.api.files import FilesApi

        return FilesApi(self.home)

    @api_method
    def build(
        self,
        select: str | Sequence[str] = (),
        *,
        exclude: str | Sequence[str] = (),
        variables: Variables = None,
        full_refresh: bool = False,
        dbt_arguments: Sequence[str] = (),
        show_log: bool = False,
    ) -> "DbtBuildResult":
        """Apply the runs that the database lacks, and run `dbt build`. A failed node or a blocked gate raises.

        `select` and `exclude` are dbt selectors. `dbt_arguments` are appended to the dbt command. With `show_log`,
        dbt prints its log to stderr.
        """
        from wholesum.api.warehouse_results import DbtBuildResult
        from wholesum.transform.dbt_runner import run_dbt
        from wholesum.workspace import open_session

        # dbt would build one database, while the journal was applied to another and the gates were read there.
        if any(argument.partition("=")[0] == "--target" or argument.startswith("-t") for argument in dbt_arguments):
            raise make_usage_error("Choose the database with WHOLESUM_TARGET, not --target.")
        arguments = ["build", *_format_variables(variables), *(["--full-refresh"] if full_refresh else [])]
        for option, selectors in (("--select", _to_list(select)), ("--exclude", _to_list(exclude))):
            arguments += [option, *selectors] if selectors else []
        with open_session(self.home) as session:
            session.retry_unapplied_runs()
            build = run_dbt(session, [*arguments, *dbt_arguments], show_log=show_log)
        return DbtBuildResult(build.nodes, errors=build.errors, warnings=build.warnings)

    @api_method
    def rebuild(self, *, variables: Variables = None) -> "RebuildResult":
        """Recreate the warehouse from the archive and the journal, with no network."""
        from wholesum.api.warehouse_results import RebuildResult
        from wholesum.registry.snapshot_move import move_snapshots
        from wholesum.registry.withdrawal import withdraw_rejected
        from wholesum.status.reader_changes import RebuildInspector
        from wholesum.transform.rebuild import rebuild_warehouse
        from wholesum.workspace import open_session

        with open_session(self.home) as session:
            result = RebuildResult(warnings=withdraw_rejected(session))
            inspector = RebuildInspector(self.home)
            result.add_build(
                rebuild_warehouse(session, _format_variables(variables), move_snapshots, inspector.inspect)
            )
            result.warnings += inspector.warnings
            result.changed_datasets = inspector.changes
            result.run_count = len(session.journal.list_completed())
        return result

    def get_status(self, *, verify: bool = False) -> "StatusResult":
        """Check whether the warehouse is healthy. `verify` also compares the archive and every table's contents.

        An unhealthy warehouse is an answer, so it does not raise. Call the result's `raise_for_errors` for that.
        """
        from wholesum.api.status import check_status

        with translate_os_errors():
            return check_status(self.home, verify)

    @api_method
    def query(self, sql: str) -> QueryResult:
        """Run one read-only statement and fetch all its rows, as Arrow. It can change no table, file or setting."""
        from wholesum.database.base import connect_database
        from wholesum.database.user_query import fetch_user_query

        with connect_database(self.home) as database:
            return ArrowQueryResult(fetch_user_query(database, sql))

    @contextmanager
    def stream_query(self, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
        """Yield the column names and a row iterator of one read-only statement. A timestamptz is naive UTC.

        The connection stays open until the block ends, and on DuckDB it blocks writers.
        """
        from wholesum.database.base import connect_database
        from wholesum.database.user_query import stream_user_query

        with connect_database(self.home) as database:
            yield stream_user_query(database, sql)

    @api_method
    def validate(
        self, subjects: str | Sequence[str] = (), *, accept: bool = False, reason: str | None = None
    ) -> "ValidationResult":
        """Check `subjects` (default: all) with Great Expectations. A failed check raises.

        With `accept`, what fails becomes the new baseline, and `reason` is recorded for the audit.
        """
        from wholesum.api.validation import run_validation

        return run_validation(self.home, _to_list(subjects), accept, reason)

    @api_method
    def write_docs_site(self, directory: str | os.PathLike[str]) -> "OutputResult":
        """Build the dbt lineage site and write it to `directory`."""
        from wholesum.api.warehouse_results import OutputResult
        from wholesum.docs_site.building import export_site

        warnings = export_site(self.home, Path(directory))
        return OutputResult(Path(directory).absolute(), warnings=warnings)

    @api_method
    def create_demo(self, on_progress: Callable[[str], None] = logger.info) -> "DemoResult":
        """Load invented data into a separate home and database, and build it. `on_progress` receives each step.

        The demo's home is the directory `demo` in this one. Each call recreates it.
        """
        from wholesum.api.warehouse_results import DemoResult
        from wholesum.demo.samples import RECONCILIATION_COLUMNS, create_demo, read_reconciliation

        home, build = create_demo(self.home, on_progress)
        reconciliation = QueryResult(RECONCILIATION_COLUMNS, read_reconciliation(home))
        return DemoResult(home, reconciliation, errors=build.errors, warnings=build.warnings)

    @staticmethod
    @api_method
    def init_project(directory: str | os.PathLike[str]) -> Path:
        """Copy the dbt project to the new or empty `directory`, and return its absolute path.

        `Warehouse(directory / "warehouse")` then uses that project.
        """
        from wholesum.transform.project import copy_project

        copy_project(Path(directory))
        return Path(directory).absolute()


def _to_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _format_variables(variables: Variables) -> list[str]:
    if not variables:
        return []
    if not isinstance(variables, str):
        variables = json.dumps(dict(variables), ensure_ascii=False, default=str)
    return ["--vars", variables]

"""Checks whether the warehouse is healthy. Each error names its repair."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.bundled_project import get_bundled_project
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.landing import run_table
from wholesum.landing.journal import Journal
from wholesum.law.reparsing import check_outdated_files
from wholesum.law.runs import list_pending_files
from wholesum.registry.datasets import Catalog
from wholesum.registry.projection import read_stored_catalog
from wholesum.replay_policy import list_unapplied_run_errors
from wholesum.status.reader_changes import list_outdated_warnings
from wholesum.status.relations import (
    BUILD_HINT,
    LIVE_VIEWS,
    PUBLISHED_TABLES,
    RAW_TABLES,
    REBUILD_HINT,
    RelationName,
    find_missing_dataset_relations,
    find_missing_relations,
    list_published_tables,
    list_readable_relations,
)
from wholesum.transform.downstream_models import check_downstream_models
from wholesum.transform.project import find_project
from wholesum.transform.violations import read_violations

MAX_DISPLAYED_SUBJECTS = 5


class Status(NamedTuple):
    """`errors` mean that published data is wrong, incomplete or out of date. `warnings` do not affect its health."""

    # The number of rows in audit.reconciliation for each domain and status.
    reconciliation: list[dict[str, Any]]
    errors: list[WholesumError]
    warnings: list[str]
    run_count: int
    is_demo: bool
    # Whether the database has applied exactly this journal, so that its contents can be compared with the archive.
    is_comparable: bool = False
    # The item of `warnings` about the datasets of earlier releases, which a comparison of contents supersedes.
    outdated_warnings: Sequence[str] = ()

    @property
    def is_healthy(self) -> bool:
        """Whether there are no errors."""
        return not self.errors


def read_status(home: Home) -> Status:
    """Check `home` and its database without scanning any published table."""
    journal = Journal(home.journal_path)
    status = Status(
        [],
        _list_pending_file_errors(journal),
        _list_failed_run_warnings(journal),
        len(journal.list_entries()),
        journal.is_demo,
    )
    if home.target == "duckdb" and not home.duckdb_path.exists():
        status.errors.extend(_list_lag_errors(journal, 0))
        return status
    with connect_database(home) as database:
        relations = list_readable_relations(database)
        # The checks below read these tables.
        is_initialized = not relations.isdisjoint(RAW_TABLES)
        if is_initialized and (missing := find_missing_relations(RAW_TABLES, relations, REBUILD_HINT)):
            status.errors.extend(missing)
            return status
        position = _get_journal_position(database, journal, relations)
        lag = _list_lag_errors(journal, position) + (_list_journal_behind_errors(database, journal) if position else [])
        status.errors.extend(lag)
        if position and not journal.home_id:
            status.warnings.append(
                f"{home.path} has no journal, so this database cannot be rebuilt or checked from here."
            )
        if position and not lag:
            status.errors.extend(check_outdated_files(database, journal))
        if is_initialized:
            status.errors.extend(list_unapplied_run_errors(database, journal))
            status.errors.extend(list_stale_domain_errors(database) + _list_failed_test_errors(database))
            status.errors.extend(check_downstream_models(database, relations))
            catalog = Catalog(journal) if journal.home_id else read_stored_catalog(database)
            status.errors.extend(find_missing_dataset_relations(database, catalog, relations))
            status = status._replace(outdated_warnings=list_outdated_warnings(database, catalog))
            status.warnings.extend(status.outdated_warnings)
            _check_published_relations(database, home, relations, status, has_runs=bool(position))
    return status._replace(is_comparable=bool(position and journal.home_id and not lag))


def _check_published_relations(
    database: Database, home: Home, relations: set[RelationName], status: Status, has_runs: bool
) -> None:
    """Add to `status` the missing marts and views, and what the audit views report."""
    missing = find_missing_marts(database, relations, find_project(home))
    # A partial dbt run on a new database creates only some of the views.
    if has_runs:
        missing += find_missing_relations(LIVE_VIEWS, relations, BUILD_HINT)
    status.errors.extend(missing)

    def is_readable(view: str, table_suffix: str) -> bool:
        # DuckDB keeps a view whose table was dropped.
        return ("audit", view) in relations and not any(table_suffix in error.message for error in missing)

    if is_readable("violations", "_violations"):
        errors, warnings = read_violations(database)
        status.errors.extend(errors)
        status.warnings.extend(warnings)
    if is_readable("reconciliation", "_reconciliation"):
        status.reconciliation.extend(
            database.fetch_records(
                "select domain, status, count(*) as proofs from audit.reconciliation group by 1, 2 order by 1, 2"
            )
        )
        status.errors.extend(_list_reconciliation_errors(database, status.reconciliation))
    if ("audit", "validations") in relations:
        status.errors.extend(_list_validation_failures(database))


def get_database_lags(home: Home) -> dict[str, int]:
    """Return, for each database that the environment names, the number of completed runs that it lacks."""
    journal = Journal(home.journal_path)
    is_configured = {
        "duckdb": home.duckdb_path.exists(),
        "postgres": home.target == "postgres" or "PGDATABASE" in os.environ and "PGHOST" in os.environ,
    }
    lags = {}
    for target in filter(is_configured.get, is_configured):
        try:
            with connect_database(home._replace(target=target)) as database:
                lags[target] = _count_missing_runs(
                    journal, _get_journal_position(database, journal, database.list_relations())
                )
        except WholesumError:
            # The PG* variables may be set for another application.
            if target == home.target:
                raise
    return lags


def _get_journal_position(database: Database, journal: Journal, relations: set[tuple[str, str]]) -> int:
    if not {("raw_landing", "runs"), ("raw_landing", "owner")} <= relations:
        return 0
    run_table.check_owner(database, journal)
    return run_table.get_journal_position(database)


def _count_missing_runs(journal: Journal, position: int) -> int:
    return sum(entry.seq > position for entry in journal.list_completed())


def _list_lag_errors(journal: Journal, position: int) -> list[WholesumError]:
    if not (missing := _count_missing_runs(journal, position)):
        return []
    return [WholesumError("BEHIND", f"The database lacks {missing} run(s) of the journal.", "Run `wholesum build`.")]


def _list_journal_behind_errors(database: Database, journal: Journal) -> list[WholesumError]:
    if not journal.home_id or not run_table.has_other_runs(database, journal):
        return []
    # It is read again, as a writer may have finished a run meanwhile.
    return (
        [run_table.make_journal_behind_error(journal)]
        if run_table.has_other_runs(database, Journal(journal.path))
        else []
    )


def _list_pending_file_errors(journal: Journal) -> list[WholesumError]:
    if not (files := list_pending_files(journal)):
        return []
    message = f"{len(files)} law file(s) in the archive wait to be ingested, such as {files[0]['name']}."
    return [WholesumError("NOT-INGESTED", message, "Run `wholesum law ingest`.")]


def list_stale_domains(database: Database) -> list[str]:
    """Return the domains for which a run has completed since their last full build."""
    built = dict(database.fetch_all("select domain, journal_seq from raw_landing.builds"))
    last_runs = database.fetch_all(
        "select kind, max(journal_seq) from raw_landing.runs where status = 'completed' group by 1"
    )
    return [
        domain
        for domain in PUBLISHED_TABLES
        if any(kind.startswith(f"{domain}.") and seq > built.get(domain, 0) for kind, seq in last_runs)
    ]


def list_stale_domain_errors(database: Database) -> list[WholesumError]:
    """Return a NOT-BUILT error for each of `list_stale_domains`."""
    return [
        WholesumError("NOT-BUILT", f"Data has landed for {domain} since it was last built.", BUILD_HINT)
        for domain in list_stale_domains(database)
    ]


def _list_failed_test_errors(database: Database) -> list[WholesumError]:
    rows = database.fetch_all("select test_id from raw_landing.failed_tests order by 1")
    names = [test_id.split(".")[2] for test_id, in rows]
    if not names:
        return []
    message = f"{len(names)} dbt test(s) failed when they last ran, such as {names[0]}."
    return [WholesumError("TEST-FAILED", message, "Fix the cause and run `wholesum build`, or `wholesum rebuild`.")]


def find_missing_marts(
    database: Database, relations: set[RelationName], project: Path | None = None
) -> list[WholesumError]:
    """Return an error for each missing table of a built domain. `project` defaults to the bundled one."""
    built = [domain for domain, in database.fetch_all("select domain from raw_landing.builds order by 1")]
    return find_missing_relations(list_published_tables(project or get_bundled_project(), built), relations, BUILD_HINT)


def _list_validation_failures(database: Database) -> list[WholesumError]:
    return [
        WholesumError(
            "VALIDATION-FAILED",
            f"{failure_count} check(s) failed in the latest validation of {subject}.",
            "See audit.validations. Correct the data and run `wholesum validate`, or run it with --accept.",
        )
        for subject, failure_count in database.fetch_all(
            "select subject, count(*) from audit.validations"
            " where is_latest and status = 'failed' group by 1 order by 1"
        )
    ]


def _list_reconciliation_errors(database: Database, reconciliation: list[dict[str, Any]]) -> list[WholesumError]:
    errors = []
    for row in reconciliation:
        if row["status"] in ("incomplete", "mismatch"):
            condition = f"domain = '{row['domain']}' and status = '{row['status']}'"
            subjects = database.fetch_all(
                f"select distinct subject from audit.reconciliation where {condition}"
                f" order by 1 limit {MAX_DISPLAYED_SUBJECTS}"
            )
            suffix = " and others" if row["proofs"] > MAX_DISPLAYED_SUBJECTS else ""
            errors.append(
                WholesumError(
                    row["status"].upper(),
                    f"{row['proofs']} {row['domain']} reconciliation(s) have the status {row['status']}:"
                    f" {'; '.join(subject for subject, in subjects)}{suffix}.",
                    f'See why: wholesum query "select subject, detail from audit.reconciliation where {condition}"',
                )
            )
    return errors


def _list_failed_run_warnings(journal: Journal) -> list[str]:
    """Report only the newest run of each kind, since a later success supersedes a failure."""
    newest = {entry.kind: entry for entry in journal.list_entries()}
    return [
        f"The last {entry.kind} run ({entry.run_id}) "
        + (f"failed: {entry.error}" if entry.status == "failed" else "is running, or was killed and can be repeated.")
        for entry in newest.values()
        if entry.status != "completed"
    ]

"""Decides which tables need the replica, and compares them with it."""

import json
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from wholesum.common.errors import InputError, WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.json_tables.family import STATE_TABLE
from wholesum.json_tables.layout import Layout
from wholesum.landing import run_table
from wholesum.landing.journal import Journal
from wholesum.landing.replay import read_unapplied_runs
from wholesum.landing.session import Session
from wholesum.registry import export_policy, store
from wholesum.registry.checksums import matches_checksum
from wholesum.registry.datasets import RESCAN_KIND, Catalog, Dataset
from wholesum.registry.disclosure import is_restricted
from wholesum.replay_policy import DomainReplayPolicy
from wholesum.status import reader_changes, relations
from wholesum.status.health import list_stale_domains
from wholesum.status.relations import DATASET_HINT, PUBLISHED_TABLES, REBUILD_HINT, REGISTRY_TABLES, RelationName
from wholesum.status.verification.comparison import Row, TableCheck, compare_table, normalize_json_values
from wholesum.status.verification.replica import ReplayPlan, build_models, create_replica_home, replay_journal
from wholesum.transform.project import find_project

# Without a limit, DuckDB caches every block that it scans.
DUCKDB_MEMORY_LIMIT = "2GB"
OUTDATED_HINT = "An earlier release loaded it: either it was edited, or its input is now read differently."
MODEL_HINT = "If you edited a seed or model, run `wholesum build`. Otherwise run `wholesum rebuild`."


@dataclass
class Verification:
    """`table_count` is the number of tables whose contents were checked."""

    table_count: int = 0
    errors: list[WholesumError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Scope:
    """What one snapshot of the warehouse leaves to be compared with the replica."""

    position: int
    plan: ReplayPlan
    dataset_groups: list[list[Dataset]]
    # The groups that an earlier release's readers loaded. They are not in `dataset_groups`.
    outdated_groups: list[list[Dataset]]
    domains: list[str]


def verify_contents(home: Home) -> Verification:
    """Check every published table of `home`'s database, which must have applied the journal. Reads only."""
    verification = Verification()
    with _create_temp_directory(home) as directory:
        replica = create_replica_home(home, directory)
        with _open_snapshot(home) as database:
            scope = _read_scope(database, Journal(replica.journal_path), verification)
        # No connection is open meanwhile, as a reader blocks DuckDB's writer.
        session, project = _load_replica(replica, scope, verification), find_project(home)
        model_tables = relations.list_published_tables(project, scope.domains)
        build_errors = build_models(session, project, model_tables) if model_tables else []
        with _open_snapshot(home) as database, _open_snapshot(replica) as expected:
            if run_table.get_journal_position(database) != scope.position:
                raise _make_busy_error()
            built = expected.list_relations()
            if unbuilt := [".".join(table) for table in model_tables if table not in built]:
                reason = " ".join(build_errors[:1]) or "Their models are disabled or renamed."
                verification.warnings.append(
                    f"Not compared, as DuckDB did not build them: {', '.join(unbuilt)}. {reason}"
                )
            checks = [
                *_list_registry_checks(home, database, session.journal),
                *(check for datasets in scope.dataset_groups for check in _list_dataset_checks(expected, datasets)),
                *(_make_model_check(database, table) for table in model_tables if table in built),
            ]
            verification.table_count += len(checks)
            verification.errors += _run_checks(database, expected, checks)
            for datasets in scope.outdated_groups:
                _compare_outdated_group(database, expected, datasets, verification)
    return verification


def _load_replica(replica: Home, scope: _Scope, verification: Verification) -> Session:
    """Replay the journal. An outdated group whose input is now rejected gets a warning, and leaves `scope`."""
    session, rejected_ids = replay_journal(replica, scope.plan), set[str]()
    for datasets in list(scope.outdated_groups):
        run_ids = [dataset.entry.run_id for dataset in datasets]
        failures = [session.unapplied_runs[run_id].error for run_id in run_ids if run_id in session.unapplied_runs]
        if failures and isinstance(failures[0], InputError):
            verification.warnings.append(reader_changes.format_rejection(datasets, failures[0]))
            scope.outdated_groups.remove(datasets)
            rejected_ids.update(run_ids)
    if rejected_ids:
        # Their registry rows are still compared, so they are applied again without their inputs.
        plan = scope.plan._replace(reloaded_run_ids=set(scope.plan.reloaded_run_ids) - rejected_ids)
        session = replay_journal(replica, plan)
        session.retry_unapplied_runs()
    if session.unapplied_runs:
        errors = (session.policy.describe_error(run).message for run in session.unapplied_runs.values())
        message = f"No contents were compared, as a temporary DuckDB could not load the archive. {' '.join(errors)}"
        raise WholesumError("NOT-VERIFIED", message, "Correct the cause, then run the same command again.")
    return session


def _compare_outdated_group(
    database: Database, expected: Database, datasets: list[Dataset], verification: Verification
) -> None:
    """Report a difference as a warning if the change of readers can explain it, and otherwise as damage."""
    checks = _list_dataset_checks(expected, datasets)
    verification.table_count += len(checks)
    differences = [(check, error) for check in checks for error in _run_checks(database, expected, [check])]
    if not (differences and _has_loaded_row_count(database, datasets) and _may_read_differently(expected, datasets[0])):
        verification.errors += [error for _, error in differences]
        return
    explained = []
    for check, error in differences:
        if _has_other_shape(database, expected, datasets[0], check.relation):
            explained.append(error)
        else:
            # No checksum tells an edited value from one that is now read differently, so this fails closed.
            verification.errors.append(WholesumError(error.code, error.message, f"{OUTDATED_HINT} {error.hint}"))
    if explained:
        verification.warnings.append(reader_changes.format_difference(datasets, explained))


def _has_other_shape(database: Database, expected: Database, dataset: Dataset, relation: RelationName) -> bool:
    """Return whether `relation` differs in a way that new readers cause: in its columns or, for a file, row count."""
    # A family's metadata tables describe its columns.
    if relation[0] != dataset.relation[0]:
        return True
    if store.read_table(database, *relation).columns != store.read_table(expected, *relation).columns:
        return True
    count_sql = f"select count(*) from {quote_identifier(*relation)}"
    return not relations.get_family(dataset) and database.fetch_scalar(count_sql) != expected.fetch_scalar(count_sql)


def _has_loaded_row_count(database: Database, datasets: list[Dataset]) -> bool:
    """Return whether the main table of `datasets` exists, with the number of rows that their loads recorded."""
    if datasets[0].relation not in relations.list_readable_relations(database):
        return False
    ids = ", ".join(quote_literal(dataset.id) for dataset in datasets)
    loaded_count = database.fetch_scalar(f"select sum(row_count) from raw_registry.datasets where id in ({ids})")
    return loaded_count == database.fetch_scalar(f"select count(*) from {quote_identifier(*datasets[0].relation)}")


def _may_read_differently(expected: Database, dataset: Dataset) -> bool:
    """Return False for a JSON family with neither of the two kinds of column that changed after release 1."""
    family = relations.get_family(dataset)
    return not family or any(
        column.role in ("decimal", "empty")
        for table in family.read_layout(expected).tables.values()
        for column in table.columns
    )


def _run_checks(database: Database, expected: Database, checks: list[TableCheck]) -> Iterator[WholesumError]:
    existing = relations.list_readable_relations(database)
    for check in checks:
        if check.relation not in existing:
            yield relations.make_missing_error(check.label, check.hint)
        elif error := compare_table(database, expected, check):
            yield error


@contextmanager
def _create_temp_directory(home: Home) -> Iterator[Path]:
    """It is under scratch/, so the next writing command deletes the personal data that a killed process leaves."""
    parent = home.path / "scratch" if os.access(home.path, os.W_OK) else None
    if parent:
        parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="verify-", dir=parent, ignore_cleanup_errors=True) as directory:
        sentinel = Path(directory, "sentinel")
        sentinel.touch()
        try:
            yield Path(directory)
        except Exception:
            if sentinel.exists():
                raise
        if not sentinel.exists():
            raise _make_busy_error()


def _make_busy_error() -> WholesumError:
    return WholesumError(
        "WAREHOUSE-BUSY",
        "Another wholesum command wrote to the warehouse while its contents were being compared.",
        "Run `wholesum status --verify` again when it has finished.",
    )


@contextmanager
def _open_snapshot(home: Home) -> Iterator[Database]:
    with connect_database(home) as database, database.transaction():
        if database.target == "duckdb":
            database.execute(f"set memory_limit = '{DUCKDB_MEMORY_LIMIT}'; set threads = 2")
        else:
            database.execute("set local extra_float_digits = 3")
        yield database


def _read_scope(database: Database, journal: Journal, verification: Verification) -> _Scope:
    catalog, position, existing = (
        Catalog(journal),
        run_table.get_journal_position(database),
        relations.list_readable_relations(database),
    )
    if position > journal.last_seq:
        raise _make_busy_error()
    unapplied = set(read_unapplied_runs(database, DomainReplayPolicy(journal)))
    withheld = store.get_withheld_reasons(database)
    journaled = _find_journaled_runs(database, catalog) | {
        dataset.entry.run_id for dataset in catalog.list_live() if dataset.id in withheld
    }
    groups, outdated_groups = [], reader_changes.list_outdated_groups(database, catalog)
    outdated_tables = {datasets[0].relation for datasets in outdated_groups}
    for table in dict.fromkeys(item.relation for item in catalog.list_live() if item.relation not in outdated_tables):
        datasets = [
            item
            for item in catalog.list_by_relation(*table)
            if item.id not in withheld and item.entry.run_id not in unapplied
        ]
        has_checksum = datasets and {table, ("raw_registry", "checksums")} <= existing
        is_journaled = all(dataset.entry.run_id in journaled for dataset in datasets)
        if has_checksum and is_journaled and matches_checksum(database, datasets[-1]):
            verification.table_count += 1
        elif datasets:
            groups.append(datasets)
    domains = _list_comparable_domains(database, journal, existing, verification)
    other_domains = tuple(f"{domain}." for domain in PUBLISHED_TABLES if domain not in domains)
    skipped = unapplied | {entry.run_id for entry in journal.list_completed() if entry.kind.startswith(other_domains)}
    reloaded = {dataset.entry.run_id for datasets in groups + outdated_groups for dataset in datasets}
    return _Scope(position, ReplayPlan(skipped, reloaded, journaled, withheld), groups, outdated_groups, domains)


def _find_journaled_runs(database: Database, catalog: Catalog) -> set[str]:
    """Return the dataset runs whose counts in `database` are the journal's. A rebuild with a newer reader's differ."""
    row_counts = dict(database.fetch_all("select id, row_count from raw_registry.datasets"))
    proofs: defaultdict[str, Counter[Row]] = defaultdict(Counter)
    for row in database.fetch_all(
        "select dataset_id, unit, expected, landed, explained, detail from raw_registry.proofs"
    ):
        proofs[row[0]][row[1:]] += 1
    # A run's proofs are stored under its first dataset.
    first_datasets = {dataset.entry.run_id: dataset for dataset in reversed(catalog.list_live())}
    matching = {
        run_id for run_id, first in first_datasets.items() if proofs[first.id] == Counter(first.reconciliations)
    }
    return matching - {
        item.entry.run_id for item in catalog.list_live() if row_counts.get(item.id) != item.to_row()["row_count"]
    }


def _list_comparable_domains(
    database: Database, journal: Journal, existing: set[RelationName], verification: Verification
) -> list[str]:
    """A domain that is stale, or blocked by its gate, keeps tables that its current inputs do not give."""
    domains, stale = [], list_stale_domains(database)
    for domain in PUBLISHED_TABLES:
        if not any(entry.kind.startswith(f"{domain}.") for entry in journal.list_completed()):
            continue
        is_blocked = ("audit", f"{domain}_violations") in existing and database.fetch_scalar(
            f"select count(*) from audit.{domain}_violations where severity = 'error'"
        )
        if domain in stale or is_blocked:
            verification.warnings.append(f"The {domain} tables were not compared, as their last build is not current.")
        else:
            domains.append(domain)
    return domains


def _list_registry_checks(home: Home, database: Database, journal: Journal) -> list[TableCheck]:
    """Leave out the rows that are not the journal's by design: not yet recorded, partly applied, or redacted."""
    position, catalog = run_table.get_journal_position(database), Catalog(journal)
    run_ids = [entry.run_id for entry in journal.list_entries() if entry.seq > position]
    run_ids += _list_partly_applied_runs(database)
    withheld_ids, landed_ids = list(store.get_withheld_reasons(database)), store.get_landed_ids(database)
    is_untrusted = bool(export_policy.get_untrusted_server(home))
    redacted = [item for item in catalog.all.values() if item.is_purged or (is_untrusted and is_restricted(item))]
    lineages = {dataset.lineage for dataset in redacted if dataset.status == "completed"}
    redacted += [dataset for dataset in catalog.all.values() if dataset.lineage in lineages]
    run_ids += [dataset.entry.run_id for dataset in redacted if dataset.id not in landed_ids]
    run_ids += [
        entry.run_id
        for entry in journal.list_entries()
        if entry.payload.get("lineage") in lineages
        or (entry.error and "dataset_ids" in entry.payload)
        or (entry.kind == RESCAN_KIND and redacted)
    ]
    conditions = {
        "runs": _exclude_values("run_id", run_ids),
        "datasets": _exclude_values("id", withheld_ids),
        "findings": _exclude_values("dataset_id", withheld_ids),
        "proofs": _exclude_values("dataset_id", withheld_ids),
        "results": _exclude_values("subject_id", lineages),
    }
    return [
        TableCheck(
            table, f"{'.'.join(table)}, which app.* or audit.* reads,", REBUILD_HINT, conditions.get(table[1], "true")
        )
        for table in REGISTRY_TABLES
    ]


def _list_partly_applied_runs(database: Database) -> list[str]:
    """Return the ids of the runs that `database` applied in part or not at all."""
    run_ids = []
    for run_id, result_json in database.fetch_all("select run_id, result_json from raw_landing.runs"):
        # Comparing the table reports a damaged row.
        with suppress(ValueError, TypeError):
            if "removed_parts" in json.loads(result_json):
                run_ids.append(run_id)
    return run_ids


def _exclude_values(column: str, values: Collection[str]) -> str:
    return f"coalesce({column} not in ({', '.join(map(quote_literal, values))}), true)" if values else "true"


def _list_dataset_checks(expected: Database, datasets: list[Dataset]) -> list[TableCheck]:
    return [
        TableCheck(
            relation,
            relations.format_dataset_relation(datasets, relation, index),
            DATASET_HINT,
            normalize_row=_normalize_state_row if relation[1] == STATE_TABLE else None,
        )
        for index, (relation, stores_rows) in enumerate(relations.list_dataset_relations(expected, datasets[0]))
        if stores_rows
    ]


def _normalize_state_row(row: Row) -> Row:
    """Parse the layout, so that a field which an earlier release did not write takes its default."""
    key, value = row
    if key == "layout":
        with suppress(ValueError, LookupError, TypeError):
            return key, Layout.from_json(value).to_json()
    return row


def _make_model_check(database: Database, table: RelationName) -> TableCheck:
    condition = "true"
    if table == ("audit", "fire_coverage") and _is_fire_build_from_earlier_year(database):
        # Which years are missing depends on the year of the build.
        condition = "status is distinct from 'missing'"
    normalize_row = None if database.target == "duckdb" else normalize_json_values
    return TableCheck(table, ".".join(table), MODEL_HINT, condition, ("checked_at",), normalize_row)


def _is_fire_build_from_earlier_year(database: Database) -> bool:
    if "checked_at" not in store.read_table(database, "audit", "fire_reconciliation").columns:
        return True
    checked_at = database.fetch_scalar("select max(checked_at) from audit.fire_reconciliation")
    return checked_at is None or checked_at.year < datetime.now(UTC).year

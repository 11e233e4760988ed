"""Keeps the live data of the runs that a rebuild cannot replay, and of those that would overwrite a user's relation.

The unit is a scope (`ReplayPolicy.list_scopes`). A dataset's relations are removed from the temporary database, so that
the swap leaves the live ones. A domain's raw tables are copied into it, so that its marts are built from all rows.
"""

import tempfile
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import FETCH_ROWS, connect_database
from wholesum.database.dropping import drop_relations
from wholesum.database.long_text import delete_rows
from wholesum.database.ownership import list_internal_schemas, normalize_name, read_owned_relations
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import Table, get_raw_table, load_raw_tables
from wholesum.database.table import RelationName
from wholesum.landing.journal import Entry
from wholesum.landing.replay import UnappliedRun
from wholesum.landing.run import Run
from wholesum.landing.session import Session

APPLIED_RUNS_SQL = """
select run_id from raw_landing.runs where status = 'completed'
except select run_id from raw_registry.datasets where withheld_reason is not null
"""


class Retention(NamedTuple):
    """How a rebuild departs from a plain replay."""

    # The runs that were not replayed.
    unapplied_runs: list[UnappliedRun]
    # The runs whose live state is kept.
    entries: list[Entry]
    scopes: set[str]
    # Live relations that a run created, and that the journal no longer yields.
    obsolete_relations: set[RelationName]


def plan_retention(live_session: Session, temporary_session: Session) -> Retention:
    """Compare the live database with the temporary one, which has replayed the journal."""
    journal, policy = live_session.journal, live_session.policy
    with connect_database(temporary_session.home) as database:
        replayed = read_owned_relations(database)
    with connect_database(live_session.home) as database:
        relations = database.list_relations()
        is_prepared = ("raw_registry", "relations") in relations
        owned = read_owned_relations(database) if is_prepared else {}
        applied_ids = {run_id for run_id, in database.fetch_all(APPLIED_RUNS_SQL)} if is_prepared else set()
        user_relations = {normalize_name(database, name) for name in relations - owned.keys()} if is_prepared else set()
        conflicts = {
            run_id: name for name, run_id in replayed.items() if normalize_name(database, name) in user_relations
        }

    def list_scopes(run_ids: Collection[str]) -> set[str]:
        return {scope for entry in filter(None, map(journal.get, run_ids)) for scope in policy.list_scopes(entry)}

    failed = temporary_session.unapplied_runs
    missing = {name: run_id for name, run_id in owned.items() if name not in replayed and journal.get(run_id)}
    # Both databases may lack a replacement, but only the live one has the table that it was to replace.
    scopes = list_scopes(applied_ids & failed.keys()) | list_scopes(failed) & list_scopes(set(missing.values()))
    blocked = {
        run_id: run for run_id, run in live_session.unapplied_runs.items() if run.entry.kind == "registry.remove"
    }
    for entry in journal.list_completed():
        if entry.run_id in conflicts and entry.run_id not in applied_ids:
            message = f"The database already has {'.'.join(conflicts[entry.run_id])}, which is not this dataset's."
            blocked[entry.run_id] = UnappliedRun(entry, WholesumError("NAME-TAKEN", message), False)
    scopes |= list_scopes(blocked)
    entries = [entry for entry in journal.list_completed() if scopes and policy.list_scopes(entry) & scopes]
    kept_ids = {entry.run_id for entry in entries}
    obsolete = {name for name, run_id in missing.items() if run_id not in kept_ids}
    return Retention(list((failed | blocked).values()), entries, scopes, obsolete)


def apply_retention(retention: Retention, live_session: Session, temporary_session: Session) -> None:
    """Give the temporary database the live state of `retention.entries`."""
    run_ids = {entry.run_id for entry in retention.entries}
    tables = _list_copied_rows(retention.entries, retention.scopes & list_internal_schemas())
    with tempfile.TemporaryDirectory(dir=live_session.temp_directory) as directory:
        run = Run(temporary_session.home, temporary_session.journal, retention.entries[0], Path(directory))
        with connect_database(live_session.home) as live, live.transaction():
            for table, condition in tables:
                columns = ", ".join(map(quote_identifier, table.columns))
                names, rows = live.stream(f"select {columns} from {table.relation} where {condition}")
                while batch := list(islice(rows, FETCH_ROWS)):
                    run.add(table, [dict(zip(names, row, strict=True)) for row in batch])
        # In a transaction of its own, as `Run.load_package` would delete the copied records of the dropped relations.
        with run.connect() as database, database.transaction():
            owned = read_owned_relations(database)
            drop_relations(database, [name for name, run_id in owned.items() if run_id in run_ids])
            for table, condition in tables:
                delete_rows(database, table.schema, table.name, condition)
        run.commit_checkpoint()


def _list_copied_rows(entries: Sequence[Entry], schemas: set[str]) -> list[tuple[Table, str]]:
    """Return each raw table that has rows of `entries`, with the SQL condition that selects them."""
    run_ids = ", ".join(quote_literal(entry.run_id) for entry in entries)
    datasets = [dataset for entry in entries for dataset in entry.payload.get("registry", {}).get("datasets", [])]
    dataset_ids = ", ".join(quote_literal(dataset["id"]) for dataset in datasets) or "null"
    tables = [(get_raw_table("landing", "runs"), f"run_id in ({run_ids})")]
    for table in load_raw_tables().values():
        if table.schema in schemas:
            tables.append((table, "true"))
        elif table.schema == "raw_registry" and "run_id" in table.columns:
            tables.append((table, f"run_id in ({run_ids})"))
        elif table.schema == "raw_registry" and "dataset_id" in table.columns:
            tables.append((table, f"dataset_id in ({dataset_ids})"))
    return tables

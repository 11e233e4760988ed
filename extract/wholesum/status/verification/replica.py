"""A temporary DuckDB warehouse, loaded from the archive and the journal, that contains the expected rows."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wholesum.common.bundled_project import get_bundled_project
from wholesum.common.environment import set_environment
from wholesum.common.home import PROJECT_VARIABLE, Home
from wholesum.landing.run import Run, RunHandler
from wholesum.landing.session import Session
from wholesum.registry import store
from wholesum.registry.datasets import Catalog
from wholesum.replay_policy import DomainReplayPolicy
from wholesum.status.relations import RelationName, get_model_name
from wholesum.transform.dbt_runner import run_dbt
from wholesum.workspace import find_handler


class ReplayPlan(NamedTuple):
    """Which runs the replica applies. Every run gets its row in raw_landing.runs."""

    # Runs that have no other effect.
    skipped_run_ids: Collection[str]
    # Dataset runs whose inputs are read again.
    reloaded_run_ids: Collection[str]
    # Dataset runs whose registry rows are the journal's. The others take their counts from being read again.
    journaled_run_ids: Collection[str]
    withheld_reasons: Mapping[str, str]


def create_replica_home(home: Home, directory: Path) -> Home:
    """Return a DuckDB home in `directory` that shares `home`'s archive and has copies of its journal and settings."""
    replica = Home(directory)
    replica.archive_path.symlink_to(home.archive_path)
    shutil.copyfile(home.journal_path, replica.journal_path)
    if home.settings_path.exists():
        shutil.copyfile(home.settings_path, replica.settings_path)
    return replica


def replay_journal(replica: Home, plan: ReplayPlan) -> Session:
    """Apply the journal to `replica` as `plan` specifies, and return the session that did."""

    def apply_run(handler: RunHandler, run: Run) -> None:
        if run.run_id in plan.skipped_run_ids:
            return
        datasets = catalog.list_by_run(run.run_id)
        if not datasets or run.run_id in plan.reloaded_run_ids:
            handler(run)
        if run.run_id in plan.journaled_run_ids:
            reason = plan.withheld_reasons.get(datasets[0].id)
            store.record_datasets(run.load_package(), datasets, reason)

    session = Session(replica, lambda kind: partial(apply_run, find_handler(kind)), DomainReplayPolicy)
    catalog = Catalog(session.journal)
    session.temp_directory.mkdir(exist_ok=True)
    session.replay_pending_runs()
    return session


def build_models(session: Session, project: Path, tables: Sequence[RelationName]) -> list[str]:
    """Build `tables` and their ancestors in the replica, without tests. Returns dbt's error messages."""
    arguments = [
        *("build", "--resource-type", "model", "--resource-type", "seed"),
        *("--select", *(f"+{get_model_name(table)}" for table in tables)),
        # Where the strict posture publishes at all, the soft one gives the same tables.
        *("--vars", "{fire_posture: soft}"),
        # An edited profile could point at the live warehouse.
        *("--profiles-dir", str(get_bundled_project() / "profiles")),
    ]
    with set_environment({PROJECT_VARIABLE: str(project)}):
        return [error.message for error in run_dbt(session, arguments).errors]

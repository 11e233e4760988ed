"""`files remove`: drops the tables and registry rows of datasets, and optionally purges every copy."""

import logging
from collections.abc import Sequence

from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry import purge
from wholesum.registry.datasets import REMOVAL_KIND, Dataset, get_catalog
from wholesum.registry.decisions import insert_decision_rows, run_decision
from wholesum.registry.dropping import drop_datasets

logger = logging.getLogger(__name__)


def remove_datasets(
    session: Session, references: Sequence[str], *, is_purge: bool = False
) -> tuple[list[Dataset], list[str]]:
    """Remove the datasets `references`, with all that share their tables. Return those datasets, and warnings.

    Repeating the call completes a removal that was interrupted.
    """
    catalog = get_catalog(session.journal)
    selected = [catalog.find(reference, include_removed=True) for reference in references]
    # Removing a failed append or refresh does not remove the dataset that it was meant for.
    lineages = {dataset.lineage for dataset in selected if dataset.status == "completed"}
    run_ids = {dataset.entry.run_id for dataset in selected}
    datasets = [
        dataset for dataset in catalog.all.values() if dataset.lineage in lineages or dataset.entry.run_id in run_ids
    ]
    if is_purge:
        datasets = purge.include_loads_of_same_inputs(catalog, datasets)
    hashes, warnings = purge.list_archive_objects(session.journal, datasets) if is_purge else ([], [])
    if pending := [dataset for dataset in datasets if not dataset.is_removed or (is_purge and not dataset.is_purged)]:
        session.deferred_run_ids = {dataset.entry.run_id for dataset in pending}
        run_decision(session, REMOVAL_KIND, pending, {"purged": hashes} if is_purge else {})
    session.retry_unapplied_runs(_list_removal_run_ids(session, datasets), must_succeed=True)
    warnings += purge.delete_outputs(session, datasets, is_purge)
    if is_purge:
        warnings += purge.purge_datasets(session, datasets, hashes)
    logger.info("%s datasets %s.", "Purged" if is_purge else "Removed", ", ".join(dataset.id for dataset in datasets))
    return [dataset for dataset in datasets if not dataset.is_replaced], warnings


def apply_removal(run: Run) -> None:
    """Handle a `registry.remove` run."""
    known = get_catalog(run.journal).all
    database = run.begin_transaction()
    drop_datasets(database, [known[dataset_id] for dataset_id in run.payload["dataset_ids"] if dataset_id in known])
    insert_decision_rows(database, run, "remove")


def _list_removal_run_ids(session: Session, datasets: Sequence[Dataset]) -> list[str]:
    ids = {dataset.id for dataset in datasets}
    removals = session.journal.list_completed(REMOVAL_KIND)
    return [entry.run_id for entry in removals if not ids.isdisjoint(entry.payload["dataset_ids"])]

"""Scans a dataset again from the archive, if an older scanner found it clear and it is about to be exported."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry import export_policy, store
from wholesum.registry.datasets import RESCAN_KIND, Dataset, get_catalog
from wholesum.registry.disclosure import format_id
from wholesum.registry.scan_run import ScanRun

logger = logging.getLogger(__name__)


def rescan_datasets(session: Session, datasets: Iterable[Dataset]) -> None:
    """Journal a new scan of each of `datasets` that needs one. It makes no connection.

    A dataset whose input cannot be read still `needs_rescan` afterwards.
    """
    for entry in {dataset.entry.run_id: dataset.entry for dataset in datasets if dataset.needs_rescan}.values():
        scanned = get_catalog(session.journal).list_by_run(entry.run_id)
        with tempfile.TemporaryDirectory(dir=session.temp_directory) as directory:
            try:
                result = session.find_handler(entry.kind)(ScanRun(session, entry, Path(directory)))
            except WholesumError as error:
                # Only the code: the message can quote the input.
                log = logger.warning if scanned[0].is_live else logger.info
                log("The archived input of %s could not be scanned again: %s.", format_id(scanned[0]), error.code)
                continue
        ids = [dataset.id for dataset in scanned]
        run_id = session.get_next_run_id(RESCAN_KIND, ids)
        session.journal.start(run_id, RESCAN_KIND, {"dataset_ids": ids}, [])
        session.journal.complete(run_id, result or {})
        session.invalidate_replay()
        # This call updates the datasets in place.
        get_catalog(session.journal)
        if scanned[0].findings and scanned[0].is_live:
            logger.warning(
                "A new scan flagged %s, which an earlier release found clear. See `wholesum files show %s`.",
                *(format_id(scanned[0]), scanned[0].id),
            )


def rescan_for_warehouse(session: Session) -> None:
    """Rescan the datasets of an untrusted warehouse. Replaced and removed ones count, as snapshots keep their rows."""
    if export_policy.get_untrusted_server(session.home):
        rescan_datasets(session, list(get_catalog(session.journal).all.values()))


def check_export_after_rescan(session: Session, datasets: list[Dataset], server: str) -> None:
    """Raise unless `datasets` may be sent to `server` according to the current scanner. Call it before connecting."""
    if not export_policy.is_trusted(session.home, server):
        rescan_datasets(session, datasets)
    current = [get_catalog(session.journal).all[dataset.id] for dataset in datasets]
    export_policy.check_export_allowed(session.home, current, server)
    export_policy.check_scan_current(session.home, current, server)


def apply_rescan(run: Run) -> None:
    """Handle a `registry.rescan` run: record the findings of datasets that this database has as clear."""
    catalog, database = get_catalog(run.journal), run.begin_transaction()
    datasets = [catalog.all[dataset_id] for dataset_id in run.payload["dataset_ids"]]
    is_stored_as_clear = database.fetch_scalar(
        "select count(*) > 0 from raw_registry.datasets where id = ? and scan_status = 'clear'"
        " and withheld_reason is null",
        datasets[0].id,
    )
    if is_stored_as_clear and datasets[0].findings and not datasets[0].is_redacted:
        store.record_datasets(database, datasets)

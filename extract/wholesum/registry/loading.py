"""The load path that files, WFS layers and JSON share, on a first run and on replay.

A domain provides a `Parser`, and registers `partial(load_datasets, parse=parser)` as the handler of its run kind.
The parser queues rows with `run.extract`. The export policy has not been checked at that point, so it must not begin
the transaction or commit a checkpoint, and it may call `run.connect()` only to read what an append builds on.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError, to_user_error
from wholesum.database.base import Database
from wholesum.landing.journal import Entry
from wholesum.landing.run import Run
from wholesum.registry import checksums, export_policy, projection, store
from wholesum.registry.datasets import Catalog, Dataset, get_catalog, list_entry_datasets
from wholesum.registry.model import SCANNER_VERSION, Owned, ParsedInput, Plan, ReconciliationResult
from wholesum.registry.reader_version import record_reader_version
from wholesum.registry.scan_run import ScanRun

logger = logging.getLogger(__name__)

# Takes the run, its plan, and the archive path of each of the plan's sources.
Parser = Callable[[Run, Plan, Sequence[Path]], ParsedInput]


def load_datasets(run: Run, parse: Parser) -> dict[str, Any]:
    """Load the datasets of `run` from the archive, and return its result. The session commits when this returns."""
    catalog, plan = get_catalog(run.journal), Plan.from_payload(run.payload["registry"])
    if isinstance(run, ScanRun):
        return _scan_inputs(run, plan, parse)
    server = export_policy.get_untrusted_server(run.home)
    datasets = catalog.list_by_run(run.run_id)

    # The journal already has the findings of a replayed run, and every later decision about it.
    if run.is_replay and not datasets[0].is_live:
        return {}
    if run.is_replay and server and export_policy.find_warehouse_export_error(run.home, catalog, datasets[-1]):
        blocking = projection.find_blocking_dataset(catalog, run.run_id)
        hint = export_policy.format_review_hint(run.home, blocking, server)
        logger.warning("Withheld: %s %s", projection.format_withheld_reason(blocking, server), hint)
        projection.record_withheld(run.begin_transaction(), catalog, run.run_id, server)
        return {}

    # Read the archive. A first run has just written these objects, so only a replay verifies their hashes.
    get_path = run.archive.get_verified_path if run.is_replay else run.archive.get_path
    paths = [get_path(str(source.file_hash)) for source in plan.sources]

    # Parse and scan.
    with _redact_library_errors():
        parsed = parse(run, plan, paths)
    _check_reconciliations(run, parsed.reconciliations)

    # Check the export policy, before the first connection to an untrusted server.
    if server and not run.is_replay:
        entry = _to_completed_entry(run.entry, parsed, parsed.reconciliations)
        if error := export_policy.find_export_error(run.home, list_entry_datasets(entry), server):
            run.withhold(entry.result)
            raise error
    if server and run.is_replay:
        export_policy.check_scan_current(run.home, datasets, server)

    # Load.
    database = run.begin_transaction()
    _check_foreign_tables(database, run.entry, plan, parsed.owned)
    has_checksum = bool(parsed.owned.tables) and _has_intact_rows(database, catalog, plan, datasets[-1])
    parsed.prepare_tables(database)
    run.load_package()

    # Reconcile.
    reconciliations = parsed.reconcile(database)
    _check_reconciliations(run, reconciliations)

    # Record the datasets in the same transaction.
    entry = _to_completed_entry(run.entry, parsed, reconciliations)
    record_reader_version(database, run.run_id)
    if has_checksum:
        checksums.record_checksum(database, datasets[-1])
    if plan.mode == "replace":
        # By id, because a withheld dataset has no table name in the database.
        earlier = (dataset for dataset in catalog.all.values() if dataset.entry.seq < entry.seq)
        store.delete_datasets(database, (dataset.id for dataset in earlier if dataset.relation == plan.relation))
    store.record_datasets(database, [replace(item, rescan=datasets[0].rescan) for item in list_entry_datasets(entry)])
    return entry.result


def _scan_inputs(run: ScanRun, plan: Plan, parse: Parser) -> dict[str, Any]:
    """Return the result of a `registry.rescan` run. An append is parsed alone, as its table is in the database."""
    paths = [run.archive.get_verified_path(str(source.file_hash)) for source in plan.sources]
    with _redact_library_errors():
        parsed = parse(run, plan._replace(mode="create"), paths)
    return {"registry": _serialize_scan(parsed, parsed.findings)}


@contextmanager
def _redact_library_errors() -> Iterator[None]:
    """Replace the message of an unexpected exception, which can quote an input value and would be journaled."""
    try:
        yield
    except (WholesumError, OSError):
        raise
    except Exception as error:
        if os.environ.get("WHOLESUM_DEBUG"):
            raise
        raise to_user_error(RuntimeError(f"{type(error).__name__} while reading the input.")) from None


def _check_reconciliations(run: Run, reconciliations: Iterable[ReconciliationResult]) -> None:
    """Fail a first run on a mismatch. A completed run must stay replayable, so only audit.reconciliation reports it."""
    if not run.is_replay:
        for reconciliation in reconciliations:
            reconciliation.check()


def _check_foreign_tables(database: Database, entry: Entry, plan: Plan, owned: Owned) -> None:
    """Raise NAME-TAKEN if a relation of `owned` exists, and no earlier load of the dataset created it."""
    # A table that a failed removal left behind counts as foreign too.
    if plan.mode != "create" and database.fetch_scalar(
        "select count(*) > 0 from raw_registry.datasets inner join raw_landing.runs using (run_id)"
        " where schema_name = ? and table_name = ? and journal_seq < ? and withheld_reason is null",
        *plan.relation,
        entry.seq,
    ):
        return
    for schema, name, _ in store.list_owned_relations(database, owned):
        raise make_name_taken_error(schema, name)


def make_name_taken_error(schema: str, name: str) -> WholesumError:
    """Return the error for a relation that a load would create, and that belongs to the user."""
    return WholesumError(
        "NAME-TAKEN",
        f"The database already has {schema}.{name}, which is not this dataset's.",
        "It was left as it is. Choose another name with --name, or rename it.",
    )


def _has_intact_rows(database: Database, catalog: Catalog, plan: Plan, dataset: Dataset) -> bool:
    """Return False if the load keeps rows that no longer match their checksum, which a new checksum would hide."""
    predecessors = catalog.list_predecessors(dataset) if plan.mode == "append" else []
    return not predecessors or checksums.matches_checksum(database, predecessors[-1])


def _to_completed_entry(entry: Entry, parsed: ParsedInput, reconciliations: Sequence[ReconciliationResult]) -> Entry:
    """Return `entry` with the result of `parsed`, in the journal's format. A replay keeps the journaled findings."""
    dataset_ids = [dataset.id for dataset in list_entry_datasets(entry)]
    findings = entry.result["registry"]["findings"] if entry.status == "completed" else parsed.findings
    result: dict[str, Any] = {
        "row_counts": dict(zip(dataset_ids, parsed.row_counts, strict=True)),
        **_serialize_scan(parsed, findings),
        "proofs": [reconciliation.to_list() for reconciliation in reconciliations],
        "owned": parsed.owned.to_list(),
        "warnings": list(parsed.warnings),
    }
    return entry._replace(status="completed", result={"registry": result})


def _serialize_scan(parsed: ParsedInput, findings: Sequence[tuple[str, str, int]] | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        "findings": None if findings is None else [[column, kind, count] for column, kind, count in findings],
        "scanner_version": SCANNER_VERSION,
    }
    if parsed.column_labels and findings:
        from wholesum.registry.pii import redact_identifiers

        flagged_columns = {column for column, _, _ in findings}
        numbers = {redact_identifiers(label): number for number, label in enumerate(parsed.column_labels, start=1)}
        result["column_numbers"] = {label: number for label, number in numbers.items() if label in flagged_columns}
    return result

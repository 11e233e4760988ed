"""Registers datasets: checks their names and content against the catalog, and starts the run that loads them.

    reject_duplicates(session, plan.sources)
    datasets = register_datasets(session, "json.ingest", plan, {"options": ...})

`loading.load_datasets` is the handler of that run.
"""

import getpass
import json
import logging
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry import export_policy, purge, store
from wholesum.registry.datasets import Dataset, get_catalog, get_principal_id, list_entry_datasets
from wholesum.registry.loading import Parser, load_datasets
from wholesum.registry.model import Plan, Source
from wholesum.registry.reader_version import READER_VERSION

logger = logging.getLogger(__name__)

RESERVED_SCHEMAS = {
    *("app", "audit", "fire_data", "information_schema", "intermediate", "law", "staging"),
    *("raw_fire", "raw_landing", "raw_long_text", "raw_normattiva", "raw_registry", "raw_validation"),
    # DuckDB resolves these as database names.
    *("system", "temp", "wholesum"),
}


def get_current_user(home: Home) -> str:
    """Return the `user` setting, or else the login name."""
    if name := home.settings.registry.user:
        return name
    try:
        return getpass.getuser()
    except KeyError:
        # A container can run with a user id that has no login name.
        return "unknown"


def reject_duplicates(session: Session, sources: Iterable[Source]) -> None:
    """Raise DUPLICATE-FILE if a live dataset has the content of one of `sources`. The writer lock prevents races."""
    catalog = get_catalog(session.journal)
    for source in sources:
        if existing := catalog.find_by_hash(source):
            load_withheld(session, [existing])
            raise make_duplicate_error(source, existing)


def make_duplicate_error(source: Source, existing: Dataset) -> WholesumError:
    """Return the error for a `source` that has the content of the dataset `existing`."""
    return WholesumError(
        "DUPLICATE-FILE",
        f"{source.original_filename} is already loaded as {existing.label}.",
        f"Nothing was changed. To load it another way, first run `wholesum files remove {existing.id}`.",
    )


def register_datasets(
    session: Session,
    kind: str,
    plan: Plan,
    payload: dict[str, Any],
    *,
    inputs: Sequence[str] = (),
    parse: Parser | None = None,
) -> list[Dataset]:
    """Journal and load one run of `kind`, and return its datasets.

    `inputs` are the archive objects that a replay needs besides the sources. `parse` replaces the parser of `kind` for
    this call. If the export policy rejects the data, this raises PII-REFUSED without having connected. The run is then
    complete in the journal, and is loaded after a review.
    """
    check_relation(session, plan)
    payload, identity = _build_payload(session, kind, plan, payload)
    inputs = list(dict.fromkeys([*(source.file_hash for source in plan.sources if source.file_hash), *inputs]))
    purge.discard_superseded(session, session.get_next_run_id(kind, identity), inputs)
    entry = session.run(
        kind,
        payload,
        inputs=inputs,
        identity=identity,
        apply=partial(load_datasets, parse=parse) if parse else None,
        connect_lazily=export_policy.get_untrusted_server(session.home) is not None,
    )
    datasets = list_entry_datasets(entry)
    for dataset in datasets:
        logger.info("Loaded dataset %s: %s rows, scan status %s.", dataset.id, dataset.row_count, dataset.scan_status)
    return datasets


def record_failure(session: Session, kind: str, plan: Plan, error: WholesumError, inputs: Sequence[str] = ()) -> None:
    """Journal a failed run for a `plan` that did not reach `register_datasets`. A later success replaces its row."""

    def raise_error(run: Run) -> None:
        raise error

    payload, identity = _build_payload(session, kind, plan, {})
    purge.discard_superseded(session, session.get_next_run_id(kind, identity), inputs)
    with suppress(WholesumError):
        session.run(kind, payload, inputs=inputs, identity=identity, apply=raise_error)


def load_withheld(session: Session, required: Sequence[Dataset] = ()) -> list[Dataset]:
    """Replay pending runs, and load the withheld datasets that the export policy now allows. Return those datasets.

    Raises before connecting if a dataset in `required` is still not allowed.
    """
    if server := export_policy.get_untrusted_server(session.home):
        export_policy.check_export_allowed(session.home, required, server)
    session.retry_unapplied_runs({dataset.entry.run_id for dataset in required}, must_succeed=True)
    if session.home.target == "duckdb":
        return []
    with session.connect() as database:
        withheld_ids = store.get_withheld_reasons(database)
    catalog = get_catalog(session.journal)
    allowed = [
        dataset
        for dataset in catalog.list_live()
        if dataset.id in withheld_ids and not export_policy.find_warehouse_export_error(session.home, catalog, dataset)
    ]
    for entry in {dataset.entry.run_id: dataset.entry for dataset in allowed}.values():
        if error := session.replay_run(entry):
            raise error
    return allowed


def check_relation(session: Session, plan: Plan) -> None:
    """Raise RESERVED-SCHEMA or NAME-TAKEN unless `plan` may write to its relation."""
    if plan.schema_name in RESERVED_SCHEMAS or plan.schema_name.startswith("pg_"):
        raise WholesumError("RESERVED-SCHEMA", f"The schema {plan.schema_name} is reserved.", "Choose another.")
    catalog = get_catalog(session.journal)
    existing = catalog.list_by_relation(*plan.relation)
    for owner in catalog.list_live():
        if plan.schema_name in owner.owned.schemas and owner not in existing:
            raise WholesumError(
                "NAME-TAKEN", f"The schema {plan.schema_name} belongs to {owner.label}.", "Choose another."
            )
    if existing and plan.mode == "create":
        raise WholesumError(
            "NAME-TAKEN",
            f"{existing[-1].label} already has that name.",
            "Choose another with --name, or use --replace.",
        )
    if existing and plan.mode == "append":
        load_withheld(session, existing)


def _build_payload(session: Session, kind: str, plan: Plan, payload: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """Return the run's payload and identity. A retry has the identity and the dataset ids of the failed attempt."""
    identity = [[source.source_url or source.file_hash, source.part] for source in plan.sources]
    attempt = get_catalog(session.journal).list_by_run(session.get_next_run_id(kind, identity))
    ids = [dataset.id for dataset in attempt if not dataset.is_removed] + [str(uuid.uuid4()) for _ in plan.sources]
    user = get_current_user(session.home)
    user_id, group_id = get_principal_id("user", user), plan.group and get_principal_id("group", plan.group)
    datasets = [
        {
            "id": dataset_id,
            "filename": f"{source.file_hash[:2]}/{source.file_hash}" if source.file_hash else "",
            **source.to_dict(),
            "schema_name": plan.schema_name,
            "table_name": plan.table_name,
            "description": plan.description,
            "created_by": user_id,
            "owner": group_id or None,
            "owner_id": group_id or user_id,
            "owner_type": "group" if group_id else "user",
            "user_name": user,
            "group_name": plan.group or None,
        }
        for dataset_id, source in zip(ids, plan.sources, strict=False)
    ]
    registered = {"mode": plan.mode, "datasets": datasets, "reader_version": READER_VERSION}
    # A file name can contain bytes that are not valid UTF-8.
    text = json.dumps({"registry": registered, **payload}, ensure_ascii=False)
    return json.loads(text.encode(errors="replace")), identity

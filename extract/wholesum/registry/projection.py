"""Reduces the journal entry of a restricted or purged dataset to the fields that cannot hold personal data.

Fields are kept by allowlist, so a field that a domain adds to its payload or result is left out by default.
"""

import json
from collections.abc import Container
from datetime import UTC
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.database.quoting import quote_literal
from wholesum.landing import run_table
from wholesum.landing.journal import Entry, Journal
from wholesum.landing.replay import STATE_KEYS
from wholesum.registry import disclosure, export_policy, store
from wholesum.registry.datasets import (
    PURGED_SCHEMA,
    REMOVAL_KIND,
    RESCAN_KIND,
    WITHHELD_SCHEMA,
    Catalog,
    Dataset,
    get_catalog,
    list_entry_datasets,
)

_PUBLIC_FIELDS = {
    *("id", "filename", "content_type", "size_bytes", "file_hash", "source_type"),
    *("created_by", "owner", "owner_id", "owner_type", "user_name", "group_name"),
}


def redact_entry(entry: Entry, catalog: Catalog, hidden_ids: Container[str]) -> Entry:
    """Return `entry` without names, notes and error text if it concerns a dataset in `hidden_ids`."""
    if "registry" in entry.payload:
        datasets = [catalog.all.get(dataset.id, dataset) for dataset in list_entry_datasets(entry)]
        return _redact_load(entry, datasets) if any(dataset.id in hidden_ids for dataset in datasets) else entry
    ids = entry.payload.get("dataset_ids", ())
    if entry.kind == RESCAN_KIND and entry.status == "completed":
        return _redact_rescan(entry, catalog.all[ids[0]]) if any(key in hidden_ids for key in ids) else entry
    lineage = entry.payload.get("lineage")
    if not (ids and entry.error or lineage):
        return entry
    concerned = (dataset for dataset in catalog.all.values() if dataset.id in ids or dataset.lineage == lineage)
    if not any(dataset.id in hidden_ids for dataset in concerned if ids or dataset.status == "completed"):
        return entry
    payload = {"name": f"run_{lineage}", "lineage": lineage} if lineage else entry.payload
    return entry._replace(payload=payload, result={}, error=entry.error and disclosure.HIDDEN_MESSAGE)


def _redact_rescan(entry: Entry, dataset: Dataset) -> Entry:
    findings = [list(finding) for finding in disclosure.format_findings(dataset)]
    version = entry.result["registry"]["scanner_version"]
    return entry._replace(result={"registry": {"findings": findings, "scanner_version": version}})


def _redact_load(entry: Entry, datasets: list[Dataset]) -> Entry:
    first, registered = datasets[0], entry.payload["registry"]
    payload: dict[str, Any] = {"registry": {"mode": registered["mode"], "datasets": registered["datasets"]}}
    if first.is_redacted:
        return entry._replace(payload=payload, error=entry.error and disclosure.HIDDEN_MESSAGE)
    # The catalog derives lineages from equal table names, so the runs of a purged lineage share one.
    schema, table = PURGED_SCHEMA, f"run_{first.lineage}"
    if not first.is_purged:
        schema, table = WITHHELD_SCHEMA, disclosure.format_id(first)
    payload["registry"]["datasets"] = [
        {name: value if name in _PUBLIC_FIELDS else None for name, value in dataset.declared.items()}
        | {"original_filename": disclosure.format_id(dataset), "schema_name": schema, "table_name": table}
        for dataset in datasets
    ]
    result: dict[str, Any] = {}
    if stored_result := entry.result.get("registry"):
        findings = dict.fromkeys(finding for dataset in datasets for finding in disclosure.format_findings(dataset))
        result["registry"] = {
            "row_counts": stored_result["row_counts"],
            "findings": None if stored_result["findings"] is None else [list(finding) for finding in findings],
            "proofs": [
                counts._replace(detail=None).to_list() for counts in list_entry_datasets(entry)[0].reconciliations
            ],
        }
    return entry._replace(payload=payload, result=result, error=entry.error and disclosure.HIDDEN_MESSAGE)


def _list_withheld_ids(catalog: Catalog) -> set[str]:
    """An append to a restricted dataset has its table name and waits for its review, as do the inputs of one run."""
    ids, blocked_lineages = set[str](), set[str]()
    for entry in catalog.entries:
        datasets = [catalog.all[dataset.id] for dataset in list_entry_datasets(entry)]
        if not datasets:
            continue
        is_blocked = any(dataset.is_purged or disclosure.is_restricted(dataset) for dataset in datasets)
        is_blocked |= entry.payload["registry"]["mode"] == "append" and datasets[0].lineage in blocked_lineages
        if is_blocked:
            ids.update(dataset.id for dataset in datasets)
        if entry.status == "completed":
            (blocked_lineages.add if is_blocked else blocked_lineages.discard)(datasets[0].lineage)
    return ids


def project_entry(home: Home, journal: Journal, entry: Entry) -> Entry:
    """Return `entry` as the database of `home` may store it."""
    concerns_dataset = not entry.payload.keys().isdisjoint({"registry", "lineage", "dataset_ids"})
    if not concerns_dataset or not export_policy.get_untrusted_server(home):
        return entry
    catalog = get_catalog(journal)
    return redact_entry(entry, catalog, _list_withheld_ids(catalog))


def find_blocking_dataset(catalog: Catalog, run_id: str) -> Dataset:
    """Return the restricted dataset because of which the run `run_id` is withheld: its own, or one in its table."""
    datasets = catalog.list_by_run(run_id)
    candidates = [*datasets, *catalog.list_by_relation(*datasets[0].relation)]
    return next(filter(disclosure.is_restricted, candidates), datasets[0])


def format_withheld_reason(blocking: Dataset, server: str) -> str:
    """Return why `blocking` was not sent to `server`, with its id and column numbers in place of names."""
    concern = export_policy.describe_concern(disclosure.format_findings(blocking))
    return f"{disclosure.format_id(blocking).capitalize()} {concern}, so it was not sent to {server}."


def record_withheld(database: Database, catalog: Catalog, run_id: str, server: str) -> None:
    """List the datasets of `run_id` by id in the registry of the untrusted `server`, as pending."""
    datasets = catalog.list_by_run(run_id)
    redacted = _redact_load(datasets[0].entry, datasets)
    reason = format_withheld_reason(find_blocking_dataset(catalog, run_id), server)
    store.record_datasets(database, list_entry_datasets(redacted), reason)


def needs_update(home: Home, journal: Journal) -> bool:
    """Return False if the database of `home` cannot hold a redacted run, which saves a connection."""
    if home.target == "duckdb":
        return any("purged" in entry.payload for entry in journal.list_completed(REMOVAL_KIND))
    return any("registry" in entry.payload for entry in journal.list_entries())


def update_projection(home: Home, journal: Journal, database: Database) -> None:
    """Rewrite the stored runs and registry rows whose projection has changed. The caller owns the transaction.

    That happens after a review, a purge or a change of `trusted_servers`, and for rows that release 1 wrote. A dataset
    whose tables are in `database` keeps its rows, because they are needed to drop those tables.
    """
    catalog, server = get_catalog(journal), export_policy.get_untrusted_server(home)
    purged_ids = {dataset.id for dataset in catalog.all.values() if dataset.is_purged}
    hidden_ids = (_list_withheld_ids(catalog) if server else purged_ids) - store.get_landed_ids(database)
    for stored in _read_stored_entries(database, "kind like 'files.%' or kind like 'json.%' or kind like 'registry.%'"):
        entry = journal.get(stored.run_id)
        if entry and (entry.seq, entry.status) != (stored.seq, stored.status):
            # The run failed in this database alone, or the row is that of an earlier attempt.
            entry = stored._replace(payload=entry.payload, result={})
        if entry:
            _update_run(database, stored, redact_entry(entry, catalog, hidden_ids))
    if server:
        store.delete_datasets(
            database, set(store.get_withheld_reasons(database)) - {dataset.id for dataset in catalog.list_live()}
        )
        sql = "select distinct run_id from raw_registry.datasets where withheld_reason is not null and schema_name != ?"
        for (run_id,) in database.fetch_all(sql, WITHHELD_SCHEMA):
            if any(dataset.id in hidden_ids for dataset in catalog.list_by_run(run_id)):
                record_withheld(database, catalog, run_id, server)
        _redact_validations(database, catalog)


def _update_run(database: Database, stored: Entry, projected: Entry) -> None:
    result = {key: stored.result[key] for key in STATE_KEYS if key in stored.result} | projected.result
    is_error_current = (stored.error == disclosure.HIDDEN_MESSAGE) == (projected.error == disclosure.HIDDEN_MESSAGE)
    if not is_error_current or (stored.payload, stored.result) != (projected.payload, result):
        times = {"started_at": stored.started_at, "finished_at": stored.finished_at}
        in_utc: dict[str, Any] = {
            name: timestamp and timestamp.replace(tzinfo=UTC) for name, timestamp in times.items()
        }
        run_table.record_run(database, projected._replace(result=result, **in_utc))


def _redact_validations(database: Database, catalog: Catalog) -> None:
    """Redact the results that name a restricted dataset. PostgreSQL only: on DuckDB the table can be a view."""
    if not (restricted := disclosure.list_restricted_validations(catalog)):
        return
    rows = database.fetch_all(
        "select run_id, subject_id, check_name, item, subject from raw_validation.results order by 1, 2, 3, 4"
    )
    for number, (run_id, subject_id, check_name, item, subject) in enumerate(rows, start=1):
        if (dataset := restricted.get((run_id, subject_id))) and subject != disclosure.format_id(dataset):
            database.execute(
                "update raw_validation.results set subject = ?, item = ?"
                " where run_id = ? and subject_id = ? and check_name = ? and item = ?",
                *(disclosure.format_id(dataset), disclosure.redact_check_item(item, number)),
                *(run_id, subject_id, check_name, item),
            )


def _read_stored_entries(database: Database, condition: str = "true") -> list[Entry]:
    rows = database.fetch_all(
        "select run_id, kind, payload_json, status, journal_seq, started_at, finished_at, result_json, error_message"
        f" from raw_landing.runs where {condition} order by journal_seq"
    )
    try:
        return [
            Entry(run_id, kind, json.loads(payload), [], status, sequence, started, finished, json.loads(result), error)
            for run_id, kind, payload, status, sequence, started, finished, result, error in rows
        ]
    except (TypeError, ValueError):
        message = "raw_landing.runs has a row whose payload_json or result_json is not JSON."
        raise WholesumError("ROWS-CHANGED", message, "Run `wholesum rebuild`.") from None


def restore_dataset(database: Database, dataset: Dataset) -> Dataset:
    """Return a purged `dataset` with the table names under which it landed in `database`, which the journal lacks."""
    if dataset.relation[0] != PURGED_SCHEMA:
        return dataset
    for entry in _read_stored_entries(database, f"run_id = {quote_literal(dataset.entry.run_id)}"):
        for stored in list_entry_datasets(entry):
            if stored.id == dataset.id:
                stored.lineage = dataset.lineage
                return stored
    return dataset


def read_catalog(home: Home) -> Catalog:
    """Return the catalog of the journal or, in a home that only reads a team's database, of `raw_landing.runs`."""
    journal = Journal(home.journal_path)
    if journal.home_id or home.target == "duckdb" and not home.duckdb_path.exists():
        return Catalog(journal)
    with connect_database(home) as database:
        return read_stored_catalog(database)


def read_stored_catalog(database: Database) -> Catalog:
    """Return the catalog of the runs in `raw_landing.runs`. It is empty if that table does not exist."""
    return Catalog(_read_stored_entries(database) if ("raw_landing", "runs") in database.list_relations() else [])

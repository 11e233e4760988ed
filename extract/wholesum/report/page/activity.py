"""Datasets and runs, from the journal. The report is meant to be shared, so it contains no value from a dataset."""

from wholesum.common.home import Home
from wholesum.landing.journal import Entry, Journal
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.disclosure import HIDDEN_MESSAGE, get_public_findings, get_public_name, is_restricted
from wholesum.registry.listing import get_dataset_row
from wholesum.report.page.blocks import MAX_DISPLAYED_ROWS, Badge, Section, Table, format_value

MAX_DISPLAYED_FINDINGS = 5
# The errors of these runs can quote a file that was never scanned.
PRIVATE_KINDS = ("files.", "json.", "registry.")


def redact_private_errors(warning: str, journal: Journal) -> str:
    """Return `warning` without the error text of a run whose kind is in `PRIVATE_KINDS`."""
    for entry in journal.list_entries():
        if entry.error and entry.run_id in warning:
            warning = warning.replace(entry.error, _get_public_error(entry))
    return warning


def _get_public_error(entry: Entry) -> str:
    return HIDDEN_MESSAGE if entry.kind.startswith(PRIVATE_KINDS) else entry.error or ""


def build_dataset_section(home: Home, journal: Journal) -> Section:
    """Return the list of datasets: flagged ones first, then those that are not live, newest first."""
    catalog = Catalog(journal)
    datasets = catalog.list_registered()[::-1]
    states = [dataset.pii_status for dataset in datasets if dataset.is_live]
    datasets.sort(key=lambda dataset: (dataset.pii_status != "flagged", dataset.is_live))
    table = Table(
        "dataset-list",
        "Registered datasets",
        ["Table", "Input", "Rows", "Status", "Personal data", "Findings", "Id"],
        [_format_dataset_row(home, catalog, dataset) for dataset in datasets[:MAX_DISPLAYED_ROWS]],
        "Flagged or unscanned data is listed by id until `wholesum files review` is run. No values are shown.",
        len(datasets),
        "wholesum files list",
    )
    statistics = [f"{len(states):,} loaded", *(f"{states.count(state):,} {state}" for state in sorted(set(states)))]
    return Section("datasets", "Datasets", [table], statistics)


def _format_dataset_row(home: Home, catalog: Catalog, dataset: Dataset) -> list[object]:
    row = get_dataset_row(home, catalog, dataset)
    findings = [f"{kind} in {column} ({count:,})" for column, kind, count in get_public_findings(dataset)]
    if len(findings) > MAX_DISPLAYED_FINDINGS:
        findings[MAX_DISPLAYED_FINDINGS:] = [f"{len(findings) - MAX_DISPLAYED_FINDINGS} more"]
    return [
        get_public_name(catalog, dataset),
        None if is_restricted(dataset) else row["original_filename"],
        row["row_count"],
        Badge(row["status"]),
        Badge(row["pii_status"]),
        "; ".join(findings),
        dataset.id[:8],
    ]


def build_run_section(journal: Journal) -> Section:
    """Return the journal's newest runs."""
    entries = journal.list_entries()[::-1]
    table = Table(
        "run-list",
        "Newest first",
        ["Started (UTC)", "Kind", "Status", "Seconds", "Outcome", "Run"],
        [
            [
                entry.started_at,
                entry.kind,
                Badge(entry.status),
                round((entry.finished_at - entry.started_at).total_seconds(), 1) if entry.finished_at else None,
                _get_public_error(entry) if entry.error else _format_counters(entry),
                entry.run_id,
            ]
            for entry in entries[:MAX_DISPLAYED_ROWS]
        ],
        total_row_count=len(entries),
        list_command='wholesum query "select * from raw_landing.runs"',
    )
    failed = sum(entry.status == "failed" for entry in entries)
    return Section("runs", "Runs", [table], [f"{len(entries):,} in the journal", f"{failed:,} failed"])


def _format_counters(entry: Entry) -> str:
    counters = {name: value for name, value in entry.result.items() if type(value) is int}
    if row_counts := entry.result.get("registry", {}).get("row_counts"):
        counters = {"rows": sum(row_counts.values())}
    counters = counters or {"archived inputs": len(entry.inputs)}
    return ", ".join(f"{name.replace('_', ' ')}: {format_value(value)}" for name, value in counters.items() if value)

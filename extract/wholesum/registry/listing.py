"""Reads what `files list` and `files show` return. The journal is enough for the rows, so they need no writer lock."""

from typing import Any

from wholesum.common.home import Home
from wholesum.database.base import connect_database
from wholesum.landing.journal import Journal
from wholesum.registry import store
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.export_policy import find_warehouse_export_error
from wholesum.registry.results import DatasetDetails, DatasetRecord, Review


def get_dataset_row(home: Home, catalog: Catalog, dataset: Dataset) -> dict[str, Any]:
    """Return the row of app.data_sources. It is pending if the export policy withholds it from the home's database."""
    row = dataset.to_row()
    if dataset.is_live and (error := find_warehouse_export_error(home, catalog, dataset)):
        row |= {"status": "pending", "error_message": error.message}
    return row


def get_dataset_record(home: Home, catalog: Catalog, dataset: Dataset) -> DatasetRecord:
    """Return `get_dataset_row` as a typed record."""
    return DatasetRecord(**get_dataset_row(home, catalog, dataset))


def list_rows(home: Home) -> list[dict[str, Any]]:
    """Return the rows of app.data_sources, oldest first."""
    catalog = Catalog(Journal(home.journal_path))
    return [get_dataset_row(home, catalog, dataset) for dataset in catalog.list_registered()]


def describe_dataset(home: Home, catalog: Catalog, dataset: Dataset) -> DatasetDetails:
    """Return the details of `dataset`. It connects only if the dataset's table is in the home's database."""
    record, columns, skipped_relations = get_dataset_record(home, catalog, dataset), {}, []
    if record.status == "completed":
        with connect_database(home) as database:
            columns = store.read_table(database, *dataset.relation).columns
            skipped_relations = store.list_skipped_relations(database, dataset.owned.tables)
    if dataset.findings:
        from wholesum.registry.pii import redact_identifiers

        columns = {
            name if redact_identifiers(name) == name else f"(column {number})": sql_type
            for number, (name, sql_type) in enumerate(columns.items(), start=1)
        }
    review = dataset.review
    return DatasetDetails(
        dataset=record,
        user_name=dataset.declared["user_name"],
        group_name=dataset.declared["group_name"],
        columns=columns,
        reconciliations=dataset.reconciliations,
        findings=dataset.findings,
        reviews=[Review(review.payload["user_name"], review.started_at, review.payload["reason"])] if review else [],
        notes=[*dataset.warnings, *(f"The skipped rows are in {'.'.join(name)}." for name in skipped_relations)],
    )

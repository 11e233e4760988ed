"""Drops removed datasets from one database."""

from collections.abc import Sequence

from wholesum.database.base import Database
from wholesum.database.long_text import delete_rows
from wholesum.database.quoting import quote_literal
from wholesum.registry import store
from wholesum.registry.datasets import Dataset
from wholesum.registry.dbt_sources import include_staging_views
from wholesum.registry.projection import restore_dataset


def drop_datasets(database: Database, datasets: Sequence[Dataset]) -> None:
    """Drop the relations of `datasets`, and delete their registry, checksum and validation rows.

    Relations are dropped only for a dataset that was loaded into `database`. Otherwise the name can be a user's table.
    """
    landed_ids = store.get_landed_ids(database)
    for dataset in datasets:
        if dataset.id in landed_ids:
            store.drop_owned(database, include_staging_views(database, restore_dataset(database, dataset).owned))
        if dataset.status == "completed":
            delete_rows(database, "raw_validation", "results", f"subject_id = {quote_literal(dataset.lineage)}")
        database.execute("delete from raw_registry.checksums where dataset_id = ?", dataset.id)
    store.delete_datasets(database, (dataset.id for dataset in datasets))

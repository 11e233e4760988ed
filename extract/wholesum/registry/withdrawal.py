"""Drops from a PostgreSQL warehouse the datasets that landed there while its server was trusted."""

from wholesum.database.base import connect_database
from wholesum.landing import run_table
from wholesum.landing.session import Session
from wholesum.registry import export_policy, projection, store
from wholesum.registry.datasets import get_catalog
from wholesum.registry.dbt_sources import include_staging_views


def withdraw_rejected(session: Session) -> list[str]:
    """Drop each dataset that the export policy no longer allows on the server, and return a warning for each.

    Call it before a rebuild. It replays no pending runs, since a rebuild must also work where they fail.
    """
    home, catalog, warnings = session.home, get_catalog(session.journal), list[str]()
    if not (server := export_policy.get_untrusted_server(home)):
        return warnings
    with connect_database(home, write=True) as database, database.transaction():
        if ("raw_registry", "datasets") not in database.list_relations():
            return warnings
        run_table.prepare_database(database, session.journal)
        landed_ids = store.get_landed_ids(database)
        for relation in sorted({dataset.relation for dataset in catalog.list_live()}):
            landed = [item for item in catalog.all.values() if item.relation == relation and item.id in landed_ids]
            # If only a later append was withheld, the earlier loads may stay.
            if not export_policy.find_export_error(home, catalog.list_by_relation(*relation), server) or all(
                dataset.is_live and not export_policy.find_export_error(home, [dataset], server) for dataset in landed
            ):
                continue
            for dataset in landed:
                store.drop_owned(database, include_staging_views(database, dataset.owned))
            store.delete_datasets(database, (dataset.id for dataset in landed))
            for run_id in dict.fromkeys(dataset.entry.run_id for dataset in landed if dataset.is_live):
                projection.record_withheld(database, catalog, run_id, server)
            name = ".".join(relation)
            warnings.append(f"Dropped {name} from {server}, which is not trusted. The archive still has it.")
    return warnings

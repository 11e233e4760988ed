"""Recognises the files that `--dbt` of release 1 wrote, of which it kept no record."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wholesum.landing.session import Session


def migrate_dbt_files(session: "Session") -> None:
    """Record each unrecorded file with the text that its dataset generates. One that differs counts as edited.

    Call before a command changes or drops the tables from which that text is generated.
    """
    from wholesum.json_tables.dbt_files import render_files
    from wholesum.json_tables.family import Family
    from wholesum.registry import store
    from wholesum.registry.datasets import get_catalog
    from wholesum.registry.dbt_sources import get_dataset_directory, render_source
    from wholesum.registry.outputs import OutputFiles

    catalog = get_catalog(session.journal)
    outputs = OutputFiles(session.home, catalog)
    for dataset in {dataset.lineage: dataset for dataset in catalog.list_live()}.values():
        directory = get_dataset_directory(session.home, *dataset.relation)
        if not directory.is_dir() or outputs.list_paths(dataset.lineage, "dbt"):
            continue
        with session.connect() as database:
            if dataset.id not in store.get_landed_ids(database):
                continue
            files = render_source(database, dataset)
            if dataset.entry.kind == "json.ingest":
                family = Family.from_name(dataset.entry.payload["name"])
                files |= render_files(family, family.read_layout(database))
        outputs.record_files(dataset.lineage, {directory / name: text for name, text in files.items()}, "dbt")

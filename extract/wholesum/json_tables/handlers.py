"""The handlers of the JSON runs, for first runs and for replay."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wholesum.database.base import Database
from wholesum.json_tables import tables
from wholesum.json_tables.family import Family, limit_memory
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.model import InputFile
from wholesum.json_tables.payloads import INGEST_KIND, WRAP_KIND, IngestPayload, WrapPayload
from wholesum.json_tables.source import FamilyReader
from wholesum.json_tables.views import wrapper
from wholesum.landing.journal import Journal
from wholesum.landing.run import Run
from wholesum.registry.datasets import get_catalog
from wholesum.registry.loading import load_datasets
from wholesum.registry.model import Owned, ParsedInput, Plan, ReconciliationResult

if TYPE_CHECKING:
    from wholesum.json_tables.shred.conversion import Conversion


@dataclass(kw_only=True)
class ParsedFamily(ParsedInput):
    """The shredded inputs of `run`. `previous` is the layout that they are appended to, or an empty one."""

    run: Run
    family: Family
    previous: Layout
    conversion: "Conversion"
    verify: bool

    def prepare_tables(self, database: Database) -> None:
        """Create or extend the tables, and replace the views. A first load replaces the family's earlier tables."""
        family, layout = self.family, self.conversion.layout
        limit_memory(database, self.run.home, layout)
        stored_layout = family.get_state(database, "layout") if layout.load_count == 1 else None
        replaced, staging_names = None, []
        if stored_layout:
            from wholesum.json_tables.dbt_files import list_staging_views

            replaced = Layout.from_json(stored_layout)
            staging_names = list_staging_views(database, self.run, family, replaced)
        is_requested = _is_wrapper_requested(self.run.journal, self.run.run_id)
        wrapper.prepare_load(database, family, layout, replaced, staging_names, is_requested)

    def reconcile(self, database: Database) -> Sequence[ReconciliationResult]:
        """Compare the database's counts with those of the input's bytes. Raise if they differ, also on replay."""
        family, layout, expected = self.family, self.conversion.layout, self.conversion.expected
        # Again, because the size of the new long text is known only now.
        limit_memory(database, self.run.home, layout)
        tables.analyze_tables(database, family, layout)
        results = self.conversion.reconcile(*tables.count_new_rows(database, family, self.previous, layout))
        if self.verify:
            from wholesum.json_tables.reconstruction import count_round_trips

            equal_count = count_round_trips(database, family, layout, self.previous, self.conversion.inputs)
            detail = "Rebuilt and compared in full."
            results.append(ReconciliationResult("round trips", expected.record_count, equal_count, detail=detail))
        tables.check_reconciled(results, "If rows were added to the tables by hand, run `wholesum rebuild` first.")
        return results


def parse_family(run: Run, plan: Plan, paths: Sequence[Path], directory: Path | None = None) -> ParsedFamily:
    """Extract the inputs at `paths`. Their Parquet files go to `directory`, by default the run's temporary one."""
    payload = IngestPayload.from_dict(run.payload)
    family, previous = Family.from_name(payload.family_name), Layout(payload.stem)
    if plan.mode == "append":
        with run.connect() as database:
            previous = family.read_layout(database)
    input_files = [InputFile(source.original_filename, path) for source, path in zip(plan.sources, paths, strict=True)]
    reader = FamilyReader(input_files, family, payload.limits, payload.maps, run.home.settings.json.workers)
    run.extract(reader.create_source(previous, directory or run.temp_directory))
    schemas = [family.source_schema, family.view_schema, family.helper_schema]
    return ParsedFamily(
        row_counts=reader.conversion.record_counts,
        findings=reader.conversion.findings,
        owned=Owned(schemas=schemas, listings=[family.artifact_listing]),
        run=run,
        family=family,
        previous=previous,
        conversion=reader.conversion,
        verify=payload.verify,
    )


def _is_wrapper_requested(journal: Journal, run_id: str) -> bool:
    """Return whether any run of the family requested views. A replay may skip the run that did."""
    catalog = get_catalog(journal)
    lineage = catalog.list_by_run(run_id)[0].lineage
    # By key, because a purge removes the other keys of a payload.
    return any(entry.payload["lineage"] == lineage for entry in journal.list_completed(WRAP_KIND)) or any(
        dataset.entry.payload.get("wrap") and (dataset.status == "completed" or dataset.entry.run_id == run_id)
        for dataset in catalog.all.values()
        if dataset.lineage == lineage
    )


def handle_wrap(run: Run) -> None:
    """Install the wrapper of a loaded family."""
    family = Family.from_name(WrapPayload.from_dict(run.payload).family_name)
    database = run.begin_transaction()
    # On replay, the family may have been removed since, or be withheld from this database.
    if not run.is_replay or family.get_state(database, "layout"):
        wrapper.install_wrapper(database, family, family.read_layout(database))


HANDLERS = {INGEST_KIND: partial(load_datasets, parse=parse_family), WRAP_KIND: handle_wrap}

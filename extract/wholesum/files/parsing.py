"""The parsers that `load_datasets` calls for a file and for a WFS layer, on a first run and on a replay."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from wholesum.database.base import Database
from wholesum.database.dropping import drop_relations
from wholesum.database.ownership import read_owned_relations
from wholesum.database.quoting import quote_identifier
from wholesum.database.swap.replacement import replace_table
from wholesum.files.options import Options
from wholesum.files.raw_table import RawTable
from wholesum.files.readers.dispatch import open_reader
from wholesum.files.source import TableExtractor
from wholesum.files.typed_table import TypedTable
from wholesum.landing.run import Run
from wholesum.registry.loading import make_name_taken_error
from wholesum.registry.model import Owned, ParsedInput, Plan, ReconciliationResult


@dataclass(kw_only=True)
class ParsedTable(ParsedInput):
    """One extracted table. With `is_replacement`, it supersedes the table of the same name."""

    typed_table: TypedTable
    is_replacement: bool

    def prepare_tables(self, database: Database) -> None:
        """Replace existing tables with empty ones, keeping their grants, indexes and dependent views."""
        table, skipped = self.typed_table.table, self.typed_table.skipped_cells
        if self.is_replacement:
            replace_table(database, table)
        if (skipped.table.schema, skipped.table.name) not in database.list_relations():
            return
        if (skipped.table.schema, skipped.table.name) in read_owned_relations(database):
            if skipped.cell_count:
                replace_table(database, skipped.table)
            else:
                drop_relations(database, [(skipped.table.schema, skipped.table.name)])
        elif skipped.cell_count:
            raise make_name_taken_error(skipped.table.schema, skipped.table.name)

    def reconcile(self, database: Database) -> Sequence[ReconciliationResult]:
        """Count the rows and values of the loaded table, and the stored cells of its skipped rows."""
        table, skipped = self.typed_table.table, self.typed_table.skipped_cells
        values = [
            f"nullif({quote_identifier(name)}, '')"
            if name in self.typed_table.empty_string_columns
            else quote_identifier(name)
            for name in table.columns
        ]
        counts = ", ".join(f"count({value})" for value in ["*", *values])
        row_count, *value_counts = database.fetch_all(f"select {counts} from {table.relation}")[0]
        stored_count = skipped.cell_count and database.fetch_scalar(f"select count(*) from {skipped.table.relation}")
        rows, cells = self.reconciliations
        return [
            rows._replace(landed=row_count),
            cells._replace(landed=sum(value_counts), explained=cells.explained - skipped.cell_count + stored_count),
        ]


def parse_file(run: Run, plan: Plan, paths: Sequence[Path]) -> ParsedTable:
    """Extract the archived file of a `files.add` run."""
    source, options = plan.sources[0], Options.from_dict(run.payload["options"])
    return extract_table(
        run, plan, lambda: open_reader(paths[0], source.content_type, source.part, options, run.temp_directory), options
    )


def parse_layer(run: Run, plan: Plan, paths: Sequence[Path]) -> ParsedTable:
    """Extract the archived layer of a `files.add_wfs` run, with no network."""
    from wholesum.files.wfs.layer_reader import READ_OPTIONS, LayerMetadata, read_layer

    metadata = LayerMetadata.from_dict(run.payload["layer"])
    return extract_table(run, plan, lambda: nullcontext(read_layer(paths[0], metadata)), READ_OPTIONS)


def extract_table(
    run: Run, plan: Plan, open_input: Callable[[], AbstractContextManager[RawTable]], options: Options
) -> ParsedTable:
    """Run dlt's extract step on the result of `open_input`, as the table that `plan` names."""
    # A replay keeps the findings of the first run.
    options = options._replace(no_scan=options.no_scan or run.is_replay)

    def read_tables(temp_directory: Path) -> list[TypedTable]:
        with open_input() as raw_table:
            return [TypedTable(raw_table, plan.relation, options, temp_directory)]

    extractor = TableExtractor(read_tables)
    run.extract(extractor.create_source("files", [plan.relation], run.temp_directory))
    [typed_table] = extractor.tables
    return ParsedTable(
        row_counts=[typed_table.reconciliations[0].landed],
        findings=typed_table.findings,
        owned=Owned(tables=[plan.relation]),
        warnings=typed_table.list_warnings(),
        column_labels=typed_table.labels,
        reconciliations=typed_table.reconciliations,
        typed_table=typed_table,
        is_replacement=plan.mode == "replace",
    )

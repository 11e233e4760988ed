"""Reports the datasets that an earlier release loaded, and those that a rebuild changes."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from wholesum.common.errors import InputError, WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.database.quoting import quote_identifier
from wholesum.landing.journal import Journal
from wholesum.landing.replay import UnappliedRun
from wholesum.registry import store
from wholesum.registry.checksums import compute_native_digest
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.disclosure import format_id, is_restricted
from wholesum.registry.reader_version import list_current_run_ids
from wholesum.status.relations import (
    RelationName,
    group_landed_datasets,
    list_dataset_relations,
    list_readable_relations,
)

RELOAD_HINT = "It stays as it is until `wholesum rebuild`, or until its input is loaded again with --replace."


class DatasetChange(NamedTuple):
    """A dataset whose tables a rebuild changed. The row counts are of its main table, and None if that was missing."""

    id: str
    name: str
    change: Literal["columns", "values"]
    previous_row_count: int | None
    row_count: int

    def to_dict(self) -> dict[str, Any]:
        """Return an item of `changed_datasets` in the --json output of `wholesum rebuild`."""
        return {
            "id": self.id,
            "name": self.name,
            "change": self.change,
            "previous_row_count": self.previous_row_count,
            "row_count": self.row_count,
        }


def format_group_name(datasets: list[Dataset]) -> str:
    """Return the table of `datasets`, or an id if one is restricted: these messages also go into the report."""
    return format_id(datasets[-1]) if any(map(is_restricted, datasets)) else ".".join(datasets[0].relation)


def list_outdated_groups(database: Database, catalog: Catalog) -> list[list[Dataset]]:
    """Return the datasets of each table or family in `database` that has rows from an earlier release's readers."""
    current_ids = list_current_run_ids(database)
    return [
        datasets
        for datasets in group_landed_datasets(database, catalog)
        if any(dataset.entry.run_id not in current_ids for dataset in datasets)
    ]


def list_outdated_warnings(database: Database, catalog: Catalog) -> list[str]:
    """Return one warning that names `list_outdated_groups`, if there are any. No input or dataset table is read."""
    if not (groups := list_outdated_groups(database, catalog)):
        return []
    return [
        f"An earlier release loaded {len(groups)} dataset(s), which may now be read differently:"
        f" {', '.join(map(format_group_name, groups))}. They stay as they are until `wholesum rebuild` or --replace."
        " `wholesum status --verify` reads their inputs, and names those that would change."
    ]


def format_difference(datasets: list[Dataset], errors: Iterable[WholesumError]) -> str:
    """Return the warning for outdated `datasets` whose comparison with the current readers' tables gave `errors`."""
    difference = "rows or values" if all(error.code == "ROWS-CHANGED" for error in errors) else "columns"
    return (
        f"An earlier release loaded {format_group_name(datasets)}, and its input would now be read differently, with"
        f" other {difference}. {RELOAD_HINT}"
    )


def format_rejection(datasets: list[Dataset], error: WholesumError) -> str:
    """Return the warning for outdated `datasets` that the current readers reject with `error`."""
    # The message can quote a column name or key.
    cause = "" if any(map(is_restricted, datasets)) else f" {error.message}"
    return (
        f"An earlier release loaded {format_group_name(datasets)}, and its input would now be rejected ({error.code})."
        f"{cause} A rebuild keeps its stored rows. To read it again, correct the input or its options, and use"
        " --replace."
    )


class RebuildInspector:
    """Compares the live database of `home` with its rebuilt one, and collects `changes` and `warnings`."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.changes: list[DatasetChange] = []
        self.warnings: list[str] = []

    def inspect(self, rebuilt_home: Home, unapplied_runs: list[UnappliedRun]) -> list[UnappliedRun]:
        """Return `unapplied_runs`, except those of a dataset that is kept because only its reader has changed."""
        catalog = Catalog(Journal(self.home.journal_path))
        unapplied_by_id = {run.entry.run_id: run for run in unapplied_runs}
        with connect_database(self.home) as live, connect_database(rebuilt_home) as rebuilt:
            live_relations, rebuilt_relations = list_readable_relations(live), list_readable_relations(rebuilt)
            # The rebuilt database lacks the tables that are kept, but has their registry rows.
            for datasets in group_landed_datasets(rebuilt, catalog):
                if datasets[0].relation in rebuilt_relations:
                    self.changes += filter(None, [_compare_dataset(live, rebuilt, datasets[-1], live_relations)])
            for datasets in list_outdated_groups(rebuilt, catalog):
                run_ids = dict.fromkeys(dataset.entry.run_id for dataset in datasets)
                errors = [unapplied_by_id[run_id].error for run_id in run_ids if run_id in unapplied_by_id]
                if errors and isinstance(errors[0], InputError) and datasets[0].relation in live_relations:
                    self.warnings.append(format_rejection(datasets, errors[0]))
                    unapplied_by_id = {key: run for key, run in unapplied_by_id.items() if key not in run_ids}
        return list(unapplied_by_id.values())


def _compare_dataset(
    live: Database, rebuilt: Database, dataset: Dataset, live_relations: set[RelationName]
) -> DatasetChange | None:
    def count_rows(database: Database) -> int:
        return database.fetch_scalar(f"select count(*) from {quote_identifier(*dataset.relation)}")

    tables = [
        store.read_table(rebuilt, *relation)
        for relation, stores_rows in list_dataset_relations(rebuilt, dataset)
        if stores_rows and relation[0] == dataset.relation[0]
    ]
    change: Literal["columns", "values"]
    if any(
        (table.schema, table.name) not in live_relations
        or store.read_table(live, table.schema, table.name).columns != table.columns
        for table in tables
    ):
        change = "columns"
    elif any(
        compute_native_digest(live, table.relation, table.columns)
        != compute_native_digest(rebuilt, table.relation, table.columns)
        for table in tables
    ):
        change = "values"
    else:
        return None
    previous_row_count = count_rows(live) if dataset.relation in live_relations else None
    return DatasetChange(dataset.id, ".".join(dataset.relation), change, previous_row_count, count_rows(rebuilt))

"""The text that `files add`, `files add-wfs` and `files show` have in common."""

from pathlib import Path
from typing import TYPE_CHECKING

from wholesum.cli.output import Output

if TYPE_CHECKING:
    from wholesum.registry.results import LoadedDataset


def echo_loaded(out: Output, loaded: "LoadedDataset") -> None:
    """Print the table and the row counts of a dataset that was loaded."""
    dataset = loaded.dataset
    rows = f"{dataset.row_count:,} row{'s' * (dataset.row_count != 1)}"
    skipped = f", {loaded.skipped_row_count:,} skipped" if loaded.skipped_row_count else ""
    out.echo(f"Loaded {dataset.original_filename} as {dataset.label}: {rows}{skipped}.")
    echo_dbt_directory(out, loaded.dbt_directory)


def echo_dbt_directory(out: Output, directory: Path | None) -> None:
    """Print where `--dbt` declared the source, if it did."""
    if directory:
        out.echo(f"Declared it as a dbt source in {directory}.")

"""`wholesum files`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.files_output import echo_dbt_directory, echo_loaded
from wholesum.cli.files_wfs import add_wfs
from wholesum.cli.formats import format_cell
from wholesum.cli.options import no_build_option
from wholesum.cli.output import Output, with_output

if TYPE_CHECKING:
    from wholesum.registry.results import LoadedDataset

DISPLAYED_ID_LENGTH = 8


@click.group()
def files() -> None:
    """CSV, spreadsheets and WFS layers, each as a table that is listed in app.data_sources.

    \b
    Examples:
      wholesum files add budget.csv
      wholesum files list

    Where a command takes an ID, the start of one, or the table's name, does as well.
    """


files.add_command(add_wfs)


@files.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--name", help="The table's name. Default: the file's.")
@click.option("--schema", default="main", show_default=True, help="The table's schema.")
@click.option("--replace", is_flag=True, help="Supersede the dataset of that name.")
@click.option("--description", help="What the dataset is.")
@click.option("--group", help="The group that owns it. Default: you do.")
@click.option("--dbt", is_flag=True, help="Declare it as a source in the dbt project.")
@click.option("--sheet", "sheets", multiple=True, help="Load only this sheet, or this file of a ZIP. Repeatable.")
@click.option("--header-row", type=click.IntRange(0), help="The row with the column names; 0 if there is none.")
@click.option("--data-row", type=click.IntRange(1), help="The first row of data, if not the one after the header.")
@click.option("--keep-footer", is_flag=True, help="Load notes, totals and repeated headers too.")
@click.option(
    "--decimal", type=click.Choice([",", "."]), help="The decimal separator, where 2.644 could be read two ways."
)
@click.option("--accounting-signs", is_flag=True, help="Read (14) and 14- as negative, even where they are rare.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Where dates could be read two ways.")
@click.option("--text", "text_columns", metavar="COLUMN", multiple=True, help="Keep as text; '*' for all. Repeatable.")
@click.option("--trim", is_flag=True, help="Remove spaces around text, and make no-break spaces ordinary.")
@click.option("--delimiter", help="The separator, if detection is wrong: one character, or tab.")
@click.option("--encoding", help="If it is not UTF-8, UTF-16 or Windows-1252.")
@click.option("--no-quotes", is_flag=True, help="Read double quotes as ordinary text.")
@click.option("--ragged", is_flag=True, help="Load fields past the header's last as further columns.")
@click.option("--no-scan", is_flag=True, help="Do not scan for personal data. It then needs a review to leave.")
@no_build_option
@with_output
def add(out: Output, paths: tuple[Path, ...], no_build: bool, **options: Any) -> None:
    """Load CSV, TSV, xlsx, xls, ods, Parquet, GeoJSON or JSON files, or tables in gzip or ZIP files.

    \b
    Examples:
      wholesum files add budget.csv schools.xlsx
      wholesum files add comuni.csv --name comuni --decimal , --dbt
    """
    # Filled as datasets are committed, so that an interrupted command still lists them.
    out.fields["datasets"] = []

    def report_load(loaded: "LoadedDataset") -> None:
        out.fields["datasets"].append(loaded.dataset.to_dict())
        echo_loaded(out, loaded)

    out.call_api(Warehouse().files.add, paths, build=not no_build, on_load=report_load, **options)


@files.command("list")
@with_output
def list_datasets(out: Output) -> None:
    """List the datasets.

    \b
    Example:
      wholesum files list --json
    """
    rows = out.fields["datasets"] = Warehouse().files.list_datasets().to_dicts()
    if not rows:
        out.echo("There are no datasets. Add one with `wholesum files add FILE`.")
        return
    out.print_table(
        ["id", "table", "rows", "status", "pii", "source", "added"],
        [
            [row["id"][:DISPLAYED_ID_LENGTH], f"{row['schema_name']}.{row['table_name']}"]
            + [row[name] for name in ("row_count", "status", "pii_status", "original_filename", "created_at")]
            for row in rows
        ],
    )


@files.command()
@click.argument("reference", metavar="ID")
@click.option("--dbt", is_flag=True, help="Also declare it as a source in the dbt project.")
@with_output
def show(out: Output, reference: str, dbt: bool) -> None:
    """Describe a dataset: its columns, its reconciliation, and what the scan found. It shows no values.

    \b
    Example:
      wholesum files show budget
    """
    result = out.call_api(Warehouse().files.describe_dataset, reference, dbt=dbt)
    details = result.to_dict()
    out.print_table(
        ["field", "value"], [(name, format_cell(value)) for name, value in details["dataset"].items() if value]
    )
    for section in ("columns", "reconciliation", "findings", "reviews"):
        if rows := details[section]:
            out.echo(f"\n{section.capitalize()}")
            out.print_table(list(rows[0]), [list(row.values()) for row in rows])
    if details["notes"]:
        out.echo("\nNotes\n" + "\n".join(details["notes"]))
    if result.dbt_directory:
        out.echo()
        echo_dbt_directory(out, result.dbt_directory)


@files.command()
@click.argument("reference", metavar="ID")
@click.option("--reason", required=True, help="Why it may leave. Recorded with your name.")
@with_output
def review(out: Output, reference: str, reason: str) -> None:
    """Allow a flagged or unscanned dataset to leave this machine.

    \b
    Example:
      wholesum files review contacts --reason "Switchboard numbers of public offices"
    """
    result = out.call_api(Warehouse().files.review, reference, reason=reason)
    state = f"{'now' if result.has_changed else 'already'} {result.dataset.pii_status}"
    out.echo(f"{result.dataset.label} is {state}, and may leave the machine.")


@files.command()
@click.argument("reference", metavar="ID")
@click.option("--to", "url", metavar="URL", required=True, help="postgresql://user@host:port/database or md:database.")
@click.option("--replace", is_flag=True, help="Overwrite tables of the same name there.")
@with_output
def push(out: Output, reference: str, url: str, replace: bool) -> None:
    """Copy a dataset to PostgreSQL or MotherDuck, unless it may hold personal data.

    \b
    Example:
      wholesum files push budget --to postgresql://analyst@db.example.org/team
    """
    result = out.call_api(Warehouse().files.push, reference, to=url, replace=replace)
    for table, row_count in result.row_counts.items():
        out.echo(f"Pushed {table} to {result.server}: {row_count:,} rows.")


@files.command()
@click.argument("references", metavar="ID...", nargs=-1, required=True)
@click.option("--purge", is_flag=True, help="Also clear it from the archive, journal and DuckDB file, for good.")
@with_output
def remove(out: Output, references: tuple[str, ...], purge: bool) -> None:
    """Drop a dataset's tables and take it off the list.

    \b
    Examples:
      wholesum files remove budget
      wholesum files remove contacts --purge
    """
    for dataset in out.call_api(Warehouse().files.remove, references, purge=purge).datasets:
        out.echo(f"Purged {dataset.label}." if purge else f"Removed {dataset.label}. Its file stays in the archive.")

"""`wholesum fire`: the commands that land data. Those that read it are in fire_reading."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli import fire_reading
from wholesum.cli.fire_reading import SOURCE
from wholesum.cli.formats import format_cell
from wholesum.cli.output import Output, with_output

if TYPE_CHECKING:
    from wholesum.fire.records import LoadResult

DAY = click.DateTime(["%Y-%m-%d"])
FILE = click.Path(dir_okay=False, path_type=Path)
no_build = click.option("--no-build", is_flag=True, help="Land only; run `wholesum build` later.")


@click.group(commands=[fire_reading.coverage, fire_reading.data, fire_reading.runs, fire_reading.suggest])
def fire() -> None:
    """Norwegian fire statistics, checked against each publisher's total.

    \b
    Examples:
      wholesum fire ingest ssb
      wholesum fire import brask causes.xlsx --dim cause
      wholesum fire data brask cause
    """


def _convert_to_date(context: click.Context, option: click.Parameter, value: datetime | None) -> date | None:
    return value.date() if value else None


def add_saved_response_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments and options that `import` and `inspect` share to `command`."""
    for option in (
        click.option("--obtained", type=DAY, callback=_convert_to_date, help="The day on which the file was saved."),
        click.option("--filter", "filters", metavar="ID", multiple=True, help="BRASK: a filter that was set."),
        click.option("--measure", help="BRASK: what the table counts (default: claims)."),
        click.option("--dim", help="BRASK, SSB: the dimension, as in seeds/fire/dimensions.csv."),
        click.option("--request", type=FILE, help="BRIS: the request body of the response."),
        click.argument("path", metavar="FILE", type=FILE),
        click.argument("source_id", metavar="SOURCE", type=SOURCE),
    ):
        command = option(command)
    return command


@fire.command("import")
@add_saved_response_options
@no_build
@with_output
def import_(out: Output, no_build: bool, **options: Any) -> None:
    """Land a response or a table that you have saved. SOURCE is bris, brask or ssb.

    \b
    Examples:
      wholesum fire import bris response.json --request request.json
      wholesum fire import brask causes.csv --dim cause
      wholesum fire import ssb 12058.json
    """
    _print_run(out, out.call_api(Warehouse().fire.import_response, **options, build=not no_build))


@fire.command()
@add_saved_response_options
@with_output
def inspect(out: Output, **options: Any) -> None:
    """Count a saved file and list its unknown labels. Lands nothing; with ssb, reads any JSON-stat table.

    \b
    Examples:
      wholesum fire inspect brask causes.xlsx --dim cause
      wholesum fire inspect ssb table.json --json
    """
    result = out.call_api(Warehouse().fire.inspect_response, **options)
    columns = ["cells", "numeric_cells", "sum", "api_total", "slice_count"]
    out.print_table(columns, [[out.fields[name] for name in columns]])
    for dataset in result.datasets:
        out.echo(f"Variables: {format_cell(dataset['size'])}; symbols: {format_cell(dataset['status'])}")
    for bucket in result.unmapped:
        out.echo(f'No category for "{bucket["native_key"]}" ({format_cell(bucket["value"])}).')


@fire.command()
@click.argument("source_id", metavar="SOURCE", type=SOURCE)
@click.option("--dim", "dims", metavar="CODE", multiple=True, help="A dimension (default: the planned ones).")
@click.option("--measure", "measures", metavar="CODE", multiple=True, help="A measure (default: the planned ones).")
@click.option("--filter", "filters", metavar="ID", multiple=True, help="A filter, instead of its axis' planned ones.")
@click.option("--daily", is_flag=True, help="BRIS: fetch days too, with a request for each.")
@click.option("--from", "from_year", type=int, metavar="YEAR", help="The first year of SSB figures or BRIS days.")
@click.option("--to", "to_year", type=int, metavar="YEAR", help="The last year (default: the running one).")
@click.option("--dry-run", is_flag=True, help="List the requests, and send none.")
@click.option("--refresh", is_flag=True, help="Do not reuse the responses of an interrupted ingest.")
@no_build
@with_output
def ingest(out: Output, source_id: str, dry_run: bool, refresh: bool, no_build: bool, **options: Any) -> None:
    """Fetch the slices that the catalogs plan for bris or ssb. Run it again to resume.

    \b
    Examples:
      wholesum fire ingest ssb
      wholesum fire ingest bris --dim fuel --daily --from 2022 --to 2022 --dry-run
      wholesum fire ingest bris --dim mission_type --filter bris.region.4614 --from 2020
    """
    if not dry_run:
        _print_run(
            out, out.call_api(Warehouse().fire.ingest, source_id, **options, refresh=refresh, build=not no_build)
        )
        return
    plan = Warehouse().fire.plan_ingest(source_id, **options)
    rows = out.fields["plan"] = plan.to_dicts()
    out.print_table(plan.columns, [list((row | {"filters": " ".join(row["filters"])}).values()) for row in rows])


@fire.command()
@click.argument("run_id", metavar="RUN")
@no_build
@with_output
def undo(out: Output, run_id: str, no_build: bool) -> None:
    """Take a run out of the facts, and bring back what it replaced. Undoing an undo restores the run.

    \b
    Example:
      wholesum fire runs
      wholesum fire undo 3f9c2a71be04
    """
    result = out.call_api(Warehouse().fire.undo_run, run_id, build=not no_build)
    state = f"Run {result.target_run_id} is {'undone' if result.is_undone else 'restored'}"
    out.echo(f"{state}, by run {result.run_id}." if result.run_id else f"{state} already.")


def _print_run(out: Output, result: "LoadResult") -> None:
    if result.is_repeat:
        out.echo(f"Nothing new: run {result.run_id} already contains this data.")
    elif result.slices:
        bucket_count = sum(slice_.bucket_count for slice_ in result.slices)
        out.echo(f"Run {result.run_id}: {len(result.slices)} slice(s), {bucket_count} buckets.")
    if any(slice_.balance for slice_ in result.slices):
        columns = ["subject", "api_total", "published", "superseded", "unmapped", "unexplained", "status"]
        out.print_table(columns, [list(map(slice_.to_dict().get, columns)) for slice_ in result.slices])
    if result.is_blocked:
        out.echo("The build failed, so readers still see the last good facts. The responses are archived.")

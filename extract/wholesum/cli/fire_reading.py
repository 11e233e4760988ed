"""The `wholesum fire` commands that read."""

from datetime import date
from typing import Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.formats import format_cell, write_csv
from wholesum.cli.output import Output, with_output

SOURCE = click.Choice(["bris", "brask", "ssb"], case_sensitive=False)


def _parse_date(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    month_and_day = "-01-01" if option.name == "from_date" else "-12-31"
    try:
        return date.fromisoformat(text + month_and_day if len(text) == 4 else text) if text else None
    except ValueError:
        raise click.BadParameter("Write a year, or a day as 2023-06-30.") from None


def _show_table(out: Output, columns: list[str], rows: list[dict[str, Any]]) -> None:
    """A `filters` column lists the filters that narrow something."""
    for row in rows:
        ids = [id for name, id in row.items() if name.endswith("_filter_id") and not id.endswith(".all")]
        row["filters"] = " ".join(ids)
    out.print_table(columns, [[row[name] for name in columns] for row in rows])


@click.command()
@click.argument("source_id", metavar="SOURCE", type=SOURCE)
@click.argument("dim_code", metavar="DIMENSION")
@click.argument("measure_code", metavar="[MEASURE]", required=False)
@click.option("--per", type=click.Choice(["year", "quarter", "month", "week", "day"]), default="year")
@click.option("--from", "from_date", metavar="DATE", callback=_parse_date, help="The first year or day.")
@click.option("--to", "to_date", metavar="DATE", callback=_parse_date, help="The last year or day.")
@click.option("--filter", "filters", metavar="ID", multiple=True, help="A filter id, as in fire_data.filters.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@with_output
def data(out: Output, as_csv: bool, **options: Any) -> None:
    """Print the figures of one source, dimension and measure.

    \b
    Examples:
      wholesum fire data ssb municipality dwelling_fires --from 2025 --csv
      wholesum fire data bris fuel --per month --filter bris.mission_type.brann_i_personbil
    """
    if as_csv and out.as_json:
        raise click.UsageError("Choose --csv or --json.")
    result = Warehouse().fire.get_data(**options)
    rows = result.to_dicts()
    if not rows:
        out.warnings.append("No figures match. `wholesum fire coverage` lists the loaded slices.")
    if as_csv:
        write_csv(result.columns, result.rows)
    elif out.as_json:
        out.fields["rows"] = rows
    else:
        _show_table(out, ["period", "filters", "cat_code", "label", "value", "value_status", "is_partial"], rows)


@click.command()
@click.argument("source_id", metavar="[SOURCE]", type=SOURCE, required=False)
@click.option("--from", "from_year", type=int, metavar="YEAR", help="The first year.")
@click.option("--to", "to_year", type=int, metavar="YEAR", help="The last year.")
@with_output
def coverage(out: Output, **options: Any) -> None:
    """Show each planned or loaded slice as missing, short or reconciled, as of the last build.

    \b
    Example:
      wholesum fire coverage ssb --from 2020
    """
    ranges = Warehouse().fire.get_coverage(**options).to_dicts()
    if out.as_json:
        out.fields["slices"] = ranges
        return
    series = ["source_id", "dim_code", "measure_code", "filters", "grain"]
    _show_table(out, [*series, "from_year", "to_year", "status", "api_total", "shortfall"], ranges)


@click.command()
@with_output
def runs(out: Output) -> None:
    """List the fire runs, newest first.

    \b
    Example:
      wholesum fire runs --json
    """
    fire_runs = out.fields["runs"] = Warehouse().fire.list_runs().to_dicts()
    columns = ["run_id", "kind", "source_id", "status", "started_at", "slice_count", "bucket_count", "target_run_id"]
    out.print_table(columns, [[run[name] for name in columns] for run in fire_runs])


@click.command()
@click.option("--write", is_flag=True, help="Append the rows to seeds/fire/categories.csv.")
@with_output
def suggest(out: Output, write: bool) -> None:
    """Print seed rows for the labels that have no category, each with the nearest label that has one.

    \b
    Example:
      wholesum fire suggest --write && wholesum build
    """
    result = Warehouse().fire.suggest_categories(write=write)
    rows = result.suggestions
    out.fields.update(result.to_dict())
    if not rows:
        out.echo("The catalog has a category for every label of the last build.")
        return
    columns = ["dim_code", "native_key", "value", "nearest_label", "nearest_cat_code"]
    out.print_table(columns, [[format_cell(row[name]) for name in columns] for row in rows])
    out.echo(f"\n{'Appended to' if write else 'Rows for'} {result.seed_path}:\n{result.seed_lines}")
    out.echo("If a label is another spelling of the nearest, give its row that cat_code. Then run `wholesum build`.")

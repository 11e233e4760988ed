"""`wholesum rebuild`."""

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.output import Output, with_output


@click.command()
@click.option("--vars", "variables", metavar="YAML", help="dbt variables, as for `wholesum build`.")
@with_output
def rebuild(out: Output, variables: str | None) -> None:
    """Recreate the warehouse from the archive and the journal, with no network.

    Wholesum's tables are built in a temporary database and swapped in at once. Your own dbt models are then built in
    place, and your other tables, views, indexes and grants are kept.

    \b
    Examples:
      wholesum rebuild
      WHOLESUM_TARGET=postgres wholesum rebuild    # move to PostgreSQL
    """
    warehouse = Warehouse()
    result = out.call_api(warehouse.rebuild, variables=variables)
    for dataset in result.changed_datasets:
        rows = f"{dataset.row_count:,} row(s)"
        if dataset.previous_row_count not in (None, dataset.row_count):
            rows += f", before {dataset.previous_row_count:,}"
        out.echo(f"The {dataset.change} of {dataset.name} changed ({rows}).")
    if not result.errors:
        out.echo(f"Rebuilt the {warehouse.home.target} warehouse from {result.run_count} run(s).")

"""`wholesum status`."""

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.output import Output, with_output


@click.command()
@click.option("--verify", is_flag=True, help="Also check the archive, and compare every table's contents with it.")
@with_output
def status(out: Output, verify: bool) -> None:
    """Check whether the warehouse is healthy, and say what to do next. Exits 1 if it is not.

    \b
    Examples:
      wholesum status
      wholesum status --verify --json
    """
    result = out.call_api(Warehouse().get_status, verify=verify)
    home = result.home
    database = f"PostgreSQL database {home.postgres_database}" if home.target == "postgres" else home.duckdb_path
    out.echo(f"{database}: {result.run_count} run(s){', of invented demo data' if result.is_demo else ''}")
    if result.reconciliation:
        out.echo()
        out.print_table(result.reconciliation.columns, result.reconciliation)
    if result.archive:
        out.echo(f"\nArchive: {result.archive.checked} object(s) checked, {result.archive.damaged} damaged or missing.")
    for target, run_count in result.runs_behind.items():
        out.echo(f"{target}: {run_count} run(s) behind the journal.")
    if result.contents:
        out.echo(f"Contents: {result.contents.checked} table(s) checked, {result.contents.damaged} damaged or missing.")
    out.echo()
    if not result.is_healthy:
        out.echo("The warehouse is not healthy.")
    elif result.reconciliation:
        out.echo("The warehouse is healthy. Next: `wholesum report`, `wholesum docs` or `wholesum query`.")
    else:
        out.echo("Nothing is loaded. Next: `wholesum demo`, or `wholesum --help` for the ways to load your data.")

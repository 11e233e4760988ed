"""`wholesum law backfill`."""

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.law_common import no_build_option, print_windows
from wholesum.cli.output import Output, with_output


@click.command()
@click.argument("acts", nargs=-1, metavar="[ACT]...")
@click.option("--limit", type=click.IntRange(min=1), help="Ask for at most this many acts.")
@click.option("--dry-run", is_flag=True, help="Only list the acts that the last build found gaps in.")
@no_build_option
@with_output
def backfill(out: Output, acts: tuple[str, ...], limit: int | None, dry_run: bool, no_build: bool) -> None:
    """Download and ingest the acts that `wholesum law gaps` lists, or those of them that are named.

    \b
    Examples:
      wholesum law backfill
      wholesum law backfill "legge 241/1990"
      wholesum law backfill --limit 50 --dry-run
    """
    result = out.call_api(Warehouse().law.backfill, acts, limit=limit, dry_run=dry_run, build=not no_build)
    if result.acts is None:
        return
    if not result.acts:
        out.echo("No gap is known.")
    elif dry_run:
        out.print_table(["act", "gaps"], [(act.name, len(act.gaps)) for act in result.acts])
    print_windows(out, result.windows or [])
    if rows := [(act.name, act.status, len(act.gaps), len(act.remaining_gaps)) for act in result.acts if act.status]:
        out.echo()
        out.print_table(["act", "result", "gaps before", "gaps left"], rows)

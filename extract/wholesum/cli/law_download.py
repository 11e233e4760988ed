"""`wholesum law download`."""

import re
from typing import Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.law_common import Day, print_published, print_windows
from wholesum.cli.output import Output, with_output
from wholesum.law.download.windows import EXPORT_MODES, SERVICE_FORMATS

SELECTION_OPTIONS = (
    "acts",
    "act_type",
    "years",
    "from_date",
    "to_date",
    "collections",
    "updates",
    "since",
    "notices_only",
)


def _parse_years(context: click.Context, parameter: click.Parameter, text: str | None) -> range:
    if text is None:
        return range(0)
    match = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise click.BadParameter("give a year, or a span such as 1990-1995.")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


@click.command()
@click.argument("acts", nargs=-1, metavar="[ACT]...")
@click.option("--act", "more_acts", multiple=True, metavar="ACT", help="The same as naming ACT as an argument.")
@click.option("--type", "act_type", help='A type of act, such as legge or "d.lgs.".')
@click.option("--year", "years", callback=_parse_years, help="The year of the acts, or a span such as 1990-1995.")
@click.option("--from", "from_date", type=Day(), help="The first day of publication.")
@click.option("--to", "to_date", type=Day(), help="The last one. Default: today.")
@click.option("--collection", "collections", multiple=True, metavar="NAME", help="A prepared collection.")
@click.option("--list-collections", is_flag=True, help="List the prepared collections.")
@click.option("--updates", is_flag=True, help="Acts amended or published since the last update.")
@click.option("--since", type=Day(), help="With --updates: start from this day.")
@click.option("--notices-only", is_flag=True, help="With --updates: only note which acts were amended.")
@click.option("--format", type=click.Choice(list(SERVICE_FORMATS), False), default="akn", show_default=True)
@click.option("--versions", type=click.Choice(list(EXPORT_MODES), False), default="all", show_default=True)
@click.option("--refresh", is_flag=True, help="Fetch finished windows again.")
@click.option("--no-build", is_flag=True, help="Do not run dbt afterwards.")
@with_output
def download(out: Output, more_acts: tuple[str, ...], list_collections: bool, no_build: bool, **options: Any) -> None:
    """Fetch acts from Normattiva into the archive. `wholesum law ingest` then loads them.

    \b
    Examples:
      wholesum law download "legge 241/1990" "codice penale"
      wholesum law download --type d.lgs. --year 2020-2023
      wholesum law download --from 2023-01-01 --to 2023-06-30
      wholesum law download --collection Codici
      wholesum law download --updates

    Run a command again to resume it: finished windows are skipped.
    """
    options["acts"] += more_acts
    if list_collections:
        if any(options[name] for name in SELECTION_OPTIONS):
            raise click.UsageError("--list-collections takes no ACT, and no option that selects acts.")
        collections = Warehouse().law.list_collections()
        out.fields["collections"] = collections.to_dicts()
        out.print_table(collections.columns, collections.rows)
        return
    result = out.call_api(Warehouse().law.download, build=not no_build, **options)
    if result.updates:
        out.echo(f"Amended since {result.updates.since}: {result.updates.amended_count} act(s).")
    print_windows(out, result.windows)
    if any(window.status == "skipped" for window in result.windows):
        out.echo("Skipped windows were downloaded before. --refresh fetches them again.")
    print_published(out, result)
    if result.pending_file_count:
        out.echo(f"{result.pending_file_count:,} file(s) are not loaded yet. Next: `wholesum law ingest`.")

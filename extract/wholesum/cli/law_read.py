"""`wholesum law show`, `history`, `diff`, `search` and `export`."""

import sys
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.law_common import Day
from wholesum.cli.output import Output, with_output

if TYPE_CHECKING:
    from wholesum.law.read.history import Period

MAX_DISPLAYED_NAMES = 6

at_option = click.option("--at", type=Day(), help="The day. Default: today.")
article_option = click.option("--article", metavar="N", help='One article: 2-bis, "art. 5", "Allegato I/3".')
notes_option = click.option("--notes", is_flag=True, help="Add the editors' notes.")


@click.command()
@click.argument("act")
@at_option
@article_option
@click.option("--comma", metavar="N", help="One comma of that article.")
@notes_option
@with_output
def show(out: Output, act: str, at: date | None, article: str | None, comma: str | None, notes: bool) -> None:
    """Print an act, or one article, as it stood on a day. ACT is a URN or a name.

    \b
    Examples:
      wholesum law show "legge 241/1990" --at 2005-03-08 --article 2
      wholesum law show "art. 575 c.p." --notes
    """
    state = Warehouse().law.get_state(act, at, article, comma)
    out.warnings += state.warnings
    if out.as_json:
        out.fields |= state.to_dict(notes)
        del out.fields["warnings"]
        return
    parts = [f"{state.title or ''}\n{state.urn} on {state.at}{'' if state.certain else ' (uncertain)'}".strip()]
    annex = None
    for node in state.nodes:
        if node.annex and node.annex != annex and node.node_type == "article":
            parts.append(node.annex)
        annex = node.annex
        parts.append("\n".join(filter(None, [node.caption, node.text, *(node.note_texts if notes else ())])))
    out.echo("\n\n".join(parts))


@click.command()
@click.argument("act")
@article_option
@with_output
def history(out: Output, act: str, article: str | None) -> None:
    """List the wordings of an article or, with no article, the days on which the act changed.

    \b
    Examples:
      wholesum law history "legge 241/1990" --article 2
      wholesum law history "codice penale"
    """
    result = Warehouse().law.get_history(act, article)
    out.warnings += result.warnings
    if out.as_json:
        out.fields |= result.to_dict()
        return
    out.echo(f"{result.act.urn}, verified to {result.act.verified_to}")
    (_print_periods if result.is_of_article else _print_changes)(out, result.periods)


def _print_periods(out: Output, periods: list["Period"]) -> None:
    rows = [
        [period.node_id, period.valid_from, period.valid_to or "open", period.change, period.status, period.certain]
        + [_format_amending_acts([period])]
        for period in periods
    ]
    out.print_table(["node", "from", "until", "change", "status", "certain", "amended by"], rows)


def _print_changes(out: Output, periods: list["Period"]) -> None:
    rows = []
    for (day, change), group in groupby(sorted(periods, key=_get_change_key), _get_change_key):
        changed = list(group)
        details = [_format_names([period.node_id for period in changed]), _format_amending_acts(changed)]
        rows.append([day, change, len(changed), *(["", ""] if change == "first" else details)])
    out.print_table(["from", "change", "nodes", "which", "amended by"], rows)


def _get_change_key(period: "Period") -> tuple[date, str]:
    return period.valid_from, period.change


def _format_amending_acts(periods: list["Period"]) -> str:
    urns = {update["urn"] for period in periods for update in period.amended_by if update["urn"]}
    return _format_names(sorted(urn.removeprefix("urn:nir:").removeprefix("stato:") for urn in urns))


def _format_names(names: list[str]) -> str:
    return ", ".join(names[:MAX_DISPLAYED_NAMES]) + (", ..." if len(names) > MAX_DISPLAYED_NAMES else "")


@click.command()
@click.argument("act")
@click.option("--from", "from_date", type=Day(), required=True, help="The earlier day.")
@click.option("--to", "to_date", type=Day(), help="The later day. Default: today.")
@article_option
@with_output
def diff(out: Output, act: str, from_date: date, to_date: date | None, article: str | None) -> None:
    """Show the words that changed between two days, as [-deleted-] and {+inserted+}.

    \b
    Examples:
      wholesum law diff "legge 241/1990" --from 2005-03-07 --to 2005-03-08
      wholesum law diff "art. 609-bis c.p." --from 2019-01-01
    """
    from wholesum.law.read.diff import format_changed_lines

    result = Warehouse().law.diff(act, from_date, to_date, article)
    out.warnings += result.warnings
    out.fields |= result.to_dict()
    out.echo(f"{result.urn}: {len(result.changes)} node(s) differ between {result.from_date} and {result.to_date}.")
    for change in result.changes:
        out.echo("\n".join([f"\n{change.node_id} ({change.change})", *format_changed_lines(change.edits)]))


@click.command()
@click.argument("words", nargs=-1, required=True)
@at_option
@click.option("--act", metavar="ACT", help="Search one act only.")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=20, show_default=True, help="The most to list.")
@with_output
def search(out: Output, words: tuple[str, ...], at: date | None, act: str | None, limit: int) -> None:
    """Find the provisions in force on a day that contain all the WORDS.

    Letter case, accents and the last vowel do not matter. A * stands for the rest of a word.

    \b
    Examples:
      wholesum law search silenzio assenso --at 2010-01-01
      wholesum law search '"accesso ai documenti"' amministr* --act "legge 241/1990"
    """
    result = Warehouse().law.search(" ".join(words), at, act=act, limit=limit)
    out.warnings += result.warnings
    out.fields |= result.to_dict()
    for hit in result.hits:
        caption = [hit.urn, hit.node_id, hit.heading, "" if hit.certain else "(uncertain)"]
        out.echo(f"{' '.join(filter(None, caption))}\n  {hit.excerpt}\n")
    suffix = f"; the best {len(result.hits)} are shown" if result.total > len(result.hits) else ""
    out.echo(f"{result.total:,} match(es) on {result.at}{suffix}.")


@click.command()
@click.argument("acts", nargs=-1, metavar="[ACT]...")
@click.option(
    "--format", type=click.Choice(["json", "parquet", "markdown"], False), help="Default: by --output, or json."
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@click.option("--at", type=Day(), help="The day, for Markdown (default: today) and Parquet (default: all).")
@notes_option
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
@with_output
def export(
    out: Output,
    acts: tuple[str, ...],
    format: str | None,
    output: Path | None,
    at: date | None,
    notes: bool,
    force: bool,
) -> None:
    """Write acts (default: all) as JSON with base and deltas, as Parquet, or as Markdown.

    \b
    Examples:
      wholesum law export "legge 241/1990" > 241.json
      wholesum law export --output law.parquet
      wholesum law export "codice penale" --format markdown --at 2020-01-01
    """
    if not output and (format == "parquet" or out.as_json):
        raise click.UsageError("Parquet and --json need --output FILE.")
    result = Warehouse().law.export(output or sys.stdout.buffer, acts, format=format, at=at, notes=notes, force=force)
    out.warnings += result.warnings
    if output:
        out.fields |= result.to_dict()
        out.echo(f"Wrote {result.act_count:,} act(s) to {output}.")

"""`wholesum law ingest`, `exclude` and `gaps`."""

from pathlib import Path

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.law_common import no_build_option, print_published
from wholesum.cli.output import Output, with_output


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--workers", type=click.IntRange(min=1), help="Worker processes. Default: one for each core, up to 8.")
@no_build_option
@with_output
def ingest(out: Output, paths: tuple[Path, ...], workers: int | None, no_build: bool) -> None:
    """Load acts from export ZIPs, directories or single files, in Akoma Ntoso, JSON or NIR.

    With no PATH, load the downloads that have not been ingested yet.

    \b
    Examples:
      wholesum law ingest export.zip
      wholesum law ingest acts/ codice_penale.xml --no-build
    """
    result = out.call_api(Warehouse().law.ingest, paths, workers=workers, build=not no_build)
    summary = f"Read {result.member_count:,} document(s) from {result.file_count:,} file(s)."
    out.echo(summary if result.run_id else "Nothing new to ingest.")
    print_published(out, result)


@click.command()
@click.argument("target", metavar="FILE")
@click.option("--reason", default="", help="Why, for the journal.")
@click.option("--undo", is_flag=True, help="Bring an excluded file back.")
@no_build_option
@with_output
def exclude(out: Output, target: str, reason: str, undo: bool, no_build: bool) -> None:
    """Withdraw a bad file, or one member of a ZIP, from the published law.

    FILE is a path, a name, or the start of a SHA-256 as audit.law_members lists them.

    \b
    Examples:
      wholesum law exclude 1953-03-14_053C0001_VIGENZA_1989-01-17_V2.xml --reason "wrong text"
      wholesum law exclude 3fa85f64 --undo
    """
    result = out.call_api(Warehouse().law.exclude, target, reason=reason, undo=undo, build=not no_build)
    out.echo(f"{result.sha256[:12]} is {'now' if result.run_id else 'already'} {'in use' if undo else 'excluded'}.")
    print_published(out, result)


@click.command()
@click.argument("act", required=False)
@with_output
def gaps(out: Output, act: str | None) -> None:
    """List the periods for which a version is, or may be, missing.

    \b
    Examples:
      wholesum law gaps
      wholesum law gaps "legge 241/1990" --json
    """
    records = out.fields["gaps"] = Warehouse().law.list_gaps(act).to_dicts()
    if not records:
        out.echo("No gap is known.")
        return
    out.print_table(
        ["act", "from", "until", "reason", "detail"],
        [
            [gap["urn_nir"] or f"{gap['gu_date']} {gap['codice']}"]
            + [gap["missing_from"], gap["missing_to"] or "open", gap["reason"], gap["detail"]]
            for gap in records
        ],
    )
    out.echo("`wholesum law backfill` asks Normattiva for these acts.")

"""`wholesum report`."""

from pathlib import Path

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.output import Output, with_output


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The output file. Default: report.html in the home.",
)
@click.option("--act", "acts", metavar="TEXT", multiple=True, help="Draw only acts with this in their URN or title.")
@with_output
def report(out: Output, output: Path | None, acts: tuple[str, ...]) -> None:
    """Write the audit report as one HTML file that needs no network.

    It exits 0 once the file is written, even if it shows errors. For a check that fails, use `wholesum status`.

    \b
    Examples:
      wholesum report --output report.html
      wholesum report --act "1990-08-07;241" --act "codice penale"
    """
    from wholesum.report import write_report

    result = out.call_api(write_report, Warehouse(), output, acts)
    out.echo(f"Wrote {result.path}.")

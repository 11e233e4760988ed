"""`wholesum docs`."""

from functools import partial
from pathlib import Path

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.output import Output, with_output


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes any free port.")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the site to this directory, and do not serve it.",
)
@with_output
def docs(out: Output, port: int, output: Path | None) -> None:
    """Build the dbt lineage site, and serve it on loopback until Ctrl-C.

    Other commands can use the warehouse meanwhile.

    \b
    Examples:
      wholesum docs
      wholesum docs --output site
    """
    warehouse = Warehouse()
    if output:
        out.call_api(warehouse.write_docs_site, output)
        out.echo(f"Wrote the site to {output}. A browser needs it from a web server, such as a static host.")
        return
    from wholesum.docs_site.serving import serve_site

    out.fields["url"] = serve_site(warehouse.home, port, partial(click.echo, err=True))

"""`wholesum serve`."""


import click

from wholesum.cli.output import Output, with_output
from wholesum.common.home import Home


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@with_output
def serve(out: Output, host: str, port: int) -> None:
    """Serve the HTTP API. Its admin route stays closed without WHOLESUM_SERVER_ADMIN_TOKEN.

    \b
    Example:
      wholesum serve --port 8000
    """
    from wholesum.server.serving import run_server

    def print_url(url: str) -> None:
        out.fields["url"] = url
        click.echo(f"Serving {url} (routes: {url}/openapi.json). Ctrl-C stops it.", err=True)

    run_server(Home.from_environment(), host, port, print_url)

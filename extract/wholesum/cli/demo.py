"""`wholesum demo`."""

import os
import shlex
import shutil
import sys

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.output import Output, with_output

EXAMPLE_COMMANDS = (
    'law show "legge 9001/2001" --at 2010-01-01',
    'law diff "legge 9001/2001" --from 2005-01-01 --to 2020-01-01',
    "fire data bris fuel --from 2022",
    "json export invented_rides",
    'query "select * from invented_lighthouses"',
    "report --output report.html",
    "docs",
)


@click.command()
@with_output
def demo(out: Output) -> None:
    """Load invented data through the real pipelines.

    It uses the directory `demo` inside WHOLESUM_HOME and, on PostgreSQL, the database wholesum_demo. Each run
    recreates both.

    \b
    Example:
      wholesum demo
    """
    result = out.call_api(Warehouse().create_demo, out.echo)
    out.echo("\naudit.reconciliation:")
    out.print_table(result.reconciliation.columns, result.reconciliation)
    out.echo("\nTo explore it, in a separate shell:")
    if not shutil.which("wholesum"):
        out.echo(f"  export PATH={shlex.quote(os.path.dirname(sys.executable))}:$PATH")
    out.echo(f"  export {' '.join(f'{name}={shlex.quote(value)}' for name, value in result.environment.items())}")
    for command in EXAMPLE_COMMANDS:
        out.echo(f"  wholesum {command}")

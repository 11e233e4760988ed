"""`wholesum law`."""

import click

from wholesum.cli.law_backfill import backfill
from wholesum.cli.law_download import download
from wholesum.cli.law_ingest import exclude, gaps, ingest
from wholesum.cli.law_read import diff, export, history, search, show


@click.group()
def law() -> None:
    """Italian legislation, in every version.

    \b
    Examples:
      wholesum law ingest export.zip
      wholesum law show "legge 241/1990" --at 2005-03-08 --article 2
      wholesum law gaps
    """


law.add_command(download)
law.add_command(ingest)
law.add_command(exclude)
law.add_command(gaps)
law.add_command(backfill)
law.add_command(show)
law.add_command(history)
law.add_command(diff)
law.add_command(search)
law.add_command(export)

"""Options that the commands of several domains share."""

import click

no_build_option = click.option("--no-build", is_flag=True, help="Do not build your dbt models that read it.")

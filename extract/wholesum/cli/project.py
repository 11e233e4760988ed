"""`wholesum init` and `wholesum build`."""

from pathlib import Path

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.junit import JUnitCase, junit_option, open_junit_report
from wholesum.cli.output import Output, with_output

JUNIT_OUTCOMES = {"fail": "failure", "error": "error", "runtime error": "error", "skipped": "skipped"}


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@with_output
def init(out: Output, directory: Path) -> None:
    """Copy the dbt project, to edit its catalogs and models.

    \b
    Example:
      wholesum init my-warehouse && cd my-warehouse && dbt build
    """
    out.fields["project"] = str(Warehouse.init_project(directory))
    out.echo(f"Copied the dbt project to {directory}. Commands run there use it, and its warehouse/.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dbt_arguments", nargs=-1, type=click.UNPROCESSED)
@junit_option
@with_output
def build(out: Output, dbt_arguments: tuple[str, ...], junit: Path | None) -> None:
    """Run `dbt build` on this warehouse. Other arguments go to dbt.

    \b
    Examples:
      wholesum build
      wholesum build --junit reports/build.xml
      wholesum build --select tag:fire --vars "{fire_posture: soft}"
    """
    with open_junit_report(junit, "wholesum build") as cases:
        result = out.call_api(Warehouse().build, dbt_arguments=dbt_arguments, show_log=True)
        for node in result.nodes:
            kind, _, name = node.unique_id.partition(".")
            cases.append(JUnitCase(kind, name or kind, JUNIT_OUTCOMES.get(node.status), node.message, node.seconds))
        # No node's message has a gate's violations, or the reason why dbt stopped.
        for error in result.errors:
            if error.code != "BUILD-FAILED" or not result.nodes:
                cases.append(JUnitCase(error.code, error.message, "failure", f"{error.message} {error.hint}"))

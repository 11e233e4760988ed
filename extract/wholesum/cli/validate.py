"""`wholesum validate`."""

from pathlib import Path

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.junit import JUnitCase, junit_option, open_junit_report
from wholesum.cli.output import Output, with_output


@click.command()
@click.argument("subjects", metavar="[SUBJECT]...", nargs=-1)
@click.option("--accept", is_flag=True, help="Make the failing data the new baseline.")
@click.option("--reason", help="Why it is accepted, for the audit.")
@junit_option
@with_output
def validate(out: Output, subjects: tuple[str, ...], accept: bool, reason: str | None, junit: Path | None) -> None:
    """Check volumes and distributions against the last data that passed, with Great Expectations.

    A SUBJECT is law, fire, a fire source or a dataset's table. The default is all of them. The suites are files
    in the project's `expectations` directory, which you can edit.

    \b
    Examples:
      wholesum validate
      wholesum validate fire --junit reports/validate.xml
      wholesum validate bris --accept --reason "DSB removed test missions"
    """
    from wholesum.validation.records import Metric

    with open_junit_report(junit, "wholesum validate") as cases:
        result = out.call_api(Warehouse().validate, subjects, accept=accept, reason=reason)
        for subject, *values, passed in result.results:
            metric = Metric(*values)
            cases.append(JUnitCase(subject, metric.name, None if passed else "failure", metric.describe()))
    out.print_table(result.subjects.columns, result.subjects.rows)
    out.echo(f"Data Docs: {result.data_docs}")

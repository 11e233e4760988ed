"""`wholesum query`."""

import click

from wholesum.api.results import QueryResult
from wholesum.api.warehouse import Warehouse
from wholesum.cli.formats import write_csv
from wholesum.cli.output import Output, with_output


@click.command()
@click.argument("sql")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@with_output
def query(out: Output, sql: str, as_csv: bool) -> None:
    """Run read-only SQL.

    SQL is one statement that returns rows. It can change no table, file or setting.

    \b
    Examples:
      wholesum query "select * from audit.reconciliation"
      wholesum query --csv "select * from fire_data.fact_yearly" > facts.csv
    """
    if as_csv and out.as_json:
        raise click.UsageError("Choose --csv or --json.")
    with Warehouse().stream_query(sql) as (columns, rows):
        if as_csv:
            write_csv(columns, rows)
        elif out.as_json:
            out.fields.update(columns=columns, rows=QueryResult(columns, list(rows)).to_dicts())
        else:
            out.print_table(columns, rows)

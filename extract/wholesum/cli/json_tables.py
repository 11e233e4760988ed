"""`wholesum json`."""

import sys
from pathlib import Path
from typing import Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.json_errors import JsonGroup, convert_contract_errors
from wholesum.cli.json_ingest import PATH, add_ingest_options, artifact_dir_option, call_ingest, print_example_queries
from wholesum.cli.output import Output, with_output


@click.group(cls=JsonGroup)
def json() -> None:
    """JSON of any shape, as tables that give it back.

    \b
    Examples:
      wholesum json ingest-and-wrap --input rides.ndjson --name rides
      wholesum json export rides
    """


@json.command()
@add_ingest_options
@with_output
@convert_contract_errors
def ingest(out: Output, **options: Any) -> None:
    """Load JSON into a family of tables, all or nothing.

    \b
    Examples:
      wholesum json ingest --input rides.ndjson --verify
      wholesum json ingest --name rides --append --input 2023-*.json.gz
      mongoexport -c users | wholesum json ingest --input - --name users
    """
    call_ingest(out, Warehouse().json.ingest, options)


@json.command("ingest-and-wrap")
@add_ingest_options
@with_output
@convert_contract_errors
def ingest_and_wrap(out: Output, **options: Any) -> None:
    """Load JSON, then install and validate views for analysts.

    \b
    Examples:
      wholesum json ingest-and-wrap --input rides.ndjson --name rides
      wholesum json ingest-and-wrap --input rides.ndjson --name rides --dbt
    """
    call_ingest(out, Warehouse().json.ingest_and_wrap, options)


@json.command()
@click.argument("name")
@click.option("--source-schema", help="Wrap a family that another tool loaded into this schema.")
@click.option("--source-manifest", type=PATH, help="That family's manifest. Default: read its live schema.")
@artifact_dir_option
@with_output
@convert_contract_errors
def wrap(out: Output, name: str, **options: Any) -> None:
    """Install the views of a family that is already loaded.

    \b
    Examples:
      wholesum json wrap rides
      wholesum json wrap orders --source-schema imported --source-manifest orders.source_manifest.json
    """
    print_example_queries(out, out.call_api(Warehouse().json.wrap, name, **options).wrapper.package)


@json.group()
def describe() -> None:
    """Describe what a command has generated.

    \b
    Example:
      wholesum json describe package --package-config dist/exasol-json-tables/rides/rides_wrapper_package.json
    """


@describe.command()
@click.option("--package-config", type=PATH, required=True, help="A <name>_wrapper_package.json.")
@with_output
@convert_contract_errors
def package(out: Output, package_config: Path) -> None:
    """List a wrapper's tables, fields and example queries. Needs no database.

    \b
    Example:
      wholesum json describe package --package-config dist/exasol-json-tables/rides/rides_wrapper_package.json
    """
    package = out.call_api(Warehouse().json.describe_package, package_config).package
    out.echo(f"Tables are in {package.source_schema}, views in {package.view_schema}.\n")
    rows = [
        (table["pathFromRoot"], table["tableName"], table["fieldsView"], len(table["fieldTree"]))
        for root in package.description["roots"]
        for table in root["familyTables"]
    ]
    out.print_table(["path", "table", "view", "fields"], rows)
    out.echo("\n" + "\n".join(package.example_queries))


@json.command()
@click.argument("name")
@click.option("--output", type=PATH, help="Write to this file, not to stdout.")
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
@with_output
@convert_contract_errors
def export(out: Output, name: str, output: Path | None, force: bool) -> None:
    """Rebuild the records from the tables, as NDJSON, in order.

    \b
    Examples:
      wholesum json export rides > rides.ndjson
      wholesum json export rides --output rides.ndjson --json
    """
    output = None if output == Path("-") else output
    if out.as_json and not output:
        raise click.UsageError("With --json, the records need --output.")
    out.call_api(Warehouse().json.export, name, output or sys.stdout.buffer, force=force)

"""The options and the text output that `json ingest` and `json ingest-and-wrap` share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wholesum.api.json_results import JsonIngestResult
from wholesum.api.json_tables import DEFAULT_ARTIFACT_DIR, ExasolUpload
from wholesum.cli.options import no_build_option
from wholesum.cli.output import Output

if TYPE_CHECKING:
    from wholesum.json_tables.views.package import WrapperPackage

PATH = click.Path(path_type=Path, allow_dash=True)
artifact_dir_option = click.option(
    "--artifact-dir", type=PATH, default=DEFAULT_ARTIFACT_DIR, show_default=True, help="Where files are written."
)
OPTIONS = [
    click.argument("more_inputs", nargs=-1, type=PATH, metavar="[FILE]..."),
    click.option("--input", "inputs", multiple=True, type=PATH, help="A JSON, NDJSON or gzip file; - is stdin."),
    click.option("--name", help="Gives the schemas NAME_src and NAME_view. Default: the first file's stem."),
    click.option("--append", is_flag=True, help="Add to the family of that name."),
    click.option("--replace", is_flag=True, help="Swap the family of that name for this one."),
    click.option("--verify", is_flag=True, help="Rebuild every record and compare it, before committing."),
    click.option("--map", "maps", multiple=True, metavar="PATH", help="Store this object as key and value rows."),
    click.option("--dbt", is_flag=True, help="Write a dbt source, staging models and key tests."),
    no_build_option,
    artifact_dir_option,
    click.option("--output-dir", type=PATH, help="Where the Parquet files go. Default: with the other files."),
    click.option("--manifest-output", type=PATH, help="The path of the source manifest."),
    click.option("--no-source-manifest", is_flag=True, help="Write no source manifest."),
    click.option("--schema-sql", is_flag=True, help="Write Exasol's DDL as <stem>.sql."),
    click.option("--exasol", metavar="URL", help="Also upload to exasol://user:password@host:port/SCHEMA."),
    click.option("--password", help="Exasol's, if the URL has none. Default: EXASOL_PASSWORD."),
    click.option("--tls/--no-tls", default=True, help="Encrypt the upload (default)."),
    click.option(
        "--validate-server-certificate/--no-validate-server-certificate",
        default=True,
        help="Check Exasol's certificate (default).",
    ),
    click.option("--exasol-temp-dir", type=PATH, help="Where the Parquet files go when uploading."),
    click.option("--exasol-cleanup", is_flag=True, help="Delete this run's Parquet files after the upload."),
]


def add_ingest_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` with the options of the ingest commands."""
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def call_ingest(out: Output, method: Callable[..., JsonIngestResult], options: dict[str, Any]) -> None:
    """Call `method` with the parsed `options`, and print its result."""
    upload = ExasolUpload(
        url=options.pop("exasol"),
        password=options.pop("password"),
        tls=options.pop("tls"),
        validate_server_certificate=options.pop("validate_server_certificate"),
        temp_dir=options.pop("exasol_temp_dir"),
        cleanup=options.pop("exasol_cleanup"),
    )
    paths = [*options.pop("inputs"), *options.pop("more_inputs")]
    options |= {"build": not options.pop("no_build"), "source_manifest": not options.pop("no_source_manifest")}
    result = out.call_api(method, paths, exasol=None if upload.url is None else upload, **options)

    relation = f"{result.source_schema}.{result.root_table} (tables: {result.table_count})"
    if result.datasets:
        out.echo(f"Landed {result.record_count} records and {result.value_count} values in {relation}.")
        if result.is_verified:
            out.echo("Every record came back equal.")
    else:
        out.echo(f"Nothing to add to {relation}.")
    if result.artifacts:
        out.echo(f"Files are in {result.artifacts.output_directory}.")
    if result.wrapper:
        print_example_queries(out, result.wrapper.package)
    if result.dbt_directory:
        out.echo(f"Wrote {result.dbt_directory}. `wholesum build --select tag:json_{result.name}` builds it.")
    if result.exasol_dsn:
        out.echo(f"Uploaded to {result.exasol_schema} at {result.exasol_dsn}.")


def print_example_queries(out: Output, package: "WrapperPackage") -> None:
    """Print the schema of the views in `package`, and queries on them."""
    out.echo(f"The views are in {package.view_schema}. Try:")
    out.echo("\n".join(f"  {query}" for query in package.example_queries))

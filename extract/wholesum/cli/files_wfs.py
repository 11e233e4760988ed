"""`wholesum files add-wfs`."""

from typing import Any

import click

from wholesum.api.warehouse import Warehouse
from wholesum.cli.files_output import echo_dbt_directory, echo_loaded
from wholesum.cli.options import no_build_option
from wholesum.cli.output import Output, with_output


@click.command("add-wfs")
@click.argument("url")
@click.option("--list", "is_listing", is_flag=True, help="List the service's layers, and load nothing.")
@click.option("--layer", help="The layer to load. Not needed if there is only one.")
@click.option("--refresh", "--replace", "refresh", is_flag=True, help="Supersede the loaded layer, if it has changed.")
@click.option("--name", help="The table's name. Default: the layer's.")
@click.option("--schema", help="The table's schema. Default: main.")
@click.option("--description", help="What the dataset is. Default: the layer's title.")
@click.option("--group", help="The group that owns it. Default: you do.")
@click.option("--dbt", is_flag=True, help="Declare it as a source in the dbt project.")
@click.option(
    "--wfs-version", "--version", "version", type=click.Choice(["2.0.0", "1.1.0"]), help="Default: the newest."
)
@click.option("--format", type=click.Choice(["geojson", "gml"], False), help="Default: GeoJSON where it is offered.")
@click.option("--crs", help="Have the server reproject, such as to EPSG:25833. Default: the layer's own.")
@click.option("--swap-axes/--no-swap-axes", default=None, help="For a server that has its axes the wrong way round.")
@click.option("--page-size", type=click.IntRange(1), default=5_000, show_default=True, help="Features in one request.")
@no_build_option
@with_output
def add_wfs(out: Output, url: str, is_listing: bool, no_build: bool, **options: Any) -> None:
    """Load every feature of a layer from a Web Feature Service.

    \b
    Examples:
      wholesum files add-wfs "https://maps.example.org/wfs" --list
      wholesum files add-wfs "https://maps.example.org/wfs" --layer stations --crs EPSG:25833
      wholesum files add-wfs "https://maps.example.org/wfs" --layer stations --refresh
    """
    if is_listing:
        layers = Warehouse().files.list_layers(url, version=options["version"])
        out.fields.update(version=layers.version, layers=layers.to_dicts())
        out.print_table(layers.columns, layers.rows)
        return
    out.fields["datasets"] = []
    result = out.call_api(Warehouse().files.add_wfs, url, build=not no_build, **options)
    for loaded in result.loaded:
        echo_loaded(out, loaded)
    if not result.has_changed and not result.errors:
        out.echo(f"The layer has not changed since it was loaded as {result.datasets[0].label}.")
    echo_dbt_directory(out, result.dbt_directory)

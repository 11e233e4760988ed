"""Declares a family in the user's dbt project: a source, a staging model for each table, and tests of its keys."""

import json
from pathlib import Path
from typing import Any

import yaml

from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier
from wholesum.json_tables import model
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import Layout, TableLayout
from wholesum.json_tables.tables import to_landing_table
from wholesum.json_tables.views.staging import make_model_names, map_staging_views
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry.datasets import get_catalog
from wholesum.registry.dbt_sources import escape_jinja, format_source_yaml, get_dataset_directory, write_dbt_files
from wholesum.registry.disclosure import is_restricted
from wholesum.registry.export_policy import list_trusted_servers
from wholesum.registry.outputs import OutputFiles, Owner
from wholesum.transform.project import find_project

# The generated text must stay as in release 1, whose files `migrate_dbt_files` recognizes by their content.
KEY_LABELS = {
    "_id": "The row's number, in document order.",
    "_parent": "The _id of the row that holds the array.",
    "_pos": "The element's index in its array, from 0.",
}


def write_family_files(session: Session, family: Family, layout: Layout) -> tuple[Path, list[str]]:
    """Write the files into the dbt project. Return their directory, and warnings."""
    restricted = any(map(is_restricted, family.list_datasets(session.journal)))
    files = render_files(family, layout, list_trusted_servers(session.home) if restricted else None)
    return write_dbt_files(session, (family.source_schema, layout.root.name), files)


def has_generated_files(session: Session, family: Family) -> bool:
    """Return whether an earlier `--dbt` wrote staging models for `family` that are still in the project."""
    datasets = family.list_datasets(session.journal)
    directories = [get_dataset_directory(session.home, *dataset.relation) for dataset in datasets[:1]]
    return any(path for directory in directories for path in directory.rglob(f"_json_{family.name}__models.yml"))


def list_staging_views(database: Database, run: Run, family: Family, layout: Layout) -> list[str]:
    """Return the views that dbt built from the staging models of `layout`, except those whose model was edited."""
    view_rows = database.fetch_all(
        "select table_name from information_schema.tables where table_schema = ? and table_type = 'VIEW'",
        family.view_schema,
    )
    names = map_staging_views(family, layout).keys() & {name for name, in view_rows}
    if not names:
        return []
    catalog = get_catalog(run.journal)
    outputs, owner = OutputFiles(run.home, catalog), Owner.from_datasets(catalog.list_by_run(run.run_id))
    model_paths = (path for path in find_project(run.home).glob("models/**/stg_json_*.sql") if path.stem in names)
    return sorted(names - {path.stem for path in model_paths if not outputs.can_write(owner, path)})


def render_files(family: Family, layout: Layout, allowed_servers: list[str] | None = None) -> dict[str, str]:
    """Return the text of each file, by name.

    A restricted family has `allowed_servers`. Its models are numbered, because table names are made from keys, and are
    disabled on any other PostgreSQL server, to which dbt would send those names.
    """
    source, names = f"json_{family.name}", make_model_names(family, layout, allowed_servers is not None)
    enabled = ""
    if allowed_servers is not None:
        servers = json.dumps(allowed_servers)
        enabled = f", enabled=target.type == 'duckdb' or (target.host ~ ':' ~ target.port) | lower in {servers}"
    files = {
        f"{names[path]}.sql": _render_model(family, source, table, enabled) for path, table in layout.tables.items()
    }
    models = [_build_properties(table, names) for table in layout.tables.values()]
    files[f"_{source}__models.yml"] = yaml.safe_dump({"version": 2, "models": models}, sort_keys=False, width=120)
    files[f"_{source}__sources.yml"] = format_source_yaml(
        source,
        f"Part of the JSON family {family.name}: one row for each record, nested object or array element.",
        [to_landing_table(family, table) for table in layout.tables.values()],
        KEY_LABELS,
    )
    return files


def _render_model(family: Family, source: str, table: TableLayout, extra_config: str) -> str:
    columns = ",\n".join(f"    {escape_jinja(quote_identifier(column.name))}" for column in table.columns)
    # In the family's own schema, the views are dropped when the family is removed.
    return (
        f"{{{{ config(materialized='view', schema='{family.view_schema}', tags=['{source}']{extra_config}) }}}}\n\n"
        f"select\n{columns}\nfrom {{{{ source('{source}', {json.dumps(table.name, ensure_ascii=False)}) }}}}\n"
    )


def _build_properties(table: TableLayout, names: dict[model.TablePath, str]) -> dict[str, Any]:
    path = table.path
    tests: dict[str, list[Any]] = {"_id": ["unique", "not_null"]} if table.find_column("id") else {}
    properties: dict[str, Any] = {}
    if model.is_array(path):
        tests["_parent"] = ["not_null", {"relationships": {"to": f"ref('{names[path[:-1]]}')", "field": "_id"}}]
        tests["_pos"] = ["not_null"]
        properties["tests"] = [
            {"unique": {"name": f"unique_{names[path]}_key", "column_name": "_parent || '-' || _pos"}}
        ]
    grain = "record" if not path else f"{'element' if model.is_array(path) else 'object'} at {model.format_path(path)}"
    return {
        "name": names[path],
        "description": escape_jinja(model.make_storable(f"One row for each {grain}.")),
        **properties,
        "columns": [
            {"name": name, "description": KEY_LABELS[name], "tests": column_tests}
            for name, column_tests in tests.items()
        ],
    }

"""Writes what `--dbt` adds to the user's dbt project: one directory for each dataset."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from wholesum.common.bundled_project import PACKAGE
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database
from wholesum.database.schema import Table
from wholesum.landing.session import Session
from wholesum.registry import store
from wholesum.registry.datasets import Dataset, get_catalog
from wholesum.registry.model import Owned
from wholesum.registry.outputs import OutputFiles, Owner
from wholesum.transform.project import find_project


def get_dataset_directory(home: Home, schema_name: str, table_name: str) -> Path:
    """Return the directory in the user's dbt project for the dataset in `schema_name.table_name`."""
    return find_project(home) / "models" / "datasets" / re.sub(r"\W", "_", f"{schema_name}__{table_name}")


def require_own_project(home: Home) -> None:
    """Raise NO-PROJECT if the dbt project is the bundled one. Call it before a load, so that `--dbt` fails early."""
    if find_project(home).is_relative_to(PACKAGE):
        raise WholesumError(
            "NO-PROJECT",
            "--dbt needs a dbt project to write into.",
            "Make one with `wholesum init DIR`, and run the command in that directory.",
        )


def escape_jinja(text: str) -> str:
    """Escape `text` for a YAML value that dbt renders, such as a description, so that Jinja returns it unchanged."""
    return re.sub(r"\{(?=[{%#])|(?<=[}%#])\}", lambda brace: "{{ '" + brace[0] + "' }}", text)


def format_source_yaml(
    name: str, description: str, tables: Sequence[Table], labels: Mapping[str, str] | None = None
) -> str:
    """Return YAML that declares `tables` of one schema as the source `name`. `labels` has descriptions by column."""

    def describe_column(column_name: str, kind: str) -> dict[str, Any]:
        label = (labels or {}).get(column_name, f"The column {column_name}, as loaded.")
        return {"name": escape_jinja(column_name), "quote": True, "data_type": kind, "description": escape_jinja(label)}

    source = {
        "name": name,
        "schema": escape_jinja(tables[0].schema),
        "loader": "wholesum",
        "description": escape_jinja(description),
        "quoting": {"schema": True, "identifier": True},
        "tables": [
            {
                "name": escape_jinja(table.name),
                "description": escape_jinja(description),
                "columns": [describe_column(*item) for item in table.columns.items()],
            }
            for table in tables
        ],
    }
    return yaml.safe_dump({"version": 2, "sources": [source]}, sort_keys=False, allow_unicode=True, width=120)


def write_dbt_files(session: Session, relation: tuple[str, str], files: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Make `files` (name: text) the generated files of the dataset at `relation`. Return their directory, and warnings.

    Files that the user added or edited are left as they are.
    """
    require_own_project(session.home)
    catalog = get_catalog(session.journal)
    outputs, owner = OutputFiles(session.home, catalog), Owner.from_datasets(catalog.list_by_relation(*relation))
    base = directory = get_dataset_directory(session.home, *relation).resolve()
    for number in count(1):
        if outputs.can_ignore(owner, [directory / name for name in files]):
            break
        directory = base / f"untracked_{number}"
    targets = {directory / name: text for name, text in files.items()}
    kept = outputs.delete_files(path for path in outputs.list_paths(owner.key, "dbt") if path not in targets)
    # dbt rejects two files that declare one source or model.
    kept += [base / name for name in files if directory != base and (base / name).exists()]
    kept += [path for path, text in targets.items() if not outputs.can_write(owner, path, text)]
    kept_names = {path.name for path in kept}
    outputs.write_files(owner, {path: text for path, text in targets.items() if path.name not in kept_names}, "dbt")
    hint = "To have it generated again, delete it and run the same command again."
    return directory, [f"Kept {path}, which you wrote or edited. {hint}" for path in sorted(set(kept))]


def include_staging_views(database: Database, owned: Owned) -> Owned:
    """Return `owned` with the views that dbt built, in its schemas, from the staging models of `--dbt`."""
    views = database.fetch_all(
        "select table_schema, table_name from information_schema.tables where table_type = 'VIEW'"
    )
    staging = [(schema, name) for schema, name in views if schema in owned.schemas and name.startswith("stg_json_")]
    return owned._replace(tables=[*owned.tables, *staging])


def render_source(database: Database, dataset: Dataset) -> dict[str, str]:
    """Return the file that declares the tables of `dataset` as the source `<schema>_<table>`; none if it has none."""
    schema, name = dataset.relation
    relations = store.list_owned_relations(database, dataset.owned)
    tables = [store.read_table(database, *relation[:2]) for relation in relations if relation[0] == schema]
    description = dataset.declared["description"] or f"The rows of {dataset.declared['original_filename']}."
    return (
        {"_sources.yml": format_source_yaml(re.sub(r"\W", "_", f"{schema}_{name}"), description, tables)}
        if tables
        else {}
    )


def declare_source(session: Session, dataset: Dataset) -> tuple[Path, list[str]]:
    """Declare the tables of `dataset` as a dbt source. Return the directory, and warnings."""
    with session.connect() as database:
        files = render_source(database, dataset)
    if not files:
        raise WholesumError("NO-TABLE", f"{dataset.label} has no table here.", "See `wholesum files list`.")
    return write_dbt_files(session, dataset.relation, files)

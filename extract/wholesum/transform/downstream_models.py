"""The user's own dbt models downstream of a mart or a dataset, as dbt's end hook recorded them. Never runs dbt."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.table import RelationName

# The raw schemas behind the views that change with no build, by the first word of the kind of run that writes them.
RAW_SCHEMAS = {
    "files": "raw_registry",
    "json": "raw_registry",
    "registry": "raw_registry",
    "validation": "raw_validation",
}
DATASET_LOADS_SQL = """
select lower(schema_name), lower(table_name), max(journal_seq)
from (
    select schema_name, table_name, run_id from raw_registry.datasets where withheld_reason is null
    union all
    select relations.schema_name, relations.relation_name, datasets.run_id
    from raw_registry.relations
    inner join raw_registry.datasets as creator on relations.run_id = creator.run_id
    inner join raw_registry.datasets
        on creator.schema_name = datasets.schema_name and creator.table_name = datasets.table_name
) as loads
inner join raw_landing.runs using (run_id)
group by 1, 2
"""
MAX_DISPLAYED_MODELS = 5


class OutdatedModel(NamedTuple):
    """A model or snapshot whose `state` is stale or failed. `lacks_load` is true if a load is newer than its rows."""

    name: str
    state: str
    lacks_load: bool


def check_downstream_models(database: Database, relations: Collection[RelationName]) -> list[WholesumError]:
    """Return an error for the user's failed models and one for the stale ones. `relations` are those that exist."""
    outdated = list(find_outdated_models(database, relations))
    errors = []
    for state, problem, hint in (
        ("failed", "failed in their last build", "Fix or delete them, then run `wholesum build`."),
        ("stale", "are older than the data that they read, or missing", "Run `wholesum build`."),
    ):
        if names := [model.name for model in outdated if model.state == state]:
            listed = ", ".join(names[:MAX_DISPLAYED_MODELS]) + (" and others" if names[MAX_DISPLAYED_MODELS:] else "")
            message = f"{len(names)} of your dbt model(s) {problem}: {listed}."
            errors.append(WholesumError(f"MODEL-{state.upper()}", message, hint))
    return errors


def find_outdated_models(database: Database, relations: Collection[RelationName]) -> Iterator[OutdatedModel]:
    """Yield the user's stale and failed models that descend from a mart or a dataset, ordered by name."""
    if ("raw_landing", "downstream_models") not in relations:
        return
    models = database.fetch_records("select * from raw_landing.downstream_models order by node_id")
    if not models:
        return
    dataset_seqs = {(schema, table): seq for schema, table, seq in database.fetch_all(DATASET_LOADS_SQL)}
    run_seqs = database.fetch_all(
        "select kind, max(journal_seq) from raw_landing.runs where status = 'completed' group by 1"
    )
    existing = {(schema.lower(), name.lower()) for schema, name in relations}
    for model in models:
        sources = {(schema.lower(), table.lower()) for schema, table in json.loads(model["sources_json"])}
        load_seqs = [dataset_seqs[source] for source in sources & dataset_seqs.keys()]
        if not load_seqs and not model["reads_mart"]:
            continue
        schemas = {schema for schema, _ in sources}
        load_seqs += [seq for kind, seq in run_seqs if RAW_SCHEMAS.get(kind.partition(".")[0]) in schemas]
        lacks_load = not model["is_view"] and max(load_seqs, default=0) > model["journal_seq"]
        is_missing = (model["schema_name"].lower(), model["relation_name"].lower()) not in existing
        if lacks_load or is_missing or model["state"] != "current":
            state = "failed" if model["state"] == "failed" else "stale"
            yield OutdatedModel(model["node_id"].split(".")[2], state, lacks_load)


def select_dataset_descendants(database: Database, project: Path, since_seq: int) -> list[str]:
    """Return dbt selectors for the user's models that the loads after journal line `since_seq` have outdated.

    The project's files are searched too, because a model that was never built has no record.
    """
    loaded = {(schema, table) for schema, table, seq in database.fetch_all(DATASET_LOADS_SQL) if seq > since_seq}
    if not loaded:
        return []
    selectors = {
        f"{model.name}+" for model in find_outdated_models(database, database.list_relations()) if model.lacks_load
    }
    return sorted(selectors.union(_select_source_descendants(project, loaded)))


def _select_source_descendants(project: Path, loaded: set[RelationName]) -> Iterator[str]:
    generated = project / "models/datasets"
    for path, source in _find_sources(project, loaded):
        # The staging views that `--dbt` generates are not the user's, but a model that refers to one is.
        names = [source, *(view.stem for view in path.parent.glob("*.sql") if path.is_relative_to(generated))]
        reference = re.compile(rf"""\b(?:source|ref)\s*\([^)]*?['"](?:{"|".join(map(re.escape, names))})['"]""")
        code_paths = [
            *project.glob("models/**/*.sql"),
            *project.glob("models/**/*.py"),
            *project.glob("snapshots/**/*.sql"),
        ]
        if any(
            reference.search(code_path.read_text("utf-8", "replace"))
            for code_path in code_paths
            if code_path.is_file() and not code_path.is_relative_to(generated)
        ):
            yield f"source:{source}+"


def _find_sources(project: Path, loaded: set[RelationName]) -> Iterator[tuple[Path, str]]:
    """Yield the file and the name of each dbt source that declares one of the `loaded` tables."""
    for path in project.glob("models/**/[!.#~]*.y*ml"):
        text = path.read_text("utf-8", "replace").lower()
        if "sources:" not in text or not any(table in text for _, table in loaded):
            continue
        try:
            for source in yaml.load(path.read_bytes(), yaml.CSafeLoader).get("sources", []):
                schema = source.get("schema", source["name"])
                tables = [table.get("identifier", table["name"]) for table in source.get("tables", [])]
                if any((str(schema).lower(), str(table).lower()) in loaded for table in tables):
                    yield path, source["name"]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError):
            # dbt reports an invalid properties file on the next build. It must not fail a load.
            continue

"""The relations that a warehouse must contain, and the errors that name them."""

from collections.abc import Iterable
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.long_text import STORAGE_SCHEMA
from wholesum.database.quoting import quote_identifier
from wholesum.json_tables.family import STATE_TABLE, Family
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.views import wrapper
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.disclosure import is_restricted
from wholesum.registry.store import list_skipped_relations

RelationName = tuple[str, str]


def _list_relations(schema: str, names: str) -> list[RelationName]:
    return [(schema, name) for name in names.split()]


# These lists are static because a database that an earlier release wrote lacks whatever was added since.
PUBLISHED_TABLES = {
    "law": [
        *_list_relations("law", "amendments citations ig_act ig_act_build ig_act_source_map ig_content_blob"),
        *_list_relations("law", "ig_metadata_delta ig_missing_interval ig_missing_interval_meta ig_node_interval"),
        *_list_relations("law", "ig_run ig_schema_meta ig_source_ref ig_version_state"),
        *_list_relations("audit", "law_members law_reconciliation law_violations"),
    ],
    "fire": [
        *_list_relations("fire_data", "fact_daily fact_yearly categories dimensions filters"),
        *_list_relations("fire_data", "measures sources ingest_runs ledger_events published_years"),
        *_list_relations("audit", "fire_coverage fire_reconciliation fire_violations"),
    ],
}
# The other tables have the name of their model.
MODEL_NAMES = {name: f"fire_{name}" for name in ("categories", "dimensions", "filters", "measures", "sources")}
LIVE_VIEWS = [
    *_list_relations("app", "data_sources pii_findings pii_reviews user_groups users"),
    *_list_relations("audit", "dataset_reconciliation reconciliation validations violations"),
]
# The tables that LIVE_VIEWS read.
REGISTRY_TABLES = [
    ("raw_landing", "runs"),
    *_list_relations("raw_registry", "datasets decisions findings proofs"),
    ("raw_validation", "results"),
]
RAW_TABLES = [
    *REGISTRY_TABLES,
    *_list_relations("raw_landing", "_dlt_loads builds failed_tests owner"),
    *_list_relations("raw_downloads", "checkpoints events files update_notices"),
    *_list_relations("raw_fire", "buckets slices undos"),
    *_list_relations("raw_normattiva", "amending_acts exclusions members node_spans node_texts snapshots"),
]

# The views over long text that is stored in parts.
STORAGE_VIEWS_SQL = (
    f"select schema_name, view_name from duckdb_views() where contains(sql, '{STORAGE_SCHEMA}')"
    " or (schema_name = 'law' and view_name = 'ig_content_blob')"
)

BUILD_HINT = "Run `wholesum build`."
REBUILD_HINT = "Run `wholesum rebuild`."
DATASET_HINT = "Run `wholesum rebuild` to load it again, or unregister it with `wholesum files remove`."


def make_missing_error(label: str, hint: str) -> WholesumError:
    """Return the TABLE-GONE error for the relation that `label` names."""
    return WholesumError("TABLE-GONE", f"{label} is gone from the database.", hint)


def list_readable_relations(database: Database) -> set[RelationName]:
    """Return the relations of `database`, except DuckDB views that stand for a table whose storage was dropped."""
    relations = database.list_relations()
    if database.target == "duckdb":
        for view in database.fetch_all(STORAGE_VIEWS_SQL):
            try:
                database.execute(f"describe select * from {quote_identifier(*view)}")
            except WholesumError:
                relations.discard(view)
    return relations


def find_missing_relations(
    expected: Iterable[RelationName], relations: set[RelationName], hint: str
) -> list[WholesumError]:
    """Return an error for each of `expected` that is not in `relations`."""
    return [make_missing_error(".".join(relation), hint) for relation in expected if relation not in relations]


def get_model_name(table: RelationName) -> str:
    """Return the name of the dbt model that builds `table`, one of `PUBLISHED_TABLES`."""
    return MODEL_NAMES.get(table[1], table[1])


def list_published_tables(project: Path, domains: Iterable[str]) -> list[RelationName]:
    """Return the published tables of `domains`, except those whose model was deleted from `project`."""
    models = {path.stem for path in project.glob("models/**/*.sql")}
    return [
        table for domain in domains for table in PUBLISHED_TABLES.get(domain, ()) if get_model_name(table) in models
    ]


def group_landed_datasets(database: Database, catalog: Catalog) -> list[list[Dataset]]:
    """Return the live datasets whose rows `database` has received, grouped by table or family, oldest first."""
    completed = {row[0] for row in database.fetch_all("select run_id from raw_landing.runs where status = 'completed'")}
    withheld = {
        row[0] for row in database.fetch_all("select id from raw_registry.datasets where withheld_reason != ''")
    }
    groups: dict[RelationName, list[Dataset]] = {}
    for dataset in catalog.list_live():
        if dataset.entry.run_id in completed and dataset.id not in withheld:
            groups.setdefault(dataset.relation, []).append(dataset)
    return list(groups.values())


def get_family(dataset: Dataset) -> Family | None:
    """Return the JSON family of `dataset`, or None if it is a single table."""
    return Family.from_name(dataset.entry.payload["name"]) if dataset.entry.kind == "json.ingest" else None


def list_dataset_relations(database: Database, dataset: Dataset) -> list[tuple[RelationName, bool]]:
    """Return each relation of `dataset` with whether it stores rows. A family's are read from its state table."""
    relations = dict.fromkeys([dataset.relation, *list_skipped_relations(database, dataset.owned.tables)], True)
    if family := get_family(dataset):
        relations[family.helper_schema, STATE_TABLE] = True
        try:
            tables = Layout.from_json(family.get_state(database, "layout") or "").tables.values()
            relations |= {(family.source_schema, table.name): True for table in tables}
            relations |= {
                (item.schema, item.name): item.kind == "table"
                for item in wrapper.list_installed_relations(database, family)
            }
        except (ValueError, LookupError, TypeError):
            # The state table is damaged, which comparing its contents reports.
            pass
    return list(relations.items())


def format_dataset_relation(datasets: list[Dataset], relation: RelationName, index: int) -> str:
    """Name the relation at `index` of `list_dataset_relations`. Child tables are named after keys, which may be PII."""
    if index < 2 or not any(map(is_restricted, datasets)):
        return ".".join(relation)
    return f"Relation {index + 1} of {'.'.join(datasets[0].relation)}"


def find_missing_dataset_relations(
    database: Database, catalog: Catalog, relations: set[RelationName]
) -> list[WholesumError]:
    """Return an error for each table or view of a landed dataset that is not in `relations`."""
    # DuckDB's names are case-insensitive.
    existing = {(schema.lower(), name.lower()) for schema, name in relations}
    return [
        make_missing_error(format_dataset_relation(datasets, (schema, name), index), DATASET_HINT)
        for datasets in group_landed_datasets(database, catalog)
        for index, ((schema, name), _) in enumerate(list_dataset_relations(database, datasets[0]))
        if (schema.lower(), name.lower()) not in existing
    ]

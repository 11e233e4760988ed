"""Copies dbt snapshots from the home's DuckDB file to PostgreSQL, since no replay can derive their history."""

import re
import tempfile
from pathlib import Path

from wholesum.common.bundled_project import get_bundled_project
from wholesum.common.errors import WholesumError
from wholesum.database.base import Database, connect_database
from wholesum.database.ownership import RelationName, list_internal_schemas, read_owned_relations
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import Table, ensure_tables
from wholesum.landing.session import Session
from wholesum.registry import export_policy, store
from wholesum.registry.datasets import get_catalog
from wholesum.registry.model import get_skipped_relation
from wholesum.transform.rebuild_nodes import Node, ProjectNodes

# DuckDB's types that PostgreSQL lacks. Values are copied as text, which differs only for nested and binary types.
POSTGRES_TYPES = {
    "tinyint": "smallint",
    "utinyint": "smallint",
    "usmallint": "integer",
    "uinteger": "bigint",
    "ubigint": "numeric",
    "hugeint": "numeric",
    "json": "jsonb",
}
UNSUPPORTED_TYPE = re.compile(r"blob|.*\]|(struct|map|union)\(.*")
# Their relations list the file names and column names of every dataset.
METADATA_SCHEMAS = ("app", "audit", "raw_landing", "raw_registry", "raw_validation")


def move_snapshots(session: Session, nodes: ProjectNodes) -> dict[str, str]:
    """Copy each snapshot that the DuckDB file has and PostgreSQL lacks, if the export policy allows it.

    Return a warning for each snapshot that stays behind, by unique id.
    """
    home = session.home
    if home.target != "postgres" or not home.duckdb_path.exists():
        return {}
    with connect_database(home) as database:
        existing = database.list_relations()
    snapshots = [
        node
        for node in nodes.nodes.values()
        if node["resource_type"] == "snapshot" and (node["schema"], node["alias"]) not in existing
    ]
    if not snapshots:
        return {}
    warnings = {}
    with connect_database(home._replace(target="duckdb")) as source:
        restricted_names = _list_restricted_names(session, source, nodes)
        for node in snapshots:
            # The default schema is `main` on DuckDB and `public` on PostgreSQL.
            candidates = [node["schema"], *(["main"] if node["schema"] == "public" else [])]
            tables = [store.read_table(source, schema, node["alias"]) for schema in candidates]
            if not (table := next((table for table in tables if table.columns), None)):
                continue
            if restricted_names is None or _is_derived_from(nodes, node, restricted_names):
                reason = (
                    "it may derive from a dataset that must not be sent to this server. Review the datasets that"
                    " `wholesum files list` shows as flagged, or add the server to trusted_servers"
                )
            else:
                reason = _copy_table(session, source, table, (node["schema"], node["alias"]))
            if reason:
                warnings[node["unique_id"]] = (
                    f"The snapshot {node['name']} stays in {home.duckdb_path} and was not built: {reason}. Then run"
                    " `wholesum rebuild` again before any `wholesum build`, which would start a new history."
                )
    return warnings


def _list_restricted_names(session: Session, source: Database, nodes: ProjectNodes) -> set[str] | None:
    """Return the lower-case schema and relation names through which SQL could read data that must not be exported.

    Return None if they are unknown, because a purge has erased the name of such a dataset.
    """
    server = export_policy.get_untrusted_server(session.home)
    # A snapshot's history outlives the replacement or removal of a dataset.
    datasets = [dataset for dataset in get_catalog(session.journal).all.values() if dataset.status == "completed"]
    restricted = [
        dataset
        for dataset in datasets
        if server and (dataset.needs_rescan or export_policy.find_export_error(session.home, [dataset], server))
    ]
    if not restricted:
        return set()
    if any(dataset.is_purged for dataset in restricted):
        return None
    relations = source.list_relations()
    owned = read_owned_relations(source) if ("raw_registry", "relations") in relations else {}
    known = owned.keys() | {dataset.relation for dataset in datasets}
    node_names = {name for _, name in nodes.list_relations(nodes.nodes)}
    # Nothing records what a table or view that was created by hand derives from.
    names = {
        name
        for schema, name in relations - known
        if name not in node_names and schema not in list_internal_schemas() | {"staging", "intermediate"}
    }
    names |= {name for dataset in restricted for name in (dataset.relation[1], *dataset.owned.schemas)}
    names |= {get_skipped_relation(dataset.relation)[1] for dataset in restricted}
    return {name.lower() for name in (*names, *METADATA_SCHEMAS)}


def _is_derived_from(nodes: ProjectNodes, snapshot: Node, names: set[str]) -> bool:
    """Return whether the SQL of `snapshot`, or of anything that it refers to, mentions one of `names`."""
    manifest = nodes.manifest
    objects = manifest["nodes"] | manifest["sources"] | manifest["macros"]
    by_alias = {node["alias"].lower(): key for key, node in nodes.nodes.items() if node["resource_type"] != "test"}
    pending, visited = [snapshot["unique_id"]], set()
    while names and pending:
        if (key := pending.pop()) in visited:
            continue
        visited.add(key)
        item = objects.get(key, {})
        if key in nodes.wholesum_ids:
            text = item["schema"]
        elif _is_builtin_macro(item):
            continue
        else:
            text = " ".join(str(item.get(field) or "") for field in ("raw_code", "macro_sql", "relation_name"))
            pending += [parent for parents in item.get("depends_on", {}).values() for parent in parents]
        words = set(re.findall(r"\w+", text.lower()))
        # The value of a variable is not in the manifest.
        if words & {"var", "env_var"} or any(set(re.findall(r"\w+", name)) <= words for name in names):
            return True
        pending += [by_alias[word] for word in words if word in by_alias]
    return False


def _is_builtin_macro(item: Node) -> bool:
    return "macro_sql" in item and (
        item["package_name"] in ("dbt", "dbt_postgres")
        or (get_bundled_project() / item["original_file_path"]).is_file()
    )


def _copy_table(session: Session, source: Database, table: Table, name: RelationName) -> str:
    """Copy `table` to `name` in the session's database. Return why it cannot be copied, or an empty string."""
    for column, sql_type in table.columns.items():
        if UNSUPPORTED_TYPE.fullmatch(sql_type):
            return f"column {column} has the type {sql_type}. Convert it to text in the DuckDB file"
    postgres_types = {
        column: "text" if sql_type.startswith("enum") else POSTGRES_TYPES.get(sql_type, sql_type)
        for column, sql_type in table.columns.items()
    }
    values = ", ".join(
        f"cast({quote_identifier(column)} as text) as {quote_identifier(column)}" for column in table.columns
    )
    path = Path(tempfile.mkdtemp(dir=session.temp_directory), "snapshot.parquet")
    source.execute(f"copy (select {values} from {table.relation}) to {quote_literal(path)} (format parquet)")
    try:
        with connect_database(session.home, write=True) as database, database.transaction():
            ensure_tables(database, [Table(*name, postgres_types)])
            database.insert_parquet(quote_identifier(*name), path)
    except WholesumError as error:
        return f"{error.message.rstrip('.')}. Fix the cause"
    return ""

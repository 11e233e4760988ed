"""Drops Wholesum's relations and schemas without cascading to a user's objects."""

from collections.abc import Iterable

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.long_text import list_storage_tables
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.table import RelationName

DUCKDB_USED_SCHEMAS_SQL = """
select table_schema from information_schema.tables
union select schema_name from duckdb_sequences()
union select schema_name from duckdb_types() where not internal
union select schema_name from duckdb_functions() where not internal
"""
POSTGRES_USED_SCHEMAS_SQL = """
select nspname from pg_namespace
where oid in (select refobjid from pg_depend where refclassid = 'pg_namespace'::regclass)
"""


def drop_relations(database: Database, names: Iterable[RelationName]) -> None:
    """Drop those of `names` that exist. Raise VIEWS-DEPEND if PostgreSQL has other objects that depend on them."""
    selected = set(names)
    rows = (
        database.fetch_all("select table_schema, table_name, table_type from information_schema.tables")
        if selected
        else []
    )
    kinds = {(schema, name): "view" if kind == "VIEW" else "table" for schema, name, kind in rows}
    kinds = {name: kind for name, kind in kinds.items() if name in selected}
    if database.target == "postgres" and kinds:
        _check_dependents(database, [quote_identifier(*name) for name in kinds])
    storage_tables = [storage for name, storage in list_storage_tables(database).items() if name in selected]
    for name, kind in (kinds | dict.fromkeys(storage_tables, "table")).items():
        database.execute(f"drop {kind} if exists {quote_identifier(*name)} cascade")


def _check_dependents(database: Database, relations: list[str]) -> None:
    oids = ", ".join(f"{quote_literal(relation)}::regclass" for relation in relations)
    dependents = database.fetch_all(
        f"""
        select distinct coalesce(ev_class::regclass::text, pg_describe_object(classid, objid, objsubid))
        from pg_depend
        left join pg_rewrite on classid = 'pg_rewrite'::regclass and pg_rewrite.oid = objid
        left join pg_constraint on classid = 'pg_constraint'::regclass and pg_constraint.oid = objid
        left join pg_policy on classid = 'pg_policy'::regclass and pg_policy.oid = objid
        left join pg_trigger on classid = 'pg_trigger'::regclass and pg_trigger.oid = objid
        where deptype = 'n' and coalesce(ev_class, conrelid, polrelid, tgrelid, objid) not in ({oids}) and (
            refclassid = 'pg_class'::regclass and refobjid in ({oids})
            or refclassid = 'pg_type'::regclass and refobjid in (select reltype from pg_class where oid in ({oids}))
        )
        order by 1
        """
    )
    if dependents:
        raise WholesumError(
            "VIEWS-DEPEND",
            f"PostgreSQL would drop these with the dataset's tables: {', '.join(row[0] for row in dependents)}.",
            "Nothing was changed. Drop or rewrite them, then run the same command again.",
        )


def drop_empty_schemas(database: Database, schemas: Iterable[str]) -> None:
    """Drop those of `schemas` that contain no object."""
    sql = DUCKDB_USED_SCHEMAS_SQL if database.target == "duckdb" else POSTGRES_USED_SCHEMAS_SQL
    used_schemas = {schema.lower() for schema, in database.fetch_all(sql)}
    for schema in schemas:
        if schema.lower() not in used_schemas:
            database.execute(f"drop schema if exists {quote_identifier(schema)}")

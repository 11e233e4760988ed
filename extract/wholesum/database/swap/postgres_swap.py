"""Moves the contents of a rebuilt PostgreSQL database into the live one, in one transaction.

Tables are emptied and refilled, not dropped, so readers see the old rows until the commit, and users' views, indexes
and grants stay.
"""

import tempfile
from collections.abc import Collection
from pathlib import Path

from wholesum.database.base import Database
from wholesum.database.dropping import drop_relations
from wholesum.database.quoting import quote_identifier
from wholesum.database.swap.replacement import Relation, Replacement, replace_relations
from wholesum.database.table import RelationName

USER_SCHEMA = "n.nspname !~ '^pg_' and n.nspname <> 'information_schema'"
RELATIONS = f"pg_class c join pg_namespace n on n.oid = c.relnamespace and {USER_SCHEMA}"
NAME = "format('%I.%I', n.nspname, c.relname)"

COLUMNS_SQL = f"""
select n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull
from {RELATIONS} join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
where c.relkind = ? order by c.oid, a.attnum
"""
# What a table that is new to the live database needs beside its columns.
CONSTRAINTS_AND_INDEXES_SQL = f"""
select n.nspname, c.relname, format('alter table %s add %s', {NAME}, pg_get_constraintdef(k.oid))
from {RELATIONS} join pg_constraint k on k.conrelid = c.oid
union all
select n.nspname, c.relname, pg_get_indexdef(i.indexrelid)
from {RELATIONS} join pg_index i on i.indrelid = c.oid
where i.indexrelid not in (select conindid from pg_constraint)
"""
# Objects are numbered as they are created, so this order puts each after those that it reads.
VIEWS_AND_FUNCTIONS_SQL = f"""
select c.oid, n.nspname, c.relname, rtrim(pg_get_viewdef(c.oid), ';')
from {RELATIONS} where c.relkind = 'v'
union all
select p.oid, n.nspname, null, pg_get_functiondef(p.oid)
from pg_proc p join pg_namespace n on n.oid = p.pronamespace and {USER_SCHEMA}
where p.oid not in (select objid from pg_depend where deptype = 'e')
order by 1
"""
TRIGGERS_SQL = f"""
select n.nspname, c.relname, pg_get_triggerdef(t.oid)
from {RELATIONS} join pg_trigger t on t.tgrelid = c.oid and not t.tgisinternal
"""
# For each table, the statements that disable and enable what a delete would trigger, such as a user's cascade.
TRIGGERS_AND_FOREIGN_KEYS_SQL = f"""
select n.nspname, c.relname, format('alter table %s drop constraint %I', k.conrelid::regclass, k.conname),
    format('alter table %s add constraint %I %s', k.conrelid::regclass, k.conname, pg_get_constraintdef(k.oid))
from {RELATIONS} join pg_constraint k on k.confrelid = c.oid and k.conparentid = 0
union all
select n.nspname, c.relname, format('alter table %s disable trigger %I', {NAME}, t.tgname),
    format('alter table %s enable %s trigger %I', {NAME}, case t.tgenabled when 'A' then 'always' end, t.tgname)
from {RELATIONS} join pg_trigger t on t.tgrelid = c.oid and not t.tgisinternal and t.tgenabled in ('O', 'A')
"""

# The type of each quoted column, and whether it is `not null`.
Columns = dict[str, tuple[str, bool]]


def swap_contents(
    rebuilt: Database,
    live: Database,
    temp_directory: Path,
    skipped: Collection[RelationName],
    obsolete: Collection[RelationName],
) -> None:
    """Give `live` the relations of `rebuilt`, except `skipped`, and drop its relations `obsolete`."""
    has_run_lock = ("raw_landing", "run_lock") in live.list_relations()
    with rebuilt.transaction(), live.transaction():
        if has_run_lock:
            # Waits for a running dbt model. Emptying the table then stops the rest of that dbt run.
            live.execute("lock table raw_landing.run_lock in exclusive mode")
        # With no search path, the catalog qualifies every name.
        for database in (rebuilt, live):
            database.execute("set local search_path = ''; set local check_function_bodies = off")
        schemas_sql = f"select nspname from pg_namespace n where {USER_SCHEMA}"
        for (schema,) in set(rebuilt.fetch_all(schemas_sql)) - set(live.fetch_all(schemas_sql)):
            live.execute(f"create schema {quote_identifier(schema)}")
        tables, views = (
            {name: columns for name, columns in _read_columns(rebuilt, kind).items() if name not in skipped}
            for kind in "rv"
        )
        with replace_relations(live, _list_replaced_relations(live, tables, views), ()) as replacement:
            _reload_tables(rebuilt, replacement, tables, temp_directory)
            for _, schema, name, sql in rebuilt.fetch_all(VIEWS_AND_FUNCTIONS_SQL):
                if name is None:
                    live.execute(sql)
                elif (schema, name) in views:
                    replacement.create(Relation("view", schema, name), sql)
        for schema, name, statement in rebuilt.fetch_all(TRIGGERS_SQL):
            if (schema, name) in tables:
                live.execute(statement.replace("CREATE TRIGGER", "CREATE OR REPLACE TRIGGER", 1))
        drop_relations(live, obsolete)


def _read_columns(database: Database, relation_kind: str) -> dict[RelationName, Columns]:
    relations: dict[RelationName, Columns] = {}
    for schema, name, column, sql_type, is_required in database.fetch_all(COLUMNS_SQL, relation_kind):
        relations.setdefault((schema, name), {})[quote_identifier(column)] = sql_type, is_required
    return relations


def _list_replaced_relations(
    live: Database, tables: dict[RelationName, Columns], views: Collection[RelationName]
) -> list[Relation]:
    """Return our live views, and those of our live tables that adding columns cannot turn into the rebuilt ones."""
    changed_tables = [
        Relation("table", *name)
        for name, columns in _read_columns(live, "r").items()
        if name in views or name in tables and not _is_compatible(columns, tables[name])
    ]
    live_views = [Relation("view", *name) for name in _read_columns(live, "v") if name in views or name in tables]
    return live_views + changed_tables


def _is_compatible(live_columns: Columns, columns: Columns) -> bool:
    return all(
        columns[name][0] == sql_type if name in columns else not is_required
        for name, (sql_type, is_required) in live_columns.items()
    )


def _reload_tables(
    rebuilt: Database, replacement: Replacement, tables: dict[RelationName, Columns], temp_directory: Path
) -> None:
    live, replaced = replacement.database, {relation[1:] for relation in replacement.old_relations}
    existing = {name: columns for name, columns in _read_columns(live, "r").items() if name not in replaced}
    # The rows passed our own triggers when they were rebuilt; here the catalog that those read may be empty.
    toggles = [row[2:] for row in live.fetch_all(TRIGGERS_AND_FOREIGN_KEYS_SQL) if row[:2] in tables.keys() - replaced]
    for disable, _ in toggles:
        live.execute(disable)
    for name, columns in tables.items():
        if name in existing:
            live.execute(f"delete from {quote_identifier(*name)}")
            for column in (column for column in columns if column not in existing[name]):
                live.execute(f"alter table {quote_identifier(*name)} add column {column} {columns[column][0]}")
        else:
            definitions = (f"{column} {kind}{' not null' * required}" for column, (kind, required) in columns.items())
            replacement.create(Relation("table", *name), ", ".join(definitions))
    for name, columns in tables.items():
        _copy_rows(rebuilt, live, quote_identifier(*name), columns, temp_directory)
    for _, enable in toggles:
        live.execute(enable)
    for schema, table, statement in rebuilt.fetch_all(CONSTRAINTS_AND_INDEXES_SQL):
        # A replaced table takes over those of its predecessor.
        if (schema, table) in tables and (schema, table) not in existing and (schema, table) not in replaced:
            live.execute(statement)


def _copy_rows(rebuilt: Database, live: Database, table: str, columns: Columns, temp_directory: Path) -> None:
    target = f"{table} ({', '.join(columns)})"
    with tempfile.TemporaryFile(dir=temp_directory) as rows, live.translate_errors():
        rebuilt.native.cursor().copy_expert(f"copy {target} to stdout binary", rows)
        rows.seek(0)
        live.native.cursor().copy_expert(f"copy {target} from stdin binary", rows, 1 << 20)
    live.execute(f"analyze {table}")

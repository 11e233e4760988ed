"""`Replacement` on DuckDB, where views refer to a name, and indexes are dropped with their table."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.dropping import drop_relations
from wholesum.database.duckdb_indexes import Index, create_indexes, drop_indexes
from wholesum.database.long_text import list_storage_tables
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.swap.base import Relation, Replacement
from wholesum.database.swap.duckdb_copy import VIEW_HEAD
from wholesum.database.table import RelationName

PROBE_VIEW = quote_identifier("|probe")


class DuckDBReplacement(Replacement):
    """DuckDB's views find their tables by name each time that they are read, so the old relations are just dropped."""

    def __init__(self, database: Database, old_relations: Sequence[Relation]) -> None:
        super().__init__(database, old_relations)
        self._indexes: dict[RelationName, list[Index]] = {}
        self._created_names: set[RelationName] = set()
        storage_tables = list_storage_tables(database)
        indexed_tables = set(database.fetch_all("select schema_name, table_name from duckdb_indexes()"))
        for relation in self.old_relations:
            table = storage_tables.get(relation[1:], relation[1:])
            if table in indexed_tables:
                self._indexes[relation[1:]] = drop_indexes(database, *table)
        drop_relations(database, (relation[1:] for relation in self.old_relations))

    def _create(self, relation: Relation, definition: str) -> None:
        super()._create(relation, definition)
        self._created_names.add(relation[1:])
        create_indexes(self.database, *relation[1:], self._indexes.get(relation[1:], ()))

    def finish(self, schemas: Collection[str]) -> None:
        """A view stores its column names and types, so one with `select *` must be recreated when they change."""
        own_names = self._created_names | list_storage_tables(self.database).keys()
        views = {
            (schema, name): sql
            for schema, name, sql in self.database.fetch_all(
                "select schema_name, view_name, sql from duckdb_views() where not internal"
            )
            if (schema, name) not in own_names and VIEW_HEAD.match(sql or "")
        }
        stale_names = {*schemas, *(relation.name for relation in self.old_relations)}
        errors: dict[RelationName, WholesumError] = {}
        # A view can read another that is still stale, so each repair retries the views that name the repaired one.
        while stale_names:
            readers, stale_names = _find_readers(views, stale_names), set()
            for name in readers:
                try:
                    stale_names |= {name[1]} if self._repair_view(name, views[name]) else set()
                    errors.pop(name, None)
                except WholesumError as error:
                    errors[name] = error
        for name, view_error in errors.items():
            logging.getLogger("wholesum").warning(
                "The view %s.%s was kept, but does not fit the new tables. %s", *name, view_error.message.split("\n")[0]
            )

    def _repair_view(self, name: RelationName, sql: str) -> bool:
        """Recreate the view if its columns have changed, and return whether they have. Raise if it is invalid."""
        database, definition = self.database, VIEW_HEAD.sub("", sql, count=1)
        stored_columns = None
        with suppress(WholesumError):
            stored_columns = database.fetch_all(f"describe select * from {quote_identifier(*name)}")
        database.execute(f"set search_path = {quote_literal(quote_identifier(name[0]) + ',main')}")
        try:
            database.execute(f"create or replace temporary view {PROBE_VIEW} {definition}")
            is_changed = database.fetch_all(f"describe select * from {PROBE_VIEW}") != stored_columns
            database.execute(f"drop view {PROBE_VIEW}")
            if is_changed:
                database.execute(f"create or replace view {quote_identifier(*name)} {definition}")
            return is_changed
        finally:
            database.execute("set search_path = 'main'")


def _find_readers(views: Mapping[RelationName, str], names: Collection[str]) -> list[RelationName]:
    """Return the views whose SQL or schema has one of `names` as a word. DuckDB does not record what a view reads."""
    pattern = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
    return [name for name, sql in views.items() if name[0] in names or pattern.search(sql)]

"""Defines, installs and validates a family's wrapper: its views and metadata tables."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.long_text import insert_rows
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import Table
from wholesum.database.swap.replacement import Relation, Replacement, build_create_statement, replace_relations
from wholesum.json_tables import model, tables
from wholesum.json_tables.family import STATE_TABLE, Family
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.model import TablePath
from wholesum.json_tables.names import Namespace
from wholesum.json_tables.views import fields, staging
from wholesum.json_tables.views.json_text import build_json_view

METADATA = {
    "__JVS_ROOTS": ("root_table", "source_schema", "public_schema", "public_view"),
    "__JVS_RELATIONSHIPS": ("root_table", "parent_table", "child_table", "segment_name", "relation_kind"),
    "__JVS_COLUMN_MEMBERS": ("root_table", "source_table", "member_name", "column_name", "role"),
}


class Definition(NamedTuple):
    """A view, or a metadata table with its rows."""

    relation: Relation
    # A view's select statement, or a table's column definitions.
    body: str
    rows: Sequence[tuple[str, ...]] = ()

    @property
    def sql(self) -> str:
        """The statements that create and fill the relation."""
        values = ",\n".join(f"    ({', '.join(map(quote_literal, row))})" for row in self.rows)
        insert = f";\ninsert into {self.relation.quoted} values\n{values}" if values else ""
        return build_create_statement(self.relation, self.body) + insert


class Wrapper:
    """The names and definitions of the wrapper for `layout`."""

    def __init__(self, family: Family, layout: Layout) -> None:
        self.family, self.layout, self.groups = family, layout, fields.group_field_tables(layout)
        public_names = Namespace([layout.root.name])
        self.json_view = public_names.claim(layout.root.name, "json", "__json")
        self.field_views = {
            path: public_names.claim(layout.tables[path].name, path, "__fields") for path in self.groups
        }

    def list_definitions(self) -> list[Definition]:
        """Return the definitions in dependency order."""
        family, layout = self.family, self.layout
        definitions: list[Definition] = []

        def add_view(schema: str, name: str, select: str) -> str:
            relation = Relation("view", schema, name)
            definitions.append(Definition(relation, select))
            return relation.quoted

        add_view(family.view_schema, layout.root.name, fields.build_public_view(family, layout))
        for path, group in self.groups.items():
            add_view(family.view_schema, self.field_views[path], fields.build_fields_view(family, layout, group))
        helper_names = Namespace([STATE_TABLE, *METADATA])
        for table in layout.tables.values():
            add_view(
                family.helper_schema,
                helper_names.claim(table.name, table.path),
                f"select * from {family.quote_table(table)}",
            )
        json_views: dict[TablePath, str] = {}
        for path, table in reversed(layout.tables.items()):
            name = helper_names.claim(table.name, path, "__json") if path else self.json_view
            schema = family.helper_schema if path else family.view_schema
            json_views[path] = add_view(schema, name, build_json_view(family, layout, table, json_views))
        return definitions + self._build_metadata_tables()

    def render_script(self) -> str:
        """Return the SQL script that creates the wrapper."""
        schemas = [f"create schema if not exists {quote_identifier(name)}" for name in _list_schemas(self.family)]
        return "".join(f"{sql};\n\n" for sql in schemas + [definition.sql for definition in self.list_definitions()])

    def _build_metadata_tables(self) -> list[Definition]:
        root, layouts = self.layout.root.name, self.layout.tables
        contents: list[list[tuple[str, ...]]] = [
            [(root, self.family.source_schema, self.family.view_schema, root)],
            [
                (root, layouts[path[:-1]].name, table.name, _format_key(path[-1][0]), path[-1][1])
                for path, table in layouts.items()
                if path
            ],
            [
                (root, table.name, _format_key(column.key), column.name, column.role)
                for table in layouts.values()
                for column in table.columns
                if column.key is not None
            ],
        ]
        return [
            Definition(
                Relation("table", self.family.helper_schema, name),
                ", ".join(f"{column} text" for column in columns),
                rows,
            )
            for (name, columns), rows in zip(METADATA.items(), contents, strict=True)
        ]


def _format_key(key: model.Key) -> str:
    return model.make_storable(model.format_segment(key))


def _list_schemas(family: Family) -> tuple[str, str]:
    return family.view_schema, family.helper_schema


def list_installed_relations(database: Database, family: Family) -> list[Relation]:
    """Return the wrapper's relations, as the state table records them."""
    return [
        Relation(kind, schema, name) for kind, schema, name in json.loads(family.get_state(database, "wrapper") or "[]")
    ]


def _create_wrapper(replacement: Replacement, family: Family, layout: Layout) -> None:
    database = replacement.database
    for schema in _list_schemas(family):
        database.execute(f"create schema if not exists {quote_identifier(schema)}")
    definitions = Wrapper(family, layout).list_definitions()
    for relation, body, rows in definitions:
        replacement.create(relation, body)
        if rows:
            table = Table(relation.schema, relation.name, dict.fromkeys(METADATA[relation.name], "text"))
            insert_rows(database, table, [dict(zip(table.columns, row, strict=True)) for row in rows])
    stored = [[relation.kind, relation.schema, relation.name] for relation, _, _ in definitions]
    family.set_state(database, "wrapper", json.dumps(stored))


def install_wrapper(database: Database, family: Family, layout: Layout) -> None:
    """Create or replace the wrapper. The caller owns the transaction."""
    with replace_relations(database, list_installed_relations(database, family), _list_schemas(family)) as replacement:
        _create_wrapper(replacement, family, layout)


def prepare_load(
    database: Database,
    family: Family,
    layout: Layout,
    replaced: Layout | None,
    staging_names: Sequence[str],
    is_requested: bool,
) -> None:
    """Give the tables the columns of `layout`, and replace the wrapper if it is installed or `is_requested`.

    The tables of the layout `replaced` are dropped. Each generated dbt view in `staging_names` is redefined on its
    new table, or dropped if it has none. The caller owns the transaction.
    """
    wrapper_relations = list_installed_relations(database, family)
    staging_views = [Relation("view", family.view_schema, name) for name in staging_names]
    old_tables = [
        Relation("table", family.source_schema, table.name) for table in (replaced.tables.values() if replaced else ())
    ]
    schemas = family.source_schema, *_list_schemas(family)
    with replace_relations(database, staging_views + wrapper_relations + old_tables, schemas) as replacement:
        tables.create_or_extend_tables(replacement, family, layout)
        family.set_state(database, "layout", layout.to_json())
        if wrapper_relations or is_requested:
            _create_wrapper(replacement, family, layout)
        staging_tables = staging.map_staging_views(family, layout) if staging_views else {}
        for view in staging_views:
            if view.name in staging_tables:
                replacement.create(view, staging.build_staging_view(family, staging_tables[view.name]))


def validate_wrapper(database: Database, family: Family, layout: Layout) -> tuple[int, int]:
    """Raise unless every view exists and is readable. Return the numbers of relations and records."""
    wrapper, relations, existing = (
        Wrapper(family, layout),
        list_installed_relations(database, family),
        database.list_relations(),
    )
    problems = [
        f"{relation.quoted} is missing" for relation in relations if (relation.schema, relation.name) not in existing
    ]
    checked = [(layout.root.name, ()), *((name, path) for path, name in wrapper.field_views.items())]
    for name, path in [] if problems else checked:
        view, table = quote_identifier(family.view_schema, name), family.quote_table(layout.tables[path])
        # Counting through all the joins of a fields view would cost as much as the load.
        query = "select count(*) from {}" if name == layout.root.name else "select count(*) from {} where false"
        if database.fetch_scalar(query.format(view)) != database.fetch_scalar(query.format(table)):
            problems.append(f"{view} does not have the rows of {table}")
    if problems:
        raise WholesumError(
            "COMMAND-FAILED",
            f"The wrapper is not valid: {problems[0]}.",
            f"Run `wholesum json wrap {family.name}` to install it again.",
        )
    records = database.fetch_scalar(f"select count(*) from {quote_identifier(family.view_schema, layout.root.name)}")
    return len(relations), records

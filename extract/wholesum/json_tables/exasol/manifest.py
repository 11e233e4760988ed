"""Writes the source manifest, and derives a layout from a manifest or from a live schema."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.json_tables import model, names
from wholesum.json_tables.layout import EMPTY_MASK_SUFFIX, SQL_TYPES, STRUCTURAL_ROLES, Column, Layout, TableLayout
from wholesum.json_tables.model import ELEMENT, ENTRIES, ENTRY_KEY, Key, TablePath

FORMAT = "exasol-json-tables-source-manifest"
MAX_EXASOL_CHARACTERS = 2_000_000
EXASOL_TYPES = {"boolean": "BOOLEAN", "double precision": "DOUBLE", "text": f"VARCHAR({MAX_EXASOL_CHARACTERS})"}
SPECIAL_KEYS = {"element": ELEMENT, "entries": ENTRIES, "entryKey": ENTRY_KEY}
PRIMARY_ROLES = {"bool": "bool", "double|float|real": "number", "int|decimal|numeric": "integer", "": "string"}


def get_exasol_type(table: TableLayout, column: Column) -> str:
    """Return the Exasol type of `column`."""
    if column.sql_type == "bigint":
        return (
            "DECIMAL(19,0)" if column.role == "integer" and column.key in table.long_integer_keys else "DECIMAL(18,0)"
        )
    return EXASOL_TYPES[column.sql_type]


def build_source_manifest(layout: Layout) -> dict[str, Any]:
    """Return the contract's source manifest for `layout`."""
    tables, root = sorted(layout.tables.values(), key=lambda table: model.format_path(table.path)), layout.root.name
    return {
        "format": FORMAT,
        "version": 1,
        "generator": "json_to_parquet",
        "stem": layout.stem,
        "roots": [{"tableName": root, "familyTables": sorted(table.name for table in tables)}],
        "relationships": [
            {
                "parentTable": layout.tables[table.path[:-1]].name,
                "childTable": table.name,
                "segmentName": model.format_segment(table.path[-1][0]),
                "relationKind": table.path[-1][1],
            }
            for table in tables
            if table.path
        ],
        "tables": [
            {
                "tableName": table.name,
                "path": model.format_path(table.path),
                "pathSegments": [{"name": model.format_segment(key), "kind": kind} for key, kind in table.path],
                "kind": "array" if model.is_array(table.path) else "object",
                "hasNestedArray": model.is_array(table.path) and table.find_column("id") is not None,
                "rootTable": root,
                "columns": [
                    _describe_column(layout, table, column, ordinal)
                    for ordinal, column in enumerate(table.columns, start=1)
                ],
            }
            for table in tables
        ],
    }


def _describe_column(layout: Layout, table: TableLayout, column: Column, ordinal: int) -> dict[str, Any]:
    kind = get_exasol_type(table, column)
    description: dict[str, Any] = {
        "name": column.name,
        "typeName": kind,
        "ordinal": ordinal,
        "size": MAX_EXASOL_CHARACTERS if column.sql_type == "text" else None,
        "precision": int(kind[8:10]) if column.sql_type == "bigint" else None,
        "scale": 0 if column.sql_type == "bigint" else None,
        "isRequired": column.role in STRUCTURAL_ROLES,
        "isNullMask": column.role == "n",
    }
    # Only if the name is ambiguous, so that a typical manifest has exactly the contract's fields.
    siblings = [other.name for other in table.columns]
    if _parse_column_name(column.name, kind, model.is_array(table.path), siblings) != (column.key, column.role):
        special = next((name for name, key in SPECIAL_KEYS.items() if key == column.key), None)
        description |= {"role": column.role, "member" if special else "key": special or column.key}
        if column.role in ("object", "array"):
            description["childTable"] = layout.get_child(table, column).name
    return description


def _parse_column_name(name: str, kind: str, is_array: bool, siblings: Sequence[str]) -> tuple[Key | None, str]:
    """Return the key and role that the column `name` implies under the contract."""
    if name == "_id" or is_array and name in ("_parent", "_pos"):
        return None, name[1:]
    label, bar, role = name.rpartition("|")
    if (masked := name.removesuffix(EMPTY_MASK_SUFFIX)) != name and {masked, f"{masked}|string"} & set(siblings):
        label, role = masked, "empty"
    elif not bar or role not in SQL_TYPES or role in (*STRUCTURAL_ROLES, "kind"):
        label, role = name, next(role for word, role in PRIMARY_ROLES.items() if re.search(word, kind.lower()))
    if label != "_value" or not is_array:
        return label, role
    # The contract names both an element and the key `value` so. Next to other keys, it is read as the key.
    labels = {sibling.removesuffix(EMPTY_MASK_SUFFIX).partition("|")[0] for sibling in siblings}
    others = labels - {"_id", "_parent", "_pos", "_value"}
    return "value" if others and "_kind" not in others else ELEMENT, role


def read_manifest_layout(path: Path) -> Layout:
    """Return the layout that the source manifest at `path` describes."""
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != FORMAT:
            raise KeyError("format")
        named = {column.get("childTable") for table in manifest["tables"] for column in table["columns"]}
        children = {
            (link["parentTable"], link["segmentName"], link["relationKind"]): link["childTable"]
            for link in manifest.get("relationships", [])
            if link["childTable"] not in named
        }
        return _build_layout({table["tableName"]: table["columns"] for table in manifest["tables"]}, children)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise WholesumError(
            "INGEST-UNSUPPORTED-INPUT-FORMAT",
            f"{path} is not a complete {FORMAT}.",
            "Pass a <stem>.source_manifest.json that an ingest wrote.",
        ) from None


def infer_schema_layout(database: Database, schema: str) -> Layout:
    """Return the layout that the table and column names in `schema` imply."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for table, name, kind in database.fetch_all(
        "select table_name, column_name, data_type from information_schema.columns"
        f" where table_schema = {quote_literal(schema)} order by table_name, ordinal_position"
    ):
        description = {"name": name, "typeName": kind}
        if name == "_kind" and any(other["name"] in ("_id", "_pos") for other in tables.get(table, [])[-1:]):
            description |= {"role": "kind", "key": None}
        tables.setdefault(table, []).append(description)
    return _build_layout(tables, {})


def _build_layout(tables: Mapping[str, list[dict[str, Any]]], children: Mapping[tuple[str, str, str], str]) -> Layout:
    """Build a layout from column descriptions. A child that is not in `children` is found by its name."""
    if not tables:
        raise _make_family_error("there are no tables")
    linked = {*children.values(), *(column.get("childTable") for columns in tables.values() for column in columns)}
    layout = Layout(min(tables, key=lambda name: (name in linked, len(name))), load_count=1)
    queue: list[tuple[str, TablePath]] = [(layout.stem, ())]
    for name, path in queue:
        if name not in tables or len(layout.tables) >= len(tables):
            raise _make_family_error(f"there is no table for {model.format_path(path)}")
        table = layout.tables[path] = TableLayout(name, names.make_file_stem(layout.stem, path), path)
        siblings = [description["name"] for description in tables[name]]
        for description in tables[name]:
            key, role = _parse_column_name(description["name"], description["typeName"], model.is_array(path), siblings)
            if "role" in description:
                key, role = SPECIAL_KEYS.get(description.get("member", ""), description.get("key")), description["role"]
            table.columns.append(Column(description["name"], role, key))
            if key is not None:
                table.labels.setdefault(key, description["name"].removesuffix(f"|{role}"))
            if key is not None and role in ("object", "array"):
                step = ((key, role),)
                child = description.get("childTable") or children.get((name, model.format_segment(key), role))
                queue.append((child or names.make_table_name(name, step), path + step))
        if not table.find_column("parent" if model.is_array(path) else "id"):
            raise _make_family_error(f"{name} lacks its key columns")
    return layout


def _make_family_error(problem: str) -> WholesumError:
    return WholesumError(
        "INGEST-UNSUPPORTED-INPUT-FORMAT",
        f"These tables are not one table family: {problem}.",
        "Name the schema of one family. If its names were shortened or escaped, pass its --source-manifest.",
    )

"""A family's tables and columns, and their stored format. An append only adds tables and columns."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wholesum.json_tables import model
from wholesum.json_tables.model import ENTRIES, Key, Maps, TablePath

# Ordered by priority for the primary column. The last two are never primary.
SCALAR_ROLES = ("bool", "integer", "number", "string", "escaped", "decimal")
MASK_ROLES = ("n", "empty")
# The original's wrapper reads every unknown `|suffix` as a variant of its key. Release 1 used `|empty`.
EMPTY_MASK_SUFFIX = "~empty"
STRUCTURAL_ROLES = ("id", "parent", "pos")
SQL_TYPES = {
    **dict.fromkeys([*STRUCTURAL_ROLES, "object", "array", "integer"], "bigint"),
    **dict.fromkeys([*MASK_ROLES, "bool"], "boolean"),
    **dict.fromkeys(["string", "escaped", "decimal", "kind"], "text"),
    "number": "double precision",
}
ROLE_OF_KIND = {
    model.NULL: "n",
    model.BOOL: "bool",
    model.INTEGER: "integer",
    model.PAST_DOUBLE: "integer",
    model.PAST_18_DIGITS: "integer",
    model.NUMBER: "number",
    model.OBJECT: "object",
    model.ARRAY: "array",
    model.STRING: "string",
    model.EMPTY: "string",
    model.ESCAPED: "escaped",
    model.DECIMAL: "decimal",
}


class Column(NamedTuple):
    """A column of a family's table. `role` is the type of its values, or its structural purpose."""

    name: str
    role: str
    # None in columns that describe the row itself.
    key: Key | None = None
    # The number of the load that added it.
    load_number: int = 1

    @property
    def sql_type(self) -> str:
        """The column's type in the warehouse."""
        return SQL_TYPES[self.role]

    @property
    def is_required(self) -> bool:
        """Whether the column is `not null`."""
        return self.role in (*STRUCTURAL_ROLES, *MASK_ROLES)


@dataclass
class TableLayout:
    """The table for the objects or array elements at `path`. `load_number` is the load that created it."""

    name: str
    file_stem: str
    path: TablePath
    load_number: int = 1
    columns: list[Column] = field(default_factory=list)
    # For each key, the prefix of its column names.
    labels: dict[Key, str] = field(default_factory=dict)
    row_count: int = 0
    has_objects: bool = False
    # Keys whose integers go in the number column where that is exact, and keys with 19-digit integers.
    widened_keys: list[Key] = field(default_factory=list)
    long_integer_keys: list[Key] = field(default_factory=list)

    def find_column(self, role: str) -> Column | None:
        """Return the structural column with `role`, or None."""
        return next((column for column in self.columns if column.role == role and column.key is None), None)

    def group_columns(self) -> dict[Key, dict[str, Column]]:
        """Return each key's columns, by role."""
        members: dict[Key, dict[str, Column]] = {}
        for column in self.columns:
            if column.key is not None:
                members.setdefault(column.key, {})[column.role] = column
        return members

    def get_role(self, key: Key, kind: int) -> str:
        """Return the role of the column that stores the values of `key` that have `kind`."""
        return "number" if kind == model.INTEGER and key in self.widened_keys else ROLE_OF_KIND[kind]

    @property
    def key_columns(self) -> list[str]:
        """The names of the primary key's columns."""
        return ["_id"] if self.find_column("id") else ["_parent", "_pos"]


@dataclass
class Layout:
    """All tables of a family, after `load_count` loads."""

    stem: str
    # Parents come before their children.
    tables: dict[TablePath, TableLayout] = field(default_factory=dict)
    load_count: int = 0
    # An upper bound on the size of a record.
    largest_chunk_bytes: int = 0

    @property
    def root(self) -> TableLayout:
        """The table with one row for each record."""
        return self.tables[()]

    def get_child(self, table: TableLayout, column: Column) -> TableLayout:
        """Return the table that the object or array `column` of `table` refers to."""
        assert column.key is not None
        return self.tables[(*table.path, (column.key, column.role))]

    def build_newer_rows_filter(self, path: TablePath) -> str:
        """Return the SQL condition for the rows at `path` that were loaded after this layout."""
        key, owner = ("_parent", path[:-1]) if model.is_array(path) else ("_id", path)
        return f"{key} > {self.tables[owner].row_count}" if owner in self.tables else "true"

    def list_column_keys(self) -> dict[TablePath, list[str]]:
        """Return, for each table, the document keys that have columns."""
        return {path: [key for key in table.labels if isinstance(key, str)] for path, table in self.tables.items()}

    def get_maps(self) -> Maps:
        """Return the objects that are stored as maps."""
        return {
            path: frozenset(keys)
            for path, keys in self.list_column_keys().items()
            if ENTRIES in self.tables[path].labels
        }

    def to_json(self) -> str:
        """Serialize the layout for the family's state table. The keys are a stored format."""
        return json.dumps(
            {
                "stem": self.stem,
                "tables": [_serialize_table(table) for table in self.tables.values()],
                "load_count": self.load_count,
                "largest_chunk_bytes": self.largest_chunk_bytes,
            }
        )

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        """Deserialize the result of `to_json`."""
        stored = json.loads(text)
        tables = {table.path: table for table in map(_deserialize_table, stored["tables"])}
        return cls(stored["stem"], tables, stored["load_count"], stored.get("largest_chunk_bytes", 0))


def _serialize_table(table: TableLayout) -> dict[str, Any]:
    return {
        "name": table.name,
        "file_stem": table.file_stem,
        "path": table.path,
        "load": table.load_number,
        "columns": [[column.name, column.role, column.key, column.load_number] for column in table.columns],
        # Pairs, because a JSON object cannot have integer keys.
        "labels": list(table.labels.items()),
        "row_count": table.row_count,
        "has_objects": table.has_objects,
        "widened": table.widened_keys,
        "long_integers": table.long_integer_keys,
    }


def _deserialize_table(stored: dict[str, Any]) -> TableLayout:
    return TableLayout(
        name=stored["name"],
        file_stem=stored["file_stem"],
        path=tuple((key, kind) for key, kind in stored["path"]),
        load_number=stored["load"],
        columns=[Column(name, role, key, load_number) for name, role, key, load_number in stored["columns"]],
        labels=dict(stored["labels"]),
        row_count=stored["row_count"],
        has_objects=stored["has_objects"],
        widened_keys=stored["widened"],
        long_integer_keys=stored["long_integers"],
    )

"""Reconstructs the records from a family's tables."""

import json
import math
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, compress, islice, repeat
from operator import is_not
from typing import IO, TYPE_CHECKING, Any

import orjson

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.process_pool import disable_garbage_collection
from wholesum.database.base import Database, connect_database
from wholesum.database.quoting import quote_identifier
from wholesum.json_tables import model
from wholesum.json_tables.family import Family, limit_memory
from wholesum.json_tables.layout import Layout, TableLayout
from wholesum.json_tables.model import ELEMENT, ENTRIES, ENTRY_KEY, NON_FINITE_NUMBERS, NumberText, TablePath

if TYPE_CHECKING:
    from wholesum.json_tables.shred.chunks import Inputs

BATCH_CELLS = 20_000
Row = tuple[Any, ...]


def iter_row_batches(
    database: Database, family: Family, table: TableLayout, where: str = "true", batch_cells: int = BATCH_CELLS
) -> Iterator[list[Row]]:
    """Yield the rows of `table` that match `where`, in document order.

    The caller owns the transaction, and must exhaust the iterator.
    """
    columns = ", ".join(quote_identifier(column.name) for column in table.columns)
    order = "_parent, _pos" if model.is_array(table.path) else "_id"
    select = f"select {columns} from {family.quote_table(table)} where {where} order by {order}"
    size = 1 + batch_cells // len(table.columns)
    if database.target == "duckdb":
        _, rows = database.stream(select)
        while batch := list(islice(rows, size)):
            yield batch
        return
    database.execute(f"declare family_rows no scroll cursor for {select}")
    while batch := database.fetch_all(f"fetch {size} from family_rows"):
        yield batch
    database.execute("close family_rows")


class Snapshot:
    """A family's rows in a temporary file, so that all tables can be read at once with no open connection."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()
        self._offsets: dict[TablePath, list[int]] = {}

    def close(self) -> None:
        """Delete the temporary file."""
        self._file.close()

    def copy_tables(self, database: Database, family: Family, layout: Layout, since: Layout | None = None) -> None:
        """Copy the tables of `layout`. With `since`, copy only the rows that were loaded after that layout."""
        self.layout = layout
        for path, table in layout.tables.items():
            self._offsets[path] = []
            for batch in iter_row_batches(
                database, family, table, since.build_newer_rows_filter(path) if since else "true"
            ):
                self._offsets[path].append(self._file.tell())
                pickle.dump(batch, self._file, protocol=5)

    def iter_rows(self, table: TableLayout) -> Iterator[Row]:
        """Iterate over the rows of `table`, in document order."""
        return chain.from_iterable(map(self._read_batch, self._offsets[table.path]))

    def find_record_number(self, table: TableLayout, row: Row) -> int:
        """Return the number of the record that contains `row`. It scans the ancestor tables, so use it for errors."""
        cells = dict(zip((column.name for column in table.columns), row, strict=True))
        if not table.path:
            return cells["_id"]
        parent, key = self.layout.tables[table.path[:-1]], table.path[-1][0]
        if model.is_array(table.path):
            link, expected_id = parent.find_column("id"), cells["_parent"]
        else:
            link, expected_id = parent.group_columns()[key]["object"], cells["_id"]
        index = next(index for index, column in enumerate(parent.columns) if column == link)
        return self.find_record_number(
            parent, next(owner for owner in self.iter_rows(parent) if owner[index] == expected_id)
        )

    def _read_batch(self, offset: int) -> list[Row]:
        self._file.seek(offset)
        return pickle.load(self._file)

    def iter_records(self) -> Iterator[Any]:
        """Iterate over the records, in document order."""
        return (value for _, value in self._iter_values(self.layout.root))

    def write_records(self, stream: IO[bytes]) -> int:
        """Write the records to `stream` as NDJSON, and return their number."""
        record_count = 0
        for record in self.iter_records():
            stream.write(serialize_record(record))
            record_count += 1
        stream.flush()
        return record_count

    def _iter_values(self, table: TableLayout) -> Iterator[tuple[int, Any]]:
        """Yield each row's value, with the id by which its parent refers to it: `_parent` in an array, else `_id`."""
        roles = [column.role for column in table.columns]
        owner_index = roles.index("parent" if model.is_array(table.path) else "id")
        id_index = roles.index("id") if "id" in roles else 0
        # Keys stay in the order of their first appearance, whichever load added a column.
        cells = [
            (table.columns.index(column), key, self._make_reader(table, column.role, key))
            for key, columns in table.group_columns().items()
            for column in columns.values()
            if column.role != "empty"
        ]
        indices = [index for index, _, _ in cells]
        is_entries = bool(table.path) and table.path[-1][0] == ENTRIES
        has_special_keys = any(isinstance(key, int) for key in table.labels)
        # A mask is unset when false, any other column when null.
        unset = [False if roles[index] == "n" else None for index in indices]
        for row in self.iter_rows(table):
            members = {}
            for index, key, read in compress(cells, map(is_not, map(row.__getitem__, indices), unset)):
                members[key] = row[index] if read is None else read(row[index], row[id_index])
            yield row[owner_index], _unfold_entries(members, is_entries) if has_special_keys else members

    def _make_reader(self, table: TableLayout, role: str, key: model.Key) -> Callable[[Any, int], Any] | None:
        if role == "n":
            return lambda cell, row_id: None
        if role == "escaped":
            return lambda cell, row_id: json.loads(f'"{cell}"')
        if role == "number":
            return lambda cell, row_id: cell if math.isfinite(cell) else NON_FINITE_NUMBERS[json.dumps(cell)]
        if role == "decimal":
            return lambda cell, row_id: NumberText(cell)
        if role not in ("object", "array"):
            return None
        child = self.layout.tables[(*table.path, (key, role))]
        values = self._iter_values(child)

        def read_child(owner: int) -> Any:
            # Rows whose owner has been deleted are skipped.
            for owner_id, value in values:
                if owner_id == owner:
                    return value
            raise WholesumError(
                "FAMILY-DAMAGED",
                f"The table {child.name} lacks a row that {table.name} refers to.",
                "Its rows were changed after the load. `wholesum rebuild` restores them from the archive.",
            )

        if role == "object":
            return lambda cell, row_id: read_child(cell)
        return lambda cell, row_id: list(map(read_child, repeat(row_id, cell)))


@contextmanager
def open_snapshot(home: Home, family: Family) -> Iterator[Snapshot]:
    """Yield a snapshot of `family`. It takes no writer lock, and its connection is closed before the block starts."""
    with closing(Snapshot()) as snapshot:
        with connect_database(home) as database, database.transaction():
            layout = family.read_layout(database)
            limit_memory(database, home, layout)
            snapshot.copy_tables(database, family, layout)
        yield snapshot


def _unfold_entries(members: dict[Any, Any], is_entry: bool) -> Any:
    key = members.pop(ENTRY_KEY, None)
    members.update(members.pop(ENTRIES, ()))
    value = members.get(ELEMENT, members)
    return (key, value) if is_entry else value


def serialize_record(record: Any) -> bytes:
    """Return `record` as one line of NDJSON."""
    try:
        return orjson.dumps(record, default=lambda number: orjson.Fragment(number.text), option=_OPTIONS)
    except orjson.JSONEncodeError:
        return _serialize_ascii(record).encode() + b"\n"


_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATACLASS


def _serialize_ascii(value: Any) -> str:
    """Serialize a `value` with an unpaired surrogate, which UTF-8 cannot encode."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_serialize_ascii(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_serialize_ascii, value)) + "]"
    return value.text if isinstance(value, NumberText) else json.dumps(value)


def count_round_trips(database: Database, family: Family, layout: Layout, since: Layout, inputs: "Inputs") -> int:
    """Count the leading records after `since` that equal those of `inputs`, as the standard library parses them."""
    from wholesum.json_tables.shred.parsing import parse_exactly

    count = 0
    with closing(Snapshot()) as snapshot, disable_garbage_collection():
        snapshot.copy_tables(database, family, layout, since)
        for parsed, rebuilt in zip(
            chain.from_iterable(map(parse_exactly, inputs)), snapshot.iter_records(), strict=False
        ):
            if [parsed] != [rebuilt] or not _has_same_booleans(parsed, rebuilt):
                break
            count += 1
    return count


def _has_same_booleans(left: Any, right: Any) -> bool:
    """Return whether two values that compare equal also agree on booleans. In Python, True == 1."""
    if type(left) is dict:
        return all(_has_same_booleans(item, right[key]) for key, item in left.items() if type(item) is not str)
    if type(left) is list:
        return all(map(_has_same_booleans, left, right))
    return (type(left) is bool) == (type(right) is bool)

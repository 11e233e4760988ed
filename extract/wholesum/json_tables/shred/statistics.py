"""Counts the values of every key over the entire input, and detects the objects that are used as maps."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from wholesum.common.errors import WholesumError
from wholesum.json_tables import model
from wholesum.json_tables.model import CONTAINERS, ENTRIES, ENTRY_KEY, Key, Limits, Maps, TablePath
from wholesum.json_tables.shred.shredder import Summary

# Numbers, dates, addresses and hashes: keys that are data.
ID_KEY_PATTERN = re.compile(r"^[\W_]*+\d[\W\d_]*$|\d{5}|^\d{4}-\d\d|\w@\w|^(?=\D*\d)[0-9a-fA-F-]{12,}$")
MAX_ID_KEYS = 32
MAX_LEADING_CONTAINERS = 50


@dataclass
class TableStatistics:
    """The sum of one table's `Summary` over all chunks. `first_records` counts from 1."""

    row_count: int = 0
    first_kinds: dict[Key, int] = field(default_factory=dict)
    counts: Counter[tuple[Key, int]] = field(default_factory=Counter)
    first_records: dict[tuple[Key, int], int] = field(default_factory=dict)


def count_table_values(path: TablePath, table: TableStatistics | Summary) -> int:
    """Return the number of JSON values in `table`. An object's row is counted in its parent."""
    member_count = sum(count for (key, _), count in table.counts.items() if isinstance(key, str))
    return member_count + (0 if model.is_object(path) else table.row_count)


class SchemaStatistics:
    """The statistics of all tables. `pinned_keys` are the keys that have columns from an earlier load."""

    def __init__(
        self, maps: Maps, pinned_keys: dict[TablePath, list[str]], limits: Limits, named_maps: Collection[str]
    ):
        self.tables: dict[TablePath, TableStatistics] = defaultdict(TableStatistics)
        self.record_count = 0
        # If this is not empty, the input must be shredded again.
        self.new_maps: dict[TablePath, frozenset[str]] = {}
        self._maps, self._pinned_keys, self._limits, self._named_maps = maps, pinned_keys, limits, named_maps

    def add(self, summaries: list[Summary]) -> None:
        """Add the `summaries` of the next chunk, in document order."""
        for summary in summaries:
            path = summary.path
            if self.new_maps and any(path[:length] in self.new_maps for length in range(len(path) + 1)):
                continue
            table = self.tables[path]
            size = len(table.first_kinds), len(table.counts)
            table.row_count += summary.row_count
            table.counts.update(summary.counts)
            if not summary.first_kinds.keys() <= table.first_kinds.keys():
                table.first_kinds |= {
                    key: kind for key, kind in summary.first_kinds.items() if key not in table.first_kinds
                }
            for slot, record in summary.first_records.items():
                table.first_records.setdefault(slot, self.record_count + record + 1)
            has_grown = size != (len(table.first_kinds), len(table.counts))
            if (
                has_grown
                and path not in self._maps
                and (column_keys := self._find_column_keys(path, table)) is not None
            ):
                self.new_maps[path] = frozenset([*self._pinned_keys.get(path, ()), *column_keys])
        self.record_count += summaries[0].row_count
        if not self.new_maps and len(self.tables.keys() | self._pinned_keys.keys()) > self._limits.max_tables:
            self._fold_widest_object()

    def _find_column_keys(self, path: TablePath, table: TableStatistics) -> list[str] | None:
        """Return the keys that stay columns if the object at `path` is a map, else None.

        The result depends on the order of the keys, and not on the chunk boundaries.
        """
        pinned_keys = set(self._pinned_keys.get(path, ()))
        new_keys = {
            key: kind for key, kind in table.first_kinds.items() if isinstance(key, str) and key not in pinned_keys
        }
        if not new_keys:
            return None
        if model.format_path(path) in self._named_maps or len(table.counts) > model.MAX_COLUMNS - 100:
            return []
        leading_kinds = list(new_keys.values())[:MAX_LEADING_CONTAINERS]
        if not pinned_keys and leading_kinds in ([kind] * MAX_LEADING_CONTAINERS for kind in CONTAINERS):
            return []
        id_count = sum(bool(ID_KEY_PATTERN.search(key)) for key in pinned_keys)
        named_keys: list[str] = []
        for key_count, key in enumerate(new_keys, start=len(pinned_keys) + 1):
            if key_count > self._limits.max_keys:
                # Wide records are common, but a nested object of this width is usually a map.
                return [] if model.is_object(path) else [key for key in named_keys if new_keys[key] not in CONTAINERS]
            if not ID_KEY_PATTERN.search(key):
                named_keys.append(key)
            elif (id_count := id_count + 1) > MAX_ID_KEYS:
                return named_keys
        return None

    def _fold_widest_object(self) -> None:
        """Make a map of the object with the most child tables, or raise if that would save no table."""
        new_children: Counter[TablePath] = Counter()
        for path, table in self.tables.items():
            for key, kind in table.counts:
                if kind in CONTAINERS and key not in (
                    ENTRIES,
                    ENTRY_KEY,
                    model.ELEMENT,
                    *self._pinned_keys.get(path, ()),
                ):
                    new_children[path] += 1
        for path, child_count in new_children.most_common(1):
            if child_count > 2:
                counts = self.tables[path].counts
                scalars = {key for key, _ in counts} - {key for key, kind in counts if kind in CONTAINERS}
                column_keys = [*self._pinned_keys.get(path, ()), *(key for key in scalars if isinstance(key, str))]
                self.new_maps[path] = frozenset(column_keys)
                return
        raise WholesumError(
            "INGEST-FAILED",
            f"The family would need more than {self._limits.max_tables} tables.",
            "Raise max_tables under [json] in the settings, or split the input by kind of record. Nothing was landed.",
        )

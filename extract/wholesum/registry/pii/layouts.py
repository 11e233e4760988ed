"""Finds the header of values that their own column does not name: in key/value pairs, and in positional rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii import arrays
from wholesum.registry.pii.headers import HeaderRule, find_header_rule

_KEY = re.compile(
    r"(?i)@?(?:(?:field|meta|attribute|attr|property|column|param)[ _]?)?(?:key|k|name|label|title|field|attribute"
    r"|attr|property|variable|type|id|question|felt|navn|n.kkel|campo|chiave|nome)"
)
_VALUE = re.compile(
    r"(?i)@?(?:(?:[a-z]+[ _]?)?(?:value|verdi|valore)(?:[ _]?(?:string|date|text))?|val|v|text|content|answer|svar"
    r"|risposta)"
)
# The paths of the column names and of the cells in {"columns": [...], "data": [[...]]} and its variants.
_HEADER_LIST = re.compile(
    r"(?i)(?:^|\.)(?:columns|cols|column_?names|column_?headers|headers?|fields)\[\](?:\.(?:name|label|title|id))?$"
)
_CELL_LIST = re.compile(r"(?i)(?:^|\.)(?:data|rows|values|records|results)\[\]\.(?:value\[\]|[cf]\[\]\.v)$")
# A column with more distinct values than this in one batch does not hold keys.
_MAX_KEY_COUNT = 5000
_MAX_POSITION_COUNT = 500
_SAMPLE_SIZE = 200

Columns = Sequence[tuple[str, pa.Array]]


class ValueGroup:
    """The first distinct values, as text, of the rows of a column that share a key or a position."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.row_count = 0

    def add(self, values: pa.Array) -> None:
        """Count `values`, and sample them until there are `_SAMPLE_SIZE`."""
        self.row_count += len(values) - values.null_count
        if len(self.texts) < _SAMPLE_SIZE:
            self.texts.update(filter(None, pc.unique(values)[:_SAMPLE_SIZE].cast(pa.string()).to_pylist()))


@lru_cache(maxsize=16384)
def _get_role(column: str) -> str | None:
    name = column.rpartition(".")[2]
    if _HEADER_LIST.search(column):
        return "header"
    if _CELL_LIST.search(column):
        return "cell"
    return "key" if _KEY.fullmatch(name) else "value" if _VALUE.fullmatch(name) else None


def _is_scalar(kind: pa.DataType) -> bool:
    types = pa.types
    return any(test(kind) for test in (types.is_string, types.is_integer, types.is_float64, types.is_date))


class IndirectHeaders:
    """Groups of values, each with the rule of the key or of the listed column name that applies to it."""

    def __init__(self) -> None:
        # By column, and by the rule of their key or by their position.
        self._groups: defaultdict[tuple[str, HeaderRule | int], ValueGroup] = defaultdict(ValueGroup)
        self._rules_by_position: defaultdict[int, set[HeaderRule]] = defaultdict(set)

    def add_rows(self, columns: Columns, positions: pa.Array | None) -> None:
        """Observe `columns` of equal length. `positions` has each row's index in its JSON array, with no null."""
        by_role: defaultdict[str | None, list[tuple[str, pa.Array]]] = defaultdict(list)
        for column, array in columns:
            if (role := _get_role(column)) and _is_scalar(array.type):
                by_role[role].append((column, arrays.combine_chunks(array)))
        if by_role["value"]:
            self._add_pairs(by_role["key"] + by_role["header"], by_role["value"])
        if positions is not None and (by_role["header"] or by_role["cell"]):
            self._add_positions(by_role["header"], by_role["cell"], arrays.get_integers(positions))

    def _add_pairs(self, key_columns: Columns, value_columns: Columns) -> None:
        for _, keys in key_columns:
            for rule, rows in _iter_rows_by_rule(keys):
                for column, values in value_columns:
                    self._groups[column, rule].add(arrays.take_rows(values, rows))

    def _add_positions(self, header_columns: Columns, cell_columns: Columns, positions: np.ndarray) -> None:
        for _, headers in header_columns:
            for rule, rows in _iter_rows_by_rule(headers):
                for position in np.unique(positions[rows]).tolist():
                    self._rules_by_position[position].add(rule)
        if not cell_columns:
            return
        order = np.argsort(positions.clip(max=_MAX_POSITION_COUNT).astype(np.int16), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(positions)[:_MAX_POSITION_COUNT]))[:-1]
        for column, values in cell_columns:
            for position, rows in enumerate(groups):
                self._groups[column, position].add(arrays.take_rows(values, rows))

    def merge(self, other: "IndirectHeaders") -> None:
        """Add what `other` has observed."""
        for key, group in other._groups.items():
            self._groups[key].texts |= group.texts
            self._groups[key].row_count += group.row_count
        for position, rules in other._rules_by_position.items():
            self._rules_by_position[position] |= rules

    def iter_groups(self) -> Iterator[tuple[str, HeaderRule | None, ValueGroup]]:
        """Yield each group that has values, with its column, once for each rule that applies to it or with None."""
        for (column, key), group in self._groups.items():
            rules: list[HeaderRule | None] = [*self._rules_by_position.get(key, ())] if isinstance(key, int) else [key]
            yield from ((column, rule, group) for rule in rules or [None] if group.texts)


def _iter_rows_by_rule(keys: pa.Array) -> Iterator[tuple[HeaderRule, np.ndarray]]:
    """Yield each rule that one of `keys` matches as a header, with the indices of those keys."""
    if not pa.types.is_string(keys.type) or len(pc.unique(keys[: _MAX_KEY_COUNT * 2])) > _MAX_KEY_COUNT:
        return
    encoded = pc.dictionary_encode(keys, null_encoding="encode")
    codes: defaultdict[HeaderRule, list[int]] = defaultdict(list)
    for code, key in enumerate(encoded.dictionary[:_MAX_KEY_COUNT].to_pylist()):
        if key and (rule := find_header_rule(key)):
            codes[rule].append(code)
    for rule, rule_codes in codes.items():
        yield rule, np.flatnonzero(np.isin(arrays.get_integers(encoded.indices), rule_codes))

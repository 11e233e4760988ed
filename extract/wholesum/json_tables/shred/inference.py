"""Infers a family's tables and columns from the statistics of a load."""

import json
from collections import Counter, defaultdict

from wholesum.common.errors import WholesumError
from wholesum.json_tables import model, names
from wholesum.json_tables.layout import EMPTY_MASK_SUFFIX, MASK_ROLES, SCALAR_ROLES, Column, Layout, TableLayout
from wholesum.json_tables.model import ELEMENT, ENTRIES, ENTRY_KEY, Key
from wholesum.json_tables.shred.statistics import SchemaStatistics, TableStatistics


def extend_layout(previous: Layout, statistics: SchemaStatistics) -> Layout:
    """Return a copy of `previous` with the tables, columns and row counts that a load with `statistics` adds."""
    layout = Layout.from_json(previous.to_json())
    layout.load_count += 1
    table_names = names.Namespace(table.name for table in previous.tables.values())
    file_names = names.Namespace((table.file_stem for table in previous.tables.values()), max_bytes=200)
    for path in sorted(statistics.tables, key=lambda path: (len(path), json.dumps(path))):
        if path not in layout.tables:
            name = table_names.claim(names.make_table_name(layout.stem, path), path)
            file_stem = file_names.claim(names.make_file_stem(layout.stem, path), path)
            layout.tables[path] = TableLayout(name, file_stem, path, layout.load_count)
        _extend_table(layout.tables[path], statistics.tables[path], layout.load_count)
    return layout


def _extend_table(table: TableLayout, statistics: TableStatistics, load_number: int) -> None:
    counts: dict[Key, Counter[int]] = defaultdict(Counter)
    for (key, kind), count in statistics.counts.items():
        counts[key][kind] = count
    table.row_count += statistics.row_count
    table.has_objects |= statistics.row_count > counts[ELEMENT].total()

    structural_names = ["_id", "_parent", "_pos"] if model.is_array(table.path) else ["_id"]
    namespace = _assign_labels(table, list(statistics.first_kinds), structural_names)
    needs_id = not model.is_array(table.path) or any(kind == model.ARRAY for _, kind in statistics.counts)
    for name in structural_names:
        if not table.find_column(name[1:]) and (needs_id or name != "_id"):
            table.columns.append(Column(name, name[1:], None, load_number))
    if table.has_objects and ELEMENT in table.labels and not table.find_column("kind"):
        table.columns.append(Column(namespace.claim("_kind", None), "kind", None, load_number))

    members = table.group_columns()
    for key in statistics.first_kinds:
        _add_member_columns(table, key, members.get(key, {}), counts[key], namespace, load_number)
    if len(table.columns) > model.MAX_COLUMNS:
        raise WholesumError(
            "INGEST-FAILED",
            f"A table would need more than {model.MAX_COLUMNS} columns.",
            "Lower max_keys under [json] in the settings, and load all the files with --replace. Nothing was landed.",
        )


def _assign_labels(table: TableLayout, keys: list[Key], structural_names: list[str]) -> names.Namespace:
    """Give each new one of `keys` a label, and return the namespace of the table's columns."""
    reserved = [*structural_names, *names.POSTGRES_SYSTEM_COLUMNS]
    namespace = names.Namespace([*reserved, *table.labels.values(), *(column.name for column in table.columns)])
    labels = {key: _make_label(table, key, reserved) for key in keys if key not in table.labels}
    # The integer keys have priority, then the keys that need no escaping.
    for key in sorted(labels, key=lambda key: (isinstance(key, str), labels[key] != key and key != "value")):
        table.labels[key] = namespace.claim(labels[key], key)
    return namespace


def _add_member_columns(
    table: TableLayout,
    key: Key,
    existing: dict[str, Column],
    counts: Counter[int],
    namespace: names.Namespace,
    load_number: int,
) -> None:
    """Add the columns that `key` needs for the kinds in `counts`, apart from the `existing` ones."""
    label = table.labels[key]
    if counts[model.NUMBER] and not existing.keys() & {"integer", "number"}:
        table.widened_keys.append(key)
    if counts[model.PAST_18_DIGITS] and key not in table.long_integer_keys:
        table.long_integer_keys.append(key)
    has_primary = any(column.name == label for column in existing.values())
    for role in _list_roles(table, key, counts):
        if role in existing:
            continue
        is_inexact = role == "integer" and key in table.widened_keys
        if role in SCALAR_ROLES[:4] and not has_primary and not is_inexact:
            name, has_primary = label, True
        else:
            name = namespace.claim(label, key, EMPTY_MASK_SUFFIX if role == "empty" else f"|{role}")
        table.columns.append(Column(name, role, key, load_number))


def _make_label(table: TableLayout, key: Key, reserved: list[str]) -> str:
    if key in (ELEMENT, ENTRIES, ENTRY_KEY) or key == "value" and model.is_array(table.path):
        return f"_{model.format_segment(key)}"
    return names.make_column_name(str(key), reserved)


def _list_roles(table: TableLayout, key: Key, counts: Counter[int]) -> list[str]:
    """Return the roles of the columns that the values of `key` need, in the contract's order."""
    by_role: Counter[str] = Counter()
    for kind, count in counts.items():
        by_role[table.get_role(key, kind)] += count
    if key in table.widened_keys and by_role["number"]:
        # Integers and floats are ranked as one type, even where some integers keep a column of their own.
        by_role["number"] += by_role["integer"]
    by_role["empty"] = counts[model.EMPTY]
    ranked = sorted(SCALAR_ROLES[:4], key=lambda role: -by_role[role])
    return [role for role in ["object", "array", *ranked, *SCALAR_ROLES[4:], *MASK_ROLES] if by_role[role]]

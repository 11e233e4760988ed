"""The SQL of the public view and the fields views. It is the same on both databases."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wholesum.database.quoting import quote_identifier
from wholesum.json_tables import model
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import MASK_ROLES, SCALAR_ROLES, Column, Layout, TableLayout
from wholesum.json_tables.model import Key, TablePath
from wholesum.json_tables.names import POSTGRES_SYSTEM_COLUMNS, Namespace

JSON_TYPES = {
    **dict.fromkeys(["integer", "number", "decimal"], "number"),
    **dict.fromkeys(["string", "escaped"], "string"),
    **{"bool": "boolean", "object": "object", "array": "array", "n": "null"},
}
# A fields view joins nested objects up to these limits. Further objects get a fields view of their own.
MAX_JOINS = 32
MAX_JOINED_COLUMNS = 600


class ViewColumn(NamedTuple):
    """A view's column. Views order them by `load_number`, so an append moves none."""

    name: str
    expression: str
    load_number: int


def build_is_set_sql(alias: str, column: Column) -> str:
    """Return the SQL condition that `column` has a value."""
    return f"{alias}.{quote_identifier(column.name)}" + " is not null" * (column.role not in MASK_ROLES)


def build_text_sql(alias: str, column: Column) -> str:
    """Return the SQL for the value of `column` as text, identical on both databases."""
    value = f"{alias}.{quote_identifier(column.name)}"
    if column.role != "number":
        return value if column.sql_type == "text" else f"cast({value} as text)"
    # DuckDB would print 4.0 and inf where PostgreSQL prints 4 and Infinity.
    constants = "".join(
        f" when {value} = cast('{text}' as double precision) then '{text}'" for text in model.NON_FINITE_NUMBERS
    )
    return (
        f"case when {value} = floor({value}) and abs({value}) <= 9007199254740992"
        f" then cast(cast({value} as bigint) as text){constants} else cast({value} as text) end"
    )


def build_public_view(family: Family, layout: Layout) -> str:
    """Return the select statement with one row for each record and one column for each key."""
    view_columns = [ViewColumn("_id", "t._id", 0), *_iter_table_columns(layout.root, "t", "", show_nulls=False)]
    return f"select\n{_format_select_list(view_columns)}\nfrom {family.quote_table(layout.root)} as t"


def group_field_tables(layout: Layout) -> dict[TablePath, list[TableLayout]]:
    """Return the tables that each fields view joins. An append moves no table to another view."""
    groups: dict[TablePath, list[TableLayout]] = {}
    group_of: dict[TablePath, list[TableLayout]] = {}
    for path, table in layout.tables.items():
        group = group_of[path[:-1]] if model.is_object(path) else None
        if group is not None:
            width = sum(
                column.load_number <= table.load_number for other in [*group, table] for column in other.columns
            )
            group = group if len(group) <= MAX_JOINS and width <= MAX_JOINED_COLUMNS else None
        group_of[path] = groups.setdefault(path, []) if group is None else group
        group_of[path].append(table)
    return groups


def build_fields_view(family: Family, layout: Layout, group: list[TableLayout]) -> str:
    """Return the select statement for the rows of `group[0]`, with nested members under dotted names."""
    first = group[0]
    view_columns = [
        ViewColumn(c.name, f"t0.{quote_identifier(c.name)}", c.load_number) for c in first.columns if c.key is None
    ]
    aliases, prefixes, joins = {first.path: "t0"}, {first.path: ""}, []
    for number, table in enumerate(group[1:], start=1):
        parent, key = layout.tables[table.path[:-1]], table.path[-1][0]
        link = f"{aliases[parent.path]}.{quote_identifier(parent.group_columns()[key]['object'].name)}"
        aliases[table.path], prefixes[table.path] = f"t{number}", f"{prefixes[parent.path]}{parent.labels[key]}."
        joins.append(f"\nleft join {family.quote_table(table)} as t{number} on {link} = t{number}._id")
    for table in group:
        view_columns += _iter_table_columns(table, aliases[table.path], prefixes[table.path], show_nulls=True)
    return f"select\n{_format_select_list(view_columns)}\nfrom {family.quote_table(first)} as t0{''.join(joins)}"


def _iter_table_columns(table: TableLayout, alias: str, prefix: str, show_nulls: bool) -> Iterator[ViewColumn]:
    for key, columns in table.group_columns().items():
        for name, expression, load_number in _iter_member_columns(table, key, columns.values(), alias, show_nulls):
            yield ViewColumn(prefix + name, expression, load_number)


def _iter_member_columns(
    table: TableLayout, key: Key, columns: Iterable[Column], alias: str, show_nulls: bool
) -> Iterator[ViewColumn]:
    """Yield the view's columns for `key`. The key's first load fixes the name and type of the first."""
    label, typed = table.labels[key], [column for column in columns if column.role != "empty"]
    load_number = typed[0].load_number
    values = [column for column in typed if column.role != "n"]
    first = [column for column in values if column.load_number == load_number]
    scalars = [column for column in values if column.role in SCALAR_ROLES]
    first_scalars = [column for column in scalars if column.load_number == load_number]
    if len(first) == 1 and first[0].sql_type != "text":
        merged_columns = first
        yield ViewColumn(first[0].name, f"{alias}.{quote_identifier(first[0].name)}", load_number)
    elif len(first_scalars) == 1 and first_scalars[0].sql_type != "text":
        merged_columns = first_scalars
        yield ViewColumn(label, f"{alias}.{quote_identifier(merged_columns[0].name)}", load_number)
    else:
        merged_columns = scalars
        texts = [build_text_sql(alias, column) for column in scalars] or ["cast(null as text)"]
        yield ViewColumn(label, texts[0] if len(texts) == 1 else f"coalesce({', '.join(texts)})", load_number)
    # A link, or a later type that the first column cannot represent, gets a separate column.
    for column in values:
        if column not in merged_columns:
            yield ViewColumn(column.name, f"{alias}.{quote_identifier(column.name)}", column.load_number)

    for number, column in enumerate(typed, start=1):
        types = {JSON_TYPES[other.role] for other in typed[:number]}
        is_mixed = len(types - {"null"}) > 1 and types & {"object", "array"}
        if is_mixed or show_nulls and (len(types) > 1 or "null" in types):
            cases = " ".join(
                f"when {build_is_set_sql(alias, other)} then '{JSON_TYPES[other.role]}'" for other in typed
            )
            kind = f"case {cases} else 'missing' end"
            yield ViewColumn(f"{label}|type", kind, column.load_number)
            break


def _format_select_list(view_columns: list[ViewColumn]) -> str:
    names = Namespace(POSTGRES_SYSTEM_COLUMNS)
    ordered = sorted(view_columns, key=lambda view_column: view_column.load_number)[: model.MAX_COLUMNS]
    return ",\n".join(
        f"    {expression} as {quote_identifier(names.claim(name, name))}" for name, expression, _ in ordered
    )

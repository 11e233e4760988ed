"""The SQL of the views that return each row as JSON text."""

from collections.abc import Mapping

from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.json_tables import model
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import Column, Layout, TableLayout
from wholesum.json_tables.model import ELEMENT, ENTRIES, ENTRY_KEY, TablePath
from wholesum.json_tables.views.fields import build_text_sql

# PostgreSQL's functions take 100 arguments at most.
MAX_ARGUMENTS = 50
# Each nested `group by` doubles DuckDB's time to plan, so deeper arrays are aggregated by a window function.
MAX_NESTED_GROUPS = 8


def build_json_view(family: Family, layout: Layout, table: TableLayout, views: Mapping[TablePath, str]) -> str:
    """Return the select statement of `_id` and `json`, or of `_parent` and `json` for each non-empty array.

    `views` has the quoted name of the JSON view of each child table.
    """
    joins: list[str] = []

    def build_value_sql(column: Column) -> str:
        value = f"t.{quote_identifier(column.name)}"
        if column.role not in ("object", "array"):
            return _build_scalar_sql(column, value)
        alias, child = f"c{len(joins)}", views[layout.get_child(table, column).path]
        if column.role == "object":
            joins.append(f"\nleft join {child} as {alias} on {value} = {alias}._id")
            return f"{alias}.json"
        joins.append(f"\nleft join {child} as {alias} on t._id = {alias}._parent")
        if column.key == ENTRIES:
            return f"{alias}.json"
        return f"case when {value} is not null then concat('[', {alias}.json, ']') end"

    texts = {
        key: _format_call(
            "coalesce", [build_value_sql(column) for column in columns.values() if column.role != "empty"]
        )
        for key, columns in table.group_columns().items()
    }
    members = [f"{_quote_key(key)} || {text}" for key, text in texts.items() if isinstance(key, str)]
    members += [f"',' || {texts[ENTRIES]}"] if ENTRIES in texts else []
    row = f"'{{' || substr({_build_concat_sql(members)}, 2) || '}}'" if members else "cast('{}' as text)"
    if ELEMENT in texts:
        row = f"coalesce({texts[ELEMENT]}, {row})"
    if ENTRY_KEY in texts:
        row = f"{texts[ENTRY_KEY]} || ':' || {row}"
    source = f"from {family.quote_table(table)} as t{''.join(joins)}"
    if not model.is_array(table.path):
        return f"select t._id, {row} as json\n{source}"
    if sum(kind == "array" for _, kind in table.path) <= MAX_NESTED_GROUPS:
        return f"select t._parent, string_agg({row}, ',' order by t._pos) as json\n{source}\ngroup by t._parent"
    window = "partition by t._parent order by t._pos rows between unbounded preceding and unbounded following"
    elements = f"select t._parent, t._pos, string_agg({row}, ',') over ({window}) as json\n{source}"
    return f"select _parent, json from (\n{elements}\n) as elements where _pos = 0"


def _build_scalar_sql(column: Column, value: str) -> str:
    if column.role == "n":
        return f"case when {value} then 'null' end"
    if column.role == "string":
        return f"cast(to_json({value}) as text)"
    return f"""('"' || {value} || '"')""" if column.role == "escaped" else build_text_sql("t", column)


def _quote_key(key: str) -> str:
    return quote_literal(f',"{model.escape_text(key)}":')


def _format_call(function: str, arguments: list[str]) -> str:
    return arguments[0] if len(arguments) == 1 else f"{function}({', '.join(arguments)})"


def _build_concat_sql(parts: list[str]) -> str:
    """Return the SQL that concatenates `parts` and skips nulls."""
    if len(parts) > MAX_ARGUMENTS:
        return _build_concat_sql(
            [_build_concat_sql(parts[start : start + MAX_ARGUMENTS]) for start in range(0, len(parts), MAX_ARGUMENTS)]
        )
    return "concat(\n    " + ",\n    ".join(parts) + "\n)"

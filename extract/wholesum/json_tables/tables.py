"""Creates and extends a family's tables in the warehouse, and counts their contents."""

from collections.abc import Iterable, Iterator

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.long_text import alter_table
from wholesum.database.quoting import quote_identifier
from wholesum.database.schema import Table
from wholesum.database.swap.replacement import Relation, Replacement
from wholesum.json_tables import model
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import MASK_ROLES, Column, Layout, TableLayout
from wholesum.registry.model import ReconciliationResult


def to_landing_table(family: Family, table: TableLayout, long_columns: frozenset[str] | None = None) -> Table:
    """Return `table` as the landing layer declares it. `long_columns` are those with long text, if known."""
    columns = {column.name: column.sql_type for column in table.columns}
    return Table(family.source_schema, table.name, columns, long_columns)


def create_or_extend_tables(replacement: Replacement, family: Family, layout: Layout) -> None:
    """Add the tables and columns of the newest load of `layout`."""
    database = replacement.database
    database.execute(f"create schema if not exists {quote_identifier(family.source_schema)}")
    for table in layout.tables.values():
        new_columns = [column for column in table.columns if column.load_number == layout.load_count]
        if table.load_number == layout.load_count:
            relation = Relation("table", family.source_schema, table.name)
            replacement.create(relation, ", ".join(map(_format_definition, table.columns)))
        elif new_columns:
            with alter_table(database, family.source_schema, table.name) as storage:
                for column in new_columns:
                    for statement in _iter_add_column_statements(storage, table, column, database.target):
                        database.execute(statement)


def _format_definition(column: Column) -> str:
    return f"{quote_identifier(column.name)} {column.sql_type}" + " not null" * column.is_required


def _iter_add_column_statements(relation: str, table: TableLayout, column: Column, target: str) -> Iterator[str]:
    """Yield the SQL that adds `column` and backfills it in the existing rows."""
    name, default = quote_identifier(column.name), ""
    if column.role in MASK_ROLES:
        default = " default false"
    elif column.role == "kind":
        had_values = any(
            other.key == model.ELEMENT and other.load_number < column.load_number for other in table.columns
        )
        default = " default 'value'" if had_values else " default 'object'"
    yield f"alter table {relation} add column {name} {column.sql_type}{default}"
    if column.role == "id":
        yield (
            f"update {relation} as existing set _id = numbered.number from ("
            f"select _parent, _pos, row_number() over (order by _parent, _pos) as number from {relation}"
            ") as numbered where existing._parent = numbered._parent and existing._pos = numbered._pos"
        )
    # DuckDB cannot add the constraint to a table that this transaction has changed.
    if column.is_required and target == "postgres":
        yield f"alter table {relation} alter column {name} set not null"


def analyze_tables(database: Database, family: Family, layout: Layout) -> None:
    """Collect PostgreSQL's planner statistics, which the joins of the views need. A small sample is enough."""
    if database.target == "postgres":
        relations = ", ".join(map(family.quote_table, layout.tables.values()))
        database.execute(f"set local default_statistics_target = 2; analyze {relations}")


def count_new_rows(database: Database, family: Family, previous: Layout, layout: Layout) -> tuple[int, int]:
    """Return the numbers of records and values that were loaded after `previous`, counted by the database."""
    records = values = 0
    for path, table in layout.tables.items():
        if path in previous.tables and previous.tables[path].row_count == table.row_count:
            continue
        terms = [
            f"count(nullif({quote_identifier(column.name)}, false))"
            if column.role == "n"
            else f"count({quote_identifier(column.name)})"
            for column in table.columns
            if isinstance(column.key, str) and column.role != "empty"
        ]
        elements = [
            quote_identifier(column.name) + " is not null" * (column.role != "n")
            for column in table.columns
            if column.key == model.ELEMENT and column.role != "empty"
        ]
        if kind := table.find_column("kind"):
            elements.append(f"{quote_identifier(kind.name)} = 'object'")
        if not model.is_object(path):
            terms.append(f"count(*) filter (where {' or '.join(elements)})" if elements else "count(*)")
        row_count, *counts = database.fetch_all(
            f"select {', '.join(['count(*)', *terms])} from {family.quote_table(table)}"
            f" where {previous.build_newer_rows_filter(path)}"
        )[0]
        records += 0 if path else row_count
        values += sum(counts)
    return records, values


def check_reconciled(results: Iterable[ReconciliationResult], hint: str) -> None:
    """Raise the contract's INGEST-FAILED, with `hint`, if expected != landed + explained in any of `results`."""
    for result in results:
        if result.expected != result.landed + result.explained:
            raise WholesumError(
                "INGEST-FAILED",
                f"The tables give {result.landed} {result.unit} where the input has {result.expected}.",
                f"Nothing was landed. {hint}",
            )

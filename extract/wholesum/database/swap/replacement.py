"""Replaces a dataset's tables and views inside a transaction, and keeps what users have built on them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier
from wholesum.database.swap.base import Relation, Replacement, build_create_statement
from wholesum.database.swap.duckdb_replacement import DuckDBReplacement
from wholesum.database.swap.postgres_replacement import PostgresReplacement
from wholesum.database.table import Table

__all__ = ["Relation", "Replacement", "build_create_statement", "replace_relations", "replace_table"]


@contextmanager
def replace_relations(
    database: Database, old_relations: Sequence[Relation], schemas: Collection[str]
) -> Iterator[Replacement]:
    """Replace `old_relations` by those that the block creates. `schemas` contain all that the block changes."""
    replacement = (DuckDBReplacement if database.target == "duckdb" else PostgresReplacement)(database, old_relations)
    yield replacement
    replacement.finish(schemas)


def replace_table(database: Database, table: Table) -> None:
    """Leave `table` empty and with its declared columns, whether or not it or its schema exists.

    The caller owns the transaction, and has checked that an existing table of this name may be replaced.
    """
    relation = Relation("table", table.schema, table.name)
    database.execute(f"create schema if not exists {quote_identifier(table.schema)}")
    with replace_relations(database, [relation], ()) as replacement:
        replacement.create(relation, ", ".join(table.format_columns()))

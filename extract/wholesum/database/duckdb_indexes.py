"""Moves users' indexes between DuckDB tables. DuckDB 0.8 cannot alter an indexed table, and drops indexes with it."""

import logging
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier, quote_literal

_GAP = r"(?:\s|--[^\n]*\n|/\*.*?\*/)"
_NAME = r'(?:"(?:[^"]|"")*"|\w+)'
# An index keeps the statement that created it, with the name that its table had then.
_STATEMENT_HEAD = re.compile(
    rf"(?is){_GAP}*create(?:{_GAP}+unique)?{_GAP}+index{_GAP}*(?:if\s+not\s+exists\s*)?{_NAME}"
    rf"{_GAP}*on{_GAP}*{_NAME}(?:\s*\.\s*{_NAME})*"
)


class Index(NamedTuple):
    """The definition of an index, independent of the name of its table."""

    name: str
    is_unique: bool
    # The statement after the table's name.
    key_sql: str

    def get_key_names(self) -> set[str]:
        """Return the identifiers in the key, in lower case. They include the key's columns."""
        names = re.findall(_NAME, self.key_sql.lower())
        return {name[1:-1].replace('""', '"') if name[0] == '"' else name for name in names}


def drop_indexes(database: Database, schema: str, table_name: str) -> list[Index]:
    """Drop the indexes of a table, and return their definitions for `create_indexes`."""
    indexes = []
    for name, is_unique, sql in database.fetch_all(
        "select index_name, is_unique, sql from duckdb_indexes() where database_name = current_database()"
        f" and schema_name = {quote_literal(schema)} and table_name = {quote_literal(table_name)} and sql is not null"
    ):
        indexes.append(Index(name, is_unique, _STATEMENT_HEAD.sub("", sql, count=1).strip().rstrip(";")))
        database.execute(f"drop index {quote_identifier(schema, name)}")
    return indexes


def create_indexes(
    database: Database, schema: str, table_name: str, indexes: Iterable[Index], list_columns: Collection[str] = ()
) -> None:
    """Create `indexes` on a table. An index on one of `list_columns` is impossible, and is logged as a warning."""
    for index in indexes:
        if columns := sorted(index.get_key_names() & {column.lower() for column in list_columns}):
            logging.getLogger("wholesum").warning(
                "Dropped the index %s %s of %s: DuckDB cannot index %s, which now contains long text.",
                *(index.name, index.key_sql, table_name, ", ".join(columns)),
            )
            continue
        is_taken = database.fetch_scalar(
            "select count(*) from duckdb_indexes() where database_name = current_database()"
            f" and schema_name = {quote_literal(schema)} and lower(index_name) = lower({quote_literal(index.name)})"
        )
        name = f"{table_name}.{index.name}" if is_taken else index.name
        try:
            database.execute(
                f"create {'unique ' * index.is_unique}index {quote_identifier(name)}"
                f" on {quote_identifier(schema, table_name)} {index.key_sql}"
            )
        except WholesumError as error:
            raise WholesumError(
                "VIEWS-DEPEND",
                f"The index {index.name} does not fit the new columns of {table_name}. {error.message}",
                "Nothing was changed. Drop the index, then run the same command again.",
            ) from error

"""The definition of a table."""

from collections.abc import Collection
from typing import NamedTuple

from wholesum.database.quoting import quote_identifier

# A schema and a table or view.
RelationName = tuple[str, str]


class Table(NamedTuple):
    """`columns` maps each name to its SQL type, in a form that both databases accept."""

    schema: str
    name: str
    columns: dict[str, str]
    # The result of `text_parts.find_long_columns` over the Parquet files added with it. None: the loader reads them.
    long_columns: frozenset[str] | None = None

    @property
    def relation(self) -> str:
        """The quoted schema and name."""
        return quote_identifier(self.schema, self.name)

    def format_columns(self, excluded: Collection[str] = ()) -> list[str]:
        """Return the SQL definition of each column that is not in `excluded`."""
        return [f"{quote_identifier(name)} {kind}" for name, kind in self.columns.items() if name not in excluded]

"""The results of the Python API."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wholesum.common.errors import WholesumError
from wholesum.common.results import CommandResult

if TYPE_CHECKING:
    import pandas
    import pyarrow

__all__ = ["ArrowQueryResult", "CommandResult", "QueryResult"]


class QueryResult:
    """A table with named columns, as Python rows, Arrow or pandas. Arrow and pandas are imported on first use.

    `columns` is a sequence of names, or maps each name to a type name of `common.arrow_results`. With a type, a column
    keeps it in Arrow and pandas also when it has no rows or only nulls. The type None is inferred from the values.
    """

    def __init__(self, columns: Sequence[str] | Mapping[str, str | None], rows: Sequence[Sequence[Any]]) -> None:
        self.columns = list(columns)
        self._types = list(columns.values()) if isinstance(columns, Mapping) else [None] * len(columns)
        self._rows = rows

    @classmethod
    def from_dicts(
        cls, columns: Sequence[str] | Mapping[str, str | None], records: Sequence[Mapping[str, Any]]
    ) -> "QueryResult":
        """Take `columns` from each of `records`."""
        return cls(columns, [tuple(record[column] for column in columns) for record in records])

    @property
    def rows(self) -> Sequence[Sequence[Any]]:
        """The rows, as tuples of Python values."""
        return self._rows

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QueryResult) and (self.columns, list(self)) == (other.columns, list(other))

    def __repr__(self) -> str:
        return f"<QueryResult: {len(self)} row(s) of {', '.join(self.columns)}>"

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return one dict for each row. Raises QUERY-FAILED if two columns have the same name."""
        if len(set(self.columns)) < len(self.columns):
            raise WholesumError("QUERY-FAILED", "Two columns have the same name.", "Rename one with `as`.")
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_arrow(self) -> "pyarrow.Table":
        """Return an Arrow table."""
        from wholesum.common.arrow_results import convert_rows

        return convert_rows(self.columns, self._types, self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a DataFrame. Integers and booleans have nullable dtypes, so that a null does not make them floats."""
        from wholesum.common.arrow_results import convert_to_pandas

        return convert_to_pandas(self.to_arrow())


class ArrowQueryResult(QueryResult):
    """A result that was fetched as Arrow. Python rows are created only if they are read."""

    def __init__(self, table: "pyarrow.Table") -> None:
        super().__init__(table.column_names, ())
        self._table = table

    @cached_property
    def rows(self) -> Sequence[Sequence[Any]]:
        """The rows, as tuples of Python values."""
        from wholesum.database.user_query import translate_value_errors

        with translate_value_errors():
            return list(zip(*(column.to_pylist() for column in self._table.columns), strict=True))

    def __len__(self) -> int:
        return self._table.num_rows

    def to_arrow(self) -> "pyarrow.Table":
        """Return the Arrow table, without a copy."""
        return self._table

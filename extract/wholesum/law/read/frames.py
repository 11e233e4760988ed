"""Converts the records of a read result to Arrow or pandas, which are imported on first use."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas
    import pyarrow

# Every other column is text.
COLUMN_TYPES = {
    "valid_from": "date",
    "valid_to": "date",
    "verified_to": "date",
    "certain": "boolean",
    "score": "bigint",
    "blocks": "json",
    "notes": "json",
    "amended_by": "json",
    "edits": "json",
}


def to_arrow_table(columns: tuple[str, ...], records: Iterable[Mapping[str, Any]]) -> "pyarrow.Table":
    """Return `columns` of `records`. A nested value becomes JSON text."""
    from wholesum.common.arrow_results import convert_rows

    rows = [[record[column] for column in columns] for record in records]
    return convert_rows(columns, [COLUMN_TYPES.get(column, "text") for column in columns], rows)


def to_data_frame(table: "pyarrow.Table") -> "pandas.DataFrame":
    """Return `table` with the dtypes of every other result of the API."""
    from wholesum.common.arrow_results import convert_to_pandas

    return convert_to_pandas(table)

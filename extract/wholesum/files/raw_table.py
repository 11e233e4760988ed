"""The result of every reader: labelled batches, before the scan and the type inference."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wholesum.common.errors import WholesumError

# PostgreSQL's limit.
MAX_COLUMNS = 1_600
INCOMPLETE_EXPORT_HINT = "Check that it was saved or exported completely."

Batch = Mapping[str, pa.Array]
# Consecutive rows, as one string array for each column. An empty cell is null.
Block = list[pa.Array]


class SkipReason(StrEnum):
    """Why a row is not data. The values are stored in the database."""

    ABOVE_DATA = "above the data"
    HEADER = "in the header"
    EMPTY = "empty"
    REPEATED_HEADER = "repeated header"
    TOTAL = "total"
    FOOTER = "in the footer"
    OTHER_TABLE = "in another table"


class SkippedRows(NamedTuple):
    """The cells of the rows with the one-based `row_numbers` in the input."""

    reason: SkipReason
    row_numbers: np.ndarray
    block: Block


@dataclass
class RawTable:
    """A table as the input has it. A reader may set the fields other than `batches` until it yields its last batch.

    A batch maps labels, the input's own column headers, to arrays. A label may first appear in any batch. The type of
    a string column is inferred from its values. Decimals and the types in `typed_table.SQL_TYPES` are kept.
    """

    batches: Iterable[Batch] = ()
    # By label. "text" stays text. "string" may become a date, but never a number. "number", "bigint" and
    # "double precision" have a decimal point. A column with no values gets its declared SQL type.
    declared_types: dict[str, str] = field(default_factory=dict)
    # The first columns, in order. They are created even if no batch has them.
    labels: list[str] = field(default_factory=list)
    # The independent count of loaded and skipped rows. None if there is no such count.
    input_row_count: int | None = None
    skipped_row_count: int = 0
    skipped_detail: str | None = None
    warnings: list[str] = field(default_factory=list)
    # By label. Each is the rest of a sentence that starts with "Column NAME".
    column_warnings: dict[str, list[str]] = field(default_factory=dict)
    # Columns that are not scanned for personal data, such as coordinates.
    unscanned_labels: set[str] = field(default_factory=set)
    # Columns of personal names whose label may not be a real header. Set before their first batch.
    presumed_name_labels: frozenset[str] = frozenset()
    # By label: the cells of its header from top to bottom, if there are several. Set before its first batch.
    header_cells: dict[str, Sequence[str]] = field(default_factory=dict)
    # The non-empty cells below or above the header, counted before any row is skipped. None if none is ever skipped.
    input_cell_count: int | None = None
    # The consumer sets these two before it takes a batch. The second rereads one label of the batches taken so far.
    store_skipped_rows: Callable[[SkippedRows], None] = field(default=lambda rows: None)
    iter_consumed_arrays: Callable[[str], Iterable[pa.Array]] = field(default=lambda label: ())


def check_column_count(column_count: int) -> None:
    """Raise TOO-MANY-COLUMNS if `column_count` is above `MAX_COLUMNS`."""
    if column_count > MAX_COLUMNS:
        raise WholesumError(
            "TOO-MANY-COLUMNS",
            f"It has more than {MAX_COLUMNS:,} columns, which is PostgreSQL's limit.",
            "Split it, or turn columns into rows.",
        )

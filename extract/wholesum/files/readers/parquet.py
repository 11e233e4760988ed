"""Reads Parquet. A column keeps its type if both databases have it, and otherwise becomes text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.common.errors import WholesumError
from wholesum.files.names import make_column_names
from wholesum.files.raw_table import Batch, RawTable, check_column_count
from wholesum.files.readers.parquet_instants import InstantColumn, is_instant_type
from wholesum.files.readers.parquet_values import Leaf, convert_array, list_leaf_types

BLOCK_BYTES = 8 << 20
MAX_BATCH_ROWS = 100_000
TEXT_INSTANTS_WARNING = "stays text: it has nanoseconds, or a year outside 1 to 9999."


def read_parquet(path: Path) -> RawTable:
    """Read the Parquet file at `path`."""
    table = RawTable()
    table.batches = _iter_batches(path, table)
    return table


def _iter_batches(path: Path, table: RawTable) -> Iterator[Batch]:
    try:
        # As nanoseconds, which is Arrow's default, an INT96 timestamp outside the years 1677 to 2262 overflows.
        with path.open("rb") as stream, pq.ParquetFile(stream, coerce_int96_timestamp_unit="us") as file:
            names = file.schema_arrow.names
            check_column_count(len(names))
            table.labels = names if len(set(names)) == len(names) else make_column_names(names)
            table.input_row_count = file.metadata.num_rows
            table.declared_types = dict.fromkeys(table.labels, "text")
            yield from _iter_converted_batches(path, file, table)
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        # Arrow's own message can quote a value.
        raise WholesumError(
            "BAD-PARQUET", "It is not a valid, readable Parquet file.", "Export it again, without encryption."
        ) from None


def _iter_converted_batches(path: Path, file: pq.ParquetFile, table: RawTable) -> Iterator[Batch]:
    schema, metadata = file.schema_arrow, file.metadata
    byte_count = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    batch_rows = min(MAX_BATCH_ROWS, 1 + BLOCK_BYTES * metadata.num_rows // max(byte_count, 1))
    leaves: list[Leaf] = []
    for label, data_type in zip(table.labels, schema.types, strict=True):
        for leaf_type in list_leaf_types(data_type):
            column = file.schema.column(len(leaves))
            leaf = Leaf(str(column.logical_type))
            if is_instant_type(leaf_type):
                instants = InstantColumn(path, len(leaves), column.physical_type == "INT96", batch_rows)
                if instants.is_misread or not instants.can_store:
                    leaf = leaf._replace(texts=instants.iter_texts(), is_text=not instants.can_store)
            if leaf.is_text and is_instant_type(data_type):
                table.column_warnings[label] = [TEXT_INSTANTS_WARNING]
            leaves.append(leaf)
    empty_batches = [pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)]
    for batch in file.iter_batches(batch_rows) if metadata.num_rows else empty_batches:
        remaining_leaves = iter(leaves)
        yield {label: convert_array(batch.column(index), remaining_leaves) for index, label in enumerate(table.labels)}

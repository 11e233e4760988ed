"""Infinite dates and timestamps, which Arrow lacks. DuckDB stores them in Parquet as the largest integer, signed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def get_ticks(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the integers of the date or timestamp `array`, and a mask of the infinite ones. A null gives 0."""
    integer_type = np.dtype(f"int{array.type.bit_width}")
    if not len(array):
        return np.zeros(0, integer_type), np.zeros(0, bool)
    validity, data = array.buffers()
    ticks = np.frombuffer(data, integer_type, array.offset + len(array))[array.offset :]
    if array.null_count:
        is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
        ticks = ticks * is_valid[array.offset : array.offset + len(array)].astype(bool)
    limit = np.iinfo(integer_type).max
    return ticks, (ticks == limit) | (ticks <= -limit)


def format_infinite_dates(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return `batch` with each date or timestamp column that has an infinite value as PostgreSQL literals."""
    return pa.RecordBatch.from_arrays(list(map(_format_column, batch.columns)), batch.schema.names)


def _format_column(array: pa.Array) -> pa.Array:
    if not (pa.types.is_date(array.type) or pa.types.is_timestamp(array.type)):
        return array
    ticks, is_infinite = get_ticks(array)
    if not is_infinite.any():
        return array
    finite_texts = pc.if_else(is_infinite, pa.nulls(len(array), array.type), array).cast(pa.string())
    return pc.if_else(is_infinite, pa.array(np.where(ticks > 0, "infinity", "-infinity")), finite_texts)

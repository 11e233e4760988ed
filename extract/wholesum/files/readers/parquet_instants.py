"""Reads the dates and timestamps of a Parquet file that Arrow misreads, or that the databases cannot store."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wholesum.database.infinite_dates import get_ticks

TICKS_PER_DAY = {"D": 1, "s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6}
# 0001-01-01 and 10000-01-01, in days since 1970. Arrow cannot format other years for PostgreSQL.
MIN_DAY, END_DAY = -719_162, 2_932_897
# The period, of about 584 years, with which a 64-bit count of nanoseconds overflows.
OVERFLOW_MICROSECONDS, OVERFLOW_NANOSECONDS = divmod(2**64, 1000)


def is_instant_type(data_type: pa.DataType) -> bool:
    """Return whether `data_type` is a date or a timestamp."""
    return bool(pa.types.is_date(data_type) or pa.types.is_timestamp(data_type))


def format_instants(array: pa.Array) -> list[str | None]:
    """Return the dates or timestamps of `array` in ISO 8601 notation, with all the digits of their unit."""
    return _format_ticks(array, *get_ticks(array), None)


class InstantColumn:
    """The physical column `leaf_index`, which has dates or timestamps. The constructor reads it once.

    `can_store` is false if it has nanoseconds, or a year outside 1 to 9999. `is_misread` is true if Arrow's INT96
    conversion to microseconds gives a wrong value.
    """

    def __init__(self, path: Path, leaf_index: int, is_int96: bool, batch_rows: int) -> None:
        self._path, self._leaf_index, self._is_int96, self._batch_rows = path, leaf_index, is_int96, batch_rows
        self.is_misread = self._has_nanoseconds = self._has_other_years = False
        for array, ticks, is_infinite, nanoseconds in self._iter_parts():
            ticks, unit = ticks[~is_infinite], _get_unit(array.type)
            self._has_nanoseconds |= bool((ticks % 1000 if unit == "ns" else nanoseconds).any())
            if unit != "ns":
                days = ticks // TICKS_PER_DAY[unit]
                self._has_other_years |= bool(((days < MIN_DAY) | (days >= END_DAY)).any())
        self.can_store = not (self._has_nanoseconds or self._has_other_years)

    def iter_texts(self) -> Iterator[str | None]:
        """Yield every value in ISO 8601 notation."""
        for array, ticks, is_infinite, nanoseconds in self._iter_parts():
            has_extra_digits = self._is_int96 and self._has_nanoseconds
            yield from _format_ticks(array, ticks, is_infinite, nanoseconds if has_extra_digits else None)

    def _iter_parts(self) -> Iterator[tuple[pa.Array, np.ndarray, np.ndarray, np.ndarray]]:
        """Yield each batch, its ticks, its mask of infinities and, for INT96, the nanoseconds that the ticks omit."""
        if not self._is_int96:
            yield from ((array, *get_ticks(array), np.zeros(0)) for array in self._iter_arrays("us"))
            return
        for coarse, fine in zip(self._iter_arrays("us"), self._iter_arrays("ns"), strict=True):
            ticks, is_infinite = get_ticks(coarse)
            # Both terms overflow alike, so the difference is exact.
            nanoseconds = get_ticks(fine)[0] - ticks * 1000
            # Before 1970, Arrow writes a negative time of day, which it reads as unsigned: one period too late. That
            # shows as nanoseconds in a year for which no writer has them.
            is_late = (nanoseconds != 0) & (abs(ticks) > OVERFLOW_MICROSECONDS // 2) & (ticks <= OVERFLOW_MICROSECONDS)
            self.is_misread |= bool(is_late.any())
            carry, nanoseconds = np.divmod(nanoseconds - is_late * OVERFLOW_NANOSECONDS, 1000)
            yield coarse, ticks + carry - is_late * OVERFLOW_MICROSECONDS, is_infinite, nanoseconds

    def _iter_arrays(self, int96_unit: str) -> Iterator[pa.Array]:
        with self._path.open("rb") as stream, pq.ParquetFile(stream, coerce_int96_timestamp_unit=int96_unit) as file:
            for batch in file.reader.iter_batches(self._batch_rows, range(file.num_row_groups), [self._leaf_index]):
                array = batch.column(0)
                while not is_instant_type(array.type):
                    if isinstance(array, pa.ExtensionArray):
                        array = array.storage
                    else:
                        array = array.flatten()[0] if pa.types.is_struct(array.type) else array.values
                yield array


def _get_unit(data_type: pa.DataType) -> str:
    return "D" if pa.types.is_date32(data_type) else getattr(data_type, "unit", "ms")


def _format_ticks(
    array: pa.Array, ticks: np.ndarray, is_infinite: np.ndarray, nanoseconds: np.ndarray | None
) -> list[str | None]:
    if not len(array):
        return []
    texts = np.datetime_as_string(np.where(is_infinite, 0, ticks).astype(f"datetime64[{_get_unit(array.type)}]"))
    if nanoseconds is not None:
        texts = np.char.add(texts, np.char.zfill(nanoseconds.astype(str), 3))
    texts = np.char.add(np.char.replace(texts, "T", " "), "Z" if getattr(array.type, "tz", None) else "")
    texts = np.where(is_infinite, np.where(ticks > 0, "infinity", "-infinity"), texts)
    is_null = array.is_null().to_pylist()
    return [None if is_null[index] else text for index, text in enumerate(texts.tolist())]

"""Scans a `RawTable` for personal data, infers its column types, and converts its rows."""

import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from wholesum.common.errors import WholesumError
from wholesum.database.schema import Table
from wholesum.database.text_parts import find_long_columns
from wholesum.files import text_arrays
from wholesum.files.inference.column_types import ColumnType
from wholesum.files.names import make_column_names, normalize_name
from wholesum.files.options import Options
from wholesum.files.raw_table import INCOMPLETE_EXPORT_HINT, Batch, RawTable, SkippedRows, check_column_count
from wholesum.files.skipped_cells import SkippedCells
from wholesum.files.spool import Spool
from wholesum.landing.resources import TableBatch
from wholesum.registry.model import CELLS_UNIT, ReconciliationResult
from wholesum.registry.pii import Scanner, redact_identifiers

SQL_TYPES = {
    pa.bool_(): "boolean",
    pa.int64(): "bigint",
    pa.float64(): "double precision",
    pa.date32(): "date",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
}


class _Column:
    def __init__(self) -> None:
        self.type = ColumnType()
        self.arrow_type = pa.string()
        self.has_values = self.has_trimmable_spaces = False
        self.nul_count = 0
        # The non-empty cells as read, and those that are left after NULs and spaces are removed.
        self.cell_count = self.value_count = 0
        self.has_empty_strings = False

    def add_array(self, array: pa.Array, options: Options) -> pa.Array:
        """Update the column's statistics, and return `array` with its text normalized."""
        self.arrow_type = array.type
        self.has_values |= array.null_count < len(array)
        cell_count = value_count = _count_values(array)
        if pa.types.is_string(array.type):
            array, nul_count = text_arrays.normalize_text(array)
            self.nul_count += nul_count
            if options.trim:
                array = text_arrays.trim_spaces(array)
            self.has_trimmable_spaces = self.has_trimmable_spaces or text_arrays.has_trimmable_spaces(array)
            self.type.add_array(array)
            value_count = _count_values(array) if nul_count or options.trim else cell_count
            self.has_empty_strings |= value_count < len(array) - array.null_count
        self.cell_count += cell_count
        self.value_count += value_count
        return array

    def count_missing_marks(self) -> int:
        """Return the number of non-empty cells that stand for no value: markers, and cells of only spaces or NULs."""
        return self.cell_count - self.value_count + self.type.null_marker_count + self.type.blank_count

    def get_sql_type(self, declared_type: str | None) -> str:
        if pa.types.is_decimal(self.arrow_type):
            return f"decimal({self.arrow_type.precision},{self.arrow_type.scale})"
        if not self.has_values and declared_type in SQL_TYPES.values():
            return str(declared_type)
        return self.type.converter.sql_type if self.type.converter else SQL_TYPES.get(self.arrow_type, "text")


class TypedTable:
    """Consumes `raw_table` into a spool under `temp_directory`, and types it as the table `relation`.

    `findings` is None if `options.no_scan` is set. `reconciliations` count the spooled rows and cells as landed.
    """

    def __init__(self, raw_table: RawTable, relation: tuple[str, str], options: Options, temp_directory: Path) -> None:
        scanner = None if options.no_scan else Scanner()
        self._spool = Spool(Path(tempfile.mkdtemp(dir=temp_directory)))
        self.skipped_cells = SkippedCells(relation, Path(tempfile.mkdtemp(dir=temp_directory)))
        self._columns = _spool_batches(raw_table, options, self._spool, self.skipped_cells, scanner)
        self._reader_warnings = raw_table.warnings
        self.labels = list(self._columns)
        self._names = dict(zip(self.labels, make_column_names(self.labels), strict=True))
        self._text_labels = _declare_text_columns(options, self._names)
        sql_types = {}
        for label, column in self._columns.items():
            declared_type = self._text_labels.get(label) or raw_table.declared_types.get(label)
            column.type.infer(label, partial(self._spool.iter_arrays, label), declared_type, options)
            if label not in self._text_labels:
                column.type.warnings += raw_table.column_warnings.get(label, ())
            sql_types[self._names[label]] = column.get_sql_type(declared_type)
        self.table = Table(*relation, sql_types)
        self.findings = scanner.findings() if scanner else None
        row_count, skipped_count = self._spool.row_count, raw_table.skipped_row_count
        expected = row_count + skipped_count if raw_table.input_row_count is None else raw_table.input_row_count
        self.reconciliations = [
            ReconciliationResult("rows", expected, row_count, skipped_count, raw_table.skipped_detail),
            self._reconcile_cells(raw_table.input_cell_count),
        ]
        # The text columns in which an empty string, and not only null, is an empty cell.
        self.empty_string_columns = {
            self._names[label]
            for label, column in self._columns.items()
            if column.has_empty_strings and not column.type.converter
        }

    def _reconcile_cells(self, input_cell_count: int | None) -> ReconciliationResult:
        cell_count = sum(column.cell_count for column in self._columns.values())
        mark_count = sum(column.count_missing_marks() for column in self._columns.values())
        counts = {"missing-value marks": mark_count, "in skipped rows": self.skipped_cells.cell_count}
        detail = "; ".join(f"{cause}: {count:,}" for cause, count in counts.items() if count) or None
        expected = cell_count if input_cell_count is None else input_cell_count
        return ReconciliationResult(CELLS_UNIT, expected, cell_count - mark_count, sum(counts.values()), detail)

    def list_warnings(self, hide_names: bool = False) -> list[str]:
        """Return the warnings. A column goes by its number if its label is personal data, or with `hide_names`."""
        warnings, with_markers, with_nuls, with_spaces = list(self._reader_warnings), [], [], []
        for number, (label, column) in enumerate(self._columns.items(), start=1):
            name = str(number) if hide_names or redact_identifiers(label) != label else self._names[label]
            warnings += [f"Column {name} {warning}" for warning in column.type.warnings]
            if column.type.null_marker_count:
                with_markers.append(f"{name} ({column.type.null_marker_count:,})")
            if column.nul_count:
                with_nuls.append(f"{name} ({column.nul_count:,})")
            if column.has_trimmable_spaces and not column.type.converter and label not in self._text_labels:
                with_spaces.append(name)
        templates = (
            (with_markers, "Missing-value markers, such as - or NULL, became null in {}. To keep them, use --text."),
            (with_nuls, "NUL characters were left out of {}."),
            (with_spaces, "No-break spaces, or spaces around values, were kept in {}. To remove them, use --trim."),
        )
        return warnings + [template.format(", ".join(names)) for names, template in templates if names]

    def iter_batches(self, exact_decimals: bool) -> Iterator[TableBatch]:
        """Yield the converted rows. It empties the spool, so call it once.

        Without `exact_decimals`, a decimal of up to 15 digits is a double, which is faster to write and to load. That
        is lossless only if the destination rounds it to the column's scale, as Wholesum's warehouse does.
        """
        long_columns: set[str] = set()

        def convert_batch(batch: pa.RecordBatch) -> pa.Table:
            arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
            converted = {
                self._names[label]: column.type.convert(
                    arrays.get(label) or pa.nulls(batch.num_rows, column.arrow_type), exact_decimals
                )
                for label, column in self._columns.items()
                if column.has_values
            }
            # A Parquet file with no column has no rows.
            converted = converted or {next(iter(self.table.columns)): pa.nulls(batch.num_rows, pa.string())}
            rows = pa.Table.from_arrays(list(converted.values()), list(converted))
            long_columns.update(find_long_columns(rows))
            return rows

        job_paths = self._spool.write_jobs(convert_batch)
        if not job_paths:
            yield TableBatch(self.table, [])
        for path in job_paths:
            yield TableBatch(self.table._replace(long_columns=frozenset(long_columns)), path)


def _count_values(array: pa.Array) -> int:
    if pa.types.is_string(array.type):
        return int(np.count_nonzero(text_arrays.has_text(array)))
    return len(array) - array.null_count


def _spool_batches(
    raw_table: RawTable, options: Options, spool: Spool, skipped_cells: SkippedCells, scanner: Scanner | None
) -> dict[str, _Column]:
    """Observe, scan and spool every batch. Returns the columns by label, in table order."""
    columns: dict[str, _Column] = {}

    def scan_and_spool(arrays: Batch) -> None:
        if scanner:
            scanner.presume_names(raw_table.presumed_name_labels)
            for label in arrays.keys() & raw_table.header_cells.keys():
                scanner.add_headers(label, raw_table.header_cells[label])
            scanner.scan_rows([item for item in arrays.items() if item[0] not in raw_table.unscanned_labels])
        spool.add(arrays)

    def store_skipped_rows(rows: SkippedRows) -> None:
        previous_scan.result()
        skipped_cells.add_rows(rows, scanner)

    def iter_consumed_arrays(label: str) -> Iterator[pa.Array]:
        previous_scan.result()
        return spool.iter_arrays(label)

    raw_table.store_skipped_rows, raw_table.iter_consumed_arrays = store_skipped_rows, iter_consumed_arrays

    # One batch is scanned while the next is read.
    with ThreadPoolExecutor(1) as pool:
        previous_scan = pool.submit(lambda: None)
        for batch in raw_table.batches:
            arrays = {
                label: columns.setdefault(label, _Column()).add_array(array, options) for label, array in batch.items()
            }
            check_column_count(len(columns))
            previous_scan.result()
            if arrays:
                previous_scan = pool.submit(scan_and_spool, arrays)
        previous_scan.result()
    columns = {label: _Column() for label in raw_table.labels} | columns
    check_column_count(len(columns))
    if not columns:
        raise WholesumError("EMPTY-FILE", "There is no table in it.", INCOMPLETE_EXPORT_HINT)
    if scanner:
        scanner.scan_names(chain(columns, *raw_table.header_cells.values()))
    return columns


def _declare_text_columns(options: Options, names: Mapping[str, str]) -> dict[str, str]:
    """Return the declared type "text" for the labels that `options.text_columns` selects."""
    if "*" in options.text_columns:
        return dict.fromkeys(names, "text")
    requested = {normalize_name(column, "") for column in options.text_columns}
    if unknown := requested - set(names.values()):
        raise WholesumError(
            "NO-SUCH-COLUMN", f"It has no column {', '.join(sorted(unknown))}, which --text names.", "Check the name."
        )
    return {label: "text" for label, name in names.items() if name in requested}

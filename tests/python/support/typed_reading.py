"""Reads a file as `files add` does, up to the converted rows, with no warehouse."""

from typing import NamedTuple

import pyarrow.parquet as pq

from wholesum.files.options import Options
from wholesum.files.readers.dispatch import list_table_names, open_reader
from wholesum.files.readers.formats import detect_content_type
from wholesum.files.typed_table import TypedTable


class ReadResult(NamedTuple):
    columns: dict
    sql_types: dict
    warnings: list


def read_typed_file(path, **options):
    """Return the only table in the file at `path`. `options` are fields of `Options`."""
    content_type, options = detect_content_type(path), Options(no_scan=True, **options)
    [part] = list_table_names(path, content_type, "t", ())
    with open_reader(path, content_type, part, options) as raw_table:
        table = TypedTable(raw_table, ("main", "t"), options, path.parent)
    for reconciliation in table.reconciliations:
        reconciliation.check()
    columns = {name: [] for name in table.table.columns}
    for batch in table.iter_batches(exact_decimals=True):
        if batch.rows and batch.table.name == "t":
            rows = pq.ParquetFile(batch.rows).read(use_threads=False)
            for name, values in columns.items():
                values += rows[name].to_pylist() if name in rows.column_names else [None] * rows.num_rows
    return ReadResult(columns, dict(table.table.columns), table.list_warnings())

"""Reads and types a file as `files add` does, with no warehouse."""

from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet

from support.files_inputs import write_file
from wholesum.files.options import Options
from wholesum.files.readers import formats
from wholesum.files.readers.dispatch import list_table_names, open_reader
from wholesum.files.typed_table import TypedTable


class ReadResult(NamedTuple):
    columns: dict
    rows: list
    warnings: str


def read_tables(path, temp_directory, sheets=(), **options):
    """Return the result for each table in the file at `path`, by table name."""
    content_type, results, read_options = formats.detect_content_type(path), {}, Options(**options)
    for part, name in list_table_names(path, content_type, "input", sheets, temp_directory).items():
        with open_reader(path, content_type, part, read_options, temp_directory) as raw_table:
            table = TypedTable(raw_table, ("main", name), read_options, temp_directory)
        for reconciliation in table.reconciliations:
            reconciliation.check()
        rows = [
            tuple(map(record.get, table.table.columns))
            for batch in table.iter_batches(exact_decimals=False)
            if isinstance(batch.rows, Path) and batch.table.name == name
            for record in pyarrow.parquet.ParquetFile(batch.rows).read().to_pylist()
        ]
        results[name] = ReadResult(dict(table.table.columns), rows, " ".join(table.list_warnings()))
    return results


def read_file(directory, content, name="input.csv", **options):
    """Write `content` to `directory`, and return the result for its only table."""
    [result] = read_tables(write_file(directory, name, content), directory, **options).values()
    return result

"""Moves the long text of a format 1 DuckDB file into storage tables. See `long_text`."""

import logging
import tempfile
from pathlib import Path

from wholesum.database import long_text
from wholesum.database.base import Database
from wholesum.database.ownership import read_owned_relations
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.schema import load_raw_tables

# Small row groups bound the memory of the export, which DuckDB buffers one row group at a time.
EXPORT_ROW_GROUP_ROWS = 2048


def migrate_long_text(database: Database, temp_directory: Path) -> None:
    """Convert each raw or dataset table that has long text. Its rows pass through `temp_directory`.

    The caller owns the transaction, and has recorded which relations the datasets own.
    """
    if database.target != "duckdb":
        return
    owned = {*read_owned_relations(database), *((table.schema, table.name) for table in load_raw_tables().values())}
    for schema, name in sorted(
        owned.intersection(database.fetch_all("select schema_name, table_name from duckdb_tables()"))
    ):
        if long_columns := long_text.find_unsplit_columns(database, schema, name):
            with tempfile.TemporaryDirectory(dir=temp_directory) as directory:
                _migrate_table(database, schema, name, long_columns, Path(directory, "rows.parquet"))


def _migrate_table(database: Database, schema: str, name: str, long_columns: set[str], path: Path) -> None:
    from wholesum.database.text_parts import is_valid_parquet

    relation = quote_identifier(schema, name)
    # Parquet rounds some types, such as hugeint. Scalars survive a cast to text and back; lists of text do not.
    outputs = [
        quote_identifier(column)
        if kind.endswith("]")
        else f"cast({quote_identifier(column)} as text) as {quote_identifier(column)}"
        for column, kind, *_ in database.fetch_all(f"describe select * from {relation}")
    ]
    database.execute(
        f"copy (select {', '.join(outputs)} from {relation}) to {quote_literal(path)}"
        f" (format parquet, compression uncompressed, row_group_size {EXPORT_ROW_GROUP_ROWS})"
    )
    if not is_valid_parquet(path):
        logging.getLogger("wholesum").warning(
            "DuckDB returns invalid UTF-8 from %s.%s. Run `wholesum rebuild` to restore it from the archive.",
            *(schema, name),
        )
        return
    long_text.convert_columns(database, schema, name, long_columns, copy_rows=False)
    long_text.insert_parquet(database, schema, name, path, long_columns)

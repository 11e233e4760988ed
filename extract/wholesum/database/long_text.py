"""Writes to tables that can contain long text. PostgreSQL needs none of this, and gets the plain statements.

DuckDB 0.8.1 gzips each string of 4,096 bytes or more by itself, writes it again at every checkpoint without freeing
the old copy, counts it as 256 kB against `memory_limit`, and can corrupt it on a second checkpoint. Its FSST
decompression also garbles some strings that are up to 30 bytes shorter. So when a value of `MIN_LONG_BYTES` first
arrives, the rows move to a storage table, where its column is a list of shorter parts. A view with the table's name
and columns joins the parts. Readers use that name; writers use this module.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wholesum.database.base import Database
from wholesum.database.duckdb_indexes import create_indexes, drop_indexes
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.table import RelationName, Table
from wholesum.database.text_splitting import BYTE_COUNT_COLUMN, MIN_LONG_BYTES, PART_BYTES, split_text

STORAGE_SCHEMA = "raw_long_text"
VECTOR_ROWS = 2048
ROW_GROUP_ROWS = 122_880
MAX_ROW_GROUP_BYTES = 16 << 20
# Twice the memory that a column of padding takes until its commit, so that padding never dominates a load.
ROW_GROUP_BYTES_PER_COLUMN = 2 << 20
_BYTE_COUNT = quote_identifier(BYTE_COUNT_COLUMN)


def list_storage_tables(database: Database) -> dict[RelationName, RelationName]:
    """Return the name of each storage table, by the name of its view."""
    if database.target != "duckdb":
        return {}
    tables = set(
        database.fetch_all(
            "select schema_name, table_name from duckdb_tables() where database_name = current_database()"
        )
    )
    names = (name.partition(".")[::2] for schema, name in tables if schema == STORAGE_SCHEMA)
    return {name: _get_storage_name(*name) for name in names if name not in tables}


def get_storage_table(database: Database, schema: str, name: str) -> RelationName:
    """Return the table that contains the rows of `schema.name`: its storage table, or itself."""
    return list_storage_tables(database).get((schema, name), (schema, name))


def get_storage_relation(database: Database, schema: str, name: str) -> str:
    """Return `get_storage_table`, quoted."""
    return quote_identifier(*get_storage_table(database, schema, name))


def drop_table(database: Database, schema: str, name: str) -> None:
    """Drop `schema.name` and its storage table, if they exist."""
    kind = "view" if (schema, name) in list_storage_tables(database) else "table"
    database.execute(f"drop {kind} if exists {quote_identifier(schema, name)}")
    if database.target == "duckdb":
        database.execute(f"drop table if exists {quote_identifier(*_get_storage_name(schema, name))}")


def delete_rows(database: Database, schema: str, name: str, condition: str) -> None:
    """Delete the rows that match the SQL `condition`, which may refer to any column."""
    relation, storage = quote_identifier(schema, name), get_storage_relation(database, schema, name)
    if storage != relation:
        rows = _build_select(*_read_columns(database, schema, name), storage, "rowid as _storage_rowid, ")
        condition = f"rowid in (select _storage_rowid from ({rows}) where {condition})"
    database.execute(f"delete from {storage} where {condition}")


def insert_rows(database: Database, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert a few rows with one statement. All have the keys of the first."""
    if not rows:
        return
    relation, columns, split_columns = table.relation, list(rows[0]), set[str]()
    if database.target == "duckdb":
        long_columns = {name for row in rows for name, value in row.items() if _is_long(value)}
        relation, split_columns = _prepare_insert(database, table.schema, table.name, long_columns)

    def format_row(row: Mapping[str, Any]) -> str:
        texts = {name: row[name].encode() for name in split_columns if row.get(name) is not None}
        values = [_format_parts(texts[name]) if name in texts else quote_literal(row[name]) for name in columns]
        return f"({', '.join(values + [str(sum(map(len, texts.values())))] * bool(split_columns))})"

    names = ", ".join(map(quote_identifier, columns + [BYTE_COUNT_COLUMN] * bool(split_columns)))
    database.execute(f"insert into {relation} ({names}) values {', '.join(map(format_row, rows))}")


def insert_parquet(database: Database, schema: str, name: str, path: Path, long_columns: Collection[str]) -> None:
    """Append a Parquet file to a DuckDB table that has a storage table, or needs one for `long_columns`."""
    from wholesum.database.text_parts import count_parquet_rows, split_parquet

    if not count_parquet_rows(path):
        return
    relation, split_columns = _prepare_insert(database, schema, name, long_columns)
    parts_path = path.with_suffix(".parts")
    try:
        split_parquet(path, parts_path, split_columns)
        database.insert_parquet(relation, parts_path)
    finally:
        parts_path.unlink(missing_ok=True)


@contextmanager
def alter_table(database: Database, schema: str, name: str) -> Iterator[str]:
    """Yield the quoted table on which to add columns to `schema.name`. Its indexes and its view are kept."""
    if database.target != "duckdb":
        yield quote_identifier(schema, name)
        return
    storage = get_storage_table(database, schema, name)
    split_columns = _read_columns(database, schema, name)[1] if storage != (schema, name) else None
    indexes = drop_indexes(database, *storage)
    yield quote_identifier(*storage)
    create_indexes(database, *storage, indexes)
    if split_columns:
        _create_view(database, schema, name, split_columns)


def convert_columns(
    database: Database, schema: str, name: str, long_columns: Collection[str], *, copy_rows: bool = True
) -> None:
    """Store `long_columns` of a DuckDB table as lists of parts, in addition to those that already are."""
    source, storage = get_storage_table(database, schema, name), _get_storage_name(schema, name)
    columns, split_columns = _read_columns(database, schema, name)
    new_columns = set(long_columns) - split_columns
    outputs = [_build_split(column) if column in new_columns else quote_identifier(column) for column in columns]
    sizes = [f"coalesce(strlen({quote_identifier(column)}), 0)" for column in sorted(new_columns)]
    sizes += [_BYTE_COUNT] * (source == storage)
    indexes = drop_indexes(database, *source)
    temporary = quote_identifier(STORAGE_SCHEMA, "converting")
    # The byte count must be column 0. In a join of two views, DuckDB 0.8.1 looks up the index of one view's filter
    # column in the other's table, and fails with an internal error if that has fewer columns.
    database.execute(
        f"create schema if not exists {STORAGE_SCHEMA}; create table {temporary} as"
        f" select {' + '.join(sizes)} as {_BYTE_COUNT}, {', '.join(outputs)} from {quote_identifier(*source)}"
        f" where {quote_literal(copy_rows)}"
    )
    drop_table(database, schema, name)
    database.execute(f"alter table {temporary} rename to {quote_identifier(storage[1])}")
    create_indexes(database, *storage, indexes, new_columns)
    _create_view(database, schema, name, split_columns | new_columns)


def find_unsplit_columns(database: Database, schema: str, name: str) -> set[str]:
    """Return the columns of a plain DuckDB table with committed long text, by its statistics. No row is read."""
    return {
        row[0]
        for row in database.fetch_all(
            f"select column_name from pragma_storage_info({quote_literal(quote_identifier(schema, name))})"
            " where segment_type = 'VARCHAR' and column_path not like '%,%'"
            rf" and try_cast(regexp_extract(stats, '(?s).*Max String Length: (\d+)', 1) as bigint) >= {MIN_LONG_BYTES}"
        )
    }


def measure_largest_vector(database: Database, storage: RelationName) -> int:
    """Return the bytes of long text that a scan of the storage table `storage` keeps in memory at once."""
    return database.fetch_scalar(
        f"select coalesce(max(bytes), 0) from (select sum({_BYTE_COUNT}) as bytes from {quote_identifier(*storage)}"
        f" group by rowid // {VECTOR_ROWS})"
    )


def _get_storage_name(schema: str, name: str) -> RelationName:
    """No schema that Wholesum fills has a dot in its name."""
    return STORAGE_SCHEMA, f"{schema}.{name}"


def _is_long(value: object) -> bool:
    return isinstance(value, str) and len(value.encode(errors="replace")) >= MIN_LONG_BYTES


def _format_parts(text: bytes) -> str:
    return f"[{', '.join(quote_literal(part.decode()) for part in split_text(text))}]"


def _build_split(column: str) -> str:
    """Quadratic in the length of a value, but a plain table has long values only if a user inserted them."""
    value, length = quote_identifier(column), PART_BYTES // 4
    return (
        f"case when strlen({value}) < {MIN_LONG_BYTES} then [{value}] when {value} is not null then list_transform("
        f'range(0, length({value}), {length}), "|start" -> substr({value}, "|start" + 1, {length})) end as {value}'
    )


def _read_types(database: Database, schema: str, name: str) -> dict[str, str]:
    rows = database.fetch_all(f"describe select * from {quote_identifier(schema, name)}")
    return {row[0]: row[1] for row in rows if row[0] != BYTE_COUNT_COLUMN}


def _read_columns(database: Database, schema: str, name: str) -> tuple[list[str], set[str]]:
    """Return the columns of `schema.name`, and those that are stored as parts."""
    types = _read_types(database, schema, name)
    stored_types = _read_types(database, *get_storage_table(database, schema, name))
    return list(types), {column for column in types if types[column] != stored_types[column]}


def _build_select(columns: Sequence[str], split_columns: Collection[str], storage: str, prefix: str = "") -> str:
    outputs = (
        f"list_aggr({quoted}, 'string_agg', '') as {quoted}" if column in split_columns else quoted
        for column, quoted in zip(columns, map(quote_identifier, columns), strict=True)
    )
    return f"select {prefix}{', '.join(outputs)} from {storage} where {_BYTE_COUNT} >= 0"


def _create_view(database: Database, schema: str, name: str, split_columns: Collection[str]) -> None:
    storage = _get_storage_name(schema, name)
    select = _build_select(list(_read_types(database, *storage)), split_columns, quote_identifier(*storage))
    database.execute(f"create or replace view {quote_identifier(schema, name)} as {select}")


def _prepare_insert(database: Database, schema: str, name: str, long_columns: Collection[str]) -> tuple[str, set[str]]:
    """Return the quoted DuckDB table to insert into, and its columns that take lists of parts."""
    if not long_columns and (schema, name) not in list_storage_tables(database):
        return quote_identifier(schema, name), set()
    columns, split_columns = _read_columns(database, schema, name)
    storage = quote_identifier(*_get_storage_name(schema, name))
    if not split_columns.issuperset(long_columns):
        convert_columns(database, schema, name, long_columns)
    _close_large_row_group(database, storage, len(columns))
    return storage, split_columns.union(long_columns)


def _close_large_row_group(database: Database, storage: str, column_count: int) -> None:
    """A checkpoint rewrites the whole last row group, which can be gigabytes of text, beside its old copy.

    Only an insert of `ROW_GROUP_ROWS` starts a new group, so that many null rows are inserted. They compress to
    constants, and the view filters them out.
    """
    byte_count = database.fetch_scalar(
        f"select coalesce(sum({_BYTE_COUNT}), 0) from {storage} where rowid > ("
        f"select greatest(max(rowid) filter (where {_BYTE_COUNT} is null), max(rowid) - {ROW_GROUP_ROWS}, -1)"
        f" from {storage})"
    )
    if byte_count >= max(MAX_ROW_GROUP_BYTES, column_count * ROW_GROUP_BYTES_PER_COLUMN):
        database.execute(f"insert into {storage} ({_BYTE_COUNT}) select null from range({ROW_GROUP_ROWS})")

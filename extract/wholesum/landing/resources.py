"""Builds the dlt sources of every domain. One source serves Wholesum's pipeline and a user's stock pipeline.

    def create_fire_source(paths: list[Path]) -> DltSource:
        def read_batches() -> Iterator[TableBatch]:
            for path in paths:  # Fetch and parse here: it runs once for each extraction.
                slices, buckets = parse_response(path)
                yield TableBatch(SLICES, slices)
                yield TableBatch(BUCKETS, buckets)

        return create_source("fire", [SLICES, BUCKETS], read_batches)

    run.extract(create_fire_source(paths))  # Batches stay Arrow or Parquet.
    dlt.pipeline(destination="duckdb").run(create_fire_source(paths).with_resources("buckets"))  # Rows.

- A batch is consumed before `read_batches` resumes. It may then delete a Parquet file, commit a checkpoint of the
  run, or fork workers. Under `run.extract`, a Parquet file must be on the file system of the run's temp directory.
- Columns that are known only after parsing: declare `Table(schema, name, {})`. The table of each batch has them.
- Tables that are known only after parsing: declare the root table. A batch of an undeclared table passes through
  the first resource, as dlt's own child tables do.
- A batch with no rows creates its table in the warehouse. Stock destinations create no table without a row.
- Export policy: `active_destination.get_active_destination()` gives the destination inside `read_batches`.
- `stock_rows` has the rules for names, types and values in stock destinations.

Importing this module does not import dlt.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from wholesum.common.errors import WholesumError
from wholesum.common.process_pool import disable_garbage_collection
from wholesum.database.schema import Table

if TYPE_CHECKING:
    import pyarrow as pa
    from dlt.extract.source import DltSource

Rows: TypeAlias = "pa.Table | Sequence[Mapping[str, Any]] | Path"


class TableBatch(NamedTuple):
    """Rows of `table`: an Arrow table, dicts, or the path of a Parquet file. Columns are matched by name."""

    table: Table
    rows: Rows


def create_source(name: str, tables: Sequence[Table], read_batches: Callable[[], Iterable[TableBatch]]) -> "DltSource":
    """Return a dlt source with one resource for each of `tables`, all fed by one call of `read_batches`.

    `name` is the name of the source and of its dlt schema: a snake_case constant, never derived from the input.
    """
    with disable_garbage_collection():
        from dlt.common.schema import Schema
        from dlt.extract.source import DltResource, DltSource

        from wholesum.landing import stock_rows
        from wholesum.landing.dlt_isolation import is_isolated, isolate_dlt

    table_names: dict[str, str] = {}
    for table in tables:
        stock_rows.assign_name(table_names, table.name)

    def generate_batches() -> Iterator[TableBatch]:
        try:
            yield from read_batches()
        except WholesumError as error:
            # dlt reports only the message of an error that it wraps.
            error.add_note(error.hint)
            raise

    def create_resource(table: Table) -> DltResource:
        def select_batch(batch: TableBatch, meta: Any = None) -> Iterator[Any]:
            owner_name = batch.table.name if batch.table.name in table_names else tables[0].name
            if owner_name == table.name:
                yield from [batch] if is_isolated() else stock_rows.generate_rows(batch, table_names)

        hints = DltResource.new_table_template(table_names[table.name], columns=stock_rows.list_static_hints(table))
        # A source exposes its resources as attributes.
        is_reserved = hasattr(DltSource, table.name) or table.name in ("name", "section", "_schema", "_resources")
        resource_name = f"{table.name}_table" if is_reserved else table.name
        return DltResource.from_data(select_batch, resource_name, name, hints, depends_on=parser)

    with isolate_dlt():
        parser = DltResource.from_data(generate_batches, f"_{name}_batches", name, selected=False)
        return DltSource(name, name, Schema(name), [create_resource(table) for table in tables])

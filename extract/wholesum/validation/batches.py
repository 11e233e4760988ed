"""Builds the pandas batches that Great Expectations validates. Its SQL engine does not work with DuckDB."""

import json
from collections.abc import Sequence
from typing import Any

import pandas

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier
from wholesum.validation.aggregates import AGGREGATE_COLUMNS
from wholesum.validation.records import Row

MAX_BATCH_CELLS = 20_000_000


def build_aggregate_batch(name: str, rows: list[Row]) -> pandas.DataFrame:
    """Return the `rows` of the aggregate `name`."""
    return pandas.DataFrame.from_records(rows, columns=AGGREGATE_COLUMNS[name])


def fetch_query_batch(database: Database, query: str, configurations: Sequence[Any]) -> pandas.DataFrame:
    """Return the columns of `query` that `configurations` name, either by name or as `column N`."""
    subquery = f"({query.strip().rstrip(';')}\n) as batch"
    names, empty_rows = database.stream(f"select * from {subquery} limit 0")
    list(empty_rows)
    arguments = json.dumps([entry.kwargs for entry in configurations], ensure_ascii=False, default=str)
    needs_all = "column_index" in arguments or any("table_column" in entry.expectation_type for entry in configurations)
    # A substring match also finds the columns of a row_condition.
    columns = {name: name for name in names if needs_all or json.dumps(name, ensure_ascii=False)[1:-1] in arguments}
    for number, name in enumerate(names, start=1):
        if f'"column {number}"' in arguments:
            columns.setdefault(f"column {number}", name)
    columns = columns or {names[0]: names[0]}
    if (cell_count := database.fetch_scalar(f"select count(*) from {subquery}") * len(columns)) > MAX_BATCH_CELLS:
        raise WholesumError(
            "TOO-LARGE",
            f"A batch of expectations needs {cell_count:,} cells; the limit is {MAX_BATCH_CELLS:,}.",
            "Give them a `query` in `meta` that aggregates or filters the table.",
        )
    rows = database.fetch_all(f"select {', '.join(map(quote_identifier, columns.values()))} from {subquery}")
    return pandas.DataFrame.from_records(rows, columns=list(columns), coerce_float=True)

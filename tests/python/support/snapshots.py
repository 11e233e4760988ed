"""The published rows, in a form that compares across runs and across databases."""

import json
import re
from datetime import datetime
from decimal import Decimal

from wholesum.database.base import connect_database
from wholesum.database.quoting import quote_identifier

UNPUBLISHED = re.compile("raw_.*|staging|intermediate|information_schema|pg_catalog")
RANDOM_ID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


def read_published_tables(warehouse, same_ids=True, also=()):
    """Return the sorted rows of every published table and view, and of the schemas `also`, without the times of runs.

    Datasets get random ids, so warehouses with journals of their own are compared with `same_ids=False`.
    """
    tables = {}
    with warehouse.activate() as home, connect_database(home) as database, database.transaction():
        for schema, name in sorted(database.list_relations()):
            if schema in also or not UNPUBLISHED.fullmatch(schema):
                rows = (
                    _serialize_row(row)
                    for row in database.fetch_records(f"select * from {quote_identifier(schema, name)}")
                )
                tables[f"{schema}.{name}"] = sorted(row if same_ids else RANDOM_ID.sub("id", row) for row in rows)
    return tables


def read_release_1_tables(warehouse):
    """Return the published tables without the reconciliations of cells, which a replay adds to release 1's files."""
    return {
        name: [row for row in rows if '"unit": "cells"' not in row]
        for name, rows in read_published_tables(warehouse).items()
    }


def list_differences(first, second):
    """Return, by table, the row counts and a few rows that only one side has."""
    differences = {}
    for table in sorted(first.keys() | second.keys()):
        if (left := first.get(table)) != (right := second.get(table)):
            unmatched = [
                sorted(set(rows or ()) - set(other or ()))[:2] for rows, other in ((left, right), (right, left))
            ]
            differences[table] = (left and len(left), right and len(right), *unmatched)
    return differences


def _serialize_row(row):
    kept = {name: _normalize_value(name, value) for name, value in row.items() if not _is_run_time(name, value)}
    return json.dumps(kept, default=str, sort_keys=True)


def _is_run_time(name, value):
    return name.endswith("_at") and isinstance(value, datetime)


def _normalize_value(name, value):
    if isinstance(value, Decimal):
        return str(value.normalize())
    # The databases format JSON differently, and psycopg2 parses its own JSON types.
    if isinstance(value, str) and (name.endswith(("json", "metrics")) or value[:1] in "[{"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value

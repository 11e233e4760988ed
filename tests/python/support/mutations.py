"""Finds the tables behind everything that a warehouse publishes, and damages one row of a table."""

import re

from support.snapshots import UNPUBLISHED
from wholesum.common.errors import WholesumError
from wholesum.database.quoting import quote_identifier
from wholesum.database.text_splitting import BYTE_COUNT_COLUMN
from wholesum.registry.store import read_table

MUTATION_KINDS = ("delete", "duplicate", "change")
# By the start of a type's name: an expression that differs from the column, and a value for a new row.
VALUE_SQL = {
    "varchar[]": ("['mutated']", "['mutated']"),
    "array": ("array['mutated']", "array['mutated']"),
    "text": ("{} || '~'", "'{}'"),
    "json": ("'[\"mutated\"]'", "'{}'"),
    "boolean": ("not {}", "true"),
    "date": ("date '1901-02-03'", "date '1901-02-03'"),
    "timestamp": ("timestamp '1901-02-03'", "timestamp '1901-02-03'"),
    "": ("{} + 1", "1"),
}
# The time of a build is not derived from any input. Damage to the others makes status stop at BEHIND or
# JOURNAL-BEHIND, which would hide the other mutations of a round.
RUN_CONDITION = (
    "journal_seq < (select max(journal_seq) from raw_landing.runs)"
    # The runs of a purged dataset are redacted, and not compared.
    " and payload_json not like '%purged%'"
)
EXCLUDED_COLUMNS = re.compile(r".*\.checked_at|raw_landing\.runs\.(run_id|journal_seq|status|kind)|.*\.\|long_bytes")


def list_published_tables(database):
    """Return every published table, and for a published view the tables that it reads."""
    relations = database.list_relations()
    sql = "select schemaname, viewname, definition from pg_views"
    views = {(schema, name): re.sub('"|--.*', "", definition) for schema, name, definition in database.fetch_all(sql)}
    pending, visited = [relation for relation in relations if not UNPUBLISHED.fullmatch(relation[0])], set()
    while pending:
        visited.add(relation := pending.pop())
        if definition := views.get(relation):
            pending += [
                other for other in relations - visited if re.search(rf"\b{re.escape('.'.join(other))}\b", definition)
            ]
    return sorted(visited - views.keys())


def apply_mutation(database, table, kind, rng):
    """Apply one mutation of `kind`, or of another kind if a constraint rejects it. An empty table gets a row."""
    for statement in _list_statements(database, table, kind, rng):
        try:
            database.execute(statement)
        except WholesumError:
            continue
        return statement
    raise AssertionError(f"Every mutation of {table} was rejected.")


def _get_value_sql(sql_type):
    return next(sql for prefix, sql in VALUE_SQL.items() if sql_type.startswith(prefix))


def _list_statements(database, table, kind, rng):
    relation, columns = quote_identifier(*table), read_table(database, *table).columns
    row_id = "rowid" if database.target == "duckdb" else "ctid"
    condition = RUN_CONDITION if table == ("raw_landing", "runs") else "true"
    if BYTE_COUNT_COLUMN in columns:
        condition += f" and {quote_identifier(BYTE_COUNT_COLUMN)} is not null"
    rows = database.fetch_records(f"select {row_id} as _row_id, * from {relation} where {condition} order by 1")
    if not rows:
        sql = "select column_name from information_schema.columns where is_nullable = 'NO'"
        required = database.fetch_all(f"{sql} and table_schema = ? and table_name = ?", *table)
        names = [row[0] for row in required] or list(columns)
        values = ", ".join(_get_value_sql(columns[name])[1] for name in names)
        return [f"insert into {relation} ({', '.join(map(quote_identifier, names))}) values ({values})"]
    row = rng.choice(rows)
    where = f"where {row_id} = '{row['_row_id']}'"
    names = [name for name in columns if row[name] is not None]
    statements = {
        "delete": [f"delete from {relation} {where}"],
        "duplicate": [f"insert into {relation} select * from {relation} {where}"],
        "change": [
            f"update {relation} set {quote_identifier(name)} ="
            f" {_get_value_sql(columns[name])[0].format(quote_identifier(name))} {where}"
            for name in rng.sample(names, len(names))
            if not EXCLUDED_COLUMNS.fullmatch(".".join([*table, name]))
        ],
    }
    return statements[kind] + statements["delete"]

"""No command changes a table, view, grant, index, snapshot or incremental model of the user's."""

import pytest

from support.json_fields import COMMAND_LINES, CommandRunner
from support.stored_homes import restore_home

# `test_json_fields` fails for a command that COMMAND_LINES lacks, and each that is not listed here is run below.
READING_COMMANDS = {
    *("status", "query", "report", "serve", "init", "json export", "json describe package"),
    *("law show", "law history", "law diff", "law search", "law export", "law gaps"),
    *("fire data", "fire coverage", "fire runs", "fire inspect", "files list", "files show"),
}
# These report the gap or the unmapped label that CommandRunner creates.
COMMANDS_WITH_ERRORS = {"law backfill", "fire import"}
JSON_INGEST = "json ingest-and-wrap --name tours --artifact-dir {directory} --input {directory}"
# By case name. They run first, while the fire gate is open.
WRITING_OPTIONS = {
    "build: all": "build",
    "build: full refresh": "build --full-refresh",
    "files add: replace": "files add {directory}/same_columns.csv --name stock --replace",
    "files add: replace with a new column": "files add {directory}/new_column.csv --name stock --replace",
    "json ingest: append": f"{JSON_INGEST}/appended.json --append",
    "json ingest: replace": f"{JSON_INGEST}/replacement.json --replace",
    "files remove: purge": "files remove spare --purge",
}
CASES = WRITING_OPTIONS | {
    name: line for name, line in COMMAND_LINES.items() if name.partition(":")[0] not in READING_COMMANDS
}
INPUT_FILES = {
    "stock.csv": "item,price\ntea,10\n",
    "same_columns.csv": "item,price\ntea,20\n",
    "new_column.csv": "item,price,unit\ntea,30,kg\n",
    "spare.json": '[{"part": 1, "sizes": [1]}]',
    "tours.json": '[{"ride": 900, "stops": ["Pier"]}]',
    "appended.json": '[{"ride": 901, "colour": "red", "bells": [1]}]',
    "replacement.json": '[{"ride": 902, "weight": 1.5}]',
}
PROJECT_FILES = {
    "snapshots/target_history.sql": """
        {% snapshot target_history %}
        {{ config(target_schema='mine', unique_key='year', strategy='check', check_cols='all') }}
        select * from mine.targets
        {% endsnapshot %}
    """,
    "models/build_log.sql": """
        {{ config(materialized='incremental', schema='mine', full_refresh=false) }}
        select cast('first' as text) as note, count(*) as fact_count from {{ ref('fact_yearly') }}
        {% if is_incremental() %} having false {% endif %}
    """,
    "models/target_count.sql": "{{ config(materialized='table', schema='mine') }} select count(*) from mine.targets",
}
# Wholesum's relations on which the user has a view and a grant, each with a column for it.
SHARED_TABLES = {
    "fire_data.fact_yearly": "year",
    "law.ig_node_interval": "valid_from",
    "main.stock": "item",
    "tours_src.tours": "_id",
}
SHARED_VIEWS = {"audit.reconciliation": "status", "app.data_sources": "id", "tours_view.tours": "_id"}
USER_TABLES = ["mine.targets", "main.my_notes", "tours_src.my_notes", "spare_src.my_notes", "law.my_notes"]
CATALOG_SQL = {
    "duckdb": [
        "select schema_name, index_name, table_name from duckdb_indexes() where index_name like 'my%' order by 1, 2",
        "select schema_name, view_name from duckdb_views() where view_name like 'my%' order by 1, 2",
    ],
    "postgres": [
        "select indexdef from pg_indexes where indexname like 'my%' order by 1",
        "select schemaname, viewname, definition from pg_views where viewname like 'my%' order by 1, 2",
        "select table_schema, table_name, privilege_type from information_schema.table_privileges"
        " where grantee = 'pg_monitor' order by 1, 2, 3",
    ],
}


def create_user_objects(warehouse):
    warehouse.execute("create schema mine")
    for number, table in enumerate(USER_TABLES):
        warehouse.execute(f"create table {table} as select 2020 as year, 1 as amount")
        warehouse.execute(f"create index my_index_{number} on {table} (year)")
    warehouse.execute("create view spare_src.my_view as select * from spare_src.my_notes")
    for number, (relation, column) in enumerate((SHARED_TABLES | SHARED_VIEWS).items()):
        warehouse.execute(f"create view mine.my_view_{number} as select {column} from {relation}")
        if relation in SHARED_TABLES:
            warehouse.execute(f"create index my_shared_index_{number} on {relation} ({column})")
    for name, sql in PROJECT_FILES.items():
        (warehouse.project / name).parent.mkdir(exist_ok=True)
        (warehouse.project / name).write_text(sql)
    warehouse.run("build", "--select", "target_history", "build_log", "target_count")
    warehouse.execute("update mine.targets set amount = 2; insert into mine.build_log values ('second', 0)")
    warehouse.run("build", "--select", "target_history")
    if warehouse.target == "postgres":
        relations = [*SHARED_TABLES, *SHARED_VIEWS, *USER_TABLES, "mine.build_log", "mine.target_history"]
        warehouse.execute(f"grant select on {', '.join(relations)} to pg_monitor")


def read_user_objects(warehouse):
    state = {sql: warehouse.fetch_all(sql) for sql in CATALOG_SQL[warehouse.target]}
    for relation in [*USER_TABLES, "spare_src.my_view", "mine.target_history", "mine.build_log", "mine.target_count"]:
        state[relation] = sorted(warehouse.fetch_all(f"select * from {relation}"), key=str)
    for number, relation in enumerate(SHARED_TABLES | SHARED_VIEWS):
        counts_sql = f"select (select count(*) from mine.my_view_{number}) = (select count(*) from {relation})"
        state[f"view on {relation}"] = warehouse.fetch_scalar(counts_sql)
    return state


@pytest.fixture
def runner(make_warehouse, target, tmp_path_factory, postgres):
    warehouse, directory = make_warehouse(target, "user-objects"), tmp_path_factory.mktemp("inputs")
    restore_home(warehouse, "format_1_project")
    for name, text in INPUT_FILES.items():
        (directory / name).write_text(text)
    with CommandRunner(warehouse, directory, postgres) as runner:
        warehouse.run("files", "add", directory / "stock.csv")
        for name in ("spare", "tours"):
            warehouse.run("json", "ingest-and-wrap", "--input", directory / f"{name}.json", "--artifact-dir", directory)
        create_user_objects(warehouse)
        yield runner


@pytest.mark.long
def test_no_writing_command_changes_the_user_objects(runner, monkeypatch):
    expected = read_user_objects(runner.warehouse)
    assert all(expected.values())
    assert len(expected["mine.target_history"]) == len(expected["mine.build_log"]) == 2
    # The commands depend on their order.
    for name, command_line in CASES.items():
        monkeypatch.setitem(COMMAND_LINES, name, command_line)
        errors = runner.run_case(name)["errors"]
        assert read_user_objects(runner.warehouse) == expected, name
        assert not errors or name in COMMANDS_WITH_ERRORS, (name, errors)

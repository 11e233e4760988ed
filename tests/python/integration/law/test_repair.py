"""`dbt test` finds damage to the published law tables, and a plain build repairs it and follows edited SQL."""

import copy
from contextlib import ExitStack, closing, contextmanager

import pytest

from support import snapshots
from support.law_acts import REPEALED, Act, write_export
from wholesum.common.errors import WholesumError
from wholesum.database.base import connect_database

pytestmark = pytest.mark.long

CHECKSUM_TEST = "law_tables_match_checksums"
BY_BUILD_TABLES = ("ig_node_interval", "ig_metadata_delta", "citations", "amendments")
CHANGED_VALUES = {
    "ig_run.status": "'failed'",
    "ig_node_interval.status": "case status when 'repealed' then 'in_force' else 'repealed' end",
    "ig_missing_interval_meta.complete": "1 - complete",
    "ig_node_interval.valid_from": "valid_from - 1",
    "ig_missing_interval.missing_from": "missing_from - 1",
}
CHANGED_VALUES_BY_TYPE = {
    "date": "coalesce({0} + 1, date '2999-01-01')",
    "timestamp": "{0} + interval '1 second'",
    "integer": "coalesce({0}, 0) + 1",
    "bigint": "{0} + 1",
    "boolean": "not {0}",
    "numeric": "{0} + 1",
    "decimal": "{0} + 1",
    "varchar[]": "list_append({0}, ' ')",
    "varchar": "coalesce({0}, '') || ' '",
    "text": "coalesce({0}, '') || ' '",
}


def make_act(number):
    act = Act(number).add_version(
        "2001-03-01", {"1": f"Vedi {Act(9).format_link('la legge')}.", "2": "Due.", "3": "Tre."}
    )
    return act.amend("2005-06-01", {"2": "Secondo."}, by=Act(9, "2005-05-10")).amend("2010-01-01", {"3": REPEALED})


ACTS = [make_act(number) for number in (1, 2, 3)]


def load_acts(warehouse):
    """Give every published law table some rows."""
    directory = warehouse.project.parent
    blanked = {ACTS[0].get_member_name(0): ACTS[0].to_akn(0).replace(b"<content><p>Due.</p></content>", b"<content/>")}
    export = write_export(
        directory / "a.zip", ACTS[0].make_members(), ACTS[1].make_members(0, 2), ACTS[2].make_members()
    )
    warehouse.run("law", "ingest", export, write_export(directory / "b.zip", blanked))


@pytest.fixture
def warehouse(make_warehouse, target):
    return make_warehouse(target, template=load_acts)


def list_tables(warehouse):
    rows = warehouse.fetch_all(
        "select table_schema || '.' || table_name from information_schema.tables where table_type = 'BASE TABLE'"
        " and (table_schema = 'law' or table_schema = 'audit' and table_name like 'law%'"
        " or table_name = 'int_law__wordings') order by 1"
    )
    assert len(rows) == 17
    return [table for table, in rows]


def match_one_row(warehouse, table):
    row_id = "rowid" if warehouse.target == "duckdb" else "ctid"
    return f"{row_id} = (select min({row_id}) from {table})"


def list_mutations(warehouse, table):
    """A deletion, a duplication, and a change to each column."""
    one_row, name = match_one_row(warehouse, table), table.split(".")[1]
    mutations = [f"delete from {table} where {one_row}", f"insert into {table} select * from {table} where {one_row}"]
    for column, data_type in warehouse.fetch_all(
        "select column_name, lower(data_type) from information_schema.columns"
        " where table_schema || '.' || table_name = ? order by ordinal_position",
        table,
    ):
        template = next(value for prefix, value in CHANGED_VALUES_BY_TYPE.items() if data_type.startswith(prefix))
        value = CHANGED_VALUES.get(f"{name}.{column}", template.format(f'"{column}"'))
        mutations.append(f'update {table} set "{column}" = {value} where {one_row}')
    return mutations


def read_law_tables(warehouse):
    return {name: rows for name, rows in snapshots.read_published_tables(warehouse).items() if "law" in name}


def run_tests(warehouse, *selection):
    results = warehouse.run_dbt("test", "--select", *selection).result
    return {result.node.name: result for result in results if hasattr(result, "node")}


def build_law(warehouse, *options):
    outcome = warehouse.run_dbt("build", "--select", "tag:law", *options)
    assert outcome.success, [result.message for result in outcome.result if result.status in ("error", "fail")]


def read_invocation_ids(warehouse):
    rows = warehouse.fetch_all(
        "select model_name, build_id, invocation_id from intermediate.int_law__checksums where build_id != ''"
    )
    return {(model_name, build_id): invocation_id for model_name, build_id, invocation_id in rows}


@contextmanager
def edit_project(warehouse, *edits):
    """Each edit is a file name, a text in that file, and its replacement."""
    originals = {}
    for name, old, new in edits:
        [path] = warehouse.project.glob(f"m*/**/{name}")
        originals.setdefault(path, text := path.read_text())
        assert old in text, name
        path.write_text(text.replace(old, new))
    try:
        yield
    finally:
        for path, text in originals.items():
            path.write_text(text)


def test_the_checksum_test_finds_each_mutation_of_each_table(warehouse):
    result = run_tests(warehouse, CHECKSUM_TEST)[CHECKSUM_TEST]
    assert result.status == "pass"
    mutations = [(table, sql) for table in list_tables(warehouse) for sql in list_mutations(warehouse, table)]
    branches = result.node.compiled_code.split("union all")
    with warehouse.activate() as home, connect_database(home, write=True) as database:
        for table, mutation in mutations:
            [branch] = [sql for sql in branches if f"'{table.split('.')[1]}' as model_name" in sql]
            with pytest.raises(InterruptedError), database.transaction():
                database.execute(mutation)
                assert database.fetch_all(branch), mutation
                raise InterruptedError("Rolls the mutation back.")


def test_a_deleted_article_fails_dbt_test_and_only_its_act_is_computed_again(warehouse):
    expected, invocation_ids = read_law_tables(warehouse), read_invocation_ids(warehouse)
    build_id = warehouse.fetch_scalar("select min(build_id) from law.ig_act_build")
    warehouse.execute("delete from law.ig_node_interval where node_id = 'art_1' and build_id = ?", build_id)
    results = run_tests(warehouse, "ig_node_interval")
    failed = {name for name, result in results.items() if result.status != "pass"}
    assert failed == {CHECKSUM_TEST, "law_intervals_match_node_counts"}

    build_law(warehouse)
    assert read_law_tables(warehouse) == expected
    recomputed = {key for key, _ in read_invocation_ids(warehouse).items() - invocation_ids.items()}
    assert recomputed == {(model_name, build_id) for model_name in ("ig_node_interval", "citations", "amendments")}


@pytest.mark.parametrize("mutation_index", [0, 1, 2, -1], ids=["delete", "duplicate", "first_column", "last_column"])
def test_a_plain_build_repairs_every_table(warehouse, mutation_index):
    expected = read_law_tables(warehouse)
    for table in [*list_tables(warehouse), "intermediate.int_law__segments"]:
        warehouse.execute(list_mutations(warehouse, table)[mutation_index])
    if mutation_index == -1:
        # A build hashes long text only after this test has failed.
        assert run_tests(warehouse, CHECKSUM_TEST)[CHECKSUM_TEST].status == "fail"
    build_law(warehouse)
    assert snapshots.list_differences(read_law_tables(warehouse), expected) == {}


def test_a_database_without_checksums_is_computed_again(warehouse):
    """Release 1 recorded none, so nothing shows that its rows are complete."""
    expected = read_law_tables(warehouse)
    warehouse.execute("drop table intermediate.int_law__checksums; delete from law.citations")
    warehouse.execute("update law.ig_node_interval set observations_json = '[]'")
    build_law(warehouse)
    assert read_law_tables(warehouse) == expected


def test_edited_sql_takes_effect_and_equals_a_full_refresh(warehouse):
    original = read_law_tables(warehouse)
    warehouse.execute("create view analyst_view as select node_id from law.ig_node_interval")
    with edit_project(
        warehouse,
        ("ig_missing_interval.sql", "    gaps.detail", "    upper(gaps.detail) as detail"),
        ("stg_normattiva__amending_acts.sql", "    urn,", "    upper(urn) as urn,"),
        ("stg_normattiva__snapshots.sql", "    title,", "    'Edited' as title,"),
        ("citations.sql", "links.link ->> 'text' as cited_as", "'edited' as cited_as,\n    1 as added_column"),
        ("_law__derived.yml", "carry the link.}", "carry the link.}\n      - {name: added_column, data_type: integer}"),
    ):
        build_law(warehouse)
        assert warehouse.fetch_all("select distinct cited_as, added_column from law.citations") == [("edited", 1)]
        assert warehouse.fetch_scalar("select detail from law.ig_missing_interval").isupper()
        assert warehouse.fetch_scalar("select min(amending_urn) from law.amendments").isupper()
        assert all(
            '"title":"Edited"' in delta for delta, in warehouse.fetch_all("select set_json from law.ig_metadata_delta")
        )
        incremental = read_law_tables(warehouse)
        build_law(warehouse, "--full-refresh")
        assert read_law_tables(warehouse) == incremental
    with edit_project(warehouse, ("ig_act.sql", "urn as urn_nir", "upper(urn) as urn_nir")):
        assert warehouse.run_dbt("run", "--select", "tag:law").success
        assert warehouse.fetch_scalar("select max(urn_nir) from law.amendments").isupper()
    # The macro changes every id, and with them the build ids.
    with edit_project(warehouse, ("ids.sql", "1, 20", "1, 19")):
        build_law(warehouse)
        assert warehouse.fetch_all("select distinct length(interval_id) from law.ig_node_interval") == [(19,)]
    build_law(warehouse)
    assert read_law_tables(warehouse) == original
    assert warehouse.fetch_scalar("select count(*) from analyst_view") == len(original["law.ig_node_interval"])


def test_compiled_sql_runs_by_itself(warehouse):
    results = warehouse.run_dbt("compile", "--select", *BY_BUILD_TABLES).result
    compiled = {result.node.name: result.node.compiled_code for result in results}
    for name in BY_BUILD_TABLES:
        assert (
            len(warehouse.fetch_all(compiled[name])) == warehouse.fetch_scalar(f"select count(*) from law.{name}") > 0
        )


def test_a_damaged_build_does_not_block_its_replacement(warehouse, tmp_path):
    build_id = warehouse.fetch_scalar(
        "select build_id from law.ig_act_build join law.ig_act using (act_id) where urn_nir = ?", ACTS[2].urn
    )
    for table in list_tables(warehouse):
        if table.endswith((*BY_BUILD_TABLES, "ig_content_blob", "int_law__wordings")):
            warehouse.execute(f"insert into {table} select * from {table} where build_id = ?", build_id)
    invocation_ids = read_invocation_ids(warehouse)
    amended = copy.deepcopy(ACTS[2]).amend("2012-01-01", {"2": "Ultimo."})
    # The known versions in the export make no other build stale.
    warehouse.run("law", "ingest", write_export(tmp_path / "next.zip", amended.make_members(), ACTS[0].make_members()))
    assert warehouse.fetch_scalar("select count(*) from law.ig_node_interval where build_id = ?", build_id) == 0
    assert {key[1] for key, _ in invocation_ids.items() - read_invocation_ids(warehouse).items()} == {build_id}


def test_a_unique_index_blocks_neither_a_repair_nor_a_new_version(warehouse, tmp_path):
    """An older transaction is open, as that of another dbt thread can be. DuckDB then retains deleted keys."""
    expected = read_law_tables(warehouse)
    warehouse.execute(
        "create unique index interval_index on law.ig_node_interval (build_id, node_id, valid_from);"
        " create unique index amendment_index on law.amendments (urn_nir, node_id, effective_date);"
        " create view analyst_view as select * from law.amendments"
    )
    warehouse.execute("delete from law.ig_node_interval where node_id = 'art_1'")
    with warehouse.activate() as home, connect_database(home, write=True) as database, ExitStack() as stack:
        if warehouse.target == "duckdb":
            stack.enter_context(closing(database.native.cursor())).execute("begin; select count(*) from law.ig_run")
        results = warehouse.run_dbt("run", "--select", "ig_node_interval", "citations", "amendments").result
    assert [result.message for result in results if result.status != "success"] == []
    assert read_law_tables(warehouse) == expected

    amended = copy.deepcopy(ACTS[2]).amend("2012-01-01", {"2": "Ultimo."})
    warehouse.run("law", "ingest", write_export(tmp_path / "next.zip", amended.make_members(3)))
    assert warehouse.fetch_scalar("select count(*) from analyst_view") == len(expected["law.amendments"]) + 1
    for table in ("ig_node_interval", "amendments"):
        with pytest.raises(WholesumError, match="(?i)duplicate key"):
            warehouse.execute(f"insert into law.{table} select * from law.{table}")

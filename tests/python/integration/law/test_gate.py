"""Every invariant fails on invalid rows, and readers never get a partial act."""

import pytest

from support.law_acts import Act, write_export
from support.law_tables import read_intervals, read_published_rows
from wholesum.common.errors import WholesumError

ACTS = [
    Act(n).add_version("2001-03-01", {"1": "Uno.", "2": "Due."}).amend("2005-06-01", {"1": "Primo."}) for n in (1, 2, 3)
]
ACTS[2].amend("2009-01-01", {"1": "Terzo."})
pytestmark = pytest.mark.long

AUDIT = ["law_reconciliation", "reconciliation", "violations"]


def load_acts(warehouse):
    """Publish the first versions, and load the later ones without a build."""
    directory = warehouse.project.parent
    lone = Act(4).add_version("2001-03-01", {"1": "Uno."}).amend("2005-06-01", {}).make_members(1)
    warehouse.run("law", "ingest", write_export(directory / "a.zip", lone, *(act.make_members(0) for act in ACTS)))
    later = write_export(directory / "b.zip", *(act.make_members(1) for act in ACTS), ACTS[2].make_members(2))
    warehouse.run("law", "ingest", later, "--no-build")


@pytest.fixture
def warehouse(make_warehouse, target):
    return make_warehouse(target, template=load_acts)


def test_an_empty_warehouse_builds(make_warehouse, target):
    assert make_warehouse(target).run_dbt("build", "--select", "tag:law").success


def list_failed_nodes(result):
    return {node.node.name for node in result.result if node.status in ("error", "fail") and hasattr(node, "node")}


def test_broken_raw_rows_block_publication_until_they_are_fixed(warehouse):
    before = read_published_rows(warehouse)
    batch = [
        warehouse.fetch_scalar("select max(batch_id) from raw_normattiva.snapshots where urn = ?", act.urn)
        for act in ACTS
    ]
    warehouse.execute(
        "create table raw_normattiva.texts_kept as select * from raw_normattiva.node_texts;"
        " create table raw_normattiva.spans_kept as select * from raw_normattiva.node_spans;"
        f" delete from raw_normattiva.node_texts where batch_id = {batch[0]} and text_number = 2;"
        f" update raw_normattiva.node_spans set checksum = 7 where batch_id = {batch[1]} and node_id = 'art_1';"
        " update raw_normattiva.node_spans set last_ordinal = 2"
        f" where batch_id = {batch[2]} and node_id = 'art_1'"
    )
    errors = warehouse.run("law", "ingest", "--json", status=1).json["errors"]
    assert {
        (ACTS[0].urn, "INTERVAL-WITHOUT-TEXT"),
        (ACTS[0].urn, "TEXT-LOST"),
        (ACTS[1].urn, "VERSION-NOT-RETURNED"),
        (ACTS[2].urn, "INTERVALS-OVERLAP"),
    } <= {(error["message"].split()[0].rstrip(":"), error["code"]) for error in errors}
    results = warehouse.run_dbt("build", "--select", "law_violations", *AUDIT).result
    built = {node.node.name: node.status for node in results if hasattr(node, "node")}
    assert built["law_violations_are_absent"] == "fail" and {built[name] for name in AUDIT} == {"success"}
    assert (
        warehouse.fetch_scalar("select count(distinct subject) from audit.reconciliation where status = 'mismatch'")
        == 3
    )
    marts = ["ig_act", "ig_act_build", "ig_node_interval", "int_law__wordings"]
    rejected = {"ig_act", "int_law__wordings" if warehouse.target == "duckdb" else "ig_node_interval"}
    for options in ([], ["--full-refresh"]):
        assert list_failed_nodes(warehouse.run_dbt("run", "--select", *marts, *options)) >= rejected
    assert read_published_rows(warehouse) == before
    warehouse.execute(
        "delete from raw_normattiva.node_texts; delete from raw_normattiva.node_spans;"
        " insert into raw_normattiva.node_texts select * from raw_normattiva.texts_kept;"
        " insert into raw_normattiva.node_spans select * from raw_normattiva.spans_kept"
    )
    assert warehouse.run("law", "ingest", "--json").json["published"]["versions"] == 8


def test_another_domain_selects_no_test_of_law(warehouse):
    tests = warehouse.run_dbt("ls", "--select", "tag:fire", "tag:registry", "--resource-type", "test").result
    assert tests and not [name for name in tests if "law" in name]


def test_readers_keep_the_complete_old_act_until_the_last_model(warehouse):
    old = read_intervals(warehouse, ACTS[0].urn)
    assert warehouse.run_dbt("run", "--select", "+ig_metadata_delta").success
    assert "lacks the rows of 3 act(s)" in warehouse.run_dbt("run", "--select", "ig_act_build").result[0].message
    assert warehouse.run_dbt(
        "run", "--select", "ig_node_interval", "int_law__wordings", "ig_content_blob", "--full-refresh"
    ).success
    assert read_intervals(warehouse, ACTS[0].urn) == old
    warehouse.run("law", "ingest")
    assert [row["text"] for row in read_intervals(warehouse, ACTS[0].urn) if row["number"] == "1"] == ["Uno.", "Primo."]


def test_two_acts_with_one_urn_give_a_warning(warehouse):
    def build_warnings():
        assert warehouse.run_dbt("run", "--select", "+law_violations").success
        return warehouse.fetch_all("select rule, message from audit.law_violations")

    warehouse.execute("update raw_normattiva.snapshots set urn = ? where urn = ?", ACTS[0].urn, ACTS[1].urn)
    [(rule, message)] = build_warnings()
    assert rule == "shared_urn" and message.startswith(ACTS[0].urn)
    warehouse.execute("update raw_normattiva.snapshots set urn = ? where codice = ?", ACTS[1].urn, ACTS[1].codice)
    assert build_warnings() == []


@pytest.mark.parametrize(
    "change",
    [
        "ig_run set status = 'paused'",
        "ig_missing_interval_meta set complete = 2",
        "ig_node_interval set status = 'void'",
        "ig_node_interval set valid_to = valid_from",
        "ig_node_interval set content_version_id = null",
        "ig_missing_interval set missing_to = missing_from",
    ],
)
def test_contracts_reject_bad_values(warehouse, change):
    with pytest.raises(WholesumError, match="(?i)constraint"):
        warehouse.execute(f"update law.{change}")


def test_every_dbt_test_fails_on_broken_rows(warehouse):
    if warehouse.target == "duckdb":
        warehouse.execute(
            "create table law.copied as select * from law.ig_content_blob; drop view law.ig_content_blob;"
            " alter table law.copied rename to ig_content_blob"
        )
    # Each reference is pointed at nothing.
    for table, column in warehouse.fetch_all(
        "select table_name, column_name from information_schema.columns"
        " where table_schema = 'law' and table_name like 'ig_%'"
        " and (column_name like '%_id' or column_name = 'urn_nir')"
    ):
        warehouse.execute(f"update law.{table} set {column} = '{table}' || {column}")
    # Several tests read only current builds, so one build gets its id back.
    build_id = warehouse.fetch_scalar("select min(build_id) from intermediate.int_law__builds")
    for table in ("ig_act_build", "ig_node_interval", "ig_content_blob", "ig_metadata_delta"):
        warehouse.execute(f"update law.{table} set build_id = ? where build_id = ?", build_id, table + build_id)
    warehouse.execute("update law.ig_content_blob set payload_json = '{\"cut'")
    warehouse.execute("update audit.law_reconciliation set status = 'mismatch'")
    warehouse.execute("insert into audit.law_violations (rule, subject_id, severity) values ('rule', 'act', 'error')")
    for schema, table in warehouse.fetch_all(
        "select table_schema, table_name from information_schema.tables where table_type = 'BASE TABLE'"
        " and (table_name like 'ig\\_%' escape '\\' or table_name like 'law%' or table_name like 'int_law%')"
    ):
        warehouse.execute(f"insert into {schema}.{table} select * from {schema}.{table}")
    selection = ["path:models/intermediate/law", "path:models/marts/law/ig_*"]
    results = [node for node in warehouse.run_dbt("test", "--select", *selection).result if hasattr(node, "node")]
    assert len(results) > 25 and [node.node.name for node in results if node.status == "pass"] == []
    [references] = [node.node for node in results if node.node.name == "law_foreign_keys_are_valid"]
    assert len({row[0] for row in warehouse.fetch_all(references.compiled_code)}) == 16

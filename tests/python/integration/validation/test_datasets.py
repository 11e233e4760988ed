import json
import sys
from xml.etree import ElementTree

import pytest

from support.loopback import serve_loopback
from support.validation import add_csv, list_failures, make_sales_csv, read_all_files
from support.wfs_servers import Service, make_features
from wholesum.workspace import open_session


def test_a_halved_dataset_fails_until_it_is_fixed_or_accepted(warehouse):
    add_csv(warehouse, make_sales_csv(40))
    assert list_failures(warehouse) == []
    add_csv(warehouse, make_sales_csv(20))
    assert list_failures(warehouse) == [("volume", "rows")]
    journal = warehouse.home.journal_path.read_bytes()
    assert "volume: rows is 20, expected at least 28 and at most 76" in warehouse.run("validate", status=1).stderr
    assert warehouse.home.journal_path.read_bytes() == journal
    failed = "select subject, observed, min_value from audit.validations where is_latest and status = 'failed'"
    assert warehouse.fetch_all(failed) == [("main.sales", 20, 28)]
    add_csv(warehouse, make_sales_csv(41))
    assert list_failures(warehouse) == [] == warehouse.fetch_all(failed)
    add_csv(warehouse, make_sales_csv(21))
    assert list_failures(warehouse, "sales", "--accept", "--reason", "Two shops closed") == []
    journal = warehouse.home.journal_path.read_bytes()
    assert list_failures(warehouse) == [] and warehouse.home.journal_path.read_bytes() == journal
    assert warehouse.fetch_all("select distinct accepted_reason from audit.validations where is_latest") == [
        ("Two shops closed",)
    ]


@pytest.mark.long
def test_a_first_failure_is_not_what_the_next_load_is_compared_with(duckdb_warehouse):
    add_csv(duckdb_warehouse, make_sales_csv(40))
    add_csv(duckdb_warehouse, make_sales_csv(20))
    assert list_failures(duckdb_warehouse) == [("volume", "rows")]
    add_csv(duckdb_warehouse, make_sales_csv(19))
    assert list_failures(duckdb_warehouse) == [("volume", "rows")]
    add_csv(duckdb_warehouse, make_sales_csv(41))
    assert list_failures(duckdb_warehouse) == [] == list_failures(duckdb_warehouse)


@pytest.mark.long
def test_rows_and_tables_lost_after_the_load_fail(warehouse, tmp_path):
    (tmp_path / "orders.json").write_text(json.dumps([{"n": n, "tags": ["a"]} for n in range(10)]))
    warehouse.run("json", "ingest", "--input", tmp_path / "orders.json")
    add_csv(warehouse, make_sales_csv(40))
    assert list_failures(warehouse) == []
    add_csv(warehouse, make_sales_csv(30), "unchecked")
    warehouse.execute("drop table main.sales; drop table main.unchecked; delete from orders_src.orders where n > 4")
    assert list_failures(warehouse) == [("volume", "rows")] * 3
    assert list_failures(warehouse, "--accept") == [] == list_failures(warehouse)


def test_the_profiled_suite_catches_nulls_ranges_types_and_lost_columns(warehouse):
    add_csv(warehouse, make_sales_csv(40))
    assert list_failures(warehouse) == []
    add_csv(warehouse, make_sales_csv(40, amount=lambda n: -999 if n == 7 else n + 100, note=lambda n: "ok" * (n % 2)))
    assert list_failures(warehouse) == [("null rate", "note"), ("range", "amount outside 0 to 280")]
    add_csv(warehouse, make_sales_csv(40, amount=lambda n: f"{n} kr").replace("note", "remark"))
    assert list_failures(warehouse) == [("null rate", "note"), ("type", "amount is number")]


def test_a_refreshed_layer_is_compared_with_the_one_it_replaced(duckdb_warehouse, tmp_path):
    service = Service(make_features(24))
    with serve_loopback(service) as base:
        duckdb_warehouse.run("files", "add-wfs", base)
        service.features = make_features(12)
        duckdb_warehouse.run("files", "add-wfs", base, "--refresh")
    assert list_failures(duckdb_warehouse, "--junit", tmp_path / "reports/v.xml") == [("volume", "rows")]
    suite = ElementTree.parse(tmp_path / "reports/v.xml").find("testsuite")
    assert (suite.get("failures"), int(suite.get("tests"))) == ("1", len(suite))
    assert suite.find("testcase[failure]").get("name") == "volume: rows"
    site = duckdb_warehouse.home.validation_path / "data_docs"
    assert b"main.steder" in (site / "index.html").read_bytes()
    assert b"volume: rows" in read_all_files(site / "validations")


def test_failures_past_the_listed_ones_still_fail(duckdb_warehouse):
    header = ",".join(f"c{n}" for n in range(30))
    add_csv(duckdb_warehouse, f"{header}\n" + f"{'1,' * 29}1\n" * 5)
    assert list_failures(duckdb_warehouse) == []
    add_csv(duckdb_warehouse, f"{header}\n" + f"{'900,' * 29}900\n" * 5)
    assert ("range", "failures among 18 more") in list_failures(duckdb_warehouse)


@pytest.mark.long
def test_flagged_data_leaves_no_value_and_purged_data_nothing(duckdb_warehouse):
    add_csv(duckdb_warehouse, "kari@planted.no,salary\nx,7654321\ny,7654322\n", "people")
    duckdb_warehouse.run("files", "review", "people", "--reason", "Consent")
    add_csv(duckdb_warehouse, "plantedcolumn,b\n8765432,1\n8765431,2\n", "clean")
    add_csv(duckdb_warehouse, make_sales_csv(3))
    output = duckdb_warehouse.run("validate", "--json").stdout.encode() + read_all_files(
        duckdb_warehouse.home.validation_path
    )
    records = [path.read_bytes() for path in duckdb_warehouse.home.archive_path.glob("??/*")]
    output += b"".join(record for record in records if record.startswith(b'{"baseline"'))
    assert (
        b"8765432" in output
        and b"7654321" not in output
        and b"planted_no" not in output
        and b"planted.no" not in output
    )
    duckdb_warehouse.run("files", "remove", "clean", "--purge")
    remaining = read_all_files(duckdb_warehouse.home.path)
    assert b"plantedcolumn" not in remaining and b"8765432" not in remaining
    duckdb_warehouse.run("status", "--verify")
    audit = duckdb_warehouse.fetch_all("select * from audit.validations order by 1")
    assert {row[2] for row in audit} == {"main.people", "main.sales"}
    duckdb_warehouse.home.duckdb_path.unlink()
    with duckdb_warehouse.activate() as home, open_session(home) as session:
        session.replay_pending_runs()
    assert duckdb_warehouse.fetch_all("select * from audit.validations order by 1") == audit


def test_a_demo_home_can_be_validated(duckdb_warehouse):
    add_csv(duckdb_warehouse, make_sales_csv(3))
    journal = duckdb_warehouse.home.journal_path
    journal.write_text(journal.read_text().replace('"demo": false', '"demo": true'))
    assert (
        list_failures(duckdb_warehouse) == []
        and duckdb_warehouse.fetch_scalar("select count(*) from audit.validations") > 0
    )


def test_wrong_use_is_explained_and_reported_to_ci(duckdb_warehouse, tmp_path, monkeypatch):
    assert "nothing to validate" in duckdb_warehouse.run("validate", status=1).stderr
    add_csv(duckdb_warehouse, make_sales_csv(3))
    assert "The warehouse has: main.sales" in duckdb_warehouse.run("validate", "sails", status=1).stderr
    monkeypatch.setitem(sys.modules, "great_expectations", None)
    assert "wholesum[validate]" in duckdb_warehouse.run("validate", "--junit", tmp_path / "v.xml", status=1).stderr
    assert "not installed" in ElementTree.parse(tmp_path / "v.xml").find(".//error").get("message")


def test_a_percentage_does_not_switch_a_check_off(duckdb_warehouse):
    add_csv(duckdb_warehouse, make_sales_csv(3))
    duckdb_warehouse.env["WHOLESUM_VALIDATE_VOLUME_DROP"] = "30"
    assert "Give a share, such as 0.3" in duckdb_warehouse.run("validate", status=1).stderr


def test_a_table_with_a_dot_in_its_name_can_be_named(duckdb_warehouse, tmp_path):
    (tmp_path / "orders.v2.json").write_text('{"n": 1}')
    duckdb_warehouse.run("json", "ingest", "--input", tmp_path / "orders.v2.json")
    assert list_failures(duckdb_warehouse, "orders.v2") == []


def test_replaced_json_is_checked_in_every_table_and_its_keys_stay_text(warehouse, tmp_path):
    def ingest_orders(tags, *options):
        records = [{"n": n, "<script>$x{{1}}'?%s": n, "tags": ["a"] * tags} for n in range(50)]
        (tmp_path / "orders.json").write_text(json.dumps(records))
        warehouse.run("json", "ingest", "--input", tmp_path / "orders.json", *options)

    ingest_orders(4)
    assert list_failures(warehouse) == []
    ingest_orders(2, "--replace")
    ((check, table),) = list_failures(warehouse)
    assert check == "volume" and "tags" in table
    assert b"<script>$x" not in read_all_files(warehouse.home.validation_path / "data_docs")

import pytest

from support.demo import fix_catalog, load_demo


def list_error_codes(warehouse, *options):
    result = warehouse.run("status", "--json", *options, status=None)
    assert result.status == (not result.json["whole"])
    return [error["code"] for error in result.json["errors"]]


@pytest.mark.long
def test_status_says_what_to_do_at_each_stage(warehouse):
    assert "Nothing is loaded" in warehouse.run("status").stdout
    assert warehouse.run_dbt("build").success, "an empty warehouse builds"
    load_demo(warehouse, is_catalog_fixed=False, build=False)
    assert list_error_codes(warehouse) == ["NOT-BUILT", "NOT-BUILT"]

    warehouse.run("build", status=1)
    assert warehouse.fetch_scalar("select count(*) from law.ig_act") == 3, "one domain's gate does not stop another"
    stderr = warehouse.run("status", status=1).stderr
    assert "Elsparkesykkel" in stderr and "categories.csv" in stderr and "for law" not in stderr

    fix_catalog(warehouse)
    assert warehouse.run_dbt("build").success
    assert list_error_codes(warehouse) == []

    warehouse.execute("insert into law.ig_schema_meta select * from law.ig_schema_meta")
    assert not warehouse.run_dbt("test", "--select", "ig_schema_meta").success
    assert warehouse.run_dbt("test", "--select", "users").success
    assert list_error_codes(warehouse) == ["TEST-FAILED"]
    warehouse.execute("drop table law.ig_schema_meta")
    assert warehouse.run_dbt("build", "--select", "ig_schema_meta").success
    assert list_error_codes(warehouse) == []


def test_data_lost_after_its_reconciliation_is_reported(warehouse, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{name},n\nx,1\ny,2\n")
        warehouse.run("files", "add", tmp_path / f"{name}.csv")
    assert list_error_codes(warehouse, "--verify") == []
    warehouse.execute("delete from main.b where n = 1")
    assert list_error_codes(warehouse, "--verify") == ["ROWS-CHANGED"]
    warehouse.execute("drop table main.a")
    assert list_error_codes(warehouse) == ["TABLE-GONE"]
    warehouse.run("files", "remove", "a")
    assert list_error_codes(warehouse) == []
    warehouse.execute("drop view audit.reconciliation")
    assert list_error_codes(warehouse) == ["TABLE-GONE"]


def test_an_old_or_lost_journal_is_named(duckdb_warehouse, tmp_path):
    journals = []
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{name},n\nx,1\n")
        duckdb_warehouse.run("files", "add", tmp_path / f"{name}.csv")
        journals.append(duckdb_warehouse.home.journal_path.read_bytes())
    duckdb_warehouse.home.journal_path.write_bytes(journals[0])
    assert list_error_codes(duckdb_warehouse) == ["JOURNAL-BEHIND"]
    duckdb_warehouse.home.journal_path.write_bytes(journals[1])
    duckdb_warehouse.execute("update raw_landing.runs set run_id = 'another' where journal_seq > 3")
    assert "JOURNAL-BEHIND" in list_error_codes(duckdb_warehouse)
    duckdb_warehouse.home.journal_path.unlink()
    assert "has no journal" in duckdb_warehouse.run("status").stderr

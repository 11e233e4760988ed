from xml.etree import ElementTree


def test_build_writes_a_case_for_each_node_and_for_an_early_stop(duckdb_warehouse, tmp_path):
    report = tmp_path / "build.xml"
    (duckdb_warehouse.project / "tests/singular/always_fails.sql").write_text(
        "select 1 from (select count(*) from {{ ref('validations') }}) as counted"
    )
    duckdb_warehouse.run("build", "--junit", report, "--select", "+validations", status=1)
    cases = {case.get("name"): [child.tag for child in case] for case in ElementTree.parse(report).iter("testcase")}
    assert (cases["wholesum.validations"], cases["wholesum.always_fails"]) == ([], ["failure"])
    duckdb_warehouse.run("build", "--junit", report, "--vars", "{", status=1)
    assert "dbt stopped" in ElementTree.parse(report).find(".//failure").get("message")


def test_only_an_earlier_report_is_overwritten(duckdb_warehouse, tmp_path):
    (tmp_path / "act.xml").write_text("<akomaNtoso/>")
    assert "would be overwritten" in duckdb_warehouse.run("validate", "--junit", tmp_path / "act.xml", status=2).stderr
    assert (tmp_path / "act.xml").read_text() == "<akomaNtoso/>"
    for _ in range(2):
        duckdb_warehouse.run("validate", "--junit", tmp_path / "v.xml", status=1)

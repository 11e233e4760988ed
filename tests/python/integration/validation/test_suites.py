"""The suites in the user's project decide what passes."""

import json

import pytest

from support.validation import add_csv, list_failures, make_expectation, make_sales_csv, read_all_files, write_suite
from wholesum.api.warehouse import Warehouse
from wholesum.common.errors import DataQualityError


def test_an_edit_of_a_default_suite_changes_the_result_and_is_kept(duckdb_warehouse):
    warehouse, path = duckdb_warehouse, duckdb_warehouse.project / "expectations/datasets.json"
    add_csv(warehouse, make_sales_csv(40))
    assert list_failures(warehouse) == []
    add_csv(warehouse, make_sales_csv(28))
    assert list_failures(warehouse) == [], "a drop of exactly the tolerance"
    suite = json.loads(path.read_text())
    suite["expectations"][0]["kwargs"]["min_value"] = -0.1
    path.write_text(edited := json.dumps(suite))
    with pytest.raises(DataQualityError, match="rows is 28, expected at least 36") as raised:
        Warehouse(warehouse.home.path).validate("sales")
    assert raised.value.result.subjects.to_arrow()["status"].to_pylist() == ["failed"]
    assert path.read_text() == edited
    path.unlink()
    write_suite(warehouse, "main.sales", evaluation_parameters={"volume_drop": 0.2})
    assert list_failures(warehouse) == [("volume", "rows")]
    write_suite(warehouse, "datasets")
    assert list_failures(warehouse) == []


def test_added_expectations_run_on_the_table_a_query_and_an_aggregate(warehouse):
    add_csv(warehouse, make_sales_csv(40))
    add_csv(warehouse, make_sales_csv(39, note=lambda n: "odd" if n < 4 else "ok"))
    by_note = {"query": "select note, sum(amount) as total from {table} as sales where note like 'o%' group by note;"}
    write_suite(
        warehouse,
        "main.sales",
        make_expectation("column_values_to_be_in_set", column="note", value_set=["ok"]),
        make_expectation("column_values_to_be_in_set", column="note", value_set=["ok"], mostly=0.9),
        make_expectation("column_values_to_be_unique", column="id"),
        make_expectation("column_max_to_be_between", column="amount", max_value=120),
        make_expectation("table_row_count_to_be_between", min_value={"$PARAMETER": "baseline_row_count"}),
        make_expectation("table_columns_to_match_ordered_list", column_list=["id", "amount", "note"]),
        make_expectation("column_values_to_not_be_null", column="absent"),
        make_expectation("column_min_to_be_between", by_note | {"check": "sums"}, column="total", min_value=500),
        make_expectation("column_values_to_be_in_set", {"aggregate": "types"}, column="type", value_set=["number"]),
    )
    write_suite(warehouse, "main.sails")
    result = warehouse.run("validate", "--json", status=1).json
    expected = [
        ("expect_column_max_to_be_between", "amount", 139, None, 120),
        ("expect_column_values_to_be_in_set", "note", 3, None, 0),
        ("expect_column_values_to_be_in_set", "type of note is text", 0, 1, None),
        ("expect_column_values_to_not_be_null", "absent", 0, 1, None),
        ("expect_table_row_count_to_be_between", "table", 39, 40, None),
        ("sums", "total", 306, 500, None),
    ]
    query = "select check_name, item, observed, min_value, max_value from audit.validations where status = 'failed'"
    assert sorted(warehouse.fetch_all(query)) == expected
    unused, unevaluated = result["warnings"]
    assert "match no subject" in unused and "Expectation 7 of" in unevaluated and "absent" in unevaluated
    assert b"odd" not in read_all_files(warehouse.home.validation_path)
    assert "edit the suite" in warehouse.run("validate", "--accept", status=1).stderr
    assert len(list_failures(warehouse)) == len(expected) - 1, "the row count is the new baseline"


def test_suites_and_results_have_no_name_or_value_of_a_flagged_dataset(duckdb_warehouse, tmp_path):
    warehouse = duckdb_warehouse
    add_csv(warehouse, "planted_mail,planted_pay\nkari@planted.no,7654321\nola@planted.no,7654322\n", "planted")
    add_csv(warehouse, make_sales_csv(3))
    short_id = warehouse.run("validate", "planted", "--json").json["subjects"][0]["subject"].split()[1]
    assert b"planted" not in read_all_files(warehouse.project / "expectations")
    write_suite(
        warehouse,
        f"dataset_{short_id}",
        make_expectation("column_values_to_be_in_set", column="column 1", value_set=[]),
        make_expectation("column_values_to_not_be_null", column="column 1"),
        make_expectation("column_max_to_be_between", column="column 2", max_value=1),
    )
    write_suite(
        warehouse, "main.planted", make_expectation("column_mean_to_be_between", column="planted_mail", max_value=1)
    )
    query = {"query": "select planted_pay from main.planted"}
    write_suite(
        warehouse, "main.sales", make_expectation("column_max_to_be_between", query, column="planted_pay", max_value=1)
    )

    result = warehouse.run("validate", "--json", "--junit", tmp_path / "validate.xml", status=1)

    assert [row["failed"] for row in result.json["subjects"]] == [3, 1]
    assert f"rename it dataset_{short_id}.json" in result.json["warnings"][0]
    outputs = [result.stdout.encode(), read_all_files(tmp_path), read_all_files(warehouse.home.validation_path)]
    outputs.append(str(warehouse.fetch_all("select * from audit.validations")).encode())
    write_suite(
        warehouse,
        "main.sales",
        make_expectation(
            "table_row_count_to_equal", {"query": "select cast(planted_mail as int) from main.planted"}, value=1
        ),
    )
    outputs.append(warehouse.run("validate", status=1).stderr.encode())
    assert b"query that failed" in outputs[-1]
    assert not [output for output in outputs if b"planted" in output or b"765432" in output]


def test_an_invalid_suite_is_named_and_records_nothing(duckdb_warehouse, monkeypatch):
    warehouse = duckdb_warehouse
    add_csv(warehouse, make_sales_csv(3))
    journal, not_null = warehouse.home.journal_path.read_bytes(), "column_values_to_not_be_null"
    for expectation, message in [
        (make_expectation("miracles"), "expect_miracles not found"),
        (make_expectation(not_null), "is invalid"),
        ("text", "is invalid"),
        (make_expectation("table_row_count_to_equal", value={"$PARAMETER": "colour"}), "No value found"),
        (make_expectation(not_null, {"aggregate": "years"}, column="item"), "volumes, null_rates"),
        (make_expectation(not_null, {"query": 1}, column="id"), "not a string"),
        (make_expectation(not_null, {"query": "select id from absent"}, column="id"), "query that failed"),
    ]:
        path = write_suite(warehouse, "main.sales", expectation)
        (error,) = warehouse.run("validate", "--json", status=1).json["errors"]
        assert error["code"] == "BAD-SUITE" and f"Expectation 1 of {path}" in error["message"]
        assert message in error["message"]
    for text, message in {"{": "not valid JSON", "[]": "no list `expectations`"}.items():
        path.write_text(text)
        assert message in warehouse.run("validate", status=1).stderr
    write_suite(warehouse, "main.sales", make_expectation(not_null, column="id"))
    monkeypatch.setattr("wholesum.validation.batches.MAX_BATCH_CELLS", 2)
    assert "needs 3 cells; the limit is 2" in warehouse.run("validate", status=1).stderr
    assert warehouse.home.journal_path.read_bytes() == journal

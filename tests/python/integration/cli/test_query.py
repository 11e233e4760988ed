import pytest

from support.postgres import find_free_port


@pytest.fixture
def loaded_warehouse(warehouse):
    warehouse.execute("create table things as select '=1+1' as label, cast(-2.50 as decimal(9, 2)) as amount")
    return warehouse


def test_rows_print_as_a_table_as_json_and_as_csv_that_runs_no_formula(loaded_warehouse):
    sql = "select * from things"
    assert loaded_warehouse.run("query", sql).stdout.splitlines()[2].split() == ["=1+1", "-2.5"]
    assert loaded_warehouse.run("query", sql, "--csv").stdout == "label,amount\r\n'=1+1,-2.5\r\n"
    assert loaded_warehouse.run("query", sql, "--json").json == {
        "schemaVersion": 1,
        "status": "ok",
        "command": "query",
        "warnings": [],
        "errors": [],
        "columns": ["label", "amount"],
        "rows": [{"label": "=1+1", "amount": -2.5}],
    }


def test_a_query_cannot_write(loaded_warehouse):
    assert "read-only" in loaded_warehouse.run("query", "delete from things", status=1).stderr
    assert loaded_warehouse.fetch_scalar("select count(*) from things") == 1


def test_columns_of_one_name_are_not_merged(loaded_warehouse):
    assert "same name" in loaded_warehouse.run("query", "select 1 as a, 2 as a", "--json", status=1).stdout


def test_text_cannot_control_the_terminal(loaded_warehouse):
    assert "\\x1b[2J" in loaded_warehouse.run("query", "select chr(27) || '[2J'").stdout


def test_binary_values_print_their_contents(loaded_warehouse):
    assert "b'abc'" in loaded_warehouse.run("query", "select cast('abc' as bytea)").stdout


@pytest.mark.parametrize(
    ("env", "code"),
    [
        ({}, "NO-WAREHOUSE"),
        ({"WHOLESUM_TARGET": "oracle"}, "BAD-SETTING"),
        (
            {"WHOLESUM_TARGET": "postgres", "PGHOST": "127.0.0.1", "PGPORT": str(find_free_port())},
            "DATABASE-UNREACHABLE",
        ),
    ],
    ids=["no file", "unknown target", "no server"],
)
def test_a_missing_database_is_explained(duckdb_warehouse, env, code):
    duckdb_warehouse.env |= env
    assert duckdb_warehouse.run("query", "select 1", "--json", status=1).json["errors"][0]["code"] == code


@pytest.mark.parametrize("sql", ["select date '12000-01-01'", "select '\udcff'"])
def test_a_value_that_python_cannot_represent_is_a_failed_query(loaded_warehouse, sql):
    assert loaded_warehouse.run("query", sql, "--json", status=1).json["errors"][0]["code"] == "QUERY-FAILED"

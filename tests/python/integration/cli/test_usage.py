import pytest


@pytest.mark.parametrize("arguments", [["--target", "other"], ["--target=other"], ["-t", "other"]])
def test_build_takes_its_database_from_the_environment_alone(duckdb_warehouse, arguments):
    assert "WHOLESUM_TARGET" in duckdb_warehouse.run("build", *arguments, status=2).stderr


@pytest.mark.parametrize("command", ["files list", "law gaps", "fire runs", "json export rides", "status", "build"])
def test_a_misspelt_setting_stops_any_command(duckdb_warehouse, command):
    duckdb_warehouse.home.settings_path.write_text("[law]\nworker = 1")
    assert "Did you mean workers under [law]?" in duckdb_warehouse.run(*command.split(), status=1).stderr


def test_wrong_usage_exits_2_in_text_and_in_json(duckdb_warehouse):
    assert "Missing argument" in duckdb_warehouse.run("query", status=2).stderr
    assert duckdb_warehouse.run("query", "--json", status=2).json["errors"][0]["code"] == "ARGPARSE-ERROR"

import logging

import pytest

from support.files_inputs import PLANTED


@pytest.mark.parametrize("position", [0, 2])
def test_verbose_logs_to_stderr_without_values_or_flagged_names(duckdb_warehouse, tmp_path, position):
    (tmp_path / "secretfile.csv").write_text(f"secretcolumn,mail\nsecretvalue,{PLANTED}\n")
    arguments = ["files", "add", tmp_path / "secretfile.csv", "--json"]
    arguments.insert(position, "--verbose")
    result = duckdb_warehouse.run(*arguments)
    assert result.json["status"] == "ok" and "INFO wholesum.registry" in result.stderr
    assert "secret" not in result.stderr and PLANTED not in result.stderr

    assert duckdb_warehouse.run("status", "--json").stderr == ""
    assert (logging.getLogger("wholesum").level, logging.getLogger("wholesum").handlers) == (logging.NOTSET, [])

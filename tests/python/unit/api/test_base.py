import os
import pickle
from dataclasses import dataclass

import pytest

import wholesum
from wholesum import CommandResult, Warehouse, WholesumError
from wholesum.api.base import api_method
from wholesum.common.telemetry import TELEMETRY_OFF


@dataclass
class LoadResult(CommandResult):
    row_count: int


@api_method
def load_rows(*codes):
    return LoadResult(3, errors=[WholesumError(code, "Message.") for code in codes], warnings=["Warning."])


def test_a_result_without_errors_is_returned():
    assert load_rows() == LoadResult(3, warnings=["Warning."])


def test_a_partial_failure_raises_its_first_error_with_the_result():
    with pytest.raises(wholesum.InputError) as raised:
        load_rows("RAGGED-ROW", "PII-REFUSED")
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.code, error.result.row_count, error.result.warnings) == ("RAGGED-ROW", 3, ["Warning."])
        assert list(map(type, error.errors)) == [wholesum.InputError, wholesum.PolicyError]
        assert "first of 2 errors" in error.__notes__[0]


def test_an_os_error_is_translated(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(wholesum.StorageError, match="file"):
        Warehouse.init_project(tmp_path / "file/project")


def test_arguments_override_the_environment_and_nothing_is_created(tmp_path, monkeypatch):
    monkeypatch.setenv("WHOLESUM_HOME", str(tmp_path / "variable"))
    monkeypatch.setenv("WHOLESUM_TARGET", "postgres")
    assert Warehouse().home[:2] == (tmp_path / "variable", "postgres")
    assert Warehouse(str(tmp_path / "argument"), "duckdb").home[:2] == (tmp_path / "argument", "duckdb")
    assert not list(tmp_path.iterdir())
    with pytest.raises(wholesum.ConfigurationError, match="target is 'oracle'"):
        Warehouse(tmp_path, "oracle")


def test_telemetry_is_disabled(tmp_path, monkeypatch):
    for name in TELEMETRY_OFF:
        monkeypatch.setenv(name, "enabled")
    Warehouse(tmp_path)
    assert {name: os.environ[name] for name in TELEMETRY_OFF} == TELEMETRY_OFF


def test_every_exported_name_exists():
    assert all(getattr(wholesum, name).__name__ == name for name in wholesum.__all__)
    assert not hasattr(wholesum, "absent") and "Warehouse" in dir(wholesum)

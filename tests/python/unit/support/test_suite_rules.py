import pytest

pytest_plugins = ["pytester"]

TESTS = """
import pytest
from support import needs

@pytest.fixture
def make_warehouse(): ...

@pytest.fixture
def warehouse(make_warehouse): ...

def test_warehouse(warehouse): ...

def test_program():
    needs.require_available(None, "the program is absent")

def test_sample(monkeypatch, tmp_path):
    monkeypatch.setattr(needs, "SHARED", tmp_path)
    needs.get_shared_path("data")

def test_shared(monkeypatch, tmp_path):
    monkeypatch.setattr(needs, "SHARED", tmp_path / "absent")
    needs.get_shared_path("data")
"""


@pytest.mark.parametrize(
    "tier, ci, expected",
    [("unit", "", {"errors": 1, "skipped": 3}), ("integration", "true", {"passed": 1, "failed": 2, "skipped": 1})],
)
def test_unit_tests_have_no_warehouse_and_only_shared_tests_skip_in_ci(pytester, monkeypatch, tier, ci, expected):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (pytester.mkdir(tier) / "test_example.py").write_text(TESTS)
    pytester.runpytest_inprocess("-p", "support.suite_rules").assert_outcomes(**expected)

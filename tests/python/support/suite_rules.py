"""A pytest plugin that keeps warehouses out of the unit tier, and turns skips into failures in CI."""

import os

import pytest

from support.needs import SHARED_ABSENT_REASON

WAREHOUSE_FIXTURES = {"make_warehouse", "postgres"}


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    is_unit_test = "unit" in item.path.relative_to(item.config.rootpath).parts
    if is_unit_test and (names := WAREHOUSE_FIXTURES.intersection(item.fixturenames)):
        pytest.fail(f"A unit test uses the fixture {min(names)}. Move it to tests/python/integration.", pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _reject_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _reject_skip((yield).get_result())


def _reject_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if SHARED_ABSENT_REASON not in reason:
            report.outcome, report.longrepr = "failed", f"Only tests of an absent ../shared may skip in CI. {reason}"

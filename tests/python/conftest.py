import os
import signal
from functools import cache
from itertools import count

import pytest

from support.dbt_cache import cache_dbt_work
from support.demo import load_demo
from support.needs import require_available
from support.postgres import PostgresServer, find_binaries
from support.warehouse import Warehouse
from wholesum.common.telemetry import TELEMETRY_OFF

pytest_plugins = ["support.suite_rules"]

# The tests must never reach a developer's own warehouse.
for name in [name for name in os.environ if name.startswith(("PG", "WHOLESUM_", "DBT_"))]:
    if not name.startswith("WHOLESUM_TEST_"):
        del os.environ[name]
os.environ.update(TELEMETRY_OFF)
# A shell's background job ignores Ctrl-C, and so would every command that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres():
    require_available(find_binaries(), "PostgreSQL's server programs are not installed")
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def make_warehouse(request, tmp_path_factory):
    """`make_warehouse(target, name, template=None)` returns a new warehouse, and deletes the last one of that name.

    `template` is a module-level function that fills a warehouse, such as `support.demo.load_demo`. It runs once for
    each target in a test process, and the result is a copy of what it left: project, home, database and `env`.
    """

    @cache
    def build_template(target, fill_warehouse):
        warehouse = create_warehouse(target, f"template-{next(template_numbers)}")
        fill_warehouse(warehouse)
        return warehouse

    def create_warehouse(target, name="main", template=None):
        server = request.getfixturevalue("postgres") if target == "postgres" else None
        directory = tmp_path_factory.getbasetemp() / f"{name}-{target}"
        return Warehouse(directory, target, server, template and build_template(target, template))

    template_numbers = count()
    with cache_dbt_work():
        yield create_warehouse


# Playwright keeps an event loop running in this thread, which must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    from support.browser import start_chromium

    with start_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def target(request):
    return request.param


@pytest.fixture
def warehouse(make_warehouse, target):
    """An empty warehouse, once on each database."""
    return make_warehouse(target)


@pytest.fixture
def duckdb_warehouse(make_warehouse):
    """An empty DuckDB warehouse, for behaviour that does not depend on the database."""
    return make_warehouse("duckdb")


@pytest.fixture
def demo_warehouse(make_warehouse, target):
    """A copy of the built demo, which the test may change, once on each database."""
    return make_warehouse(target, template=load_demo)

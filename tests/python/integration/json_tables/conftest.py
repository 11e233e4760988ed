import pytest

from support.json_families import small_chunks, trust_server  # noqa: F401


@pytest.fixture(scope="module")
def shared_warehouse(make_warehouse, target):
    """One warehouse for a module's tests, which each use names and content of their own."""
    return trust_server(make_warehouse(target, "json"))


@pytest.fixture(scope="module")
def shared_duckdb(make_warehouse):
    return make_warehouse("duckdb", "json-duck")

import pytest

from wholesum.transform.dbt_patches import apply_dbt_patches
from wholesum.transform.dbt_runner import get_output_directory


def test_a_cached_template_keeps_its_context_and_its_mode(duckdb_warehouse):
    from dbt.clients.jinja import get_rendered

    # An invocation sets the flags that dbt's Jinja reads.
    duckdb_warehouse.run_dbt("parse")
    apply_dbt_patches()
    rendered = [get_rendered("{{ n | as_number }}", {"n": n}, native=native) for n in "12" for native in (False, True)]
    assert rendered == ["1", 1, "2", 2]


@pytest.mark.long
def test_the_log_of_a_build_keeps_its_debug_events(duckdb_warehouse):
    duckdb_warehouse.run("build", "--select", "stg_landing__runs")
    log = (get_output_directory(duckdb_warehouse.home) / "dbt.log").read_text()
    assert "[debug]" in log and "create view" in log

"""The demo and all the public samples in one warehouse: incremental equals rebuilt, and DuckDB equals PostgreSQL."""

import shutil

import pytest

from support.demo import fix_catalog, load_demo
from support.needs import get_shared_path
from support.snapshots import list_differences, read_published_tables


def load_everything(warehouse, directory):
    data = get_shared_path("data")
    load_demo(warehouse, build=False)
    # The newest first, so that the second build must revise what the first published.
    warehouse.run("law", "ingest", *data.glob("law/akn/**/*_2026*.xml"), *data.glob("law/akn/multivigente/*/*_V3.xml"))
    warehouse.run("law", "ingest", data / "law/akn", data / "law/json", data / "law/nir-regional", "--no-build")
    response, request = (
        data / f"fire/bris/aggregate_10147_q352_by_year.{part}.json" for part in ("response", "request")
    )
    warehouse.run("fire", "import", "bris", response, "--request", request, "--no-build")
    warehouse.run(
        "fire", "import", "brask", data / "fire/brask/cause_by_year_2005_2009.csv", "--dim", "cause", "--no-build"
    )
    for kind in sorted(path for path in (data / "json").iterdir() if path.is_dir()):
        inputs = [f"--input={path}" for path in sorted(kind.rglob("*json*")) if path.is_file()]
        warehouse.run("json", "ingest", *inputs, "--name", kind.name, "--artifact-dir", directory)
    # Some samples are broken on purpose, and stay listed as failed.
    warehouse.run("files", "add", *sorted([*data.glob("files/**/*.csv"), *data.glob("files/**/*.xlsx")]), status=None)
    warehouse.run("build")


@pytest.mark.long
def test_a_rebuild_on_either_database_gives_the_incremental_tables(make_warehouse, postgres, tmp_path):
    duckdb_warehouse, server = make_warehouse("duckdb"), make_warehouse("postgres")
    load_everything(duckdb_warehouse, tmp_path)
    incremental = read_published_tables(duckdb_warehouse)
    assert len(incremental["law.ig_act"]) >= 30 and len(incremental["app.data_sources"]) > 250

    duckdb_warehouse.home.duckdb_path.unlink()
    shutil.copytree(duckdb_warehouse.home.archive_path, server.home.archive_path)
    shutil.copy(duckdb_warehouse.home.journal_path, server.home.journal_path)
    fix_catalog(server)
    server.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"127.0.0.1:{postgres.port}"
    for warehouse in (duckdb_warehouse, server):
        warehouse.run("rebuild")
        assert not list_differences(read_published_tables(warehouse), incremental), warehouse.target

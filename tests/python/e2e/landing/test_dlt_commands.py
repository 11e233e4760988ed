"""dlt's own command line, on the pipeline of a real load."""

import os
import subprocess
import sys
from pathlib import Path

from wholesum.demo.samples import DATA


def test_dlt_pipeline_info_and_trace_describe_the_latest_load(duckdb_warehouse, tmp_path):
    def run_dlt(*arguments):
        pipelines = ["pipeline", "--pipelines-dir", duckdb_warehouse.home.path / "pipelines"]
        command = [Path(sys.executable).with_name("dlt"), *pipelines, "wholesum_fire", *arguments]
        environment = os.environ | {"DLT_DATA_DIR": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stdout

    # The user's dlt settings are not read, and dlt writes nothing to its own data directory.
    project = tmp_path / "project"
    (project / ".dlt").mkdir(parents=True)
    (project / ".dlt/config.toml").write_text("not = valid = toml")
    duckdb_warehouse.env["DLT_DATA_DIR"] = str(project / "data")
    arguments = ["fire", "import", "brask", DATA / "fire/brask_causes.csv", "--dim", "cause", "--no-build"]
    process = duckdb_warehouse.spawn(*arguments, cwd=project)
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert not (project / "data").exists()

    load_id = duckdb_warehouse.fetch_scalar("select load_id from raw_landing._dlt_loads")
    info, trace = run_dlt("info"), run_dlt("trace")
    assert "destination: wholesum.landing.destination" in info
    assert "buckets with 1 table(s)" in info and load_id in info
    assert "ready to be" not in info
    assert "Step extract COMPLETED" in trace and f"Load package {load_id} is LOADED" in trace

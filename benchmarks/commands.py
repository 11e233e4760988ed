"""The commands that span all domains, and the HTTP routes, on the demo's data."""

import os
import subprocess
import sys
import time
from pathlib import Path

import requests

from harness import (
    WHOLESUM,
    Timing,
    create_temp_directory,
    create_warehouse,
    make_python_command,
    measure_command,
    parse_options,
    print_ratio,
)
from wholesum.transform.project import copy_project

DBT = Path(sys.executable).with_name("dbt")
ROUTES = ["fire/runs", "fire/coverage", "fire/data?source=bris&dim=fuel", "law/act?act=legge 9001/2001"]


def create_trivial_project(directory: Path, profiles: Path) -> Path:
    """35 models and 120 tests that do next to nothing."""
    (directory / "models").mkdir(parents=True)
    (directory / "profiles.yml").symlink_to(profiles)
    (directory / "dbt_project.yml").write_text("{name: trivial, version: '1.0', config-version: 2, profile: wholesum}")
    properties = "version: 2\nmodels:\n"
    for number in range(35):
        (directory / f"models/m{number}.sql").write_text("select 1 as a, 2 as b")
        columns = ", ".join(f"{{name: {name}, tests: [unique, not_null]}}" for name in "ab"[: 1 + (number < 25)])
        properties += f"  - {{name: m{number}, columns: [{columns}]}}\n"
    (directory / "models/models.yml").write_text(properties)
    return directory


def measure_idle_build(project: Path, env: dict[str, str]) -> Timing:
    """Time a plain `dbt build` of `project`."""
    return measure_command(["env", "--chdir", project, DBT, "build"], env, repeat=3)


def measure_request(session: requests.Session, url: str) -> Timing:
    """Return the fastest of 20 requests for `url`."""
    timings = []
    for _ in range(20):
        started = time.perf_counter()
        session.get(url).raise_for_status()
        timings.append(Timing(time.perf_counter() - started, 0, 0))
    return min(timings)


def measure_routes(target: str, env: dict[str, str], query_timing: Timing) -> None:
    """Start a server and time each of `ROUTES` against `query_timing`."""
    command = [WHOLESUM, "serve", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[1]
            for route in ROUTES:
                timing = measure_request(requests.Session(), f"{url}/api/{route}")
                print_ratio(f"GET {route.partition('?')[0]} on {target}", timing, "wholesum query", query_timing)
        finally:
            server.terminate()


def main() -> None:
    """Print each command's ratio on each database."""
    options = parse_options(__doc__)
    click = measure_command(make_python_command("import click"), repeat=20)
    print_ratio("--help", measure_command([WHOLESUM, "--help"], repeat=20), "import click", click, "2")
    for target in options.targets:
        with create_warehouse(target) as env, create_temp_directory() as directory:
            copy_project(directory / "copy")
            trivial = measure_idle_build(
                create_trivial_project(directory / "trivial", directory / "copy/profiles.yml"), env
            )
            peer = "a trivial dbt project"
            print_ratio(f"demo on {target}", measure_command([WHOLESUM, "demo"], env), peer, trivial)
            home = Path(env["WHOLESUM_HOME"], "demo")
            env |= {"WHOLESUM_HOME": str(home), "PGDATABASE": "wholesum_demo"}
            print_ratio(
                f"dbt build with nothing to do on {target}",
                measure_idle_build(home / "project", env),
                peer,
                trivial,
                "2",
            )
            for command in ["build"], ["rebuild"], ["docs", "--output", directory / "site"]:
                print_ratio(f"{command[0]} on {target}", measure_command([WHOLESUM, *command], env), peer, trivial)
            print_ratio(
                f"status on {target}", measure_command([WHOLESUM, "status"], env, repeat=20), "import click", click, "4"
            )
            query_timing = measure_command([WHOLESUM, "query", "select 1"], env, repeat=10)
            print_ratio(f"query on {target}", query_timing, "import click", click)
            measure_routes(target, env, query_timing)


if __name__ == "__main__":
    main()

"""Wholesum as people install it: outside the checkout, with only what the package carries."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from support.needs import REPOSITORY, require_available

pytestmark = pytest.mark.long


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
    return process.stdout


def build_wheel(directory):
    """Built through the sdist, which must carry the dbt project too."""
    run_command(sys.executable, "-m", "build", "--no-isolation", "--outdir", directory / "dist", REPOSITORY)
    return next(directory.glob("dist/*.whl"))


def get_git_url(directory):
    require_available((REPOSITORY / ".git").exists(), "this is not a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("get_requirement", [build_wheel, get_git_url])
def test_the_demo_runs_from_an_installed_package(get_requirement, tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
    run_command(*install, "--target", site, get_requirement(tmp_path))
    installed = sorted(site.rglob("*"))
    libraries = Path(click.__file__).parents[1]
    # -S leaves out the editable install, so nothing can come from the checkout.
    env = os.environ | {"PYTHONPATH": f"{site}:{libraries}", "PYTHONDONTWRITEBYTECODE": "1"}
    working_directory = tmp_path / "work"
    working_directory.mkdir()

    output = json.loads(
        run_command(sys.executable, "-S", "-m", "wholesum", "demo", "--json", cwd=working_directory, env=env)
    )

    assert {row["status"] for row in output["reconciliation"]} == {"reconciled"}
    source = REPOSITORY / "extract"
    package_data = [path for path in source.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")]
    assert package_data and not [path for path in package_data if not (site / path.relative_to(source)).exists()]
    assert sorted(site.rglob("*")) == installed
    assert [path.name for path in working_directory.iterdir()] == ["warehouse"]

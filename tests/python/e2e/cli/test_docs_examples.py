"""The shell examples of the docs run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import REPOSITORY
from wholesum.transform.project import copy_project

pytestmark = pytest.mark.long
PROGRAMS = Path(sys.executable).parent


def run_page(page, directory):
    """Run the `sh` blocks in a copy of the project. `bash` blocks need a network or the reader's own files."""
    clone = directory / "clone"
    copy_project(clone)
    for name in ("Makefile", "extract"):
        (clone / name).symlink_to(REPOSITORY / name)
    (clone / ".venv").symlink_to(PROGRAMS.parent)
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S))
    # `make test` is what runs this.
    script = re.sub(r"(?m)^make test.*", "", script).replace("make ", "make --assume-old=.venv/installed ")
    script = re.sub(r"(?m)^(.*)# exits 1$", r"status=0; \1 || status=$?; test $status = 1", script)
    env = os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    process = subprocess.run(["bash", "-ex", "-c", script], cwd=clone, env=env, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
    return process.stdout


def test_the_readme_runs(tmp_path):
    assert "The gate blocked" in run_page(REPOSITORY / "README.md", tmp_path)
    assert (tmp_path / "clone/report.html").exists() and (tmp_path / "clone/site/index.html").exists()


def test_the_walkthroughs_run(tmp_path):
    output = run_page(REPOSITORY / "docs/walkthroughs.md", tmp_path)
    for words in ("Elsparkesykkel", "entro trenta giorni", "{+dieci+}", '"Lighthouse"', "The warehouse is healthy"):
        assert words in output

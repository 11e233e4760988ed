"""A warehouse as a user drives it."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from wholesum.cli import main
from wholesum.common.home import Home
from wholesum.database.base import connect_database
from wholesum.transform.dbt_runner import invoke_dbt
from wholesum.transform.project import copy_project


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Warehouse:
    """A home in `directory`, beside its own copy of the dbt project, which a test may edit.

    It is empty, or a copy of the warehouse `template`. dbt's output in `directory` is kept for its parse cache.
    """

    def __init__(self, directory, target, postgres=None, template=None):
        self.target = target
        self.project = directory / "project"
        self.home = Home(self.project / "warehouse", target, directory.name.replace("-", "_"))
        shutil.rmtree(self.project, ignore_errors=True)
        # Tests add settings here, as WHOLESUM_<SECTION>_<KEY>.
        self.env = {"WHOLESUM_DEBUG": "1", "WHOLESUM_HTTP_BACKOFF_SECONDS": "0.01"}
        if template:
            self._copy_template(template)
        else:
            copy_project(self.project)
        (directory / "dbt").mkdir(exist_ok=True)
        (self.home.path / "dbt").symlink_to(directory / "dbt")
        self.env |= self.home.environment
        if target == "postgres":
            source = template.home.postgres_database if template else "template1"
            postgres.recreate_database(self.home.postgres_database, source)
            self.env |= postgres.get_environment(self.home.postgres_database)

    def _copy_template(self, template):
        shutil.copytree(template.project, self.project, symlinks=True)
        (self.home.path / "dbt").unlink()
        self.env |= template.env
        # The lists of JSON artifacts contain absolute paths.
        for listing in self.home.path.glob("json/*.listing"):
            listing.write_text(listing.read_text().replace(str(template.project), str(self.project)))

    @contextmanager
    def activate(self):
        """Points this process at the warehouse, for calls to the Python API."""
        with mock.patch.dict(os.environ, self.env):
            yield self.home

    def run(self, *arguments, status=0):
        """Run a command in this process and check its exit status (None: any)."""
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with self.activate(), redirect_stdout(stdout), redirect_stderr(stderr):
            code = main.run([str(argument) for argument in arguments])
        result = Result(code, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())
        assert status in (None, code), f"exit {code}\n{result.stdout[-3000:]}\n{result.stderr[-6000:]}"
        return result

    def spawn(self, *arguments, **options):
        """Start a command as a real process, in a process group of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        command = [sys.executable, "-m", "wholesum", *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | self.env, start_new_session=True, **options)

    def run_dbt(self, *arguments):
        """Run plain dbt, with nothing of the command line around it. Returns dbt's own result."""
        output = str(self.home.path / "dbt" / self.target)
        paths = {"DBT_PROFILES_DIR": str(self.project / "profiles"), "DBT_TARGET_PATH": output}
        quiet = ["--log-level", "none", "--log-level-file", "none", "--log-path", output]
        with self.activate(), mock.patch.dict(os.environ, paths), connect_database(self.home, write=True):
            return invoke_dbt([*quiet, *arguments, "--project-dir", str(self.project)])

    def fetch_all(self, sql, *parameters):
        with self.activate(), connect_database(self.home) as database:
            return database.fetch_all(sql, *parameters)

    def fetch_records(self, sql, *parameters):
        with self.activate(), connect_database(self.home) as database:
            return database.fetch_records(sql, *parameters)

    def fetch_scalar(self, sql, *parameters):
        return self.fetch_all(sql, *parameters)[0][0]

    def execute(self, sql, *parameters):
        with self.activate(), connect_database(self.home, write=True) as database:
            database.execute(sql, *parameters)

"""A temporary PostgreSQL server on a free loopback port."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def find_binaries():
    """Return the directory of the server programs, from Debian's layout or from PATH, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class PostgresServer:
    def __init__(self, durable=False):
        self.directory = Path(tempfile.mkdtemp(prefix="wholesum-postgres-"))
        self.port = find_free_port()
        self.durable = durable
        self._as_user = {}
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        self._run_program("initdb", "-U", "wholesum", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        try:
            self.stop()
        finally:
            shutil.rmtree(self.directory)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k ''" + ("" if self.durable else " -c fsync=off")
        self._run_program("pg_ctl", "start", "-w", "-o", options, "-l", "log")

    def stop(self):
        self._run_program("pg_ctl", "stop", "-m", "immediate")

    def _run_program(self, program, *arguments):
        command = [find_binaries() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.directory, check=True, stdout=subprocess.DEVNULL, **self._as_user)

    def get_environment(self, database):
        return {"PGHOST": "127.0.0.1", "PGPORT": str(self.port), "PGUSER": "wholesum", "PGDATABASE": database}

    def get_url(self, database):
        return f"postgresql://wholesum@127.0.0.1:{self.port}/{database}"

    def recreate_database(self, name, template="template1"):
        with closing(psycopg2.connect(self.get_url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f'drop database if exists "{name}" with (force)')
            connection.cursor().execute(f'create database "{name}" template "{template}"')

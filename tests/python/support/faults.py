"""Runs a command in a forked process, and injects a fault at a given step."""

import itertools
import os
import pickle
import resource
import shutil
import signal
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
from dbt.adapters.sql.connections import SQLConnectionManager

from wholesum.database.base import Database
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal

TIMEOUT_SECONDS = 300


def kill_process(postgres):
    os.killpg(0, signal.SIGKILL)


def send_interrupt(postgres):
    os.killpg(0, signal.SIGINT)


def fill_disk(postgres):
    """Make every later write of this process to a file fail."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def stop_server(postgres):
    postgres.stop()


def run_with_fault(warehouse, arguments, fault=None, step_index=None, postgres=None):
    """Return the command's result (None if it was killed) and the names of the steps that it reached."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.setpgid(0, 0)
            signal.alarm(TIMEOUT_SECONDS)
            # As in production: an unexpected error is reported, not raised.
            warehouse.env.pop("WHOLESUM_DEBUG")
            # That parser's threads do not survive a fork, and it would wait for them indefinitely.
            warehouse.env["DBT_STATIC_PARSER"] = "false"
            steps = _track_steps(lambda number: number == step_index and fault(postgres))
            result = warehouse.run(*arguments, status=None)
            with open(writer, "wb") as pipe:
                pickle.dump((result, steps), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        response = pipe.read()
    _, status = os.waitpid(child, 0)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    assert status != signal.SIGALRM, "the command hung"
    if fault is stop_server:
        postgres.start()
    return pickle.loads(response) if response else (None, [])


def _track_steps(inject_fault):
    """A step is the moment before or after something is made durable, or before a statement of dbt's."""
    steps, numbers, process = [], itertools.count(), os.getpid()

    def record_step(name):
        if os.getpid() == process:
            steps.append(name)
            inject_fault(next(numbers))

    def wrap_method(owner, method, name, after=True, when=lambda *arguments: True):
        original = getattr(owner, method)

        def call_method(*arguments, **options):
            if is_step := when(*arguments):
                record_step(name)
            result = original(*arguments, **options)
            if is_step and after:
                record_step(name)
            return result

        setattr(owner, method, call_method)

    wrap_method(Journal, "_append", "journal")
    wrap_method(Archive, "remove", "archive")
    wrap_method(Path, "replace", "rename")
    wrap_method(Database, "insert_parquet", "job", after=False)
    wrap_method(Database, "execute", "commit", when=lambda database, sql, *parameters: sql == "commit")
    wrap_method(SQLConnectionManager, "add_query", "dbt", after=False)
    return steps


class SavedWarehouse:
    """A copy of a warehouse's project, home and database, which can be restored repeatedly."""

    def __init__(self, warehouse, directory, postgres):
        self.warehouse, self.directory, self.postgres = warehouse, directory, postgres
        self.template = f"{warehouse.home.postgres_database}_{directory.name}"
        shutil.copytree(warehouse.project, directory, symlinks=True)
        self._copy_database(warehouse.home.postgres_database, self.template)

    def restore(self):
        shutil.rmtree(self.warehouse.project)
        shutil.copytree(self.directory, self.warehouse.project, symlinks=True)
        self._copy_database(self.template, self.warehouse.home.postgres_database)

    def _copy_database(self, source, name):
        if self.warehouse.target == "postgres":
            with closing(psycopg2.connect(self.postgres.get_url("postgres"))) as connection:
                connection.autocommit = True
                cursor = connection.cursor()
                cursor.execute("select pg_terminate_backend(pid) from pg_stat_activity where datname = %s", [source])
                cursor.execute(f'drop database if exists "{name}" with (force)')
                cursor.execute(f'create database "{name}" template "{source}"')

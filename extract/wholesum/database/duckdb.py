"""The DuckDB implementation of `Database`."""

import re
import time
from pathlib import Path
from typing import Any

import duckdb

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, get_lock_wait_seconds
from wholesum.database.quoting import quote_literal

# DuckDB 0.8 has no error codes. The last two messages mean that this process has the file open in the other mode.
LOCK_ERROR = re.compile("Could not set lock|different configuration|already open")
# DuckDB 0.8.1 keeps a file's first metadata blocks cached after a checkpoint has freed them. Long text that is then
# written to one of them is misread, and the next checkpoint destroys the table. So a file is checkpointed only by the
# last write before it is closed. profiles/profiles.yml does the same for dbt.
DISABLE_CHECKPOINTS_SQL = "set checkpoint_threshold = '100TB'"


class DuckDBDatabase(Database):
    """A connection to a DuckDB file, which locks the file until it is closed."""

    target = "duckdb"
    driver_error = duckdb.Error

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.native = connection
        connection.execute(f"set TimeZone = 'UTC'; set enable_progress_bar = false; {DISABLE_CHECKPOINTS_SQL}")

    def expect_last_write(self) -> None:
        """Let the next commit checkpoint."""
        # A commit that checkpoints writes its rows once, and not to the log as well.
        self.execute("set checkpoint_threshold = '16MB'")

    @classmethod
    def open(cls, home: Home, write: bool) -> "DuckDBDatabase":
        """Open the file of `home`. Only `write=True` creates it."""
        path = home.duckdb_path
        if not write and not path.exists():
            raise WholesumError(
                "NO-WAREHOUSE",
                f"There is no warehouse at {path}.",
                "Load something first, try `wholesum demo`, or set WHOLESUM_HOME.",
            )
        return cls.open_file(path, write, get_lock_wait_seconds(home))

    @classmethod
    def open_file(cls, path: Path, write: bool = True, wait_seconds: float = 0) -> "DuckDBDatabase":
        """Open `path`, and wait up to `wait_seconds` for another process's lock."""
        started = time.monotonic()
        while True:
            try:
                return cls(duckdb.connect(str(path), read_only=not write))
            except duckdb.Error as error:
                if not LOCK_ERROR.search(str(error)):
                    raise WholesumError(
                        "DATABASE-ERROR",
                        f"{path} cannot be opened: {error}",
                        "Check the free disk space. If the file is damaged, move it away and run `wholesum rebuild`.",
                    ) from error
                if time.monotonic() - started >= wait_seconds:
                    raise WholesumError(
                        "WAREHOUSE-BUSY",
                        f"{path} is locked by {_describe_lock_holder(path)}.",
                        "Close it there, or let it finish, and run the same command again.",
                    ) from error
            time.sleep(0.05)

    def _open_cursor(self, sql: str) -> Any:
        return self.native.execute(sql)

    def _insert_parquet(self, relation: str, path: Path) -> None:
        source = f"read_parquet({quote_literal(path)}, hive_partitioning = 0)"
        self.native.execute(f"insert into {relation} by name select * from {source}")


def _describe_lock_holder(path: Path) -> str:
    """DuckDB 0.8 does not name the process that locks `path`, but /proc/locks does on Linux."""
    try:
        match = re.search(rf"(\d+) \w+:\w+:{path.stat().st_ino} ", Path("/proc/locks").read_text())
        if match:
            return f"process {match[1]} ({Path('/proc', match[1], 'comm').read_text().strip()})"
    except OSError:
        pass
    return "another process"

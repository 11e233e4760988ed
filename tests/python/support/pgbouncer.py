"""A PgBouncer on loopback in transaction mode, whose clients all share one server connection."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from support.needs import require_available
from support.postgres import find_free_port

CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={server_port} user=wholesum
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
log_connections = 0
log_disconnections = 0
"""


@contextmanager
def run_pgbouncer(postgres, directory):
    """Yields the port of a pooler in front of the test server `postgres`."""
    program = require_available(
        shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"), "PgBouncer is not installed"
    )
    port, path = find_free_port(), directory / "pgbouncer.ini"
    path.write_text(CONFIGURATION.format(server_port=postgres.port, port=port))
    # PgBouncer refuses to run as root.
    options = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, *options, path], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("process up" in line for line in process.stderr), "PgBouncer did not start"
            yield port
        finally:
            process.kill()

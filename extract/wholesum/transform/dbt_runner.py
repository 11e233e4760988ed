"""Runs dbt in this process, against a session's database."""

import gc
import logging
import socket
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.environment import set_environment
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import get_lock_wait_seconds
from wholesum.landing.live_views import ensure_live_views
from wholesum.landing.session import Session
from wholesum.transform.dbt_nodes import is_wholesum_node, read_node_names
from wholesum.transform.dbt_patches import apply_dbt_patches
from wholesum.transform.downstream_models import select_dataset_descendants
from wholesum.transform.project import find_project, read_seed_text
from wholesum.transform.violations import read_violations

logger = logging.getLogger(__name__)

FAILED_STATUSES = ("error", "fail", "runtime error")
GATE_MODELS = {f"model.wholesum.{name}" for name in ("law_violations", "fire_violations", "int_fire__violations")}


class NodeResult(NamedTuple):
    """The result of one dbt node, or of a failed hook."""

    unique_id: str
    status: str
    message: str
    seconds: float


class BuildResult(NamedTuple):
    """`is_domain_blocked` is true if the build failed other than in the user's own nodes."""

    nodes: list[NodeResult]
    errors: list[WholesumError]
    warnings: list[str]
    is_domain_blocked: bool = False


def build_domain(session: Session, domain: str) -> BuildResult:
    """Build and test one domain and the user's descendants of it, without printing dbt's log."""
    # `tag:law+` would select fire too, through the staging models that both domains share.
    return run_dbt(session, ["build", "--select", f"tag:{domain}", f"group:{domain}+"], domain=domain)


def build_dataset_descendants(session: Session, since_seq: int) -> BuildResult:
    """Build the user's models on the datasets loaded after journal line `since_seq`. With none, dbt is not started."""
    if not any(entry.seq > since_seq for entry in session.journal.list_completed()):
        return BuildResult([], [], [])
    with session.connect() as database:
        selectors = select_dataset_descendants(database, find_project(session.home), since_seq)
    if not selectors:
        return BuildResult([], [], [])
    # The warnings are those of the law and fire gates, which this load did not affect.
    return run_dbt(session, ["build", "--select", *selectors])._replace(warnings=[])


def get_output_directory(home: Home) -> Path:
    """Return the directory of dbt's artifacts and log for the home's target."""
    return home.path / "dbt" / home.target


def run_dbt(
    session: Session, arguments: Sequence[str], *, show_log: bool = False, domain: str | None = None
) -> BuildResult:
    """Run dbt with `arguments`. `domain` limits the violations that are reported to one domain's."""
    home = session.home
    project, output = find_project(home), get_output_directory(home)
    try:
        # dbt would stop with a traceback that names no file. Like dbt, this skips editors' lock files.
        for seed in sorted(project.glob("seeds/**/[!.#~]*.csv")):
            read_seed_text(seed)
    except WholesumError as error:
        return BuildResult([], [error], [], is_domain_blocked=True)
    # dbt creates this directory, by default in the working directory.
    packages = (project if (project / "dbt_packages").is_dir() else output) / "dbt_packages"
    variables = {
        **home.environment,
        "WHOLESUM_DBT_PACKAGES": str(packages),
        "WHOLESUM_DBT_LOCK_WAIT_SECONDS": str(get_lock_wait_seconds(home)),
        "WHOLESUM_DBT_LOCK_OWNER": f"{socket.gethostname()}:{home.path.resolve()}",
        "DBT_PROFILES_DIR": str(project / "profiles"),
        "DBT_TARGET_PATH": str(output),
        "DBT_LOG_PATH": str(output),
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    }
    command = [*([] if show_log else ["--log-level", "none", "--log-level-file", "info"]), *arguments]
    # The other arguments are not logged, because a selector can name a flagged dataset.
    logger.info("Starting dbt %s on %s.", arguments[0], home.target)
    started = time.monotonic()
    # On DuckDB this connection locks the file, so that no reader opens it between two models and fails the build.
    with session.connect() as database, set_environment(variables), redirect_stdout(sys.stderr):
        outcome = invoke_dbt([*command, "--project-dir", str(project)])
        # The models of a project that release 1 copied drop these views with the relations that they read.
        ensure_live_views(database)
        violations, warnings = read_violations(database, domain)
    if isinstance(outcome.exception, KeyboardInterrupt):
        raise outcome.exception
    result = _summarize_outcome(outcome, violations, warnings)
    status_counts = dict(Counter(node.status for node in result.nodes))
    logger.info("dbt %s took %.1f s. Nodes by status: %s.", arguments[0], time.monotonic() - started, status_counts)
    return result


def invoke_dbt(command: list[str]) -> Any:
    """Run the dbt `command` in this process, and return dbt's own result."""
    from dbt.cli.main import dbtRunner

    apply_dbt_patches()
    # Otherwise the collector walks dbt's many long-lived objects repeatedly.
    gc.freeze()
    try:
        return dbtRunner().invoke(command)
    finally:
        gc.unfreeze()
        _close_duckdb_file()


def _close_duckdb_file() -> None:
    """dbt-duckdb would keep using the first file that it opened in this process, whatever the next profile says."""
    if connections := sys.modules.get("dbt.adapters.duckdb.connections"):
        connections.DuckDBConnectionManager.close_all_connections()


def _summarize_outcome(outcome: Any, violations: list[WholesumError], warnings: list[str]) -> BuildResult:
    results = getattr(outcome.result, "results", [])
    failed = [result for result in results if str(result.status) in FAILED_STATUSES]
    # A blocked gate fails every mart behind it, and the gate's tests. Its violations give the reason once.
    errors = list(violations) if any(map(_is_gated, failed)) else []
    hint = "Fix the cause, then run `wholesum build`. The landed data is kept."
    unexplained = [_convert_result(result) for result in failed if not (errors and _is_gated(result))]
    errors += [WholesumError("BUILD-FAILED", f"{node.unique_id}: {node.message}", hint) for node in unexplained]
    if not outcome.success and not errors:
        errors.append(WholesumError("BUILD-FAILED", f"dbt stopped: {outcome.exception}", hint))
    is_domain_blocked = bool(errors) and (not failed or not all(map(_is_user_failure, failed)))
    return BuildResult(list(map(_convert_result, results)), errors, warnings, is_domain_blocked)


def _convert_result(result: Any) -> NodeResult:
    return NodeResult(
        result.node.unique_id if hasattr(result, "node") else "hook",
        str(result.status),
        " ".join(str(result.message or "").split()),
        getattr(result, "execution_time", 0.0),
    )


def _is_gated(result: Any) -> bool:
    """Whether the node fails when a gate is blocked. A key test on a gate's own model does not."""
    if not hasattr(result, "node"):
        return False
    reads_gate = not GATE_MODELS.isdisjoint(result.node.depends_on_nodes)
    return "gate" in result.node.tags or reads_gate and not hasattr(result.node, "test_metadata")


def _is_user_failure(result: Any) -> bool:
    """Whether the node is the user's, or a test of the user's nodes alone."""
    if not hasattr(result, "node"):
        return False
    node = result.node
    if node.resource_type != "test":
        return not is_wholesum_node(node.to_dict())
    return not any(parent.split(".")[2] in read_node_names() for parent in node.depends_on_nodes)

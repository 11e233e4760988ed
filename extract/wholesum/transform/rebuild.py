"""Recreates Wholesum's relations in a temporary database, swaps them in, and builds the user's dbt nodes in place."""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import connect_database, execute_on_server
from wholesum.database.dropping import drop_relations
from wholesum.database.ownership import list_internal_schemas, read_owned_relations
from wholesum.database.quoting import quote_identifier
from wholesum.database.table import RelationName
from wholesum.landing import run_table
from wholesum.landing.replay import UnappliedRun
from wholesum.landing.session import Session
from wholesum.transform.dbt_runner import BuildResult, get_output_directory, run_dbt
from wholesum.transform.rebuild_nodes import ProjectNodes
from wholesum.transform.rebuild_retention import Retention, apply_retention, plan_retention

logger = logging.getLogger(__name__)

# Copies snapshots from the other database, and returns the reason for each that stays behind, by unique id.
MoveSnapshots = Callable[[Session, ProjectNodes], dict[str, str]]
# Takes the temporary database's home and the runs that it lacks. Returns those that are errors of the rebuild.
InspectRebuild = Callable[[Home, list[UnappliedRun]], list[UnappliedRun]]


def rebuild_warehouse(
    session: Session, dbt_arguments: Sequence[str], move_snapshots: MoveSnapshots, inspect_rebuild: InspectRebuild
) -> BuildResult:
    """Rebuild the warehouse of `session`. The live relations are replaced only if Wholesum's own nodes build.

    A run that cannot be replayed does not stop the others. `inspect_rebuild` is called just before the swap.
    """
    home = session.home
    if not session.journal.home_id:
        raise WholesumError(
            "NO-JOURNAL", f"There is no journal at {home.journal_path}.", "Set WHOLESUM_HOME to its directory."
        )
    logger.info("Rebuilding %s from %d run(s).", home.target, len(session.journal.list_completed()))
    if not _is_initialized(session):
        return _fill_empty_database(session, dbt_arguments, move_snapshots)
    replay_error = _try_replay_live(session)
    with _create_temporary_database(session) as temporary_home:
        temporary = _create_session(session, temporary_home)
        retention = _replay_journal(session, temporary, replay_error)
        result, nodes = _parse_project(temporary, dbt_arguments)
        if nodes:
            excluded = nodes.format_selection("--exclude", nodes.nodes.keys() - nodes.temporary_ids)
            result = run_dbt(temporary, ["build", *dbt_arguments, *excluded])
        if result.errors or not nodes:
            result.warnings.append("The rebuilt warehouse did not build, so the live one was left as it is.")
            return result
        skipped_snapshots = move_snapshots(session, nodes)
        failed_runs = inspect_rebuild(temporary_home, retention.unapplied_runs)
        logger.info("Replacing the live relations by the rebuilt ones.")
        result.warnings.extend(_swap_databases(session, temporary_home, nodes, retention.obsolete_relations))
    session.unapplied_runs = {}
    result.errors.extend(map(session.policy.describe_error, failed_runs))
    if retention.entries and failed_runs:
        result.warnings.append("Where a run was not replayed, the live rows of its dataset or domain were kept.")
    result.warnings.extend(skipped_snapshots.values())
    if selection := _select_user_nodes(nodes, skipped_snapshots):
        user_result = run_dbt(_create_session(session, home), ["build", *dbt_arguments, *selection])
        result.nodes.extend(user_result.nodes)
        result.errors.extend(user_result.errors)
    return result


def _create_session(session: Session, home: Home) -> Session:
    """Return a session for `home` under the writer lock of `session`."""
    return Session(home, session.find_handler, type(session.policy))


def _is_initialized(session: Session) -> bool:
    """A database that Wholesum has never used has no readers to protect, and is filled in place."""
    home = session.home
    with connect_database(home, write=True) as database:
        relations = database.list_relations()
        if ("raw_landing", "owner") in relations:
            run_table.check_owner(database, session.journal)
    return any(schema.startswith("raw_") or schema == "audit" for schema, _ in relations)


def _fill_empty_database(session: Session, dbt_arguments: Sequence[str], move_snapshots: MoveSnapshots) -> BuildResult:
    result, nodes = _parse_project(session, dbt_arguments)
    if nodes:
        skipped_snapshots = move_snapshots(session, nodes)
        excluded = nodes.format_selection("--exclude", {*skipped_snapshots, *nodes.list_descendants(skipped_snapshots)})
        result = run_dbt(session, ["build", *dbt_arguments, *excluded])
        result.warnings.extend(skipped_snapshots.values())
    result.errors.extend(map(session.policy.describe_error, session.unapplied_runs.values()))
    session.unapplied_runs = {}
    return result


def _try_replay_live(session: Session) -> WholesumError | None:
    """Bring the live database up to date if it can be: a rebuild also repairs one that cannot."""
    try:
        with connect_database(session.home, write=True) as database, database.transaction():
            run_table.prepare_database(database, session.journal)
        session.retry_unapplied_runs([entry.run_id for entry in session.journal.list_completed("registry.remove")])
    except WholesumError as error:
        return error
    return None


def _replay_journal(session: Session, temporary: Session, replay_error: WholesumError | None) -> Retention:
    temporary.replay_pending_runs()
    for unapplied in temporary.unapplied_runs.values():
        if unapplied.is_retry_due and unapplied.error.code != "RUN-BLOCKED":
            raise unapplied.error
    retention = plan_retention(session, temporary)
    # The live state of a database that lacks completed runs cannot be combined with a replay.
    if replay_error and retention.unapplied_runs:
        error = session.policy.describe_error(retention.unapplied_runs[0])
        raise WholesumError(error.code, f"{error.message} {replay_error.message} Nothing was changed.", error.hint)
    if retention.entries:
        apply_retention(retention, session, temporary)
    return retention


def _parse_project(session: Session, dbt_arguments: Sequence[str]) -> tuple[BuildResult, ProjectNodes | None]:
    result = run_dbt(session, ["parse", *dbt_arguments])
    return result, None if result.errors else ProjectNodes(get_output_directory(session.home) / "manifest.json")


def _select_user_nodes(nodes: ProjectNodes, skipped_ids: Collection[str]) -> list[str]:
    selected = nodes.user_ids | nodes.list_descendants(nodes.user_ids)
    # A domain counts as built only when one dbt invocation has built all the models that have its tag.
    domains = {tag for key in nodes.user_ids if key.startswith("model.") for tag in nodes.nodes[key]["tags"]}
    selected |= {key for key, node in nodes.nodes.items() if domains.intersection(node["tags"], ("law", "fire"))}
    selected -= {*skipped_ids, *nodes.list_descendants(skipped_ids)}
    selection = nodes.format_selection("--select", selected)
    return selection and [*selection, "--indirect-selection", "empty"]


@contextmanager
def _create_temporary_database(session: Session) -> Iterator[Home]:
    home = session.home
    if home.target == "duckdb":
        yield home._replace(duckdb_directory=Path(tempfile.mkdtemp(dir=session.temp_directory)))
        return
    # Named for this journal, so that only the remains of its own killed rebuild are ever dropped.
    name = f"wholesum_rebuild_{session.journal.home_id}"
    drop = f"drop database if exists {quote_identifier(name)} with (force)"
    execute_on_server(home, drop, f"create database {quote_identifier(name)}")
    try:
        yield home._replace(postgres_database=name)
    finally:
        with suppress(WholesumError):
            execute_on_server(home, drop)


def _list_user_relations(live_home: Home, temporary_home: Home, nodes: ProjectNodes) -> set[RelationName]:
    """Return the live relations that the user's nodes or hooks have also created in the temporary database."""
    with connect_database(temporary_home) as database:
        candidates = database.list_relations() - read_owned_relations(database).keys()
    schemas = list_internal_schemas() | {schema for schema, _ in nodes.list_relations(nodes.wholesum_ids)}
    node_relations = nodes.list_relations(nodes.user_ids)
    with connect_database(live_home) as database:
        return {
            name for name in candidates & database.list_relations() if name[0] not in schemas or name in node_relations
        }


def _swap_databases(
    session: Session, temporary_home: Home, nodes: ProjectNodes, obsolete: set[RelationName]
) -> list[str]:
    user_relations = _list_user_relations(session.home, temporary_home, nodes)
    if temporary_home.target == "duckdb":
        from wholesum.database.swap.duckdb_swap import swap_file

        with connect_database(temporary_home, write=True) as database:
            drop_relations(database, user_relations)
        return swap_file(session.home, temporary_home.duckdb_path, obsolete)
    from wholesum.database.swap.postgres_swap import swap_contents

    with connect_database(temporary_home) as rebuilt, connect_database(session.home, write=True) as live:
        swap_contents(rebuilt, live, session.temp_directory, skipped=user_relations, obsolete=obsolete)
    return []

"""Loads the invented data of all four domains, and shows the fire gate blocking a label that the catalog lacks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from wholesum.common.environment import set_environment
from wholesum.common.home import PROJECT_VARIABLE, Home
from wholesum.database.base import connect_database
from wholesum.demo.home import PROJECT_DIRECTORY, get_demo_home, reset_demo_home
from wholesum.files import adding
from wholesum.fire import suggestions
from wholesum.fire.catalog import Catalog
from wholesum.fire.records import SavedResponse
from wholesum.fire.saved_responses import import_response
from wholesum.json_tables.ingest import add_file as add_json
from wholesum.landing.session import Session
from wholesum.law.ingest import ingest_files as ingest_law
from wholesum.transform.dbt_runner import BuildResult, build_domain, run_dbt
from wholesum.workspace import open_session

DATA = Path(__file__).with_name("data")
DESCRIPTION = "Invented for the demo."
RECONCILIATION_COLUMNS = dict.fromkeys(
    ("domain", "subject", "unit", "expected", "landed", "explained", "unexplained", "status")
)


def create_demo(caller: Home, on_progress: Callable[[str], None]) -> tuple[Home, BuildResult]:
    """Recreate the demo inside the home `caller`, and return the demo's home and the result of its last build."""
    home = get_demo_home(caller)
    # The demo edits a catalog, which must not be the user's, even if a variable names their project.
    with set_environment({PROJECT_VARIABLE: PROJECT_DIRECTORY}), open_session(home) as session:
        reset_demo_home(session, caller)
        on_progress(f"All of this data is invented. It is kept separate from yours, in {home.path}.\n")
        load_samples(session)
        on_progress("Loaded three acts, three fire responses, a JSON feed and a spreadsheet. Building the fire marts:")
        for error in build_domain(session, "fire").errors:
            on_progress(f"  The gate blocked them: {error.message}")
        on_progress(f"  `wholesum fire suggest --write` adds the row: {_add_missing_category(home)}")
        on_progress("Building everything, with the corrected catalog.")
        return home, run_dbt(session, ["build"])


def _add_missing_category(home: Home) -> str:
    catalog = Catalog(home)
    seed, rows = catalog.seeds["categories"], suggestions.build_suggestions(home, catalog)
    suggestions.append_to_seed(seed, rows)
    return suggestions.format_seed_lines(seed, rows).strip()


def read_reconciliation(home: Home) -> list[tuple[Any, ...]]:
    """Return `RECONCILIATION_COLUMNS` of audit.reconciliation."""
    with connect_database(home) as database:
        columns = ", ".join(RECONCILIATION_COLUMNS)
        return database.fetch_all(f"select {columns} from audit.reconciliation order by domain, subject, unit")


def load_samples(session: Session) -> None:
    """Load the invented files of every domain, without building."""
    ingest_law(session, [DATA / "law"])
    for years in ("2017_2021", "2022"):
        response, request = (DATA / f"fire/bris_{years}.{part}.json" for part in ("reply", "request"))
        import_response(session, SavedResponse("bris", response, request), build=False)
    import_response(session, SavedResponse("brask", DATA / "fire/brask_causes.csv", dim="cause"), build=False)
    add_json(session, DATA / "invented_rides.ndjson", description=DESCRIPTION)
    for outcome in adding.add_file(session, DATA / "invented_lighthouses.csv", adding.Request(description=DESCRIPTION)):
        if outcome.error:
            raise outcome.error

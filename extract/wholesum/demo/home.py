"""Creates the demo's own home and database. It deletes nothing that the demo did not create."""

import shutil

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import connect_database, execute_on_server
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.landing.journal import Journal
from wholesum.landing.session import Session
from wholesum.transform.project import copy_project

DATABASE = "wholesum_demo"
DATABASE_COMMENT = "Invented data of the Wholesum demo."
PROJECT_DIRECTORY = "project"
# What a session creates before there is a journal. A reset keeps these: the lock is in use, and dbt's cache saves time.
UNUSED_HOME_NAMES = ("writer.lock", "writer.pid", "scratch", "dbt")


def get_demo_home(home: Home) -> Home:
    """Return the demo's home inside `home`, or `home` itself if it is the demo. Raises if it has other files."""
    path = home.path if Journal(home.journal_path).is_demo else home.path / "demo"
    demo = home._replace(path=path, postgres_database=DATABASE)
    if not Journal(demo.journal_path).is_demo and any(child.name not in UNUSED_HOME_NAMES for child in path.glob("*")):
        raise WholesumError(
            "DEMO-HOME", f"{path} contains files that are not the demo's.", "Move them, or set WHOLESUM_HOME elsewhere."
        )
    return demo


def reset_demo_home(session: Session, caller: Home) -> None:
    """Empty the home and database of `session`. `caller` is the home from which the demo was started.

    The journal identifies the home as a demo. It is deleted last and created first, so a killed demo can be run again.
    """
    home = session.home
    if home.target == "postgres":
        _reset_database(caller)
    for path in home.path.iterdir():
        if path.name not in UNUSED_HOME_NAMES and path != home.journal_path:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    home.journal_path.unlink(missing_ok=True)
    session.journal = Journal(home.journal_path)
    session.policy = type(session.policy)(session.journal)
    session.lands_demo_data = True
    session.prepare_journal()
    copy_project(home.path / PROJECT_DIRECTORY)
    home.settings_path.write_text(f'[warehouse]\nproject = "{PROJECT_DIRECTORY}"\n')


def _reset_database(caller: Home) -> None:
    if caller.postgres_database == DATABASE:
        caller = caller._replace(postgres_database="postgres")
    with connect_database(caller) as database:
        comments = database.fetch_all(
            "select shobj_description(oid, 'pg_database') from pg_database where datname = ?", DATABASE
        )
    if comments and comments[0][0] != DATABASE_COMMENT:
        raise WholesumError(
            "DEMO-HOME", f"The server has a database {DATABASE} that the demo did not make.", "Rename or drop it."
        )
    name = quote_identifier(DATABASE)
    execute_on_server(
        caller,
        f"drop database if exists {name} with (force)",
        f"create database {name}",
        f"comment on database {name} is {quote_literal(DATABASE_COMMENT)}",
    )

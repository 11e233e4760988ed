"""Copies a dataset's tables to another PostgreSQL database, or to MotherDuck, if the export policy allows it."""

import logging
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.database.schema import Table
from wholesum.database.swap.replacement import replace_table
from wholesum.landing.session import Session
from wholesum.registry import export_policy, store
from wholesum.registry.datasets import get_catalog
from wholesum.registry.registration import load_withheld
from wholesum.registry.rescan import check_export_after_rescan
from wholesum.registry.results import DatasetRecord, PushResult

logger = logging.getLogger(__name__)

MOTHERDUCK = "motherduck"
DUCKDB_CSV = "format csv, header false, auto_detect false, allow_quoted_nulls false, parallel false"


def push_dataset(session: Session, reference: str, url: str, replace: bool = False) -> PushResult:
    """Copy the tables of the dataset `reference` to the database at `url`, in one transaction."""
    catalog = get_catalog(session.journal)
    dataset, server = catalog.find(reference), _parse_server(url)
    family = catalog.list_by_relation(*dataset.relation) if dataset.is_live else [dataset]
    # Another dataset's table in one of its schemas is sent with it.
    family += [
        other for other in catalog.list_live() if other.relation[0] in dataset.owned.schemas and other not in family
    ]
    check_export_after_rescan(session, family, server)
    load_withheld(session, family)
    with session.connect() as source:
        relations = {relation for member in family for relation in store.list_owned_relations(source, member.owned)}
        tables = [store.read_table(source, schema, name) for schema, name, is_view in sorted(relations) if not is_view]
        exports = [(table, _export_table(source, table, session.temp_directory)) for table in tables]
    if not tables:
        raise WholesumError("NO-TABLE", f"The table of {dataset.label} has been dropped.", "Run `wholesum rebuild`.")
    with _connect_destination(url, server) as destination, destination.transaction():
        _prepare_tables(destination, tables, server, replace)
        row_counts = {
            f"{table.schema}.{table.name}": _load_table(destination, table, *export) for table, export in exports
        }
    logger.info("Pushed dataset %s to %s: %d rows.", dataset.id, server, sum(row_counts.values()))
    return PushResult(DatasetRecord(**dataset.to_row()), server, row_counts)


def _parse_server(url: str) -> str:
    if re.match(f"(md|{MOTHERDUCK}):", url):
        return MOTHERDUCK
    import psycopg2.extensions

    try:
        if re.match("postgres(ql)?://", url):
            return export_policy.format_postgres_server(psycopg2.extensions.parse_dsn(url))
    except psycopg2.Error:
        # Its message would contain the URL, including the password.
        pass
    raise WholesumError(
        "BAD-DESTINATION",
        "--to is not a database address.",
        "Give postgresql://user@host:port/database or md:database.",
    )


@contextmanager
def _connect_destination(url: str, server: str) -> Iterator[Database]:
    import duckdb
    import psycopg2

    from wholesum.database.duckdb import DuckDBDatabase
    from wholesum.database.postgres import PostgresDatabase

    database: Database
    try:
        if server == MOTHERDUCK:
            database = DuckDBDatabase(duckdb.connect(url))
        else:
            database = PostgresDatabase(psycopg2.connect(url, connect_timeout=10))
    except (duckdb.Error, psycopg2.Error) as error:
        reason = re.sub(r"(?i)token=[^\s&\"']+", "token=...", " ".join(str(error).split()))
        raise WholesumError(
            "DATABASE-UNREACHABLE", f"{server} cannot be reached: {reason}", "Check the address and the credentials."
        ) from None
    with closing(database):
        yield database


def _export_table(source: Database, table: Table, temp_directory: Path) -> tuple[Path, int]:
    """Write `table` as PostgreSQL's CSV, where only a null is empty and unquoted. Return the path and the row count."""
    path = Path(tempfile.mkdtemp(dir=temp_directory), "rows.csv")
    with source.transaction(), source.translate_errors():
        if source.target == "duckdb":
            source.execute(
                f"copy (select * from {table.relation}) to {quote_literal(path)}"
                " (format csv, header false, force_quote *)"
            )
        else:
            with path.open("wb") as file:
                source.native.cursor().copy_expert(f"copy {table.relation} to stdout (format csv, force_quote *)", file)
        return path, source.fetch_scalar(f"select count(*) from {table.relation}")


def _prepare_tables(destination: Database, tables: Sequence[Table], server: str, replace: bool) -> None:
    existing = destination.list_relations()
    for table in tables:
        if (table.schema, table.name) in existing and not replace:
            raise WholesumError(
                "NAME-TAKEN",
                f"{server} already has {table.schema}.{table.name}.",
                "Nothing was sent. To overwrite it, use --replace.",
            )
        replace_table(destination, table)


def _load_table(destination: Database, table: Table, path: Path, expected: int) -> int:
    with destination.translate_errors(hide_values=True):
        if destination.target == "postgres":
            with path.open("rb") as file:
                destination.native.cursor().copy_expert(f"copy {table.relation} from stdin csv", file, 1 << 20)
        elif expected:
            destination.native.execute(f"copy {table.relation} from {quote_literal(path)} ({DUCKDB_CSV})")
    landed = destination.fetch_scalar(f"select count(*) from {table.relation}")
    if landed != expected:
        raise WholesumError(
            "PUSH-MISMATCH",
            f"{table.schema}.{table.name} has {expected:,} rows, but {landed:,} arrived.",
            "Nothing was kept. Look for triggers or row security on that table at the destination.",
        )
    return landed

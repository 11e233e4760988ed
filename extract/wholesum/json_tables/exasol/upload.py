"""Uploads a family to Exasol through pyexasol."""

import logging
import math
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from wholesum.common.errors import WholesumError
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.json_tables import model
from wholesum.json_tables.exasol.ddl import build_create_table, build_key_statements
from wholesum.json_tables.exasol.manifest import MAX_EXASOL_CHARACTERS
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import TableLayout
from wholesum.json_tables.reconstruction import Snapshot
from wholesum.registry.pii import redact_identifiers

URL = re.compile(r"exasol://([^:/]+)(?::(.*))?@([\w-]+(?:\.[\w-]+)*)(?::(\d{1,5}))?/([^/?#@]+)", re.DOTALL)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExasolTarget:
    """The server, credentials and schema of an upload."""

    user: str
    password: str = field(repr=False)
    host: str
    port: int
    schema: str
    tls: bool = True
    checks_certificate: bool = True

    @classmethod
    def from_url(cls, url: str, password: str, tls: bool, checks_certificate: bool) -> "ExasolTarget | None":
        """Parse `url`, or return None if it is invalid. `password` is used if the URL has none."""
        match = URL.fullmatch(url)
        if not match:
            return None
        password = unquote(match[2]) if match[2] else password
        return cls(
            unquote(match[1]), password, match[3], int(match[4] or 8563), unquote(match[5]), tls, checks_certificate
        )

    @property
    def dsn(self) -> str:
        """The server as `host:port`."""
        return f"{self.host}:{self.port}"


class _SslOptions(dict[str, Any]):
    """Keeps each option's first value. pyexasol sets `server_hostname` to the target of a CNAME, which DNS chooses."""

    def __setitem__(self, key: str, value: Any) -> None:
        self.setdefault(key, value)


def require_driver() -> Any:
    """Return the pyexasol module, or raise if the optional dependency is missing."""
    try:
        import pyexasol
    except ImportError:
        raise WholesumError("COMMAND-FAILED", "--exasol needs pyexasol.", "Install wholesum[exasol].") from None
    return pyexasol


def upload_family(snapshot: Snapshot, family: Family, target: ExasolTarget) -> None:
    """Fill staging tables from `snapshot`, then swap them for those of the last upload, in one transaction."""
    pyexasol, layout = require_driver(), snapshot.layout
    _reject_unsupported_values(snapshot)
    logger.info("Uploading %d tables to Exasol at %s.", len(layout.tables), target.dsn)
    # pyexasol connects to an address, so the certificate's host name is passed separately.
    ssl_options = _SslOptions(cert_reqs=ssl.CERT_REQUIRED, server_hostname=target.host)
    options = {
        "encryption": target.tls,
        "websocket_sslopt": ssl_options if target.checks_certificate else {"cert_reqs": ssl.CERT_NONE},
        "autocommit": False,
        "quote_ident": True,
        "verbose_error": False,
    }
    try:
        with closing(pyexasol.connect(dsn=target.dsn, user=target.user, password=target.password, **options)) as exasol:
            try:
                _replace_tables(exasol, snapshot, target.schema, f"Wholesum JSON family {family.name}")
                for statement in build_key_statements(layout):
                    exasol.execute(statement)
                exasol.commit()
            except BaseException:
                with suppress(pyexasol.ExaError):
                    exasol.rollback()
                raise
    except (pyexasol.ExaError, OSError) as error:
        message = str(getattr(error, "message", error))
        message = message.replace(target.password, "***") if target.password else message
        # An import error quotes the invalid value.
        message = redact_identifiers(re.sub(r"\[Value=.*|(?<=Value: ).*", "...", message, flags=re.DOTALL))
        raise WholesumError(
            "INGEST-DATABASE-IMPORT-ERROR",
            f"The upload to Exasol at {target.dsn} failed: {message}",
            "Exasol's tables are unchanged, and the warehouse has the family. Fix the cause and run the same"
            " command again. For a private certificate authority, set WEBSOCKET_CLIENT_CA_BUNDLE to its file.",
        ) from None


def _replace_tables(exasol: Any, snapshot: Snapshot, schema: str, table_comment: str) -> None:
    tables = snapshot.layout.tables.values()
    exasol.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_identifier(schema)}")
    exasol.execute(f"OPEN SCHEMA {quote_identifier(schema)}")
    for table in tables:
        staging = f"{table.name}__staging"
        exasol.execute(f"{build_create_table(table, staging)} COMMENT IS {quote_literal(table_comment)}")
        if table.row_count:
            exasol.import_from_iterable(_iter_csv_rows(snapshot, table), (schema, staging))
        imported_count = exasol.execute(f"SELECT COUNT(*) FROM {quote_identifier(staging)}").fetchval()
        if int(imported_count) != table.row_count:
            raise WholesumError(
                "INGEST-DATABASE-IMPORT-ERROR",
                f"Exasol imported {imported_count} of the {table.row_count} rows of {redact_identifiers(table.name)}.",
                "Its tables are unchanged. Run the same command again.",
            )
    # Only tables with `table_comment` are dropped. Any other table of the same name fails the rename.
    owned_names = exasol.execute(
        "SELECT TABLE_NAME FROM SYS.EXA_ALL_TABLES"
        f" WHERE TABLE_SCHEMA = {quote_literal(schema)} AND TABLE_COMMENT = {quote_literal(table_comment)}"
    ).fetchcol()
    for name in sorted(set(owned_names) - {f"{table.name}__staging" for table in tables}):
        exasol.execute(f"DROP TABLE {quote_identifier(name)} CASCADE CONSTRAINTS")
    for table in tables:
        exasol.execute(f"RENAME TABLE {quote_identifier(f'{table.name}__staging')} TO {quote_identifier(table.name)}")


def _iter_csv_rows(snapshot: Snapshot, table: TableLayout) -> Iterator[list[Any]]:
    return ([int(cell) if type(cell) is bool else cell for cell in row] for row in snapshot.iter_rows(table))


def _reject_unsupported_values(snapshot: Snapshot) -> None:
    for table in snapshot.layout.tables.values():
        checked = [
            (index, column.key)
            for index, column in enumerate(table.columns)
            if column.key is not None and column.sql_type in ("text", "double precision")
        ]
        for row in snapshot.iter_rows(table) if checked else ():
            for index, key in checked:
                value = row[index]
                if isinstance(value, str) and len(value) > MAX_EXASOL_CHARACTERS:
                    problem, limit = f"a string of {len(value)} characters", f"limit is {MAX_EXASOL_CHARACTERS}"
                elif isinstance(value, float) and not math.isfinite(value):
                    problem, limit = "NaN or an infinity", "DOUBLE has neither"
                else:
                    continue
                raise WholesumError(
                    "INGEST-DATABASE-IMPORT-ERROR",
                    f"Record {snapshot.find_record_number(table, row)} has {problem}"
                    f" at {redact_identifiers(model.format_member_path(table.path, key))}. Exasol's {limit}.",
                    "Nothing was sent, and the warehouse has the family. Change the value, and use --replace.",
                )

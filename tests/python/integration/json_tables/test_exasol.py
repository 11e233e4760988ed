"""These tests use no Exasol server: the DDL is parsed, and the upload is checked where it enters pyexasol."""

import json
import ssl
from inspect import signature
from unittest import mock

import pyexasol
import pytest
import sqlfluff

from support.json_families import RIDES, ingest_json, run_json

URL = "exasol://ann:s3c%40ret@exasol.invalid:9563/RIDES"


class Server:
    """A mock connection that records the calls to pyexasol."""

    def __init__(self):
        self.statements, self.imported, self.failure, self.lost_rows = [], {}, None, 0
        self.connection = mock.create_autospec(pyexasol.ExaConnection, instance=True)
        self.connection.options = {"verbose_error": False}
        self.connection.execute.side_effect = self.execute
        self.connection.import_from_iterable.side_effect = self.import_rows
        self.connect = mock.Mock(return_value=self.connection)

    def execute(self, sql):
        self.statements.append(sql)
        landed = len(self.imported.get(sql.removeprefix("SELECT COUNT(*) FROM ").strip('"'), [])) - self.lost_rows
        return mock.Mock(fetchval=lambda: landed, fetchcol=lambda: ["earlier", *self.imported])

    def import_rows(self, rows, table):
        if self.failure:
            raise pyexasol.ExaRuntimeError(self.connection, self.failure)
        self.imported[table[1]] = list(rows)


@pytest.fixture
def server(monkeypatch):
    server = Server()
    monkeypatch.setattr(pyexasol, "connect", server.connect)
    return server


def test_ddl_parses_and_has_disabled_keys(shared_duckdb):
    ingest_json(
        shared_duckdb, "ids.ndjson", RIDES + json.dumps({"id": 10**18, 'q"': "", "_id": {"é": [1]}}), "--schema-sql"
    )
    sql = (shared_duckdb.project / "dist/exasol-json-tables/ids.sql").read_text()
    assert sqlfluff.parse(sql.replace('q""', "q"), dialect="exasol")
    for expected in [
        '"id" DECIMAL(19,0),',
        '"q""~empty" BOOLEAN NOT NULL',
        'ALTER TABLE "ids_stops_arr" ADD CONSTRAINT "pk_ids_stops" PRIMARY KEY ("_parent", "_pos") DISABLE;',
        '"fk_ids_stops_parent" FOREIGN KEY ("_parent") REFERENCES "ids" ("_id") DISABLE;',
        '"fk_ids_bike" FOREIGN KEY ("bike|object") REFERENCES "ids_bike" ("_id") DISABLE;',
    ]:
        assert expected in sql
    assert sql.rindex("PRIMARY KEY") < sql.index("FOREIGN KEY")


def test_upload_stages_then_swaps(shared_duckdb, server):
    directory = shared_duckdb.project / "staging"
    directory.mkdir()
    (directory / "mine.parquet").touch()
    response = ingest_json(
        shared_duckdb, "rides.ndjson", RIDES, "--exasol", URL, "--exasol-temp-dir", directory, "--exasol-cleanup"
    )
    assert response["exasol"] == {"dsn": "exasol.invalid:9563", "sourceSchema": "RIDES", "sourceSchemaEnsured": True}
    options = server.connect.call_args.kwargs
    signature(pyexasol.ExaConnection).bind(**options)
    assert (options["password"], options["encryption"], options["autocommit"]) == ("s3c@ret", True, False)
    assert options["websocket_sslopt"] == {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": "exasol.invalid"}
    assert server.imported["rides_stops_arr__staging"] == [[1, 0, "Mill", 0], [1, 1, None, 1]]
    assert [sql for sql in server.statements if sql.startswith("DROP")] == ['DROP TABLE "earlier" CASCADE CONSTRAINTS']
    assert sum(sql.startswith("RENAME") for sql in server.statements) == 5
    # sqlfluff takes the CASCADE of CASCADE CONSTRAINTS for a clause of its own.
    assert sqlfluff.parse(";\n".join(server.statements).replace(" CASCADE CONSTRAINTS", "") + ";\n", dialect="exasol")
    server.connection.commit.assert_called_once()
    assert [path.name for path in directory.iterdir()] == ["mine.parquet"]


@pytest.mark.parametrize(
    "password", [["--exasol", URL], ["--exasol", URL.replace(":s3c%40ret", ""), "--password", "s3c@ret"]]
)
def test_a_failure_rolls_back_and_shows_no_password(shared_duckdb, server, password):
    server.failure = "login s3c@ret, ETL-3050: [Column=1 Row=0] [Value='hidden']"
    response = ingest_json(shared_duckdb, "fails.ndjson", [{"fails": 1}], *password, status=1)
    assert response["errors"][0]["code"] == "INGEST-DATABASE-IMPORT-ERROR"
    text = json.dumps(response) + shared_duckdb.home.journal_path.read_text()
    assert "s3c" not in text and "hidden" not in text and "ETL-3050" in text
    server.connection.rollback.assert_called_once()
    server.connection.commit.assert_not_called()


def test_missing_rows_stop_the_swap(shared_duckdb, server):
    server.lost_rows = 1
    response = ingest_json(shared_duckdb, "short.ndjson", [{"short": 1}], "--exasol", URL, status=1)
    assert "imported 0 of the 1 rows" in response["errors"][0]["message"]
    server.connection.commit.assert_not_called()


def test_a_url_in_the_wrong_position_shows_no_password(shared_duckdb, server):
    for arguments in (["export", "a", URL], ["ingest", URL], ["ingest", "a", "--exasol", URL.removesuffix("/RIDES")]):
        response = run_json(shared_duckdb, *arguments, status=None)
        assert response["errors"] and "s3c" not in json.dumps(response)


@pytest.mark.parametrize(
    "value, expected",
    [
        ("kari@nordmann.no", "may hold personal data"),
        ("x" * 2_000_001, "Record 2 has a string of 2000001 characters at a[].b.c"),
        (float("nan"), "Record 2 has NaN or an infinity at a[].b.c"),
    ],
    ids=["personal", "long", "nan"],
)
def test_rejected_before_connecting(shared_duckdb, server, value, expected):
    response = ingest_json(
        shared_duckdb, "rejected.json", [{}, {"a": [{"b": {"c": value}}]}], "--replace", "--exasol", URL, status=1
    )
    assert expected in response["errors"][0]["message"]
    server.connect.assert_not_called()

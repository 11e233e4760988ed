"""The export policy for push, load and replay, against a second PostgreSQL server that the tests start."""

import json
import socket
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import duckdb
import psycopg2
import pytest

from support.files_inputs import BUDGET, CONTACTS, PLANTED, add_file, fetch_table_rows, write_file
from support.postgres import PostgresServer
from wholesum.transform.dbt_runner import BuildResult, run_dbt


@pytest.fixture(scope="module")
def server(postgres):
    with PostgresServer() as second:
        yield second


@pytest.fixture
def remote(server):
    server.recreate_database("remote")
    return server


def fetch_remote_rows(server, sql):
    with closing(psycopg2.connect(server.get_url("remote"))) as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def dump_remote_rows(server):
    tables = "select schemaname, tablename from pg_tables where schemaname !~ '^(pg_|information_schema)'"
    return str(
        [
            fetch_remote_rows(server, f'select * from "{schema}"."{name}"')
            for schema, name in fetch_remote_rows(server, tables)
        ]
    )


@contextmanager
def assert_no_connection():
    """Yield the port of a loopback listener, and fail if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def use_remote_database(warehouse, server):
    warehouse.home = warehouse.home._replace(target="postgres", postgres_database="remote")
    warehouse.env |= warehouse.home.environment | server.get_environment("remote")


def set_trusted_servers(warehouse, *servers):
    warehouse.home.settings_path.write_text(f"[registry]\ntrusted_servers = {json.dumps(servers)}\n")


def add_sample_datasets(warehouse, directory):
    add_file(warehouse, write_file(directory, "contacts.csv", CONTACTS))
    add_file(warehouse, write_file(directory, "unscanned.csv", CONTACTS + "Voss,x\n"), "--no-scan")
    add_file(warehouse, write_file(directory, "failed.csv", CONTACTS + 'Voss,"x\n'), status=1)
    add_file(warehouse, write_file(directory, "nested.json", json.dumps([{"people": [{"reach": PLANTED}]}])))
    add_file(warehouse, write_file(directory, "budget.csv", BUDGET))


def test_push_rejects_before_connecting(warehouse, tmp_path):
    set_trusted_servers(warehouse, f"{warehouse.env.get('PGHOST')}:{warehouse.env.get('PGPORT')}")
    add_sample_datasets(warehouse, tmp_path)
    with assert_no_connection() as port:
        for name in "contacts", "unscanned", "failed", "nested":
            result = warehouse.run(
                "files", "push", name, "--to", f"postgresql://u:secret@127.0.0.1:{port}/d", "--json", status=1
            )
            assert result.json["errors"][0]["code"] == ("NOT-COMPLETED" if name == "failed" else "PII-REFUSED")
            assert "planted" not in result.stdout and "secret" not in result.stdout


def test_push_sends_what_is_clear_reviewed_or_bound_for_a_trusted_server(warehouse, remote, tmp_path):
    home_server = f"{warehouse.env.get('PGHOST')}:{warehouse.env.get('PGPORT')}"
    set_trusted_servers(warehouse, home_server)
    add_sample_datasets(warehouse, tmp_path)
    odd = write_file(tmp_path, "odd.csv", 'text,day,on,at\n"a ""b""\nc",2023-01-05,true,2023-01-05T10:00+02\n\\.,,,\n')
    [dataset] = add_file(warehouse, odd, "--keep-footer")["datasets"]
    push = ["files", "push", "--to", remote.get_url("remote")]

    warehouse.run(*push, "odd")
    assert fetch_remote_rows(
        remote, "select text, day, \"on\", at at time zone 'UTC' from main.odd"
    ) == fetch_table_rows(warehouse, dataset)
    assert "--replace" in warehouse.run(*push, "odd", status=1).stderr
    assert warehouse.run(*push, "odd", "--replace", "--json").json["row_counts"] == {"main.odd": 2}
    assert "planted" not in dump_remote_rows(remote)
    with closing(psycopg2.connect(remote.get_url("remote"))) as connection, connection, connection.cursor() as cursor:
        cursor.execute("create view main.days as select day from main.odd; grant select on main.odd to public")
    warehouse.run(*push, "odd", "--replace")
    assert fetch_remote_rows(remote, "select count(*) from main.days") == [(2,)]
    assert fetch_remote_rows(remote, "select has_table_privilege('public', 'main.odd', 'select')") == [(True,)]

    warehouse.env["WHOLESUM_REGISTRY_USER"] = "reviewer"
    warehouse.run("files", "review", "contacts", "--reason", "A public office")
    warehouse.run(*push, "contacts")
    assert fetch_remote_rows(remote, "select reach from main.contacts") == [(PLANTED,), ("by letter",)]
    assert warehouse.fetch_all("select name, reason from app.pii_reviews join app.users on id = reviewed_by") == [
        ("reviewer", "A public office")
    ]
    set_trusted_servers(warehouse, home_server, f"127.0.0.1:{remote.port}")
    assert sum(warehouse.run(*push, "nested", "--json").json["row_counts"].values()) >= 2
    warehouse.run(*push, "failed", status=1)
    warehouse.run("files", "review", "failed", "--reason", "x", status=1)


def test_a_review_does_not_cover_a_replacement_and_an_append_blocks_its_family(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "contacts.csv", CONTACTS))
    duckdb_warehouse.run("files", "review", "contacts", "--reason", "Invented")
    add_file(duckdb_warehouse, write_file(tmp_path, "contacts.csv", CONTACTS + "Voss,x\n"), "--replace")
    [clear] = add_file(duckdb_warehouse, write_file(tmp_path, "log.json", '[{"a": "x"}]'))["datasets"]
    more = write_file(tmp_path, "more.json", json.dumps([{"a": PLANTED}]))
    duckdb_warehouse.run(
        "json", "ingest", "--input", more, "--name", "log", "--append", "--artifact-dir", tmp_path / "out"
    )
    with assert_no_connection() as port:
        for name in "contacts", clear["id"]:
            assert (
                "personal data"
                in duckdb_warehouse.run("files", "push", name, "--to", f"postgres://127.0.0.1:{port}", status=1).stderr
            )


def test_the_motherduck_route_against_a_local_duckdb_file(duckdb_warehouse, tmp_path):
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET + ',"a\nb",\n'), "--keep-footer")[
        "datasets"
    ]
    add_file(duckdb_warehouse, write_file(tmp_path, "contacts.csv", CONTACTS))
    connect, local_path = duckdb.connect, str(tmp_path / "cloud.duckdb")
    with mock.patch(
        "duckdb.connect", lambda path, **options: connect(local_path if path == "md:team" else path, **options)
    ):
        duckdb_warehouse.run("files", "push", "contacts", "--to", "md:team", status=1)
        assert not (tmp_path / "cloud.duckdb").exists()
        duckdb_warehouse.run("files", "push", "budget", "--to", "md:team")
        duckdb_warehouse.run("files", "push", "budget", "--to", "md:team", "--replace")
    assert connect(local_path).execute("select * from budget").fetchall() == fetch_table_rows(duckdb_warehouse, dataset)


def test_a_bad_address_is_not_repeated(duckdb_warehouse, tmp_path):
    add_file(duckdb_warehouse, write_file(tmp_path, "budget.csv", BUDGET))
    for url in "mysql://u:secret@127.0.0.1/d", "postgresql://u:secret@[/d":
        stderr = duckdb_warehouse.run("files", "push", "budget", "--to", url, status=1).stderr
        assert "not a database address" in stderr and "secret" not in stderr


def test_a_load_rejects_before_connecting_and_lands_after_a_review(duckdb_warehouse, remote, tmp_path):
    use_remote_database(duckdb_warehouse, remote)
    contacts, unscanned = write_file(tmp_path, "contacts.csv", CONTACTS), write_file(tmp_path, "budget.csv", BUDGET)
    with assert_no_connection() as port, mock.patch.dict(duckdb_warehouse.env, PGPORT=str(port)):
        results = [
            add_file(duckdb_warehouse, contacts, status=1),
            add_file(duckdb_warehouse, contacts, status=1),
            add_file(duckdb_warehouse, unscanned, "--no-scan", status=1),
        ]
        assert [result["errors"][0]["code"] for result in results] == ["PII-REFUSED"] * 3
        details = duckdb_warehouse.run("files", "show", "contacts", "--json").json
    assert details["findings"] == [{"column": "reach", "kind": "email", "count": 1}]
    add_file(duckdb_warehouse, write_file(tmp_path, "failed.csv", CONTACTS + 'Voss,"x\n'), status=1)
    assert "planted" not in dump_remote_rows(remote) + json.dumps([results, details])
    assert duckdb_warehouse.fetch_all("select status from app.data_sources order by created_at") == [
        ("pending",)
    ] * 2 + [("failed",)]

    duckdb_warehouse.run("files", "review", "contacts", "--reason", "Invented")
    assert fetch_remote_rows(remote, "select count(*) from main.contacts") == [(2,)]
    set_trusted_servers(duckdb_warehouse, f"127.0.0.1:{remote.port}")
    add_file(duckdb_warehouse, unscanned)
    assert fetch_remote_rows(remote, "select count(*) from main.budget") == [(2,)]
    assert duckdb_warehouse.fetch_all("select status from audit.reconciliation") == [("reconciled",)] * 4


@pytest.mark.parametrize("command", ["catch up", pytest.param("rebuild", marks=pytest.mark.long)])
def test_a_replay_withholds_what_may_not_leave_and_lands_the_rest(duckdb_warehouse, remote, tmp_path, command):
    add_file(duckdb_warehouse, write_file(tmp_path, "gone.csv", BUDGET + "1,x,1\n"))
    add_sample_datasets(duckdb_warehouse, tmp_path)
    duckdb_warehouse.run("files", "remove", "gone", "--purge")
    local_rows = duckdb_warehouse.fetch_all("select * from app.data_sources where table_name = 'budget'")
    use_remote_database(duckdb_warehouse, remote)

    arguments = ["rebuild"] if command == "rebuild" else ["files", "add", tmp_path / "budget.csv"]
    result = duckdb_warehouse.run(*arguments, "--json", status=int(command != "rebuild")).json

    assert "planted" not in dump_remote_rows(remote)
    assert sum(warning.startswith("Withheld") for warning in result["warnings"]) == 3
    assert duckdb_warehouse.fetch_all("select * from app.data_sources where status = 'completed'") == local_rows
    assert duckdb_warehouse.fetch_all("select schema_name from app.data_sources where status = 'failed'") == [
        ("(withheld)",)
    ]
    assert (
        duckdb_warehouse.fetch_scalar(
            "select count(distinct subject) from audit.reconciliation where status = 'incomplete'"
        )
        == 3
    )
    duckdb_warehouse.run("files", "review", "nested", "--reason", "Invented")
    assert dump_remote_rows(remote).count(PLANTED) == 1
    assert duckdb_warehouse.fetch_scalar("select count(*) from app.data_sources where status = 'pending'") == 2


def test_a_rebuild_drops_restricted_datasets_from_a_server_that_is_no_longer_trusted(
    duckdb_warehouse, remote, tmp_path
):
    use_remote_database(duckdb_warehouse, remote)
    set_trusted_servers(duckdb_warehouse, f"127.0.0.1:{remote.port}")
    add_sample_datasets(duckdb_warehouse, tmp_path)
    set_trusted_servers(duckdb_warehouse)
    duckdb_warehouse.execute("update raw_landing.owner set format_version = format_version + 1")
    assert duckdb_warehouse.run("rebuild", "--json", status=1).json["errors"][0]["code"] == "FORMAT-TOO-NEW"
    assert "planted" in dump_remote_rows(remote)
    duckdb_warehouse.execute("update raw_landing.owner set format_version = format_version - 1")

    # The replay and the swap are real. The models have no part in this.
    with mock.patch(
        "wholesum.transform.rebuild.run_dbt",
        lambda session, command: run_dbt(session, command) if command[0] == "parse" else BuildResult([], [], []),
    ):
        warnings = duckdb_warehouse.run("rebuild", "--json").json["warnings"]

    assert sorted(warning.split()[0] for warning in warnings) == ["Dropped"] * 3 + ["Withheld:"] * 3
    assert "planted" not in dump_remote_rows(remote)
    assert fetch_remote_rows(remote, "select count(*) from main.budget") == [(2,)]
    duckdb_warehouse.run("files", "review", "contacts", "--reason", "Invented")
    assert dump_remote_rows(remote).count(PLANTED) == 1


def restore_release_1_home(warehouse):
    """Unpack a home that release 1 wrote. Never regenerate it with later code.

    Release 1 found `budget`, `candidates` (names under `kandidatnavn`) and both loads of the family `events` (the
    second has `birthDate.$date`) clear. `offices` is flagged and reviewed.
    """
    with tarfile.open(Path(__file__).with_name("stored") / "release_1_clear.tar.xz") as archive:
        archive.extractall(warehouse.home.path)


def list_pii_statuses(warehouse):
    datasets = warehouse.run("files", "list", "--json").json["datasets"]
    return {dataset["original_filename"].partition(".")[0]: dataset["pii_status"] for dataset in datasets}


RESCANNED = {
    "budget": "clear",
    "candidates": "flagged",
    "events": "clear",
    "more_events": "flagged",
    "offices": "reviewed",
}


def test_a_release_1_dataset_is_rescanned_before_a_push(duckdb_warehouse, remote):
    warehouse = duckdb_warehouse
    restore_release_1_home(warehouse)
    assert list_pii_statuses(warehouse) == RESCANNED | {"candidates": "clear", "more_events": "clear"}
    with assert_no_connection() as port:
        for name, finding in {"candidates": "name in kandidatnavn: 2", "events": "birth_date in birthDate"}.items():
            result = warehouse.run("files", "push", name, "--to", f"postgresql://u@127.0.0.1:{port}/d", status=1)
            assert finding in result.stderr
    push = ["files", "push", "--to", remote.get_url("remote"), "--replace"]
    for name in "budget", "offices", "budget":
        warehouse.run(*push, name)
    assert list_pii_statuses(warehouse) == RESCANNED
    assert warehouse.home.journal_path.read_text().count("registry.rescan") == 4
    assert ("kandidatnavn", "name") in warehouse.fetch_all("select column_name, kind from raw_registry.findings")

    warehouse.run("files", "review", "candidates", "--reason", "A public list")
    warehouse.run(*push, "candidates")
    assert fetch_remote_rows(remote, "select count(*) from main.candidates") == [(2,)]
    warehouse.run("files", "remove", "candidates", "--purge")
    assert "kandidatnavn" not in warehouse.home.journal_path.read_text()


def test_a_release_1_dataset_is_rescanned_before_an_exasol_upload(duckdb_warehouse, tmp_path):
    restore_release_1_home(duckdb_warehouse)
    more = write_file(tmp_path, "third.ndjson", '{"event": "closed"}\n')
    with assert_no_connection() as port:
        result = duckdb_warehouse.run(
            *("json", "ingest", "--input", more, "--name", "events", "--append", "--artifact-dir", tmp_path / "out"),
            *("--exasol", f"exasol://sys:secret@127.0.0.1:{port}/S", "--json"),
            status=1,
        )
    assert result.json["errors"][0]["code"] == "PII-REFUSED"


def test_a_release_1_home_is_rescanned_before_an_untrusted_warehouse_loads_it(duckdb_warehouse, remote):
    warehouse = duckdb_warehouse
    restore_release_1_home(warehouse)
    use_remote_database(warehouse, remote)
    assert "A new scan flagged" in warehouse.run("files", "review", "offices", "--reason", "Again").stderr
    assert list_pii_statuses(warehouse) == RESCANNED
    stored = dump_remote_rows(remote)
    assert "North" in stored and "post@example.org" in stored
    assert [text for text in ("Testmann", "kandidatnavn", "candidates", "birthDate", "1985") if text in stored] == []

    warehouse.run("files", "review", "candidates", "--reason", "A public list")
    assert "Testmann" in dump_remote_rows(remote)
    sql = "select scan_status from raw_registry.datasets where table_name = 'candidates'"
    assert fetch_remote_rows(remote, sql) == [("flagged",)]


def test_a_dataset_that_cannot_be_rescanned_needs_a_review(duckdb_warehouse, remote):
    restore_release_1_home(duckdb_warehouse)
    [path] = [path for path in duckdb_warehouse.home.archive_path.glob("*/*") if b"North" in path.read_bytes()]
    path.unlink()
    with assert_no_connection() as port:
        result = duckdb_warehouse.run("files", "push", "budget", "--to", f"postgresql://u@127.0.0.1:{port}/d", status=1)
    assert "could not be scanned again" in result.stderr
    duckdb_warehouse.run("files", "review", "budget", "--reason", "Amounts only")
    duckdb_warehouse.run("files", "push", "budget", "--to", remote.get_url("remote"))

import socket

import pytest
from fastapi.testclient import TestClient
from filelock import FileLock

from wholesum.server.app import create_app

TOKEN = "a-token-for-these-tests"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}


def create_client(duckdb_warehouse, token=TOKEN):
    duckdb_warehouse.env["WHOLESUM_SERVER_ADMIN_TOKEN"] = token
    with duckdb_warehouse.activate() as home:
        return TestClient(create_app(home), base_url="http://localhost")


@pytest.mark.parametrize(
    ("token", "options", "status"),
    [
        ("", {"headers": {"Authorization": "Bearer "}}, 403),
        ("", {"headers": ADMIN}, 403),
        (TOKEN, {}, 401),
        (TOKEN, {"headers": {"Authorization": "Bearer wrong"}}, 401),
        (TOKEN, {"headers": ADMIN | {"Host": "elsewhere.example"}}, 400),
        (TOKEN, {"headers": ADMIN | {"Host": "localhost.elsewhere.example:80"}}, 400),
        (TOKEN, {"headers": ADMIN, "json": {"source": "brask", "dims": ["x" * 70_000]}}, 413),
    ],
)
def test_the_admin_route_rejects_a_bad_request(duckdb_warehouse, token, options, status):
    # BRASK cannot be fetched, so even a broken check reaches no upstream.
    assert (
        create_client(duckdb_warehouse, token)
        .post("/api/admin/ingest", **{"json": {"source": "brask"}, **options})
        .status_code
        == status
    )
    assert not duckdb_warehouse.home.journal_path.exists()


@pytest.mark.parametrize("body", [{"url": "/x"}, {"dims": ["../x"]}, {"dims": ["--dry-run"]}])
def test_a_request_chooses_no_url_path_or_option(duckdb_warehouse, body):
    response = create_client(duckdb_warehouse).post(
        "/api/admin/ingest", json={"source": "brask", **body}, headers=ADMIN
    )
    assert {error["loc"][1] for error in response.json()["detail"]} == {"source", *body}


def test_an_unbuilt_warehouse_is_unavailable(duckdb_warehouse):
    assert create_client(duckdb_warehouse).get("/api/fire/coverage").status_code == 503


def test_an_ingest_that_cannot_start_is_a_server_error(duckdb_warehouse):
    duckdb_warehouse.env |= {"WHOLESUM_FIRE_BRIS_URL": "unset", "WHOLESUM_FIRE_INGEST_WAIT_SECONDS": "0"}
    (duckdb_warehouse.home.path / "fire").mkdir()
    with duckdb_warehouse.activate(), FileLock(duckdb_warehouse.home.path / "fire/bris.lock"):
        response = create_client(duckdb_warehouse).post("/api/admin/ingest", json={"source": "bris"}, headers=ADMIN)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (503, "INGEST-BUSY")


def test_the_server_does_not_start_with_a_weak_token_or_on_a_port_in_use(duckdb_warehouse):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "Cannot listen" in duckdb_warehouse.run("serve", "--port", port, status=1).stderr
        duckdb_warehouse.env["WHOLESUM_SERVER_ADMIN_TOKEN"] = "short"
        assert "shorter" in duckdb_warehouse.run("serve", "--port", port, status=1).stderr


def test_a_home_that_the_server_cannot_use_is_a_server_error(duckdb_warehouse):
    duckdb_warehouse.env["WHOLESUM_FIRE_BRIS_URL"] = "unset"
    duckdb_warehouse.home.journal_path.write_text('{"format_version": 99}\n')
    response = create_client(duckdb_warehouse).post("/api/admin/ingest", json={"source": "bris"}, headers=ADMIN)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (500, "FORMAT-TOO-NEW")


@pytest.mark.parametrize("host", ["localhost", "localhost:8000", "127.0.0.1:8000", "[::1]", "[::1]:8000"])
def test_every_loopback_name_is_accepted(duckdb_warehouse, host):
    assert create_client(duckdb_warehouse).get("/openapi.json", headers={"Host": host}).status_code == 200

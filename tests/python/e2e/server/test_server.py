import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import requests

from support.fire_responses import make_bris_response
from support.loopback import Response, serve_loopback

TOKEN = "a-token-for-these-tests"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def run_server(warehouse):
    with warehouse.spawn("serve", "--port", "0") as process:
        try:
            yield process.stderr.readline().split()[1]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_reading_routes_agree_with_the_commands(demo_warehouse):
    cases = {
        "fire/runs": ("runs", ["fire", "runs"]),
        "fire/coverage?source=bris": ("slices", ["fire", "coverage", "bris"]),
        "fire/data?source=bris&dim=fuel&from=2022-01-01": ("rows", ["fire", "data", "bris", "fuel", "--from", "2022"]),
        "law/act?act=legge 9001/2001&at=2010-01-01": (
            "nodes",
            ["law", "show", "legge 9001/2001", "--at", "2010-01-01"],
        ),
    }
    with run_server(demo_warehouse) as url:
        assert url.startswith("http://127.0.0.1:")
        for route, (field, command) in cases.items():
            assert (
                requests.get(f"{url}/api/{route}").json()[field]
                == demo_warehouse.run(*command, "--json").json[field]
                != []
            )
        assert len(requests.get(f"{url}/openapi.json").json()["paths"]) == 5
        assert requests.get(f"{url}/api/law/act?act=legge 1/1900").status_code == 404
        response = requests.get(f"{url}/api/fire/data?source=brask&dim=cause&per=month")
        assert response.status_code == 400 and "brask" in response.json()["errors"][0]["message"]


@pytest.mark.long
def test_two_requests_for_one_slice_run_once(demo_warehouse):
    upstream_requests, may_respond = [], threading.Event()

    def handle_request(request):
        upstream_requests.append(request)
        may_respond.wait(60)
        return Response(make_bris_response({("Parkert", 2020): 5, ("-1", 2020): 2}))

    with serve_loopback(handle_request) as upstream:
        demo_warehouse.env |= {"WHOLESUM_SERVER_ADMIN_TOKEN": TOKEN, "WHOLESUM_FIRE_BRIS_URL": upstream}
        demo_warehouse.env["WHOLESUM_FIRE_ALERT_STALE_DAYS"] = "100000"
        with run_server(demo_warehouse) as url, ThreadPoolExecutor() as pool:

            def post_ingest(**body):
                return requests.post(f"{url}/api/admin/ingest", json={"source": "bris", **body}, headers=ADMIN)

            assert post_ingest(dims=["no_such_dimension"]).status_code == 400
            body = {"dims": ["vehicle_situation"], "filters": ["bris.mission_type.brann_i_personbil"]}
            futures = [pool.submit(post_ingest, **body) for _ in range(2)]
            threading.Timer(1, may_respond.set).start()
            first, second = (future.result().json() for future in futures)
    assert first == second and first["status"] == "ok" and first["slices"][0]["published"] == 7
    assert len(upstream_requests) == 1
    assert (
        demo_warehouse.fetch_scalar("select sum(value) from fire_data.fact_yearly where dim_code = 'vehicle_situation'")
        == 7
    )

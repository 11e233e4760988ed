from datetime import UTC, date, datetime, timedelta

import pytest

from support.law_server import EXPIRED, FIREWALL, OVERLOADED, make_member, make_zip, serve_normattiva, truncate_response
from support.loopback import Response, serve_loopback
from support.needs import get_shared_path
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal
from wholesum.law.download import downloader, service, transport

TODAY = datetime.now(UTC).date()
ACT = "legge 1/1990"


@pytest.fixture
def server(duckdb_warehouse):
    with serve_normattiva(duckdb_warehouse) as server:
        server.publish(
            make_member(1, date(1990, 1, 1)) | make_member(2, date(1990, 1, 31)) | make_member(3, date(1990, 2, 1))
        )
        server.publish(make_member(1, date(1990, 5, 5), "DECRETO-LEGGE") | make_member(1, date(1991, 3, 3)))
        yield server


def run_download(warehouse, *arguments, status=0):
    return warehouse.run("law", "download", *arguments, "--no-build", "--json", status=status).json


def summarize_windows(response):
    return [(window["status"], window["listed"], window["delivered"]) for window in response["windows"]]


def list_codes(response):
    return [error["code"] for error in response["errors"]]


def list_archived(warehouse):
    return list(Archive(warehouse.home.archive_path).list_hashes())


def test_an_act_survives_every_transient_fault_and_is_recorded(warehouse):
    with serve_normattiva(warehouse) as server:
        server.publish(make_member(1, date(1990, 1, 1)))
        server.faults.update(
            search=[
                Response(status=429, headers={"Retry-After": "0"}),
                Response("<html>"),
                Response("Bad Request", 400),
            ],
            request=[Response(status=529), Response(status=200)],
            confirm=[OVERLOADED, Response(status=503)],
            poll=[EXPIRED, Response({"percentuale": 5}), Response(status=503)],
            download=[truncate_response, lambda response: Response(response.body[:-10]), Response("<html>")],
        )
        (file,) = run_download(warehouse, ACT)["windows"][0]["files"]
    assert not any(server.faults.values())
    assert list_archived(warehouse) == [file["sha256"]]
    assert Archive(warehouse.home.archive_path).get_path(file["sha256"]).read_bytes() == make_zip(
        make_member(1, date(1990, 1, 1))
    )
    assert Journal(warehouse.home.journal_path).list_completed("law.download")[0].inputs == [file["sha256"]]
    assert warehouse.fetch_all("select sha256, export_mode, format from raw_downloads.files") == [
        (file["sha256"], "M", "akn")
    ]
    assert warehouse.fetch_all("select status, listed_count, delivered_count from raw_downloads.checkpoints") == [
        ("complete", 1, 1)
    ]
    events = dict(warehouse.fetch_all("select event, count(*) from raw_downloads.events group by 1"))
    assert events == {"http_error": 7, "requested": 3, "restarted": 2, "transfer_cut": 3, "downloaded": 1}


def test_a_finished_window_is_not_fetched_again_unless_asked(duckdb_warehouse, server, monkeypatch):
    assert summarize_windows(run_download(duckdb_warehouse, "--type", "l.", "--year", "1990-1991")) == [
        ("complete", 3, 3),
        ("complete", 1, 1),
    ]
    run_download(duckdb_warehouse, ACT)
    server.calls.clear()
    journal = duckdb_warehouse.home.journal_path.read_bytes()
    assert summarize_windows(run_download(duckdb_warehouse, "--type", "legge", "--year", "1990")) == [("skipped", 3, 3)]
    assert summarize_windows(run_download(duckdb_warehouse, "--act", ACT)) == [("skipped", 1, 1)]
    assert not server.calls and duckdb_warehouse.home.journal_path.read_bytes() == journal

    assert summarize_windows(run_download(duckdb_warehouse, ACT, "--refresh")) == [("complete", 1, 1)]
    monkeypatch.setattr(downloader, "CACHE_TTL", timedelta(0))
    assert summarize_windows(run_download(duckdb_warehouse, ACT)) == [("complete", 1, 1)]
    run_download(duckdb_warehouse, ACT, "--format", "nir", "--versions", "original")
    assert [server.calls["request"][-1].json[name] for name in ("formato", "richiestaExport")] == ["XML", "O"]


def test_a_repeat_and_the_status_both_report_that_an_ingest_is_due(duckdb_warehouse, server):
    run_download(duckdb_warehouse, ACT)
    assert "Next: `wholesum law ingest`" in duckdb_warehouse.run("law", "download", ACT, "--no-build").stdout
    assert list_codes(duckdb_warehouse.run("status", "--json", status=1).json) == ["NOT-INGESTED", "NOT-BUILT"]
    duckdb_warehouse.run("law", "ingest", "--no-build", status=1)
    assert run_download(duckdb_warehouse, ACT)["files_to_ingest"] == 0


def test_a_window_that_is_still_open_is_counted_again(duckdb_warehouse, server):
    year = ("--year", TODAY.year)
    assert summarize_windows(run_download(duckdb_warehouse, *year)) == [("complete", 0, 0)] and not server.exports
    server.publish(make_member(7, TODAY))
    assert summarize_windows(run_download(duckdb_warehouse, *year)) == [("complete", 1, 1)]
    assert summarize_windows(run_download(duckdb_warehouse, *year)) == [("skipped", 1, 1)] and len(server.exports) == 1


def test_large_windows_are_split_by_the_calendar_and_lose_no_edge_day(duckdb_warehouse, server, monkeypatch):
    monkeypatch.setattr(downloader, "SPLIT_THRESHOLD_ACTS", 1)
    monkeypatch.setattr(service, "PAGE_SIZE", 1)
    response = run_download(duckdb_warehouse, "--from", "1990-01-01", "--to", "01/02/1990")
    assert summarize_windows(response) == [("complete", 2, 2), ("complete", 1, 1)]
    assert server.exports[0]["dataInizioPubblicazione"] == "1989-12-31T22:00:00Z"
    response = run_download(duckdb_warehouse, "--type", "legge", "--year", "1990")
    assert [window["delivered"] for window in response["windows"]] == [2, 1] + [0] * 10


def test_a_search_that_ignores_the_filter_starts_no_export(duckdb_warehouse, server):
    server.faults["search"] = [lambda response: Response(response.body | {"numeroAttiTrovati": 32686})]
    assert "32686" in run_download(duckdb_warehouse, ACT, status=1)["errors"][0]["message"] and not server.exports


def test_acts_that_are_not_delivered_are_named_and_asked_for_again(duckdb_warehouse, server):
    late, server.acts["G900002"].members = server.acts["G900002"].members, {}
    response = run_download(duckdb_warehouse, "--type", "legge", "--year", "1990", status=1)
    assert summarize_windows(response) == [("incomplete", 3, 2)] and "G900002" in response["errors"][0]["message"]
    # The service answers 204 to this one.
    assert list_codes(run_download(duckdb_warehouse, "legge 2/1990", "legge 9/1990", status=1)) == [
        "NOT-DELIVERED",
        "ACT-NOT-FOUND",
    ]
    server.faults["download"] = [Response(make_zip({}))]
    assert list_codes(run_download(duckdb_warehouse, ACT, status=1)) == ["NOT-DELIVERED"]
    server.publish(late)
    assert summarize_windows(run_download(duckdb_warehouse, "--type", "legge", "--year", "1990")) == [
        ("complete", 3, 3)
    ]


def test_the_firewall_ends_the_command_at_once(duckdb_warehouse, server):
    server.faults["request"] = [None, FIREWALL]
    response = run_download(duckdb_warehouse, ACT, "legge 2/1990", "legge 3/1990", status=1)
    assert (
        list_codes(response) == ["UPSTREAM-BLOCKED"]
        and summarize_windows(response) == [("complete", 1, 1)]
        and len(server.exports) == 2
    )
    assert duckdb_warehouse.fetch_all("select status from raw_downloads.checkpoints order by checked_at") == [
        ("complete",),
        ("failed",),
    ]


@pytest.mark.parametrize(
    "step, faults, code",
    [
        ("poll", [Response({"stato": 4, "descrizioneErrore": "guasto\0"})] * 4, "EXPORT-FAILED"),
        ("download", [EXPIRED] * 4, "EXPORT-FAILED"),
        ("request", [Response({"message": "formato", "code": "1003"}, 400)], "UPSTREAM-REFUSED"),
        ("download", [Response(status=302, headers={"Location": "again"})] * 6, "UPSTREAM-REFUSED"),
        ("download", [lambda response: Response(response.body.replace(b"PK\1\2", b"????"))], "BAD-DOWNLOAD"),
        ("download", [Response(b"PK" * (1 << 20))], "REPLY-TOO-LARGE"),
        ("confirm", [Response(b" " * (2 << 20))], "REPLY-TOO-LARGE"),
    ],
)
def test_one_window_fails_and_the_next_goes_on(duckdb_warehouse, server, monkeypatch, step, faults, code):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 1 << 20)
    duckdb_warehouse.env["WHOLESUM_NORMATTIVA_MAX_DOWNLOAD_MB"] = "1"
    server.faults[step] = list(faults)
    response = run_download(duckdb_warehouse, ACT, "legge 2/1990", status=1)
    assert list_codes(response) == [code] and [window["status"] for window in response["windows"]] == [
        "failed",
        "complete",
    ]


def test_an_outage_gets_more_attempts_than_other_faults_and_a_job_has_a_deadline(duckdb_warehouse, server):
    duckdb_warehouse.env["WHOLESUM_HTTP_ATTEMPTS"] = "2"
    server.faults["search"] = [Response({"message": "errore", "code": 1000}, 500)] * 5
    run_download(duckdb_warehouse, ACT)
    server.faults["search"] = [Response(status=429)] * 2
    assert list_codes(run_download(duckdb_warehouse, "legge 2/1990", status=1)) == ["UPSTREAM-UNAVAILABLE"]
    duckdb_warehouse.env["WHOLESUM_NORMATTIVA_JOB_TIMEOUT_SECONDS"] = "0"
    assert "not ready" in run_download(duckdb_warehouse, "legge 2/1990", status=1)["errors"][0]["message"]


def test_the_download_address_falls_back_to_location_and_then_to_the_usual_path(duckdb_warehouse, server):
    def use_location_header(response):
        return Response(status=303, headers={"Location": response.headers["x-ipzs-location"]})

    server.faults["poll"] = [None, use_location_header, None, Response(status=303)]
    assert summarize_windows(run_download(duckdb_warehouse, ACT, "legge 2/1990")) == [("complete", 1, 1)] * 2


@pytest.mark.parametrize("step, header", [("poll", "x-ipzs-location"), ("download", "Location")])
def test_the_service_cannot_lead_to_a_local_file_another_scheme_or_a_local_port(
    duckdb_warehouse, server, tmp_path, step, header
):
    (tmp_path / "own.zip").write_bytes(make_zip(make_member(1, date(1990, 1, 1))))
    reached = []
    with serve_loopback(lambda request: reached.append(request) or Response()) as other:
        for address in ((tmp_path / "own.zip").as_uri(), server.url.replace("http", "ftp"), other):
            server.faults[step] = [Response(status=303, headers={header: address})]
            assert list_codes(run_download(duckdb_warehouse, ACT, status=1)) == ["UNSAFE-ADDRESS"]
    assert not reached and not list_archived(duckdb_warehouse)


def test_collections(duckdb_warehouse, server):
    server.collections = {("Codici", "M"): list(server.acts.values()), ("Abrogati", "O"): [server.acts["G900001"]]}
    assert [
        collection["name"] for collection in run_download(duckdb_warehouse, "--list-collections")["collections"]
    ] == [
        "Codici",
        "Abrogati",
    ]
    server.faults["storage"] = [Response(), truncate_response]
    server.acts["G900002"].members = {}
    response = run_download(duckdb_warehouse, "--collection", "codici", status=1)
    assert summarize_windows(response) == [("incomplete", 5, 4)]
    assert response["windows"][0]["files"][0]["obtained_at"].startswith("2023-06-01")
    assert (
        run_download(duckdb_warehouse, "--collection", "Abrogati", status=1)["errors"][0]["hint"]
        == "Add --versions original."
    )
    assert list_codes(run_download(duckdb_warehouse, "--collection", "Nessuna", status=1)) == ["UNKNOWN-COLLECTION"]
    original = ("--collection", "Abrogati", "--versions", "original")
    assert [summarize_windows(run_download(duckdb_warehouse, *original))[0][0] for _ in range(2)] == [
        "complete",
        "skipped",
    ]


def test_updates_bring_amended_and_new_acts_once(duckdb_warehouse, server):
    assert list_codes(run_download(duckdb_warehouse, "--updates", status=1)) == ["NO-START-DATE"]
    run_download(duckdb_warehouse, ACT)
    server.acts["G900001"].modified = TODAY
    server.acts["G900002"].modified = TODAY - timedelta(days=9)
    server.publish(make_member(7, TODAY))
    response = run_download(duckdb_warehouse, "--updates")
    assert (response["since"], response["amended_count"]) == (str(TODAY), 1)
    assert summarize_windows(response) == [("complete", 1, 1)] * 2
    notices = duckdb_warehouse.fetch_all("select gu_date, codice, modified_date from raw_downloads.update_notices")
    assert notices == [(date(1990, 1, 1), "G900001", TODAY)]
    journal = duckdb_warehouse.home.journal_path.read_bytes()
    assert summarize_windows(run_download(duckdb_warehouse, "--updates")) == [("skipped", 1, 1)] * 2
    assert duckdb_warehouse.home.journal_path.read_bytes() == journal


def test_notices_are_gathered_within_the_limits_of_the_service(duckdb_warehouse, server):
    server.max_amended = 1
    for days, act in zip((0, 20, 400, 800), server.acts.values(), strict=False):
        act.modified = TODAY - timedelta(days=days)
    since = ("--updates", "--notices-only", "--since", TODAY - timedelta(days=800))
    assert run_download(duckdb_warehouse, *since)["amended_count"] == 4 and not server.exports
    assert run_download(duckdb_warehouse, "--updates", "--notices-only")["since"] == str(TODAY - timedelta(days=30))
    assert duckdb_warehouse.fetch_scalar("select count(*) from raw_downloads.update_notices") == 4
    server.max_amended = 0
    assert list_codes(run_download(duckdb_warehouse, *since, status=1)) == ["UPSTREAM-REFUSED"]


def test_recorded_responses_of_the_real_service_are_read(duckdb_warehouse, server):
    bodies = get_shared_path("data/law/api/bodies")
    server.faults["search"] = [Response((bodies / "ricerca_avanzata.json").read_bytes())]
    server.faults["confirm"] = [Response({"stato": 1})]
    server.faults["poll"] = [Response(status=303)]
    server.faults["download"] = [Response(get_shared_path("data/law/json/export_multivigente.zip").read_bytes())]
    assert summarize_windows(run_download(duckdb_warehouse, "legge 241/1990", "--format", "json")) == [
        ("complete", 1, 1)
    ]
    server.faults["search"] = [Response((bodies / "errore_409_waf.html").read_bytes(), 409)]
    assert "6159029531072546138" in run_download(duckdb_warehouse, ACT, status=1)["errors"][0]["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--type lege",
        "--year 1700",
        "--list-collections --year 1990",
        "--year 90",
        "--year 1990 --from 1990-01-01",
        "--to 1990-01-01",
        "--from 1990-02-01 --to 1990-01-01",
        "--from 2999-01-01",
        "--since 2020-01-01 --year 2020",
        "--type legge --collection Codici",
    ],
)
def test_wrong_usage_reaches_no_server(duckdb_warehouse, server, arguments):
    run_download(duckdb_warehouse, *arguments.split(), status=2)
    assert not server.calls

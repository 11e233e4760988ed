import logging

import pytest

from support.loopback import Response, serve_loopback
from wholesum.common import http_client
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home


@pytest.fixture
def sleep_durations(monkeypatch):
    durations = []
    monkeypatch.setattr(http_client.time, "sleep", durations.append)
    return durations


def fetch_content(tmp_path, *responses):
    pending = list(responses)
    with serve_loopback(lambda request: pending.pop(0)) as url:
        client = http_client.HttpClient(Home(tmp_path), "The service", interval_seconds=0)
        return client.request("GET", f"{url}/?key=secret", lambda response: response.content)


def test_overload_and_a_truncated_body_are_retried(tmp_path, sleep_durations):
    assert (
        fetch_content(tmp_path, Response(status=503), Response(b"complete", cut_at=2), Response(b"complete"))
        == b"complete"
    )


def test_retry_after_is_honoured_up_to_a_cap(tmp_path, sleep_durations):
    fetch_content(tmp_path, *(Response(status=429, headers={"Retry-After": wait}) for wait in (40, 86400)), Response())
    assert sleep_durations == pytest.approx([0, 40, http_client.MAX_WAIT_SECONDS], abs=5)


def test_the_last_failure_names_the_cause_and_not_the_query(tmp_path, sleep_durations):
    with pytest.raises(WholesumError, match="HTTP 529") as raised:
        fetch_content(tmp_path, *[Response(status=529)] * 6)
    assert "secret" not in raised.value.message


def test_the_wait_doubles_and_the_log_has_no_url(tmp_path, sleep_durations, caplog):
    with caplog.at_level(logging.DEBUG, "wholesum"):
        fetch_content(tmp_path, *[Response(status=503)] * 4, Response())
    assert sleep_durations == pytest.approx([0, 2, 4, 8, 16], abs=0.9)
    assert "attempt 4 of 6 failed" in caplog.text and "secret" not in caplog.text


@pytest.mark.parametrize(("attempts", "url", "reason"), [("6", "unset", "MissingSchema"), ("0", "unset", "is 0")])
def test_a_request_that_cannot_succeed_is_not_retried(tmp_path, monkeypatch, sleep_durations, attempts, url, reason):
    monkeypatch.setenv("WHOLESUM_HTTP_ATTEMPTS", attempts)
    with pytest.raises(WholesumError, match=reason):
        http_client.HttpClient(Home(tmp_path), "The service", 0).request("GET", url, lambda response: None)
    assert sum(sleep_durations) == 0

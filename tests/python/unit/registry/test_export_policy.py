import hashlib
from unittest import mock

import pytest

from wholesum.common.errors import PolicyError
from wholesum.landing.active_destination import ActiveDestination
from wholesum.registry import disclosure, export_policy

FINDINGS = [("Kari Testmann", "email", 2), ("other", "email", 1)]
POSTGRES = ActiveDestination("postgres", postgres_parameters={"host": "db.example.org", "port": "6432"})


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("WHOLESUM_HOME", str(tmp_path / "home"))
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for path in paths:
        path.write_text(path.name)
    return paths


def check_export(destination, findings, paths, **options):
    with mock.patch.object(export_policy, "get_active_destination", return_value=destination):
        export_policy.check_source_export(findings, paths, **options)


def hash_files(paths):
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]


def test_a_source_may_send_clear_data_anywhere_and_any_data_to_a_local_destination(paths):
    check_export(ActiveDestination("bigquery"), [], paths, names=["budget_2023.csv"])
    for findings in FINDINGS, None:
        check_export(ActiveDestination("duckdb", is_local=True), findings, paths)


@pytest.mark.parametrize(
    "findings, names, concern",
    [
        (FINDINGS, [], "may hold personal data (email: 3)"),
        (None, [], "has not been scanned for personal data"),
        ([], ["export_15108695088.csv"], "may hold personal data (fodselsnummer: 1)"),
    ],
)
def test_a_restricted_source_is_rejected_without_its_names(paths, findings, names, concern):
    with pytest.raises(PolicyError) as caught:
        check_export(POSTGRES, findings, paths, names=names)
    assert caught.value.message == f"The input {concern}, so it was not sent to db.example.org:6432."
    assert f"reviewed_sha256={hash_files(paths)}" in caught.value.hint
    assert not any(name in caught.value.hint for name in ("Kari", "15108695088", "first.csv"))


def test_trust_applies_to_the_listed_servers_only(paths, monkeypatch):
    monkeypatch.setenv("WHOLESUM_REGISTRY_TRUSTED_SERVERS", "DB.example.org:6432,bigquery")
    check_export(POSTGRES, FINDINGS, paths)
    check_export(ActiveDestination("bigquery"), None, paths)
    for destination in ActiveDestination("redshift"), POSTGRES._replace(postgres_parameters={"host": "db.example.org"}):
        with pytest.raises(PolicyError):
            check_export(destination, FINDINGS, paths)


def test_a_review_must_cover_the_content_of_every_input(paths):
    digests = hash_files(paths)
    check_export(POSTGRES, FINDINGS, paths, reviewed_sha256=digests)
    check_export(POSTGRES, None, paths[:1], reviewed_sha256=digests[0].upper())
    paths[1].write_text("changed after the review")
    for inputs, reviewed in (paths, digests), (paths, digests[:1]), ([], digests), (paths[:1], [digests[0][:12]]):
        with pytest.raises(PolicyError):
            check_export(POSTGRES, FINDINGS, inputs, reviewed_sha256=reviewed)


def test_a_server_is_named_by_the_address_that_libpq_uses():
    assert export_policy.format_postgres_server({"host": "trusted"}) == "trusted:5432"
    assert (
        export_policy.format_postgres_server({"host": "trusted", "hostaddr": "127.0.0.2", "port": "1"}) == "127.0.0.2:1"
    )
    assert export_policy.format_postgres_server({"host": "trusted", "service": "other"}) != "trusted:5432"


def test_only_numbered_check_items_are_kept():
    items = ["rows", "table 2.column 10 is text", "Kari", "column 1 Kari"]
    assert [disclosure.redact_check_item(item, 7) for item in items] == [*items[:2], "item 7", "item 7"]

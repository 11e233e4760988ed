"""Acts with an empty URN are published separately, also in a home where release 1 merged them."""

import tarfile
from pathlib import Path

import pytest

from wholesum.database.base import connect_database
from wholesum.landing.journal import Journal
from wholesum.law.reparsing import check_outdated_files

STORED_DIRECTORY = Path(__file__).with_name("stored")
EXPECTED_URNS = [
    ("urn:nir:stato:decreto.legislativo:1992-04-30;285",),
    ("urn:nir:stato:regio.decreto:1930-10-19;1398",),
    ("urn:nir:stato:regio.decreto:1942-03-16;262",),
]

pytestmark = pytest.mark.long


def list_outdated_errors(warehouse):
    with warehouse.activate() as home, connect_database(home) as database:
        return [error.code for error in check_outdated_files(database, Journal(home.journal_path))]


def assert_three_acts_are_published(warehouse):
    assert warehouse.fetch_all("select urn_nir from law.ig_act order by 1") == EXPECTED_URNS
    articles = warehouse.fetch_all(
        "select node_id from law.ig_node_interval where node_id like 'allegato/%' order by 1"
    )
    assert articles == [("allegato/art_28",), ("allegato/art_29",), ("allegato/art_30-ter",)]
    assert warehouse.fetch_all("select distinct status from audit.reconciliation") == [("reconciled",)]
    assert not list_outdated_errors(warehouse)


def test_three_acts_with_an_empty_urn_are_published(warehouse):
    warehouse.run("law", "ingest", STORED_DIRECTORY / "nir_empty_urn.zip")
    assert_three_acts_are_published(warehouse)


def test_ingest_repairs_the_acts_that_release_1_merged(warehouse):
    """Release 1 wrote the stored home. PostgreSQL replays it with this parser, so its rows are merged by hand."""
    with tarfile.open(STORED_DIRECTORY / "release_1_empty_urn.tar.xz") as archive:
        archive.extractall(warehouse.home.path)
    if warehouse.target == "postgres":
        warehouse.run("law", "ingest", "--no-build")
        warehouse.execute("update raw_normattiva.snapshots set urn = 'urn:', document_id = substr(document_id, 4)")
        warehouse.execute("update raw_normattiva.members set document_id = substr(document_id, 4)")
    assert list_outdated_errors(warehouse) == ["NOT-INGESTED"]
    assert "older parser" in warehouse.run("status", status=1).stderr
    assert warehouse.run("law", "ingest", "--json").json["files"] == 1
    assert_three_acts_are_published(warehouse)
    assert warehouse.run("law", "ingest", "--no-build", "--json").json["run_id"] is None

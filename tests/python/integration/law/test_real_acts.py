"""Normattiva's own files (CC BY 4.0, IPZS) and Tuscan regional laws, all in one warehouse."""

from collections import Counter

import pytest

from support.law_tables import read_intervals, select_nodes_at
from support.needs import get_shared_path

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def warehouse(make_warehouse, target):
    directories = ["akn/multivigente", "akn/series", "akn/single", "akn/redownload", "json", "nir-regional"]
    paths = [get_shared_path(f"data/law/{directory}") for directory in directories]
    warehouse = make_warehouse(target)
    assert warehouse.run("law", "ingest", *paths, "--json").json["members"] == 46
    return warehouse


def list_articles(warehouse, urn):
    return [row for row in read_intervals(warehouse, f"urn:nir:{urn}") if row["node_type"] == "article"]


def test_the_constitutional_law_of_1953(warehouse):
    rows = list_articles(warehouse, "stato:legge.costituzionale:1953-03-11;1")
    assert Counter(row["valid_from"] for row in rows) == {"1953-03-29": 15, "1967-12-10": 3, "1989-01-18": 1}
    assert {row["number"]: (row["valid_from"], row["status"], row["updates"][0]["urn"][-12:]) for row in rows[15:]} == {
        **dict.fromkeys(["3", "4", "10"], ("1967-12-10", "repealed", "1967-11-22;2")),
        "12": ("1989-01-18", "in_force", "1989-01-16;1"),
    }


def test_the_penal_code_differs_in_eleven_articles_and_gains_eight(warehouse):
    rows = read_intervals(warehouse, "urn:nir:stato:regio.decreto:1930-10-19;1398")
    old, new = (
        {node["node_id"]: node for node in select_nodes_at(rows, day) if node["node_type"] == "article"}
        for day in ("2026-05-07", "2026-06-02")
    )
    assert (len(old), len(new), len(set(new) - set(old))) == (990, 998, 8)
    reworded = {node_id for node_id in old if new[node_id]["valid_from"] == "2026-06-02"}
    # The eleventh gains only a note, on a ruling of the Constitutional Court.
    annotated = {node_id for node_id in old if len(new[node_id]["notes"]) > len(old[node_id]["notes"])}
    assert (len(reworded), annotated - reworded) == (10, {"codice-penale/art_69"})


def test_respelling_and_blanking_amend_nothing_in_the_copyright_act(warehouse):
    rows = list_articles(warehouse, "stato:legge:1941-04-22;633")
    first = {row["node_id"] for row in rows if row["valid_from"] == "2021-12-14"}
    assert len(first) == 306 and {row["node_id"] for row in rows} - first == {"art_174-sexies"}
    assert all(row["text"] for row in rows)
    # One download cuts this article into other paragraphs.
    assert len([row for row in rows if row["number"] == "71-bis"]) == 1
    [blanked] = [row for row in rows if row["number"] == "78-bis"]
    assert [entry.get("blank") for entry in blanked["observations"]] == [None, True]
    assert warehouse.fetch_all("select member_name, reason from audit.law_members where outcome = 'quarantined'") == [
        ("redownload/19410716_041U0633_VIGENZA_20211231.xml", "blanked")
    ]


def test_a_multivigente_nir_file_gives_a_history(warehouse):
    rows = [row for row in list_articles(warehouse, "regione.toscana:legge:1978-12-22;80") if row["number"] == "2"]
    assert [row["valid_from"][:4] for row in rows] == ["1979", "1982", "1985", "1988", "1992"]
    assert "L. 30.000 al Presidente" in rows[0]["text"] and rows[-1]["status"] == "repealed"


def test_each_format_has_its_hash(warehouse):
    assert warehouse.fetch_all(
        "select count(hash_akn), count(hash_json), count(hash_nir) from law.ig_version_state"
    ) == [(35, 4, 19)]


def test_nothing_is_lost(warehouse):
    assert warehouse.fetch_all(
        "select status, count(*), sum(abs(unexplained)) from audit.reconciliation group by 1"
    ) == [("reconciled", 54, 0)]

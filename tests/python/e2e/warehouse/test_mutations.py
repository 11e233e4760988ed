"""Damages every published table at once. `status --verify` must name each, and a rebuild must repair them all."""

import os
import random
import re

import pytest

from support.files_inputs import add_file, write_file
from support.json_families import ingest_json, trust_server
from support.mutations import MUTATION_KINDS, apply_mutation, list_published_tables
from support.snapshots import list_differences, read_release_1_tables
from support.stored_homes import restore_home
from wholesum.database.base import connect_database

LONG_TEXT = "long text " * 600
SEED_COUNT = 10 if os.environ.get("WHOLESUM_TEST_FAULTS") == "long" else 3


def load_every_kind(warehouse):
    """Load release 1's data of every kind, which has no checksums, and datasets that the current code loaded."""
    trust_server(warehouse)
    restore_home(warehouse, "format_1_project")
    (warehouse.project / "models/yearly_totals.sql").unlink()
    add_file(
        warehouse, write_file(warehouse.project, "notes.csv", f"number,note,day\n1,{LONG_TEXT},2020-01-02\n2,short,\n")
    )
    ingest_json(warehouse, "pages.ndjson", [{"id": 1, "parts": [{"text": LONG_TEXT}, {"text": "short"}]}])
    warehouse.run("build")


@pytest.fixture
def loaded_warehouse(make_warehouse, target):
    return make_warehouse(target, template=load_every_kind)


def get_public_name(table):
    """On DuckDB, a table of long text is published through a view."""
    if table == ("intermediate", "int_law__wordings"):
        return "law.ig_content_blob"
    return table[1] if table[0] == "raw_long_text" else ".".join(table)


def run_mutation_round(warehouse, seed):
    """Three consecutive seeds give each table each kind of mutation."""
    rng, expected = random.Random(seed), read_release_1_tables(warehouse)
    with warehouse.activate() as home, connect_database(home, write=True) as database:
        tables = [table for table in list_published_tables(database) if table[1] != "yearly_totals"]
        statements = {
            get_public_name(table): apply_mutation(database, table, MUTATION_KINDS[(index + seed) % 3], rng)
            for index, table in enumerate(tables)
        }
    assert {"law.ig_node_interval", "raw_registry.proofs", "main.notes", "rides_src.rides_bike"} <= statements.keys()

    errors = warehouse.run("status", "--verify", "--json", status=1).json["errors"]
    reported = {re.match(r"[\w.]+", error["message"])[0] for error in errors if error["code"] == "ROWS-CHANGED"}
    assert [sql for name, sql in statements.items() if name not in reported] == []
    assert reported - statements.keys() == set()

    warehouse.run("rebuild")
    assert list_differences(expected, read_release_1_tables(warehouse)) == {}


@pytest.mark.long
def test_every_mutation_is_reported_and_repaired(loaded_warehouse):
    run_mutation_round(loaded_warehouse, seed=0)
    response = loaded_warehouse.run("status", "--verify", "--json").json
    assert response["contents"]["damaged"] == 0
    assert not [warning for warning in response["warnings"] if "compared" in warning]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, SEED_COUNT))
def test_mutations_of_further_seeds_are_reported_and_repaired(loaded_warehouse, seed):
    run_mutation_round(loaded_warehouse, seed)

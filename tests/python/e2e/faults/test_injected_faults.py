"""After any fault at any step of a command, readers see the old or the new state, and a repeat completes it.

WHOLESUM_TEST_FAULTS=long takes every command and more faults, with a kill at every step of those that do not build.
"""

import os
import random

import pytest

from support import faults
from support.demo import load_demo
from support.law_acts import REPEALED, Act, write_export
from support.snapshots import list_differences, read_published_tables
from wholesum.demo.samples import DATA
from wholesum.landing.journal import Journal

IS_LONG = os.environ.get("WHOLESUM_TEST_FAULTS") == "long"
# These build, and so take seconds for each fault.
BUILDING_COMMANDS = {"law ingest", "law exclude", "fire import", "fire undo", "build", "rebuild"}
QUICK_SELECTION = {"law landing", "fire landing", "json append", "files add", "files purge", "build"}
# The part of QUICK_SELECTION that `make test` runs.
DEFAULT_CASES = {("duckdb", "law landing"), ("duckdb", "files add"), ("postgres", "json append")}
DATES = ("2002-01-01", "2009-01-01", "2021-01-01")


def prepare_law_ingest(warehouse, directory):
    amended = Act(9001, "2001-02-03", codice="DEMO9001")
    for date in ("2001-03-01", "2008-06-01", "2015-10-01"):
        amended.add_version(date, {})
    amended.add_version("2020-01-01", {"1": "1. Testo del tutto nuovo.", "2": REPEALED, "5": "1. Articolo aggiunto."})
    new = Act(7).add_version("2001-03-01", {"1": "1. Uno.", "2": "1. Due."}).amend("2005-01-01", {"1": "1. Mutato."})
    return ["law", "ingest", write_export(directory / "export.zip", amended.make_members(3), new.make_members())]


def prepare_law_exclude(warehouse, directory):
    return ["law", "exclude", DATA / "law/2001-02-03_DEMO9001_VIGENZA_2015-10-01_V2.xml", "--reason", "A bad copy."]


def prepare_fire_import(warehouse, directory):
    (directory / "revised.csv").write_text(
        "Årsak;2022;2023;SUM\nTeknisk svikt;800;100;900\nLynnedslag;1;9;10\nSUM;801;109;910\n"
    )
    return ["fire", "import", "brask", directory / "revised.csv", "--dim", "cause"]


def prepare_fire_undo(warehouse, directory):
    return ["fire", "undo", Journal(warehouse.home.journal_path).list_completed("fire.import")[0].run_id]


def make_json_command(mode):
    def prepare_json_ingest(warehouse, directory):
        (directory / "more.json").write_text('[{"ride": true, "bike": {"bell": [1, 2]}, "stops": [{"at": "Pier"}]}]')
        return [
            "json",
            "ingest",
            "--input",
            directory / "more.json",
            "--name",
            "invented_rides",
            mode,
            "--artifact-dir",
            directory,
        ]

    return prepare_json_ingest


def prepare_files_add(warehouse, directory):
    (directory / "buoys.csv").write_text("code,depth\n001,4.5\n002,7\n")
    return ["files", "add", directory / "buoys.csv"]


def prepare_build(warehouse, directory):
    warehouse.run(*prepare_law_ingest(warehouse, directory), "--no-build")
    warehouse.run(*prepare_fire_import(warehouse, directory), "--no-build")
    return ["build"]


def prepare_rebuild(warehouse, directory):
    prepare_build(warehouse, directory)
    warehouse.execute("create table analysts_own as select 1 as kept")
    return ["rebuild"]


COMMANDS = {
    "law ingest": prepare_law_ingest,
    "law exclude": prepare_law_exclude,
    "law landing": lambda warehouse, directory: [*prepare_law_ingest(warehouse, directory), "--no-build"],
    "fire import": prepare_fire_import,
    "fire landing": lambda warehouse, directory: [*prepare_fire_import(warehouse, directory), "--no-build"],
    "fire undo": prepare_fire_undo,
    "json append": make_json_command("--append"),
    "json replace": make_json_command("--replace"),
    "files add": prepare_files_add,
    "files remove": lambda warehouse, directory: ["files", "remove", "invented_lighthouses"],
    "files purge": lambda warehouse, directory: ["files", "remove", "invented_lighthouses", "--purge"],
    "build": prepare_build,
    "rebuild": prepare_rebuild,
}


def read_tables(warehouse, name):
    """A landing with no build publishes nothing, so there the raw tables are compared too."""
    return read_published_tables(
        warehouse, same_ids=False, also=("raw_normattiva", "raw_fire") if name.endswith("landing") else ()
    )


def read_atomic_units(warehouse, tables):
    """Return the units that must change atomically: each act, the facts, and the datasets' tables."""
    acts = {
        act: [warehouse.run("law", "show", act, "--at", at, "--json", status=None).json.get("nodes") for at in DATES]
        for act in ("legge 9001/2001", "legge 7/2001")
    }
    datasets = {name: rows for name, rows in tables.items() if name.startswith(("main.", "invented_rides"))}
    return acts | {"facts": tables["fire_data.fact_yearly"], "datasets": datasets}


def plan_faults(name, target, steps):
    """Return pairs of fault and step index. Half of them fall among dbt's statements, if the command builds."""
    rng = random.Random(f"{name} {target}")
    kinds = [faults.kill_process, faults.fill_disk, faults.kill_process, faults.send_interrupt]
    if target == "postgres":
        kinds.append(faults.stop_server)
    landing, building = (
        [index for index, step in enumerate(steps) if (step == "dbt") == in_dbt] for in_dbt in (False, True)
    )
    count = (5 if IS_LONG else 1) if name in BUILDING_COMMANDS else len(kinds) * (2 if IS_LONG else 1)
    rng.shuffle(landing)
    selected_faults = [
        (
            kinds[index % len(kinds)],
            rng.choice(building) if building and index // 2 % 2 == index % 2 else landing[index % len(landing)],
        )
        for index in range(count)
    ]
    # Just after the journal's last line the database is behind, and a repeat finds nothing new to do.
    kills = sorted(landing) if IS_LONG else [index for index, step in enumerate(steps) if step == "journal"][-1:]
    return selected_faults + [(faults.kill_process, step) for step in kills if name not in BUILDING_COMMANDS]


@pytest.mark.parametrize(
    ("target", "name"),
    [
        pytest.param(target, name, marks=() if (target, name) in DEFAULT_CASES else pytest.mark.long)
        for target in ("duckdb", "postgres")
        for name in COMMANDS
        if IS_LONG or name in QUICK_SELECTION
    ],
)
def test_a_faulted_command_is_atomic_and_completes_when_repeated(make_warehouse, target, name, postgres, tmp_path):
    warehouse = make_warehouse(target, "faults", template=load_demo)
    arguments = [*COMMANDS[name](warehouse, tmp_path), "--json"]
    saved = faults.SavedWarehouse(warehouse, tmp_path / "prepared", postgres)
    before = read_atomic_units(warehouse, initial := read_tables(warehouse, name))
    result, steps = faults.run_with_fault(warehouse, arguments)
    assert result.status == 0, result.stdout
    expected = read_tables(warehouse, name)
    after = read_atomic_units(warehouse, expected)
    assert expected != initial

    for fault, step in (selected_faults := plan_faults(name, warehouse.target, steps)):
        context = f"{fault.__name__} at step {step} ({steps[step]})"
        saved.restore()
        result, _ = faults.run_with_fault(warehouse, arguments, fault, step, postgres)
        assert result is None or "UNEXPECTED-ERROR" not in result.stdout, f"{context}: {result.stdout}"
        for unit, observed in read_atomic_units(warehouse, read_tables(warehouse, name)).items():
            assert observed in (before[unit], after[unit]), f"{context}: a reader saw part of {unit}"

        # A load that had completed is rejected as a duplicate.
        errors = warehouse.run(*arguments, status=None).json["errors"]
        assert {error["code"] for error in errors} <= {"DUPLICATE-FILE"}, f"{context}: {errors}"
        assert not list_differences(read_tables(warehouse, name), expected), context
        assert not warehouse.fetch_all("select run_id from raw_landing.runs where status = 'running'"), context
    print(f"{name} on {warehouse.target}: {len(selected_faults)} faults among {len(steps)} steps")

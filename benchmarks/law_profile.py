"""Time and peak memory for one heavy law file: parsed only, projected into rows, and ingested with its build."""

import argparse
import cProfile
import pstats
from pathlib import Path

from harness import (
    SHARED,
    WHOLESUM,
    create_warehouse,
    make_python_command,
    measure_command,
    print_ratio,
)
from wholesum.law.parse.batches import parse_task
from wholesum.law.parse.members import InputFile, MemberReader, list_members
from wholesum.law.parse.tasks import Task

PENAL_CODE = SHARED / "data/law/akn/series/030U1398/codice_penale_20260602.xml"
PARSE = """
import json, sys, zipfile
from lxml import etree
path = sys.argv[1]
archive = zipfile.ZipFile(path) if zipfile.is_zipfile(path) else None
for content in map(archive.read, archive.namelist()) if archive else [open(path, "rb").read()]:
    if content:
        json.loads(content) if content.startswith(b"{") else etree.fromstring(content)
"""
PROJECT = "import sys; sys.path.insert(0, sys.argv[2]); import law_profile as p; p.parse_file(p.Path(sys.argv[1]))"


def parse_file(path: Path) -> None:
    """Do the work of one worker, with no database."""
    parse_task(Task(1, list_members(InputFile(path, "", path.name))), MemberReader())


def main() -> None:
    """Time and profile the file that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=PENAL_CODE, help="an act or a ZIP (the Penal Code)")
    parser.add_argument("--functions", type=int, default=15, help="how many of the costliest functions to list")
    arguments = parser.parse_args()
    print(f"{arguments.file.name}: {arguments.file.stat().st_size / 1e6:.1f} MB")
    floor = measure_command(make_python_command(PARSE, arguments.file))
    print_ratio("parse", floor, "parse", floor)
    print_ratio(
        "project", measure_command(make_python_command(PROJECT, arguments.file, Path(__file__).parent)), "parse", floor
    )
    with create_warehouse("duckdb") as env:
        print_ratio(
            "ingest and build", measure_command([WHOLESUM, "law", "ingest", arguments.file], env), "parse", floor
        )
    with cProfile.Profile() as profile:
        parse_file(arguments.file)
    pstats.Stats(profile).strip_dirs().sort_stats("tottime").print_stats(arguments.functions)


if __name__ == "__main__":
    main()

"""Flagged inputs with a marker in their values, keys, headers and file names, and the searches for it."""

import json
import subprocess

from support.files_inputs import write_file, write_workbook
from support.postgres import find_binaries

MARKER = "zqmarker"
EMAIL = f"{MARKER}@example.org"


def write_flagged_inputs(directory):
    """Return the paths by format. `failed` is never scanned, and its error names a column."""
    directory.mkdir(exist_ok=True)
    users = {"users": {f"Kari {MARKER.title()}": {"mail": EMAIL, "tags": [MARKER]}}}
    sheets = {f"{MARKER} {n}": [[f"{MARKER} reach", "n"], [EMAIL, n]] for n in (1, 2)}
    return {
        "csv": write_file(directory, f"{MARKER}-list.csv", f"n,{MARKER} reach\n1,{EMAIL}\n2, {MARKER}\n"),
        "headerless": write_file(
            directory, f"{MARKER}-people.csv", f"Zbigniew {MARKER},Oslo\nKari {MARKER},Voss\nOla {MARKER},Bergen\n"
        ),
        "file_name": write_file(directory, f"{EMAIL}.csv", "place,amount\nOslo,1\n"),
        "xlsx": write_workbook(directory, f"{MARKER}-book.xlsx", **sheets),
        "json": write_file(directory, f"{MARKER}-users.json", json.dumps(users)),
        "failed": write_file(directory, f"{MARKER}-failed.csv", f"{MARKER} a,b\n2.644,{EMAIL}\n1,2,3\n"),
    }


def find_marker(directory):
    """Return the paths under `directory` that have the marker in their name or content."""
    # A test home reaches dbt's directory through a symbolic link, which rglob does not follow.
    paths = [*directory.rglob("*"), *directory.glob("**/dbt/*/**/*")]
    return sorted(
        str(path.relative_to(directory))
        for path in set(paths)
        if MARKER in path.name.lower() or path.is_file() and MARKER.encode() in path.read_bytes().lower()
    )


def run_git(directory, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True, errors="replace").stdout


def list_staged_with_marker(directory):
    """Stage everything, and return the staged paths that have the marker in their name or content."""
    run_git(directory, "init")
    run_git(directory, "add", "-A")
    names = run_git(directory, "ls-files", "-z").split("\0")[:-1]
    return [name for name in names if MARKER.encode() in (name.encode() + (directory / name).read_bytes()).lower()]


def find_marker_in_dump(server, database):
    """Return the lines of the database's pg_dump that have the marker."""
    dump = subprocess.run(
        [find_binaries() / "pg_dump", server.get_url(database)], check=True, capture_output=True, text=True
    )
    assert "raw_landing.runs" in dump.stdout
    return [line for line in dump.stdout.splitlines() if MARKER in line.lower()]

"""Times what the independent counts and the checksum add to a load, and `status --verify` against that load."""

from pathlib import Path

import duckdb

from files import ROWS, TABLE, write_table
from harness import (
    WHOLESUM,
    Timing,
    create_temp_directory,
    create_warehouse,
    make_python_command,
    measure_command,
    parse_options,
    print_ratio,
)

RUN_COMMAND = "import sys; from wholesum.cli import main; sys.exit(main.run(sys.argv[1:]))"
# Replacements that cost nothing, by file suffix. Both variants import the same modules first.
IMPORTS = {
    ".csv": "from wholesum.files.readers import delimited; from wholesum.registry import checksums",
    ".ndjson": "from wholesum.json_tables import handlers; from wholesum.json_tables.shred import conversion",
}
DISABLE_CHECKS = {
    ".csv": """
delimited.count_unquoted_lines = lambda *_: {row_count} + 1
checksums.record_checksum = lambda *_: None
""",
    ".ndjson": """
conversion.count_input = lambda chunk: conversion.InputCounts(0, 0)
make_result = conversion.ReconciliationResult
conversion.ReconciliationResult = lambda unit, expected, landed, *_: make_result(unit, landed, landed)
""",
}


def measure_load(target: str, path: Path, setup: str) -> Timing:
    """Return the fastest of three loads of `path`, each into a new warehouse, after running the code `setup`."""
    timings = []
    for _ in range(3):
        with create_warehouse(target) as env:
            timings.append(
                measure_command(
                    make_python_command(f"{IMPORTS[path.suffix]}\n{setup}\n{RUN_COMMAND}", "files", "add", path), env
                )
            )
    return min(timings)


def main() -> None:
    """Print the ratios for a CSV file and an NDJSON file of the same rows."""
    arguments = parse_options(__doc__)
    row_count = int(ROWS * arguments.scale)
    with create_temp_directory() as directory:
        paths = [write_table(directory / "rows.csv", row_count), directory / "records.ndjson"]
        duckdb.execute(f"copy ({TABLE.format(rows=row_count)}) to '{paths[1]}' (format json)")
        for target in arguments.targets:
            for path in paths:
                case = f"{path.suffix[1:]}, {target}"
                checked = measure_load(target, path, "")
                unchecked = measure_load(target, path, DISABLE_CHECKS[path.suffix].format(row_count=row_count))
                print_ratio(f"load {case}", checked, "without checks", unchecked, "at most 1.1")
                with create_warehouse(target) as env:
                    measure_command([WHOLESUM, "files", "add", path], env)
                    print_ratio(
                        f"verify {case}", measure_command([WHOLESUM, "status", "--verify"], env), "the load", checked
                    )


if __name__ == "__main__":
    main()

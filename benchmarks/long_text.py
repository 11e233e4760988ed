"""200 appends of 1 MB of 5 kB texts to one JSON family.

The goals: the DuckDB file stays within 2 times the input, and the last append costs at most 2 times the first.
"""

import base64
import json
import random
from pathlib import Path

from harness import WHOLESUM, create_temp_directory, create_warehouse, measure_command, parse_options, print_ratio

APPEND_COUNT = 200
RECORDS_PER_APPEND = 200
TEXT_BYTES = 5000


def write_input(path: Path, number: int) -> Path:
    """Write the input of load `number`. Its texts are random, so that compression does not hide any growth."""
    rng = random.Random(number)
    with path.open("w") as file:
        for index in range(RECORDS_PER_APPEND):
            text = base64.b64encode(rng.randbytes(TEXT_BYTES * 3 // 4)).decode()
            file.write(json.dumps({"number": number * RECORDS_PER_APPEND + index, "text": text}) + "\n")
    return path


def run_appends(target: str, append_count: int) -> None:
    """Create a family, append to it `append_count` times, and print the ratios."""
    with create_temp_directory() as directory, create_warehouse(target) as env:
        env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"127.0.0.1:{env.get('PGPORT')}"
        timings, input_bytes = [], 0
        for number in range(append_count + 1):
            path = write_input(directory / "texts.ndjson", number)
            input_bytes += path.stat().st_size
            command = [WHOLESUM, "json", "ingest-and-wrap", path, "--artifact-dir", directory / "dist"]
            timings.append(measure_command(command + ["--append"] * bool(number), env))
        print_ratio(f"{target}, append {append_count}", timings[-1], "append 1", timings[1], "2")
        print_ratio(f"{target}, slowest append", max(timings[1:]), "append 1", timings[1])
        if target == "duckdb":
            file_bytes = Path(env["WHOLESUM_HOME"], "wholesum.duckdb").stat().st_size
            print(
                f"duckdb, file: {file_bytes / 1e6:.0f} MB = {file_bytes / input_bytes:.2f} x the input"
                f" ({input_bytes / 1e6:.0f} MB); goal 2"
            )


if __name__ == "__main__":
    arguments = parse_options(__doc__)
    for target in arguments.targets:
        run_appends(target, max(1, round(APPEND_COUNT * arguments.scale)))

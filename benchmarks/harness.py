"""What the benchmarks share. Each prints ratios between commands timed in the same run."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[1]
SHARED = REPOSITORY.parent / "shared"
WHOLESUM = Path(sys.executable).with_name("wholesum")
sys.path.append(str(REPOSITORY / "tests/python"))

from support.postgres import PostgresServer  # noqa: E402

# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
seconds = time.perf_counter() - started
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Timing(NamedTuple):
    """`peak_mb` is that of the largest single process; `cpu_seconds` adds up all but the database server."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


def parse_options(description: str | None) -> argparse.Namespace:
    """Parse the options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1.0, help="input size, as a multiple of the documented one")
    parser.add_argument("--targets", nargs="+", default=["duckdb", "postgres"], choices=["duckdb", "postgres"])
    parser.add_argument("--only", nargs="+", help="run only the cases with these names")
    return parser.parse_args()


def measure_command(
    command: Sequence[object], env: dict[str, str] | None = None, repeat: int = 1, status: int = 0
) -> Timing:
    """The fastest of `repeat` runs of a whole process."""
    timings = []
    for _ in range(repeat):
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *map(str, command)], env=os.environ | (env or {}), capture_output=True
        )
        code, seconds, cpu_seconds, peak_mb = map(float, done.stdout.split() or [-1, 0, 0, 0])
        if code != status:
            sys.exit(f"{command} exited with {code}:\n{done.stderr.decode()[-3000:]}")
        timings.append(Timing(seconds, cpu_seconds, peak_mb))
    return min(timings)


def make_python_command(code: str, *arguments: object) -> list[object]:
    """Return the command line that runs `code` in a new interpreter."""
    return [sys.executable, "-c", code, *arguments]


@contextmanager
def create_temp_directory() -> Iterator[Path]:
    """Yield a temporary directory."""
    with tempfile.TemporaryDirectory(prefix="wholesum-bench-") as directory:
        yield Path(directory)


@contextmanager
def create_warehouse(target: str) -> Iterator[dict[str, str]]:
    """The environment of a new, empty warehouse. PostgreSQL runs with its default settings."""
    with create_temp_directory() as directory:
        env = {"WHOLESUM_HOME": str(directory), "WHOLESUM_TARGET": target}
        if target == "duckdb":
            yield env
            return
        with PostgresServer(durable=True) as server:
            server.recreate_database("wholesum")
            yield env | server.get_environment("wholesum")


def print_ratio(case: str, timing: Timing, baseline_name: str, baseline: Timing, goal: str = "") -> None:
    """Print `timing` as a multiple of `baseline`."""
    print(
        f"{case}: {timing.seconds:.3f} s ({timing.cpu_seconds:.2f} CPU s, {timing.peak_mb:.0f} MB)"
        f" = {timing.seconds / baseline.seconds:.2f} x {baseline_name}"
        f" ({baseline.seconds:.2f} s, {baseline.cpu_seconds:.2f} CPU s)" + (f"; goal {goal}" if goal else ""),
        flush=True,
    )

"""`json ingest` against stock dlt in its fastest mode, DuckDB's read_json_auto and bare orjson.

Each feed repeats public samples up to 500 MB. `memory` loads ten times that, and `commands` times the rest.
"""

import gzip
import shutil
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import orjson

from harness import (
    SHARED,
    WHOLESUM,
    Timing,
    create_temp_directory,
    create_warehouse,
    make_python_command,
    measure_command,
    parse_options,
    print_ratio,
)

SAMPLES = SHARED / "data/json"
FEED_MB = 500
# dlt's rate does not depend on the size, so it gets a part of each feed.
DLT_MB = 100
GOALS = {"duckdb": 8, "postgres": 4}

ORJSON = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
READ_JSON = """
import duckdb, sys
source = f"read_json_auto('{sys.argv[1]}', format = 'newline_delimited')"
duckdb.connect(sys.argv[2]).execute(f"create table t as select * from {source}")
"""
DLT = """
import dlt, itertools, orjson, sys
def pages():
    records = map(orjson.loads, open(sys.argv[1], "rb"))
    while page := list(itertools.islice(records, 1000)):
        yield page
pipeline = dlt.pipeline("peer", sys.argv[2], destination="duckdb", credentials=sys.argv[2] + "/peer.duckdb")
pipeline.run(pages(), table_name="t", loader_file_format="parquet").raise_on_failed_jobs()
"""
DLT_SETTINGS = {"DATA_WRITER__DISABLE_COMPRESSION": "true", "RUNTIME__DLTHUB_TELEMETRY": "false"}


def read_samples(feed: str) -> list[bytes]:
    if feed == "tweets":
        records = orjson.loads((SAMPLES / "benchmark/twitter.json").read_bytes())["statuses"]
    elif feed == "webhooks":
        records = [orjson.loads(path.read_bytes()) for path in sorted(SAMPLES.glob("github-webhooks/**/*.json"))]
    elif feed == "fhir":
        return [line for path in sorted(SAMPLES.glob("fhir/*.ndjson")) for line in path.read_bytes().splitlines()]
    else:
        return gzip.decompress((SAMPLES / "weather/daily_16.json.gz").read_bytes()).splitlines()
    return list(map(orjson.dumps, records))


def iter_lines(feed: str, megabytes: float) -> Iterator[bytes]:
    size = 0
    for line in cycle(read_samples(feed)):
        if size >= megabytes * 1e6:
            return
        size += len(line) + 1
        yield line + b"\n"


def write_feed(path: Path, feed: str, megabytes: float) -> Path:
    with path.open("wb") as file:
        file.writelines(iter_lines(feed, megabytes))
    return path


def measure_ingest(path: Path, env: dict[str, str], *extra: object, command: str = "ingest") -> Timing:
    artifacts = Path(env["WHOLESUM_HOME"], "artifacts")
    # The samples contain personal data, so the export policy requires a trusted server.
    trust = {"WHOLESUM_REGISTRY_TRUSTED_SERVERS": f"{env.get('PGHOST')}:{env.get('PGPORT')}"}
    arguments = ["json", command, "--input", path, "--name", "feed", "--artifact-dir", artifacts, *extra]
    return measure_command([WHOLESUM, *arguments], env | trust)


def print_rate(case: str, megabytes: float, timing: Timing, note: str = "") -> float:
    rate = megabytes / timing.seconds
    cost = f"{timing.seconds:.1f} s, {timing.cpu_seconds:.1f} CPU s, {timing.peak_mb:.0f} MB"
    print(f"{case}: {rate:.1f} MB/s ({cost}){note}", flush=True)
    return rate


def benchmark_feed(feed: str, megabytes: float, targets: list[str], directory: Path) -> None:
    path, part_mb = write_feed(directory / "feed.ndjson", feed, megabytes), min(megabytes, DLT_MB)
    part = write_feed(directory / "part.ndjson", feed, part_mb)
    print_rate(f"{feed}, orjson.loads", megabytes, measure_command(make_python_command(ORJSON, path)))
    print_rate(
        f"{feed}, read_json_auto",
        megabytes,
        measure_command(make_python_command(READ_JSON, path, directory / "peer.duckdb")),
    )
    dlt_rate = print_rate(
        f"{feed}, stock dlt", part_mb, measure_command(make_python_command(DLT, part, directory / "dlt"), DLT_SETTINGS)
    )
    for target in targets:
        with create_warehouse(target) as env:
            timing = measure_ingest(path, env)
        ratio = megabytes / timing.seconds / dlt_rate
        print_rate(f"{feed} into {target}", megabytes, timing, f" = {ratio:.1f} x stock dlt; goal {GOALS[target]} x")


def benchmark_memory(megabytes: float, targets: list[str], directory: Path) -> None:
    for size in (megabytes, 10 * megabytes):
        path = write_feed(directory / "feed.ndjson", "fhir", size)
        for target in targets:
            with create_warehouse(target) as env:
                print_rate(
                    f"memory, {size:.0f} MB into {target}", size, measure_ingest(path, env), "; goal under 1000 MB"
                )


def benchmark_commands(megabytes: float, targets: list[str], directory: Path) -> None:
    path = write_feed(directory / "feed.ndjson", "fhir", megabytes)
    extra = write_feed(directory / "more.ndjson", "fhir", megabytes * 0.99)
    array, zipped = directory / "feed.json", directory / "feed.ndjson.gz"
    array.write_bytes(b"[" + path.read_bytes().rstrip().replace(b"\n", b",") + b"]")
    with path.open("rb") as input_file, gzip.open(zipped, "wb", compresslevel=1) as gzip_file:
        shutil.copyfileobj(input_file, gzip_file)
    parse_timing, startup_timing = measure_command(make_python_command(ORJSON, path)), measure_command(
        [WHOLESUM, "--version"], repeat=3
    )
    for target in targets:
        with create_warehouse(target) as env:
            package = Path(env["WHOLESUM_HOME"], "artifacts/feed/feed_wrapper_package.json")
            timings = {
                "ingest-and-wrap": measure_ingest(path, env, command="ingest-and-wrap"),
                "export": measure_command([WHOLESUM, "json", "export", "feed"], env),
                "SQL for JSON": measure_command([WHOLESUM, "query", "select max(json) from feed_view.feed__json"], env),
                "SQL for fields": measure_command(
                    [WHOLESUM, "query", 'select max("code.text") from feed_view.feed__fields'], env
                ),
                "append": measure_ingest(extra, env, "--append"),
                "array form": measure_ingest(array, env, "--replace"),
                "gzip": measure_ingest(zipped, env, "--replace"),
                "verify": measure_ingest(path, env, "--replace", "--verify"),
            }
            described = measure_command(
                [WHOLESUM, "json", "describe", "package", "--package-config", package], env, repeat=3
            )
        for name, timing in timings.items():
            print_ratio(f"{name} on {target}", timing, "orjson.loads", parse_timing)
        print_ratio("describe package", described, "wholesum --version", startup_timing)


def main() -> None:
    options = parse_options(__doc__)
    megabytes = FEED_MB * options.scale
    for case in options.only or ["tweets", "fhir", "weather", "webhooks", "commands", "memory"]:
        with create_temp_directory() as directory:
            if case == "memory":
                benchmark_memory(megabytes, options.targets, directory)
            elif case == "commands":
                benchmark_commands(megabytes / 5, options.targets, directory)
            else:
                benchmark_feed(case, megabytes, options.targets, directory)


if __name__ == "__main__":
    main()

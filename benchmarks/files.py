"""Times `wholesum files` against DuckDB's own readers, openpyxl, and the import of dlt."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import openpyxl

from harness import (
    WHOLESUM,
    PostgresServer,
    Timing,
    create_temp_directory,
    create_warehouse,
    make_python_command,
    measure_command,
    parse_options,
    print_ratio,
)

ROWS = 1_000_000
SHEET_ROWS = 50_000
FEATURES = 100_000
TABLE = """
select
    i as id,
    lpad(cast(cast(hash(i) >> 8 as bigint) % 5000 as text), 4, '0') as municipality,
    (['Tromsø', 'Forlì', 'Bergen', 'Reggio nell''Emilia', 'Ålesund'])
        [cast(1 + cast(hash(i + 1) >> 8 as bigint) % 5 as int)] as place,
    date '2000-01-01' + cast(cast(hash(i + 2) >> 8 as bigint) % 8000 as int) as day,
    cast(cast(hash(i + 3) >> 8 as bigint) % 10000000 / 100 as decimal(12, 2)) as amount,
    cast(hash(i + 4) >> 8 as bigint) % 1000 as quantity,
    cast(58 + cast(hash(i + 5) >> 8 as bigint) % 12000000 / 1000000 as decimal(9, 6)) as latitude,
    timestamp '2020-01-01' + to_seconds(cast(hash(i + 6) >> 8 as bigint) % 100000000) as changed,
    md5(cast(i as text)) as reference,
    'Inspection ' || cast(cast(hash(i + 7) >> 8 as bigint) % 9000 as text)
        || ' of the building, with no remarks on exits' as remark
from range({rows}) as numbers (i)
"""
BARE_LOAD = """
import duckdb, sys, tempfile
with tempfile.TemporaryDirectory() as directory, duckdb.connect(directory + "/bare.duckdb") as connection:
    connection.execute(f"create table t as select * from {sys.argv[1]}('{sys.argv[2]}')")
"""
SCAN_ALONE = """
import sys, time, pyarrow as pa, pyarrow.csv
from wholesum.registry.pii import Scanner
names = open(sys.argv[1]).readline().strip().split(",")
table = pa.csv.read_csv(sys.argv[1], convert_options=pa.csv.ConvertOptions(column_types=dict.fromkeys(names, "string")))
batches, scanner = table.combine_chunks().to_batches(50_000), Scanner()
started, cpu_started = time.perf_counter(), time.process_time()
for batch in batches:
    for name in names:
        scanner.scan(name, batch[name])
scanner.findings()
print(time.perf_counter() - started, time.process_time() - cpu_started)
"""
READ_SHEET = "import openpyxl, sys; sum(1 for _ in openpyxl.load_workbook(sys.argv[1], read_only=True).active.values)"
READ_JSON = "import json, sys; json.load(open(sys.argv[1], 'rb'))"


def write_table(path: Path, rows: int) -> Path:
    """Write the benchmark table as CSV or Parquet, by the suffix of `path`."""
    copy_options = "format parquet" if path.suffix == ".parquet" else "header"
    duckdb.execute(f"copy ({TABLE.format(rows=rows)}) to '{path}' ({copy_options})")
    return path


def write_sheet(path: Path, rows: int) -> Path:
    """Write the benchmark table as an xlsx workbook."""
    workbook, cursor = openpyxl.Workbook(), duckdb.execute(TABLE.format(rows=rows))
    for row in [[column[0] for column in cursor.description], *cursor.fetchall()]:
        workbook.active.append(row)
    workbook.save(path)
    return path


def write_layer(path: Path, rows: int) -> Path:
    """Write part of the benchmark table as GeoJSON LineString features."""
    features = [
        {
            "type": "Feature",
            "properties": {"id": id, "municipality": code, "place": town, "day": str(day), "amount": float(amount)},
            "geometry": {"type": "LineString", "coordinates": [[10 + n / 7, float(north)] for n in range(5)]},
        }
        for id, code, town, day, amount, _, north, *_ in duckdb.execute(TABLE.format(rows=rows)).fetchall()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def measure_add(target: str, path: Path, repeat: int = 3) -> Timing:
    """Return the fastest of `repeat` loads of `path`, each into a new warehouse."""
    timings = []
    for _ in range(repeat):
        with create_warehouse(target) as env:
            timings.append(measure_command([WHOLESUM, "files", "add", path], env))
    return min(timings)


@contextmanager
def start_destination() -> Iterator[str]:
    """Start a PostgreSQL server to push to, and yield its URL."""
    with PostgresServer(durable=True) as server:
        server.recreate_database("team")
        yield server.get_url("team")


def benchmark_commands(target: str, path: Path, baseline_timing: Timing) -> None:
    """Time list, show, review, push and remove on the dataset at `path`."""
    with create_warehouse(target) as env, start_destination() as url:
        env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"{env.get('PGHOST')}:{env.get('PGPORT')}"
        measure_command([WHOLESUM, "files", "add", path, "--name", "t", "--no-scan"], env)
        floor = measure_command(make_python_command("import duckdb"), repeat=3)
        for command in ["list"], ["show", "t"], ["review", "t", "--reason", "Invented"]:
            print_ratio(
                f"{command[0]}, {target}", measure_command([WHOLESUM, "files", *command], env), "import duckdb", floor
            )
        for command in ["push", "t", "--to", url], ["remove", "t", "--purge"]:
            print_ratio(
                f"{command[0]}, {target}",
                measure_command([WHOLESUM, "files", *command], env),
                "read_csv_auto",
                baseline_timing,
            )


def main() -> None:
    """Run the selected cases, and print each ratio to its baseline."""
    options = parse_options(__doc__)
    cases = options.only or ["csv", "scan", "small", "xlsx", "parquet", "geojson", "commands"]
    with create_temp_directory() as directory:
        large = write_table(directory / "large.csv", int(ROWS * options.scale))
        baseline_timing = measure_command(make_python_command(BARE_LOAD, "read_csv_auto", large), repeat=3)
        print(f"{int(ROWS * options.scale):,} rows by ten columns: {large.stat().st_size / 1e6:.0f} MB")
        if "scan" in cases:
            seconds = subprocess.check_output(list(map(str, make_python_command(SCAN_ALONE, large)))).split()
            print_ratio("scan alone", Timing(*map(float, seconds), 0), "read_csv_auto", baseline_timing, "at most 0.5")
        inputs = {"csv": (large, "read_csv_auto", baseline_timing, "at most 2 on DuckDB")} if "csv" in cases else {}
        if "small" in cases:
            floor = measure_command(make_python_command("import dlt"), repeat=3)
            inputs["small"] = write_table(directory / "small.csv", 20), "import dlt", floor, "at most 2"
        if "xlsx" in cases:
            path = write_sheet(directory / "sheet.xlsx", int(SHEET_ROWS * options.scale))
            inputs["xlsx"] = path, "openpyxl, reading only", measure_command(make_python_command(READ_SHEET, path)), ""
        if "parquet" in cases:
            path = write_table(directory / "large.parquet", int(ROWS * options.scale))
            inputs["parquet"] = (
                path,
                "read_parquet",
                measure_command(make_python_command(BARE_LOAD, "read_parquet", path)),
                "",
            )
        if "geojson" in cases:
            path = write_layer(directory / "layer.geojson", int(FEATURES * options.scale))
            inputs["geojson"] = path, "json.load", measure_command(make_python_command(READ_JSON, path)), ""
        for target in options.targets:
            for case, (path, *baseline) in inputs.items():
                print_ratio(f"add {case}, {target}", measure_add(target, path), *baseline)
            if "commands" in cases:
                benchmark_commands(target, large, baseline_timing)


if __name__ == "__main__":
    main()

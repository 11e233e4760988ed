"""The personal-data scan by itself, against merely reading the same data."""

import json
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

from harness import Timing, create_temp_directory, parse_options, print_ratio
from wholesum.registry.pii import Scanner

# Ten columns of an ordinary export. The ids and the hashes resemble identifiers, and the last row holds one.
COLUMNS = """
    range as id,
    lpad(cast(hash(range) % 5500 as text), 4, '0') as municipality,
    cast(10000000000 + hash(range + 1) % 89999999999 as text) as case_number,
    date '2000-01-01' + cast(hash(range + 2) % 8000 as integer) as opened,
    timestamp '2020-01-01' + to_seconds(cast(hash(range + 3) % 99999999 as integer)) as changed,
    hash(range + 4) % 9999999 / 100 as amount,
    case range % 3 when 0 then 'open' when 1 then 'closed' else 'under appeal' end as status,
    md5(cast(range as text)) as checksum,
    'Storgata ' || hash(range + 5) % 300 || ', Bodø' as site,
    case when range = {last} then 'Ask kari@example.com'
        else 'Inspection ' || range % 977 || ' found nothing to report in the building' end as note
"""


def measure_best(function: Callable[[], object]) -> Timing:
    """Return the fastest of three calls of `function`."""
    timings = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        function()
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu, 0))
    return min(timings)


def scan_batches(batches: list[pa.RecordBatch], expected: int) -> None:
    """Scan `batches`, and check that there are `expected` findings."""
    scanner = Scanner()
    for batch in batches:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            scanner.scan(name, column)
    assert len(scanner.findings()) == expected, scanner.findings()


def benchmark_table(directory: Path, rows: int) -> None:
    """Compare the scan of a ten-column table with DuckDB's load of the same CSV file."""
    path = directory / "rows.csv"
    duckdb.execute(f"copy (select {COLUMNS.format(last=rows - 1)} from range({rows})) to '{path}' (header)")
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(pyarrow.csv.open_csv(path).schema.names, pa.string())
    )
    batches = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=8 << 20), None, as_text).to_batches()

    def read_with_duckdb() -> None:
        (directory / "bare.duckdb").unlink(missing_ok=True)
        with duckdb.connect(str(directory / "bare.duckdb")) as database:
            database.execute(f"create table bare as select * from read_csv_auto('{path}')")

    print_ratio(
        f"scan, {rows:,} rows",
        measure_best(lambda: scan_batches(batches, 1)),
        "read_csv_auto",
        measure_best(read_with_duckdb),
        "0.5",
    )


def benchmark_short_columns(batch_count: int) -> None:
    """Deeply nested JSON arrives as thousands of short columns."""
    numbers = np.random.default_rng(1).integers(0, 10**7, (2000, 20)).tolist()
    columns = {
        f"table{index // 10}.field{index}": [f"https://example.com/item/{n}" if index % 3 else n for n in row]
        for index, row in enumerate(numbers)
    }
    batches, text = [pa.RecordBatch.from_pydict(columns)] * batch_count, json.dumps([columns] * batch_count)
    print_ratio(
        "scan, 2,000 short columns",
        measure_best(lambda: scan_batches(batches, 0)),
        "json.loads",
        measure_best(lambda: json.loads(text)),
    )


if __name__ == "__main__":
    arguments = parse_options(__doc__)
    with create_temp_directory() as temp_directory:
        if "table" in (arguments.only or ["table"]):
            benchmark_table(temp_directory, int(1_000_000 * arguments.scale))
    if "columns" in (arguments.only or ["columns"]):
        benchmark_short_columns(max(1, int(40 * arguments.scale)))

"""One source of 200,000 rows in Wholesum's pipeline and in dlt's stock pipeline, and the cost of a checkpoint."""

import os
import sys

from harness import create_warehouse, measure_command, parse_options, print_ratio

ROW_COUNT = 200_000
CHECKPOINT_COUNT = 50


def load_rows(mode: str, row_count: int, batch_count: int) -> None:
    """Load `batch_count` batches of `row_count` rows. `mode` is stock, wholesum, or checkpoints (one per batch)."""
    import dlt
    import pyarrow as pa

    from wholesum.common.home import Home
    from wholesum.database.schema import Table
    from wholesum.landing.resources import TableBatch, create_source
    from wholesum.landing.run import Run
    from wholesum.landing.session import open_locked_session

    table = Table("main", "items", {"id": "bigint", "code": "text", "body": "text"})
    ids = range(row_count)
    rows = pa.table({"id": ids, "code": [f"c{id % 97}" for id in ids], "body": [f"{id:06}" * 100 for id in ids]})
    source, home = create_source("items", [table], lambda: [TableBatch(table, rows)]), Home.from_environment()

    def extract_batches(run: Run) -> None:
        for _ in range(batch_count):
            run.extract(source)
            if mode == "checkpoints":
                run.commit_checkpoint()

    if mode == "stock":
        url = "postgresql://{PGUSER}:unused@{PGHOST}:{PGPORT}/{PGDATABASE}"
        credentials = str(home.duckdb_path) if home.target == "duckdb" else url.format_map(os.environ)
        pipeline = dlt.pipeline("stock", str(home.path), destination=home.target, credentials=credentials)
        pipeline.run(source).raise_on_failed_jobs()
    else:
        with open_locked_session(home, lambda kind: extract_batches) as session:
            session.run("files.add", {})


def main() -> None:
    """Print the ratios for each target."""
    options = parse_options(__doc__)
    row_count = int(ROW_COUNT * options.scale)
    cases = [
        ("wholesum", row_count, 1),
        ("stock", row_count, 1),
        ("checkpoints", 10, CHECKPOINT_COUNT),
        ("wholesum", 10, 1),
    ]
    for target in options.targets:
        timings = []
        for case in cases:
            with create_warehouse(target) as env:
                env |= {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": env["WHOLESUM_HOME"]}
                timings.append(measure_command([sys.executable, __file__, "load", *case], env))
        print_ratio(f"{target}, {row_count:,} rows", timings[0], "stock dlt", timings[1])
        print_ratio(f"{target}, {CHECKPOINT_COUNT} checkpoints of 10 rows", timings[2], "one load", timings[3])


if __name__ == "__main__":
    if sys.argv[1:2] == ["load"]:
        load_rows(sys.argv[2], *map(int, sys.argv[3:]))
    else:
        main()

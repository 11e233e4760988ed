"""A user's own dlt pipeline into one of dlt's stock destinations."""

import gzip
import json
import os
from contextlib import contextmanager
from unittest import mock

STOCK_DESTINATION_NAMES = ("duckdb", "postgres", "filesystem")
DATABASE_NAME = "stock"


class StockDestination:
    """An empty destination under `directory`. `postgres_server` is needed for "postgres" only."""

    def __init__(self, name, directory, postgres_server=None):
        self.name = name
        self.directory = directory
        self.environment = {"DLT_DATA_DIR": str(directory / "dlt"), "LOAD__RUN_SLEEP": "0"}
        if name == "postgres":
            postgres_server.recreate_database(DATABASE_NAME)
            self.server = f"127.0.0.1:{postgres_server.port}"
            url = f"postgresql://wholesum:unused@{self.server}/{DATABASE_NAME}"
            self.environment["DESTINATION__POSTGRES__CREDENTIALS"] = url
        elif name == "duckdb":
            self.environment["DESTINATION__DUCKDB__CREDENTIALS"] = str(directory / "stock.duckdb")
        else:
            self.environment["DESTINATION__FILESYSTEM__BUCKET_URL"] = str(directory / "bucket")

    @contextmanager
    def open_pipeline(self):
        import dlt

        with mock.patch.dict(os.environ, self.environment):
            pipeline = dlt.pipeline("stock", str(self.directory / "pipelines"), destination=self.name, dataset_name="d")
            try:
                yield pipeline
            finally:
                if pipeline.is_active:
                    pipeline.deactivate()

    def run(self, source, **options):
        with self.open_pipeline() as pipeline:
            pipeline.run(source, **options).raise_on_failed_jobs()

    def read_rows(self, table_name):
        """Return the rows as dicts, without dlt's columns. The filesystem gives JSON values, and omits nulls."""
        if self.name == "filesystem":
            paths = sorted(self.directory.glob(f"bucket/d/*.{table_name}.*.jsonl"))
            rows = [json.loads(line) for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()]
        else:
            sql = f'select * from d."{table_name}"'
            with self.open_pipeline() as pipeline, pipeline.sql_client() as client, client.execute_query(sql) as cursor:
                names = [column[0] for column in cursor.description]
                rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
        return [{name: value for name, value in row.items() if not name.startswith("_dlt")} for row in rows]

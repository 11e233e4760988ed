import pytest
import yaml

from support.needs import REPOSITORY
from wholesum.database.base import connect_database
from wholesum.database.duckdb import DISABLE_CHECKPOINTS_SQL

# Rows of text that is too long for DuckDB to store inline, and that fills several blocks even when compressed.
LONG_TEXT = (
    "insert into texts select repeat(string_agg(md5(range::text), ''), 9) from range(64000) group by range % 640"
)


@pytest.mark.long
def test_long_text_survives_many_large_commits_on_one_connection(duckdb_warehouse):
    duckdb_warehouse.execute("create table early as select md5(range::text) from range(30000); checkpoint")
    duckdb_warehouse.execute(f"create table texts (body text); {LONG_TEXT}")
    with connect_database(duckdb_warehouse.home, write=True) as database:
        database.execute("drop table early")
        for _ in range(4):
            database.execute(LONG_TEXT)
    assert duckdb_warehouse.fetch_all("select count(*), sum(length(body)) from texts") == [
        (5 * 640, 5 * 64000 * 32 * 9)
    ]


def test_dbt_has_the_same_setting():
    profile = yaml.safe_load((REPOSITORY / "profiles/profiles.yml").read_text())
    assert profile["wholesum"]["outputs"]["duckdb"]["settings"]["checkpoint_threshold"] in DISABLE_CHECKPOINTS_SQL

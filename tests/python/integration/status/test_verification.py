"""`status` and `status --verify` on datasets. test_mutations.py covers the tables that dbt builds."""

import json
import shutil
from contextlib import nullcontext
from decimal import Decimal
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.files_inputs import BUDGET, PLANTED, add_file, write_file
from support.json_families import RIDES, ingest_and_wrap, ingest_json, trust_server
from support.stored_homes import restore_home
from wholesum.database.base import connect_database
from wholesum.files.handlers import FILE_KIND
from wholesum.files.options import Options
from wholesum.files.parsing import extract_table
from wholesum.files.raw_table import RawTable
from wholesum.files.readers import delimited
from wholesum.registry import registration
from wholesum.registry.checksums import matches_checksum
from wholesum.registry.datasets import Catalog
from wholesum.registry.model import Plan, Source
from wholesum.status.verification import contents
from wholesum.workspace import open_session


def list_errors(warehouse, *options):
    response = warehouse.run("status", "--json", *options, status=None).json
    assert response["whole"] == (not response["errors"])
    return sorted((error["message"].split()[0].rstrip(","), error["code"]) for error in response["errors"])


def delete_checksums(warehouse):
    """Release 1 had no such table."""
    warehouse.execute("drop table raw_registry.checksums")


FILE_DAMAGE = {
    "changed": ("update {} set amount = 2.5 where code = '0301'", "ROWS-CHANGED"),
    "negated": ("update {} set amount = -amount", "ROWS-CHANGED"),
    "nulled": ("update {} set amount = null where code = '0301'", "ROWS-CHANGED"),
    "swapped": ("update {} set place = case place when 'Oslo' then 'Bergen' else 'Oslo' end", "ROWS-CHANGED"),
    "transposed": ("update {} set place = code, code = place", "ROWS-CHANGED"),
    "overwritten": ("delete from {0} where code = '0301'; insert into {0} select * from {0}", "ROWS-CHANGED"),
    "tripled": ("insert into {0} select * from {0} union all select * from {0}", "ROWS-CHANGED"),
    "narrowed": ("alter table {} drop column place", "COLUMN-GONE"),
    "widened": ("alter table {} add column remark text", None),
    "rewritten": ("update {} set place = place where code = '0301'", None),
}


def test_damage_to_a_file_is_reported_with_and_without_checksums(warehouse, tmp_path):
    for index, name in enumerate(FILE_DAMAGE):
        add_file(warehouse, write_file(tmp_path, f"{name}.csv", BUDGET.replace("-2.25", f"-2.{index}5")))
    assert list_errors(warehouse, "--verify") == []
    for name, (sql, _) in FILE_DAMAGE.items():
        warehouse.execute(sql.format(f"main.{name}"))
    expected = sorted((f"main.{name}", code) for name, (_, code) in FILE_DAMAGE.items() if code)
    assert list_errors(warehouse, "--verify") == expected
    delete_checksums(warehouse)
    assert list_errors(warehouse, "--verify") == expected


def test_every_type_equals_the_archive_without_a_checksum(warehouse, tmp_path):
    columns = {
        "number": [float("nan"), -0.0, 1e23, 0.1 + 0.2, None],
        "amount": pa.array([Decimal("0.50"), Decimal("-0.01"), 0, None, None], pa.decimal128(2, 2)),
        "wide": pa.array([2**64 - 1, 0, 1, None, None], pa.uint64()),
        "day": pa.array([0, -719_162, 2_932_896, None, None], pa.date32()),
        "time": pa.array([1, 1_500_000, -(10**15), None, None], pa.timestamp("us")),
        "instant": pa.array([1, 1_500_000, -(10**15), None, None], pa.timestamp("us", "Europe/Oslo")),
        "text": ["", "\\N", "å\n'\"", "x" * 9000, None],
        "flag": [True, False, None, None, None],
        "nothing": pa.nulls(5, pa.string()),
    }
    pq.write_table(pa.table(columns), tmp_path / "types.parquet")
    add_file(warehouse, tmp_path / "types.parquet")
    delete_checksums(warehouse)
    assert list_errors(warehouse, "--verify") == []


@pytest.mark.long
def test_damage_to_a_family_outlasts_an_append_and_a_rebuild_repairs_it(warehouse):
    ingest_and_wrap(warehouse, "rides.ndjson", RIDES)
    assert list_errors(warehouse, "--verify") == []
    warehouse.execute(
        "delete from rides_src.rides_stops_arr; update rides_src.rides_bike set gears = 4 where gears = 3"
    )
    ingest_json(warehouse, "more.ndjson", [{"ref": 9, "new": None}], "--name", "rides", "--append")
    changed = [("rides_src.rides_bike", "ROWS-CHANGED"), ("rides_src.rides_stops_arr", "ROWS-CHANGED")]
    assert list_errors(warehouse, "--verify") == changed

    warehouse.execute("drop table rides_src.rides_gps_arr_value_arr cascade")
    missing = ("rides_src.rides_gps_arr_value_arr", "TABLE-GONE")
    assert missing in list_errors(warehouse)
    assert list_errors(warehouse, "--verify").count(missing) == 1
    warehouse.run("rebuild")
    assert list_errors(warehouse, "--verify") == []


@pytest.mark.parametrize("table", ["raw_registry.proofs", "raw_fire.buckets", "main.notes"])
def test_plain_status_reports_a_dropped_table(warehouse, tmp_path, table):
    add_file(warehouse, write_file(tmp_path, "notes.csv", f"number,note\n1,{'long ' * 1000}\n"))
    is_long_text = table == "main.notes" and warehouse.target == "duckdb"
    warehouse.execute(f"""drop table {'raw_long_text."main.notes"' if is_long_text else table} cascade""")
    assert list_errors(warehouse) == list_errors(warehouse, "--verify") == [(table, "TABLE-GONE")]


def test_a_table_stays_healthy_when_its_reader_changes(warehouse, tmp_path):
    add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET))
    with mock.patch.object(delimited, "read_delimited", lambda *_: RawTable([{"other": pa.array(["value"])}])):
        assert list_errors(warehouse, "--verify") == []
        warehouse.execute("update main.budget set place = 'Moss'")
        assert list_errors(warehouse, "--verify") == [("main.budget", "COLUMN-GONE")]


def test_an_append_records_a_checksum_only_for_an_intact_table(warehouse, tmp_path):
    def append_row(name):
        def parse_row(run, plan, paths):
            parsed = extract_table(run, plan, lambda: nullcontext(RawTable([{"name": pa.array([name])}])), Options())
            parsed.reconcile = lambda database: parsed.reconciliations
            return parsed

        with warehouse.activate() as home, open_session(home) as session:
            plan = Plan([Source(name, "text/csv", 1, session.archive.put_bytes(name.encode()).sha256)], "main", "names")
            registration.register_datasets(session, FILE_KIND, plan._replace(mode="append"), {}, parse=parse_row)
            with connect_database(home) as database:
                return matches_checksum(database, Catalog(session.journal).list_live()[-1])

    add_file(warehouse, write_file(tmp_path, "names.csv", "name\nfirst\n"))
    assert append_row("second")
    warehouse.execute("update main.names set name = 'damaged' where name = 'first'")
    assert not append_row("third")
    assert not append_row("fourth")


@pytest.mark.long
def test_release_1_tables_are_compared_with_the_archive(duckdb_warehouse):
    restore_home(duckdb_warehouse, "format_1_project", use_stored_project=True)
    duckdb_warehouse.execute("update main.steder set navn = 'x'; delete from rides_src.rides_tags_arr")
    duckdb_warehouse.execute(
        "update law.ig_act_build set run_id = 'x'; update fire_data.fact_yearly set value = value + 1"
    )
    content = duckdb_warehouse.home.duckdb_path.read_bytes(), duckdb_warehouse.home.journal_path.read_bytes()
    tables = ["fire_data.fact_yearly", "law.ig_act_build", "main.steder", "rides_src.rides_tags_arr"]
    assert list_errors(duckdb_warehouse, "--verify") == [(table, "ROWS-CHANGED") for table in tables]
    assert (duckdb_warehouse.home.duckdb_path.read_bytes(), duckdb_warehouse.home.journal_path.read_bytes()) == content
    assert list(duckdb_warehouse.home.path.glob("scratch/*")) == []


def test_errors_quote_no_value_or_key_of_a_flagged_dataset(warehouse):
    ingest_json(
        trust_server(warehouse),
        "people.ndjson",
        [{"mail": PLANTED, "secretkey": {"secretcolumn": 1}, "secretlist": [1]}],
    )
    warehouse.execute("update people_src.people set mail = 'x'; drop table people_src.people_secretlist_arr")
    warehouse.execute("alter table people_src.people_secretkey drop column secretcolumn")
    errors = warehouse.run("status", "--verify", "--json", status=1).json["errors"]
    assert sorted(error["code"] for error in errors) == ["COLUMN-GONE", "ROWS-CHANGED", "TABLE-GONE"]
    assert all("people_src.people" in error["message"] for error in errors)
    assert "secret" not in json.dumps(errors) and PLANTED not in json.dumps(errors)


def test_a_withheld_dataset_is_not_reported_as_damaged(make_warehouse, tmp_path):
    warehouse = make_warehouse("postgres")
    add_file(warehouse, write_file(tmp_path, "contacts.csv", f"office,mail\nOslo,{PLANTED}\n"), status=1)
    add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET))
    assert [code for _, code in list_errors(warehouse, "--verify")] == ["INCOMPLETE"]


@pytest.mark.parametrize("has_written", [False, True])
def test_a_concurrent_writer_is_not_reported_as_damage(warehouse, tmp_path, has_written):
    add_file(warehouse, write_file(tmp_path, "budget.csv", BUDGET))
    replay_journal = contents.replay_journal

    def write_then_replay(*arguments):
        if has_written:
            add_file(warehouse, write_file(tmp_path, "other.csv", "a,b\n1,2\n"))
        else:
            shutil.rmtree(warehouse.home.path / "scratch")
        return replay_journal(*arguments)

    with mock.patch.object(contents, "replay_journal", write_then_replay):
        errors = warehouse.run("status", "--verify", "--json", status=1).json["errors"]
    assert [error["code"] for error in errors] == ["WAREHOUSE-BUSY"]


def test_status_fails_until_a_failed_validation_is_accepted(warehouse, tmp_path):
    add_file(
        warehouse,
        write_file(tmp_path, "sales.csv", "item,amount\n" + "".join(f"i{number},{number}\n" for number in range(100))),
    )
    warehouse.run("validate")
    add_file(warehouse, write_file(tmp_path, "sales.csv", "item,amount\ni1,1\n"), "--replace")
    warehouse.run("validate", status=1)
    assert [code for _, code in list_errors(warehouse, "--verify")] == ["VALIDATION-FAILED"]
    warehouse.run("validate", "--accept")
    assert list_errors(warehouse, "--verify") == []

"""Fire statistics: decoding JSON-stat, building with many daily facts, and reading them."""

import json
import os
import random
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa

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
from support.fire_responses import REGION, Bris, make_json_stat, save_bris_import
from support.loopback import serve_loopback
from wholesum.common.home import Home
from wholesum.database.base import connect_database
from wholesum.fire.catalog import Catalog
from wholesum.fire.handlers import add_slices
from wholesum.fire.responses import ArchivedResponse
from wholesum.fire.slices import BUCKET_SCHEMA, Slice
from wholesum.fire.sources.dispatch import ParsedResponse
from wholesum.fire.sources.ssb import jsonstat
from wholesum.workspace import open_session

BUILD = [WHOLESUM, "build", "--select", "tag:fire"]
# The tests on the facts' sums, references and axes, on the seeds, on the gate's rules, and on the other models' keys.
RULE_TESTS = (
    "test_name:sum_matches_total test_name:composite_relationships test_name:filters_exist test_name:filters_match_axis"
    " test_name:filters_match_source test_name:filters_apply_to_dimension tag:gate *fire_*_key"
).split()
YEARS = range(2016, 2023)
HAND_WRITTEN_SQL = """
select date_trunc('{per}', day), cat_code, sum(value) from fire_data.fact_daily
where source_id = 'bris' and dim_code = 'mission_type' and measure_code = 'missions'
    and mission_type_filter_id = 'bris.mission_type.all' and region_filter_id = 'bris.region.0301'
    and industry_filter_id = 'bris.industry.all' and population_filter_id = 'bris.population.all'
group by 1, 2
"""
FUNCTION_SQL = """
select * from fire_data.get_fire_data('bris', 'mission_type', 'missions', per := '{per}', region := 'bris.region.0301')
"""


def time_call(work: Callable[[], object], repeat: int = 5) -> Timing:
    """In this process, so imports and start-up are left out on both sides."""
    timings = []
    for _ in range(repeat):
        started, cpu_started = time.perf_counter(), time.process_time()
        work()
        timings.append(Timing(time.perf_counter() - started, time.process_time() - cpu_started, 0))
    return min(timings)


def benchmark_decoding(scale: float, directory: Path) -> None:
    """Time the JSON-stat decoder against pyjstat and json.loads."""
    from pyjstat import pyjstat

    rng = random.Random(1)
    codes = {
        REGION: [f"{code:04}" for code in range(max(1, int(1000 * scale)))],
        "ContentsCode": [f"KOS{code}" for code in range(40)],
        "Tid": [str(year) for year in range(2003, 2023)],
    }
    body = make_json_stat(codes, lambda *_: rng.choice(".:") if rng.random() < 0.2 else rng.randrange(5000))
    content = json.dumps(body).encode()
    timing = time_call(lambda: jsonstat.decode_cubes(content, "reply")[0].to_arrow())
    peer_timing = time_call(lambda: pyjstat.Dataset.read(content.decode()).write("dataframe", naming="id"), repeat=2)
    print_ratio(f"decode {len(body['value'])} cells, status kept", timing, "pyjstat", peer_timing, "at most 0.25")
    print_ratio("decode", timing, "json.loads", time_call(lambda: json.loads(content)))
    path = directory / "reply.json"
    path.write_bytes(content)
    floor = measure_command(make_python_command("import json, sys; json.load(open(sys.argv[1]))", path), repeat=3)
    inspect_timing = measure_command(
        [WHOLESUM, "fire", "inspect", "ssb", path], {"WHOLESUM_HOME": str(directory)}, repeat=3
    )
    print_ratio("fire inspect", inspect_timing, "a process that loads the JSON", floor)


def load_daily_facts(home: Home, fact_count: int) -> int:
    """Load generated facts: every mission type on every day, for as many municipalities as `fact_count` takes."""
    catalog, counts = Catalog(home), np.random.default_rng(1)
    labels = [row["native_key"] for row in catalog.list_rows("categories", "bris") if row["dim_code"] == "mission_type"]
    regions = [row["native_key"] for row in catalog.list_rows("filters", "bris") if row["level"] == "municipality"]
    slices, landed_count = [], 0
    for region, year in ((region, year) for region in regions for year in YEARS):
        if landed_count >= fact_count:
            break
        days = np.arange(f"{year}-01-01", f"{year + 1}-01-01", dtype="datetime64[D]")
        values = counts.integers(1, 30, len(days) * len(labels)).astype(float)
        columns = [np.tile(labels, len(days)), np.full(len(values), year, np.int32), days.repeat(len(labels)), values]
        buckets = pa.table([*columns, pa.nulls(len(values), pa.string())], schema=BUCKET_SCHEMA)
        complete_before, keys = date(year + 1, 1, 1), {"region": region}
        slices.append(
            Slice("revisedMissionType", "count", year, year, complete_before, values.sum(), buckets, "", "day", keys)
        )
        landed_count += len(values)
    parsed_responses = [ParsedResponse(ArchivedResponse("", "", [], {}, "2023-06-01T00:00:00+00:00", None), slices)]
    with open_session(home) as session:
        session.run("fire.ingest", {"source_id": "bris"}, apply=lambda run: add_slices(run, parsed_responses))
    return landed_count


def benchmark_build(scale: float, target: str, directory: Path) -> None:
    """Time builds of `scale` times 5 million daily facts, their tests, and the queries on them."""
    with create_warehouse(target) as env, mock.patch.dict(os.environ, env):
        home = Home.from_environment()
        measure_command(BUILD, env)
        empty = measure_command(BUILD, env, repeat=2)
        landed_count = load_daily_facts(home, int(5_000_000 * scale))
        goal = "under 3" if target == "duckdb" else ""
        print_ratio(
            f"{target}: first build of {landed_count} daily facts",
            measure_command(BUILD, env),
            "an empty build",
            empty,
            goal,
        )
        print_ratio(f"{target}: next build", measure_command(BUILD, env), "an empty build", empty, goal)
        with_tests, without_tests = (
            measure_command(command, env, repeat=2) for command in (BUILD, [*BUILD, "--exclude", *RULE_TESTS])
        )
        print_ratio(
            f"{target}: build with all tests", with_tests, "one without RULE_TESTS", without_tests, "at most 1.25"
        )
        with connect_database(home) as database:
            assert database.fetch_scalar("select count(*) from fire_data.fact_daily") == landed_count
            for per in ("month", "week", "day"):
                timing, hand_written = (
                    time_call(partial(database.fetch_all, sql.format(per=per)))
                    for sql in (FUNCTION_SQL, HAND_WRITTEN_SQL)
                )
                print_ratio(
                    f"{target}: get_fire_data per {per}", timing, "the hand-written group by", hand_written, "at most 2"
                )
            print_ratio(
                f"{target}: probe_slice_coverage",
                time_call(lambda: database.fetch_all("select * from fire_data.probe_slice_coverage()")),
                "reading its table",
                time_call(lambda: database.fetch_all("select * from audit.fire_coverage")),
            )
        floor = measure_command([WHOLESUM, "query", "select 1"], env, repeat=3)
        monthly = ["data", "bris", "mission_type", "--per", "month", "--filter", "bris.region.0301"]
        for command in (monthly, ["coverage"], ["suggest"], ["runs"]):
            print_ratio(
                f"{target}: fire {command[0]}", measure_command([WHOLESUM, "fire", *command], env, 3), "select 1", floor
            )


def benchmark_landing(scale: float, target: str, directory: Path) -> None:
    """Time import, ingest and undo without a build."""
    floor = measure_command(make_python_command("import dlt, pyarrow.parquet"), repeat=3)
    days = [date(2022, 1, 1) + timedelta(days=offset) for offset in range(365)]
    fires = [("Gass", 2022, str(day)) for day in days for _ in range(day.day)]
    with create_warehouse(target) as env, serve_loopback(Bris(fires)) as url:
        env |= {"WHOLESUM_FIRE_BRIS_URL": url, "WHOLESUM_FIRE_BRIS_INTERVAL_SECONDS": "0"}
        for command in (
            ["import", *save_bris_import(directory, {("Gass", 2021): 5})],
            ["ingest", "bris", "--dim", "fuel", "--daily", "--from", 2022, "--to", 2022],
        ):
            timing = measure_command([WHOLESUM, "fire", *command, "--no-build"], env)
            print_ratio(f"{target}: fire {command[0]}", timing, "importing dlt and Arrow", floor)
        run_id = json.loads(Path(env["WHOLESUM_HOME"], "journal.ndjson").read_text().splitlines()[-1])["run_id"]
        timing = measure_command([WHOLESUM, "fire", "undo", run_id, "--no-build"], env)
        print_ratio(f"{target}: fire undo", timing, "importing dlt and Arrow", floor)


def main() -> None:
    """Run the selected cases."""
    arguments = parse_options(__doc__)
    with create_temp_directory() as directory:
        if "decode" in (arguments.only or ["decode"]):
            benchmark_decoding(arguments.scale, directory)
        for name, case in {"build": benchmark_build, "land": benchmark_landing}.items():
            for target in arguments.targets if name in (arguments.only or [name]) else []:
                case(arguments.scale, target, directory)


if __name__ == "__main__":
    main()

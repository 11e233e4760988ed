"""`wholesum report` with 200,000 acts, against `wholesum status` and against the report of one act; `wholesum docs`.

One invented act is ingested and built. The other acts are written by SQL into the published tables that the report
reads, as ingesting them would take far longer than what is measured.
"""

import os
from pathlib import Path
from unittest import mock

from harness import REPOSITORY, WHOLESUM, create_warehouse, measure_command, parse_options, print_ratio
from support.law_acts import Act, write_export
from wholesum.common.home import Home
from wholesum.database.base import connect_database

ACTS = 200_000
VERSIONS = 3
ID = "md5(cast(n as text))"
FIRST_DAY = "date '1861-04-01' + cast(n * 7919 % 58000 as integer)"
VERSIONS_JSON = " || ',' || ".join(
    f"""'{{"version_tag": "V{index}", "valid_from": "' || cast({FIRST_DAY} + {400 * index} as text) || '"}}'"""
    for index in range(VERSIONS)
)
# By table: the columns that differ from the one real act's rows.
COPIES = {
    "law.ig_act": {"act_id": ID, "urn_nir": "urn_nir || cast(n as text)"},
    "law.ig_act_build": {"act_id": ID, "build_id": ID, "input_versions_json": f"'[' || {VERSIONS_JSON} || ']'"},
    "law.ig_version_state": {"source_ref_id": ID, "version_date": FIRST_DAY},
    "law.ig_missing_interval": {"interval_row_id": ID, "act_id": ID, "source_ref_id": ID},
    "audit.law_reconciliation": {"reconciliation_id": f"{ID} || unit", "subject_id": ID},
}


def copy_acts(env: dict[str, str], count: int) -> None:
    """Insert copies of the one act until the published tables have `count` acts."""
    with mock.patch.dict(os.environ, env), connect_database(Home.from_environment(), write=True) as database:
        for table, changed in COPIES.items():
            columns, _ = database.stream(f"select * from {table} limit 0")
            stride = 10 if "missing" in table else 1
            database.execute(
                f"insert into {table} select {', '.join(changed.get(name, name) for name in columns)}"
                f" from {table}, generate_series(cast(1 as bigint), {count - 1}, {stride}) as copies (n)"
            )
        database.execute("analyze")


def time_report(target: str, env: dict[str, str], count: int) -> None:
    """Print the time of a report of `count` acts, against that of one act and against `status`."""
    command = [WHOLESUM, "report"]
    small = measure_command(command, env, repeat=3)
    copy_acts(env, count)
    large, status = measure_command(command, env, repeat=3), measure_command([WHOLESUM, "status"], env, repeat=3)
    print_ratio(f"{target} report, {count:,} acts", large, "the report of one act", small)
    print_ratio(f"{target} report, {count:,} acts", large, "status", status)
    print(f"{target} report: {Path(env['WHOLESUM_HOME'], 'report.html').stat().st_size / 1e6:.2f} MB")


def time_docs(target: str, env: dict[str, str]) -> None:
    """Print the time of `wholesum docs --output`, against `dbt docs generate`."""
    directory = Path(env["WHOLESUM_HOME"])
    paths = ["--project-dir", REPOSITORY, "--profiles-dir", REPOSITORY, "--target-path", directory / "target"]
    dbt_command = [WHOLESUM.with_name("dbt"), "--log-path", directory, "docs", "generate", *paths]
    docs = measure_command([WHOLESUM, "docs", "--output", directory / "site"], env, repeat=2)
    print_ratio(
        f"{target} docs", docs, "dbt docs generate", measure_command(dbt_command, env | {"DO_NOT_TRACK": "1"}, repeat=2)
    )


def main() -> None:
    """Run the selected cases on each target."""
    options = parse_options(__doc__)
    cases = options.only or ["report", "docs"]
    act = Act().add_version("2001-03-01", {"1": "Testo."})
    for year in range(2002, 2002 + VERSIONS):
        act.amend(f"{year}-01-01", {"1": f"Testo del {year}."})
    for target in options.targets:
        with create_warehouse(target) as env:
            # Version 1 is left out, so that there is a gap.
            export = write_export(Path(env["WHOLESUM_HOME"], "act.zip"), act.make_members(0, *range(2, VERSIONS + 1)))
            measure_command([WHOLESUM, "law", "ingest", export], env)
            if "docs" in cases:
                time_docs(target, env)
            if "report" in cases:
                time_report(target, env, int(ACTS * options.scale))


if __name__ == "__main__":
    main()

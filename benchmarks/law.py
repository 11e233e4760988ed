"""`wholesum law ingest`, dbt build included, against one thread that only unzips and parses the same members.

At scale 1 each corpus is 2 GB of Akoma Ntoso, grown from real acts by ../shared/tools/make_law_corpus.py.
Cases: large (acts with 40 versions), small (14,000 acts with 4), unamended (56,000 acts that share no text).
"""

import subprocess
import sys
import zipfile
from pathlib import Path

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

AKN = SHARED / "data/law/akn"
LARGE = ["single/codice_strada.xml", "single/dl_rilancio.xml", "series/030U1398/codice_penale_20260602.xml"]
LARGE += ["series/041U0633/19410716_041U0633_VIGENZA_20220922.xml", "single/legge_finanziaria_2007.xml"]
SMALL = ["single/legge_56_2007.xml", "single/25G00049.xml", "single/20240527_24G00083_VIGENZA_20240902.xml"]
SMALL += ["series/012G0234/012G0234_ORIGINALE_!main.xml", "series/15G00200/15G00200_ORIGINALE_!main.xml"]
# Sources, acts at scale 1, versions, and the goal on DuckDB.
CASES = {"large": (LARGE, 20, 40, "1.7"), "small": (SMALL, 14_000, 4, "2.5"), "unamended": (SMALL, 56_000, 1, "")}
FLOOR = """
import sys, zipfile
from lxml import etree
with zipfile.ZipFile(sys.argv[1]) as archive:
    for member in archive.infolist():
        etree.fromstring(archive.read(member))
"""


def make_corpus(path: Path, sources: list[str], acts: int, versions: int) -> Path:
    """Grow `sources` into a ZIP at `path`, with `acts` acts of `versions` versions each."""
    tool = [sys.executable, SHARED / "tools/make_law_corpus.py", path, *(AKN / source for source in sources)]
    subprocess.run([*tool, "--acts", str(acts), "--versions", str(versions)], check=True)
    return path


def make_next_version(directory: Path, sources: list[str], versions: int) -> Path:
    """The version that follows the last one of the first act."""
    with zipfile.ZipFile(make_corpus(directory / "longer.zip", sources, 1, versions + 1)) as longer:
        return Path(longer.extract(longer.namelist()[-1], directory))


def time_updates(label: str, env: dict[str, str], version: Path) -> None:
    """Time one more version, an exclusion and `law gaps` on the loaded warehouse of `env`."""
    idle = measure_command([WHOLESUM, "law", "ingest"], env, repeat=2)
    baseline = "a build with nothing to do"
    print_ratio(
        f"{label}, one more version", measure_command([WHOLESUM, "law", "ingest", version], env), baseline, idle, "1.5"
    )
    print_ratio(f"{label}, exclude", measure_command([WHOLESUM, "law", "exclude", version], env), baseline, idle)
    one_row = measure_command([WHOLESUM, "query", "select 1"], env, repeat=3)
    print_ratio(
        f"{label}, gaps", measure_command([WHOLESUM, "law", "gaps"], env, repeat=3), "a query for one row", one_row
    )


def main() -> None:
    """Time each case on each target."""
    arguments = parse_options(__doc__)
    for case, (sources, acts, versions, goal) in CASES.items():
        if arguments.only and case not in arguments.only:
            continue
        with create_temp_directory() as directory:
            corpus = make_corpus(directory / "corpus.zip", sources, max(round(acts * arguments.scale), 1), versions)
            version = make_next_version(directory, sources, versions)
            floor = measure_command(make_python_command(FLOOR, corpus))
            timings: dict[str, Timing] = {}
            for target in arguments.targets:
                with create_warehouse(target) as env:
                    label = f"{case} on {target}"
                    timings[target] = measure_command([WHOLESUM, "law", "ingest", corpus], env)
                    print_ratio(label, timings[target], "unzip and parse", floor, goal if target == "duckdb" else "")
                    time_updates(label, env, version)
            if len(timings) == 2:
                print_ratio(f"{case} on postgres", timings["postgres"], "DuckDB", timings["duckdb"], "2")


if __name__ == "__main__":
    main()

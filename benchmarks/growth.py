"""Each landing command at its usual input and at ten times that. The goal: 12 times the time, 1.5 times the memory.

Two cases run only when they are named: `mirror` loads 20 GB of law in 100,000 versions, and `catalogue` as many acts
and versions as Normattiva has, all of them short.
"""

import json
from collections.abc import Callable
from pathlib import Path

from files import write_table
from harness import WHOLESUM, create_temp_directory, create_warehouse, measure_command, parse_options, print_ratio
from json_tables import write_feed
from law import LARGE, SMALL, make_corpus
from support.fire_responses import DWELLING_FIRES, REGION, make_json_stat

MIRROR = ["single/legge_241_1990.xml", "single/costituzione.xml", "single/14G00175_ORIGINALE_!main.xml"]
MIRROR += ["single/010G0043_VIGENZA_20140821_!main.xml", "series/012G0171/012G0171_VIGENZA_20160129_!main.xml"]


def prepare_large_acts(directory: Path, size: float) -> list[object]:
    """Write a few large acts, and return the arguments of the command that loads the input."""
    return ["law", "ingest", make_corpus(directory / "acts.zip", LARGE, round(5 * size), 16)]


def prepare_small_acts(directory: Path, size: float) -> list[object]:
    """Write many small acts, and return the arguments of the command that loads the input."""
    return ["law", "ingest", make_corpus(directory / "acts.zip", SMALL, round(1400 * size), 4)]


def prepare_mirror(directory: Path, size: float) -> list[object]:
    """Write a mirror of acts of mixed sizes, and return the arguments of the command that loads the input."""
    return ["law", "ingest", make_corpus(directory / "acts.zip", MIRROR, round(10_000 * size), 10)]


def prepare_catalogue(directory: Path, size: float) -> list[object]:
    """Write as many short acts as Normattiva has, and return the arguments of the command that loads the input."""
    return ["law", "ingest", make_corpus(directory / "acts.zip", SMALL[:1], round(195_000 * size), 2)]


def prepare_fire(directory: Path, size: float) -> list[object]:
    """Write an SSB response, and return the arguments of the command that loads the input."""
    years = [str(2022 - year) for year in range(round(10 * size))]
    codes = {REGION: [f"{code:04}" for code in range(1, 900)], "ContentsCode": [DWELLING_FIRES], "Tid": years}
    (directory / "reply.json").write_text(json.dumps(make_json_stat(codes, lambda *_: 1)))
    return ["fire", "import", "ssb", directory / "reply.json", "--no-build"]


def prepare_feed(directory: Path, size: float) -> list[object]:
    """Write an NDJSON feed, and return the arguments of the command that loads the input."""
    path = write_feed(directory / "feed.ndjson", "fhir", 100 * size)
    return ["json", "ingest", "--input", path, "--artifact-dir", directory]


def prepare_table(directory: Path, size: float) -> list[object]:
    """Write a CSV table, and return the arguments of the command that loads the input."""
    return ["files", "add", write_table(directory / "table.csv", round(500_000 * size))]


CASES: dict[str, Callable[[Path, float], list[object]]] = {
    "large_acts": prepare_large_acts,
    "small_acts": prepare_small_acts,
    "fire": prepare_fire,
    "feed": prepare_feed,
    "table": prepare_table,
    "mirror": prepare_mirror,
    "catalogue": prepare_catalogue,
}
SINGLE_SIZE_CASES = ("mirror", "catalogue")


def main() -> None:
    """Run the selected cases."""
    options = parse_options(__doc__)
    for name in options.only or [name for name in CASES if name not in SINGLE_SIZE_CASES]:
        usual = {}
        for size in (1,) if name in SINGLE_SIZE_CASES else (1, 10):
            with create_temp_directory() as directory:
                command = CASES[name](directory, size * options.scale)
                for target in options.targets:
                    with create_warehouse(target) as env:
                        env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"{env.get('PGHOST')}:{env.get('PGPORT')}"
                        timing = measure_command([WHOLESUM, *command], env)
                        disk = sum(path.stat().st_size for path in Path(env["WHOLESUM_HOME"]).rglob("*"))
                    first = usual.setdefault(target, timing)
                    case = f"{name} x{size} on {target}, home {disk / 1e6:.0f} MB"
                    print_ratio(
                        f"{case}, {timing.peak_mb / first.peak_mb:.2f} x the memory", timing, "the usual", first
                    )


if __name__ == "__main__":
    main()

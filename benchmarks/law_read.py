"""Reading law back, and downloading it, against scripts that only move the same rows or bytes."""

import json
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
from support.law_server import get_settings, serve_normattiva

AKN = SHARED / "data/law/akn/single"
# Each is about 2 GB of XML at scale 1: the real act to grow, the number of acts, and their versions.
CORPORA = {
    "large": (AKN / "20230331_23G00044_VIGENZA_20230530.xml", 17, 40),
    "small": (AKN / "008G0032_decreto_legge_8_2008.xml", 14_000, 2),
}
# Opens the database, runs a query and fetches its rows. libpq reads the PG* variables.
BARE = """
import os, sys
if os.environ["WHOLESUM_TARGET"] == "duckdb":
    import duckdb
    cursor = duckdb.connect(os.environ["WHOLESUM_HOME"] + "/wholesum.duckdb", read_only=True)
else:
    import psycopg2
    cursor = psycopg2.connect("").cursor()
cursor.execute(sys.argv[1])
while cursor.fetchmany(10000):
    pass
"""
FETCH = "import sys, urllib.request; open(sys.argv[2], 'wb').write(urllib.request.urlopen(sys.argv[1]).read())"


def main() -> None:
    """Load each corpus on each target, and time the commands that read it."""
    arguments = parse_options(__doc__)
    for name, (source, acts, versions) in CORPORA.items():
        if arguments.only and name not in arguments.only:
            continue
        with create_temp_directory() as directory:
            corpus, count = directory / "corpus.zip", max(1, round(acts * arguments.scale))
            grow = SHARED / "tools/make_law_corpus.py"
            measure_command([sys.executable, grow, corpus, source, "--acts", count, "--versions", versions])
            for target in arguments.targets:
                with create_warehouse(target) as env:
                    measure_command([WHOLESUM, "law", "ingest", corpus], env)
                    time_readers(f"{target}, {name} acts", corpus, env)
            if name == "large":
                time_download(corpus)


def time_readers(case: str, corpus: Path, env: dict[str, str]) -> None:
    """Time each read command on the warehouse of `env`, which contains `corpus`."""
    acts = json.loads(corpus.with_suffix(".truth.json").read_text())["acts"]
    urn, versions = list(acts.items())[len(acts) // 2]
    first, last = versions[0]["date"], versions[-1]["date"]
    name = f"legge {urn.rpartition(';')[2]}/{first[:4]}"

    def time_command(*arguments: object, repeat: int = 5) -> Timing:
        return measure_command([WHOLESUM, "law", *arguments], env, repeat)

    def time_query(sql: str, repeat: int = 5) -> Timing:
        return measure_command(make_python_command(BARE, sql), env, repeat)

    one_row = time_query("select * from law.ig_act limit 1")
    for label, act in (("URN", urn), ("name", name)):
        timing = time_command("show", act, "--at", last, "--article", "1")
        print_ratio(f"{case}: show --article, by {label}", timing, "fetching one row", one_row, "5")
    print_ratio(
        f"{case}: history --article", time_command("history", urn, "--article", "1"), "fetching one row", one_row
    )
    print_ratio(
        f"{case}: article_at",
        time_query(f"select * from law.article_at('{urn}', '1', '{last}')"),
        "fetching one row",
        one_row,
    )

    one_act = time_query(
        "select payload_json from law.ig_content_blob join law.ig_act_build using (build_id)"
        f" join law.ig_act using (act_id) where urn_nir = '{urn}'"
    )
    for label, timing in {
        "show": time_command("show", urn, "--at", last),
        "history": time_command("history", urn),
        "diff": time_command("diff", urn, "--from", first, "--to", last),
        "export as Markdown": time_command("export", urn, "--format", "markdown"),
        "text_at": time_query(f"select * from law.text_at('{urn}', '{last}')"),
    }.items():
        print_ratio(f"{case}: {label}", timing, "fetching the act", one_act)

    scan = time_query("select count(*) from law.ig_content_blob where payload_json like '%absent%'", repeat=2)
    for label, word in (("rare", versions[-1]["words"][0]), ("common", "articolo")):
        print_ratio(f"{case}: search for a {label} word", time_command("search", word, repeat=2), "one LIKE scan", scan)

    everything = time_query("select * from law.ig_content_blob", repeat=1)
    for suffix in ("json", "parquet"):
        timing = time_command("export", "--output", corpus.with_name(f"all.{suffix}"), "--force", repeat=1)
        print_ratio(f"{case}: export all as {suffix}", timing, "fetching every wording", everything)


def time_download(corpus: Path) -> None:
    """Time the download of 100 members of `corpus` from a loopback server."""
    with zipfile.ZipFile(corpus) as export, serve_normattiva() as server, create_warehouse("duckdb") as env:
        server.publish({name: export.read(name) for name in export.namelist()[:100]})
        server.collections["Tutto", "M"] = list(server.acts.values())
        url = f"{server.url}/collections/download/collection-preconfezionata?nome=Tutto&formatoRichiesta=M"
        floor = measure_command(make_python_command(FETCH, url, corpus.with_name("fetched.zip")), repeat=2)
        command = [WHOLESUM, "law", "download", "--collection", "Tutto", "--refresh", "--no-build"]
        print_ratio(
            "download from loopback",
            measure_command(command, env | get_settings(server.url), 2),
            "urlopen to a file",
            floor,
        )


if __name__ == "__main__":
    main()

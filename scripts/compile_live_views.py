"""Writes the audit and registry views as dbt compiles them. Run it after changing one: a test checks for drift."""

import os
import re
import tempfile
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any
from unittest import mock

import duckdb
import yaml

from wholesum.landing.live_views import COMPILED_VIEWS_PATH
from wholesum.transform.dbt_runner import invoke_dbt

REPOSITORY = Path(__file__).parents[1]
HEADER = "# Written by `python scripts/compile_live_views.py` from the models. Do not edit.\n"
SELECTORS = ["group:audit", "group:registry"]
# These read only the domains that have been built, so they are compiled once for each set of domains, largest first.
UNION_VIEWS = ["reconciliation", "violations"]
DOMAIN_SETS = [("law", "fire"), ("law",), ("fire",), ()]


class BlockDumper(yaml.SafeDumper):
    """Writes a string with several lines as a literal block."""


BlockDumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def compile_models(directory: Path, target: str, *arguments: str) -> dict[str, Any]:
    """Return the compiled views by unique id. PostgreSQL is not contacted: PGHOST is a directory with no socket."""
    options = ["--log-level", "none", "--log-level-file", "none", "--no-send-anonymous-usage-stats"]
    options += ["--log-path", str(directory), "--no-populate-cache"]
    paths = ["--project-dir", str(REPOSITORY), "--profiles-dir", str(REPOSITORY / "profiles")]
    paths += ["--target-path", str(directory / target)]
    with mock.patch.dict(os.environ, WHOLESUM_HOME=str(directory), PGHOST=str(directory), PGDATABASE="wholesum"):
        outcome = invoke_dbt(
            [*options, "compile", "--target", target, "--indirect-selection", "empty", *paths, *arguments]
        )
    if not outcome.success:
        raise SystemExit(f"dbt cannot compile the views: {outcome.exception}")
    nodes = [result.node for result in outcome.result.results]
    return {node.unique_id: node for node in nodes if node.config.materialized == "stable_view"}


def serialize_view(node: Any, targets: list[str]) -> dict[str, Any]:
    """Return one entry of the file. `reads` lists the relations of schema audit that its SQL needs."""
    code = node.compiled_code.replace('"wholesum".', "")
    return {
        "schema": node.schema,
        "name": node.alias,
        "targets": list(targets),
        "reads": sorted(set(re.findall(r'"audit"\."(\w+)"', code))),
        "sql": "".join(f"{line.rstrip()}\n" for line in code.splitlines() if line.strip()),
    }


def create_audit_tables(directory: Path, domains: tuple[str, ...]) -> None:
    """Create the tables that `load_relation` is to find, and drop the others."""
    with duckdb.connect(str(directory / "wholesum.duckdb")) as connection:
        connection.execute("drop schema if exists audit cascade; create schema audit")
        for table in ["dataset_reconciliation", *(f"{domain}_{view}" for domain in domains for view in UNION_VIEWS)]:
            connection.execute(f"create table audit.{table} (id integer)")


def compile_views() -> str:
    """Return the file's text, with each view after those that it reads."""
    entries = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for target in ("duckdb", "postgres"):
            nodes = compile_models(directory, target, "--select", *SELECTORS, "--exclude", *UNION_VIEWS)
            graph = {id: sorted(nodes.keys() & set(nodes[id].depends_on.nodes)) for id in sorted(nodes)}
            entries += [serialize_view(nodes[id], [target]) for id in TopologicalSorter(graph).static_order()]
        for domains in DOMAIN_SETS:
            create_audit_tables(directory, domains)
            nodes = compile_models(directory, "duckdb", "--select", *UNION_VIEWS)
            entries += [serialize_view(nodes[id], ["duckdb", "postgres"]) for id in sorted(nodes)]
    return HEADER + yaml.dump(entries, Dumper=BlockDumper, sort_keys=False, default_flow_style=None)


if __name__ == "__main__":
    COMPILED_VIEWS_PATH.write_text(compile_views(), "utf-8")

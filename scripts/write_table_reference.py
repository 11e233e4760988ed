"""Writes docs/tables.md from the YAML of the public models. Run it after changing one: a test checks for drift."""

import os
import tempfile
from pathlib import Path
from typing import Any

from dbt.cli.main import dbtRunner

REPOSITORY = Path(__file__).parents[1]
PAGE = REPOSITORY / "docs/tables.md"
SCHEMAS = {
    "audit": "The reconciliations and the gates' violations. These are current even while a gate is blocked.",
    "law": "Italian legislation, in every loaded version.",
    "fire_data": "Norwegian fire statistics.",
    "app": "The registry of files, layers and JSON inputs.",
}
INTRODUCTION = """# Tables

<!-- Written by `python scripts/write_table_reference.py` from the models' YAML. Do not edit. -->

The published tables and views, the same on DuckDB and PostgreSQL. Each has an enforced dbt contract. The columns of a
tested key are in bold. `wholesum docs` shows the same with lineage and SQL.
"""


def parse_project() -> dict[str, Any]:
    """Return the content of manifest.json. No database is opened."""
    with tempfile.TemporaryDirectory() as directory:
        quiet = ["--log-level", "none", "--log-level-file", "none", "--no-send-anonymous-usage-stats"]
        paths = ["--project-dir", str(REPOSITORY), "--profiles-dir", str(REPOSITORY / "profiles")]
        outcome = dbtRunner().invoke(
            [*quiet, "--log-path", directory, "parse", "--target", "duckdb", "--target-path", directory, *paths]
        )
    if not outcome.success:
        raise SystemExit(f"dbt cannot parse the project: {outcome.exception}")
    return outcome.result.writable_manifest().to_dict()


def find_tested_keys(manifest: dict[str, Any]) -> dict[str, list[str]]:
    """Return the columns of each model's shortest tested key."""
    keys: dict[str, list[list[str]]] = {}
    for node in manifest["nodes"].values():
        test = node.get("test_metadata") or {}
        if test.get("name") in ("unique", "unique_key"):
            columns = test["kwargs"].get("columns") or [test["kwargs"]["column_name"]]
            keys.setdefault(node["attached_node"], []).append(columns)
    return {model: min(candidates, key=lambda columns: (len(columns), columns)) for model, candidates in keys.items()}


def render_reference(manifest: dict[str, Any]) -> str:
    """Return the page for the public models of `manifest`."""
    keys, lines = find_tested_keys(manifest), [INTRODUCTION]
    public = sorted(
        (node for node in manifest["nodes"].values() if node.get("access") == "public"),
        key=lambda node: (list(SCHEMAS).index(node["schema"]), node["alias"]),
    )
    for schema, summary in SCHEMAS.items():
        models = [node for node in public if node["schema"] == schema]
        links = ", ".join(f"[{node['alias']}](#{schema}{node['alias']})" for node in models)
        lines += [f"## Schema `{schema}`", "", summary, "", links, ""]
        for node in models:
            lines += [f"### {schema}.{node['alias']}", "", _format_inline(node["description"]), ""]
            lines += ["| Column | Type | Meaning |", "|---|---|---|"]
            for name, column in node["columns"].items():
                label = f"**`{name}`**" if name in keys.get(node["unique_id"], ()) else f"`{name}`"
                lines.append(f"| {label} | {column['data_type']} | {_format_inline(column['description'])} |")
            lines.append("")
    return "\n".join(lines)


def _format_inline(text: str) -> str:
    # Outside code, Markdown would take <date> for a tag.
    parts = " ".join(text.split()).replace("|", "\\|").split("`")
    return "`".join(part if index % 2 else part.replace("<", "&lt;") for index, part in enumerate(parts))


if __name__ == "__main__":
    PAGE.write_text(render_reference(parse_project()), "utf-8")
    print(f"Wrote {os.path.relpath(PAGE)}.")

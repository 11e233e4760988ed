"""Distinguishes Wholesum's dbt nodes from the user's, also in a project that an earlier release copied."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from wholesum.common.bundled_project import get_bundled_project

GROUPS = ("law", "fire", "registry", "audit")


def is_wholesum_node(node: Mapping[str, Any]) -> bool:
    """Whether `node`, an entry of manifest.json, is a model or seed that this or an earlier release ships."""
    if node["resource_type"] == "seed":
        is_in_our_directory = node["fqn"][1] in GROUPS
    else:
        is_in_our_directory = node["resource_type"] == "model" and node["config"].get("group") in GROUPS
    return is_in_our_directory and node["package_name"] == "wholesum" and node["name"] in read_node_names()


@cache
def read_node_names() -> frozenset[str]:
    """Return the names of the models and seeds in the bundled project, and of the retired models."""
    project = get_bundled_project()
    variables = yaml.load((project / "dbt_project.yml").read_bytes(), yaml.CSafeLoader)["vars"]
    names = {relation.partition(".")[2] for relation in variables["retired_relations"]}
    for path in [*project.glob("models/*/*/**/_*.yml"), *project.glob("seeds/*/_*.yml")]:
        properties = yaml.load(path.read_bytes(), yaml.CSafeLoader) or {}
        names.update(node["name"] for kind in ("models", "seeds") for node in properties.get(kind, []))
    return frozenset(names)

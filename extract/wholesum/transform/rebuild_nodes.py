"""Splits a dbt project into the nodes that a rebuild builds in the temporary database and those that it builds live."""

import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath
from typing import Any

from wholesum.common.bundled_project import get_bundled_project
from wholesum.database.table import RelationName
from wholesum.transform.dbt_nodes import is_wholesum_node

# An element of `nodes` in manifest.json.
Node = dict[str, Any]
BUILT_RESOURCE_TYPES = ("model", "seed", "snapshot", "test")


class ProjectNodes:
    """The models, seeds, snapshots and tests of a parsed project, by unique id."""

    def __init__(self, manifest_path: Path) -> None:
        self.manifest = json.loads(manifest_path.read_bytes())
        self.nodes: dict[str, Node] = {
            key: node for key, node in self.manifest["nodes"].items() if node["resource_type"] in BUILT_RESOURCE_TYPES
        }
        self.wholesum_ids = {
            key
            for key, node in self.nodes.items()
            if node["resource_type"] in ("model", "seed") and is_wholesum_node(node)
        }
        # One of Wholesum's models may have been edited to read a model or seed of the user's.
        self.temporary_ids = self.wholesum_ids | self.list_ancestors(self.wholesum_ids)
        self.temporary_ids |= {key for key, node in self.nodes.items() if self._is_wholesum_test(node)}
        self.user_ids = self.nodes.keys() - self.wholesum_ids - {key for key in self.temporary_ids if _is_test(key)}

    def _is_wholesum_test(self, node: Node) -> bool:
        return (
            node["resource_type"] == "test"
            and (get_bundled_project() / node["original_file_path"]).is_file()
            and all(map(self._is_wholesum_parent, self.manifest["parent_map"][node["unique_id"]]))
        )

    def _is_wholesum_parent(self, unique_id: str) -> bool:
        source = self.manifest["sources"].get(unique_id)
        return unique_id in (self.temporary_ids if source else self.wholesum_ids)

    def list_ancestors(self, unique_ids: Iterable[str]) -> set[str]:
        """Return the nodes and sources that `unique_ids` read, directly or not."""
        return self._list_reachable_nodes("parent_map", unique_ids)

    def list_descendants(self, unique_ids: Iterable[str]) -> set[str]:
        """Return the nodes that read `unique_ids`, directly or not."""
        return self._list_reachable_nodes("child_map", unique_ids)

    def _list_reachable_nodes(self, map_name: str, unique_ids: Iterable[str]) -> set[str]:
        visited: set[str] = set()
        pending = list(unique_ids)
        while pending:
            neighbors = set(self.manifest[map_name].get(pending.pop(), ())) - visited
            visited |= neighbors
            pending += neighbors
        return visited

    def list_relations(self, unique_ids: Collection[str]) -> set[RelationName]:
        """Return the relations of the models, seeds and snapshots among `unique_ids`."""
        return {
            (node["schema"], node["alias"])
            for key, node in self.nodes.items()
            if key in unique_ids and not _is_test(key) and node["config"]["materialized"] != "ephemeral"
        }

    def format_selection(self, option: str, unique_ids: Iterable[str]) -> list[str]:
        """Return the dbt arguments that pass `unique_ids` to `option`, which is --select or --exclude."""
        selectors = sorted({_format_selector(self.nodes[key]) for key in unique_ids if key in self.nodes})
        return [option, *selectors] if selectors else []


def _is_test(unique_id: str) -> bool:
    return unique_id.startswith("test.")


def _format_selector(node: Node) -> str:
    """A model's name alone would also match a directory."""
    if node["resource_type"] == "test":
        return f"resource_type:test,{node['name']}"
    file_pattern = re.sub(r"[^\w.-]", "?", PurePath(node["original_file_path"]).name)
    criteria = [f"package:{node['package_name']}", f"resource_type:{node['resource_type']}", f"file:{file_pattern}"]
    criteria += [node["name"]] if node["resource_type"] == "snapshot" else []
    return ",".join(criteria)

"""Finds the nodes of a dbt manifest that read a restricted dataset, whose names, SQL and errors can disclose it."""

import json
from collections.abc import Container
from typing import Any

from wholesum.registry.datasets import Dataset
from wholesum.registry.disclosure import TextRedactor

_SECTIONS = ("sources", "nodes", "exposures", "metrics", "disabled", "macros", "docs")


def find_restricted_nodes(manifest: dict[str, Any], redactor: TextRedactor) -> dict[str, Dataset]:
    """Return, by unique id, the dataset of each node that names a restricted one or descends from such a node."""
    restricted: dict[str, Dataset] = {}
    if not redactor.has_datasets:
        return restricted
    for section in _SECTIONS:
        for unique_id, nodes in (manifest.get(section) or {}).items():
            # A disabled id has a list of nodes.
            for node in nodes if isinstance(nodes, list) else [nodes]:
                if node["package_name"] == "wholesum" and (dataset := redactor.find_dataset(_format_references(node))):
                    restricted[unique_id] = dataset
    pending = list(restricted)
    while pending:
        parent = pending.pop()
        for child in manifest["child_map"].get(parent, []):
            if child not in restricted:
                restricted[child] = restricted[parent]
                pending.append(child)
    return restricted


def _format_references(node: dict[str, Any]) -> str:
    """Return the fields in which `node` can refer to a relation. Without double quotes, only qualified names match."""
    fields = ("unique_id", "original_file_path", "relation_name", "raw_code", "macro_sql", "refs", "sources")
    return json.dumps([node.get(field) for field in fields], ensure_ascii=False).replace("\\n", " ").replace('"', "'")


def remove_nodes(document: Any, unique_ids: Container[str]) -> Any:
    """Return a manifest or catalog without the entries that are keyed by, or equal to, one of `unique_ids`."""
    if isinstance(document, dict):
        return {key: remove_nodes(value, unique_ids) for key, value in document.items() if key not in unique_ids}
    if isinstance(document, list):
        kept = (item for item in document if not (isinstance(item, str) and item in unique_ids))
        return [remove_nodes(item, unique_ids) for item in kept]
    return document

"""The wrapper package: files that describe a family's views, and can be read with no database."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.database.quoting import quote_identifier
from wholesum.json_tables import model
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import SCALAR_ROLES, Column, TableLayout
from wholesum.json_tables.model import ELEMENT, Key
from wholesum.json_tables.views.wrapper import Wrapper

FORMAT = "wholesum-json-wrapper-package"


@dataclass(frozen=True)
class WrapperPackage:
    """A package that was read from `config_path`. `description` is the content of its manifest."""

    config_path: Path
    manifest_path: Path
    script_path: Path
    source_manifest: str | None
    source_schema: str
    view_schema: str
    helper_schema: str
    public_views: list[str]
    example_queries: list[str]
    description: dict[str, Any] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the contract's fields for a wrapper. The views are plain SQL, so the preprocessor fields are null."""
        files = {
            "manifest": str(self.manifest_path),
            "viewsSql": str(self.script_path),
            "preprocessorLibrarySql": None,
            "preprocessorSql": None,
        }
        artifacts = {"packageConfig": str(self.config_path), **files, "sourceManifest": self.source_manifest}
        objects = {
            "sourceSchema": self.source_schema,
            "wrapperSchema": self.view_schema,
            "helperSchema": self.helper_schema,
            "preprocessorSchema": None,
            "preprocessorScript": None,
            "preprocessorLibraryScript": None,
            "publicViews": self.public_views,
        }
        first_view = quote_identifier(self.view_schema, self.public_views[0])
        next_actions = {
            "activationSql": None,
            "activationRequired": False,
            "publicViews": self.public_views,
            "smokeTestSql": f"select * from {first_view} order by _id limit 5",
        }
        wrapper = {**artifacts, **objects, **next_actions, "generatedFiles": files, "preprocessor": None}
        return {"artifacts": artifacts, "objects": objects, "nextActions": next_actions, "wrapper": wrapper}


def list_package_names(family: Family) -> list[str]:
    """Return the file names of the configuration, the description and the SQL script."""
    return [f"{family.name}_wrapper_{suffix}" for suffix in ("package.json", "manifest.json", "views.sql")]


def build_package_files(
    wrapper: Wrapper, directory: Path, source_manifest: Path | None
) -> dict[Path, str | dict[str, Any]]:
    """Return the content of each file under `directory`, the configuration first."""
    config_name, manifest_name, script_name = list_package_names(wrapper.family)
    names = {"manifest": manifest_name, "viewsSql": script_name}
    config = {"format": FORMAT, "version": 1, "generatedFiles": names}
    return {
        directory / config_name: config | {"sourceManifest": source_manifest and str(source_manifest.absolute())},
        directory / names["manifest"]: describe_wrapper(wrapper),
        directory / names["viewsSql"]: wrapper.render_script(),
    }


def read_package(config_path: Path) -> WrapperPackage:
    """Read the package whose configuration is at `config_path`."""
    try:
        config = json.loads(config_path.read_bytes())
        if config["format"] != FORMAT:
            raise KeyError("format")
        manifest_path = config_path.parent / config["generatedFiles"]["manifest"]
        description = json.loads(manifest_path.read_bytes())
        return WrapperPackage(
            config_path=config_path,
            manifest_path=manifest_path,
            script_path=config_path.parent / config["generatedFiles"]["viewsSql"],
            source_manifest=config["sourceManifest"],
            source_schema=description["sourceSchema"],
            view_schema=description["wrapperSchema"],
            helper_schema=description["helperSchema"],
            public_views=[root["publicView"] for root in description["roots"]],
            example_queries=[query for query in description["roots"][0]["exampleQueries"].values() if query],
            description=description,
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise WholesumError(
            "INGEST-UNSUPPORTED-INPUT-FORMAT",
            f"{config_path} is not a wrapper package.",
            "Pass the <name>_wrapper_package.json that `wholesum json ingest-and-wrap` wrote.",
        ) from None


def describe_wrapper(wrapper: Wrapper) -> dict[str, Any]:
    """Return the package's manifest: the schemas, tables, field tree and example queries of `wrapper`."""
    family, layout = wrapper.family, wrapper.layout
    trees: dict[model.TablePath, list[dict[str, Any]]] = {}
    for path, table in reversed(layout.tables.items()):
        trees[path] = [
            _describe_field(wrapper, table, key, columns, trees) for key, columns in table.group_columns().items()
        ]
    fields_view = {table.path: wrapper.field_views[path] for path, group in wrapper.groups.items() for table in group}
    root = {
        "publicView": layout.root.name,
        "tableName": layout.root.name,
        "jsonView": wrapper.json_view,
        **_build_field_lists(trees[()]),
        "familyTables": [
            {
                "tableName": table.name,
                "pathFromRoot": model.format_path(path),
                "tableKind": path[-1][1] if path else "root",
                "parentTable": layout.tables[path[:-1]].name if path else None,
                "segmentName": model.format_segment(path[-1][0]) if path else None,
                "elementKind": _get_element_kind(table) if model.is_array(path) else None,
                "fieldsView": fields_view[path],
                **_build_field_lists(trees[path]),
            }
            for path, table in layout.tables.items()
        ],
        "exampleQueries": _build_example_queries(wrapper),
    }
    return {
        "sourceSchema": family.source_schema,
        "wrapperSchema": family.view_schema,
        "helperSchema": family.helper_schema,
        "rootCount": 1,
        "roots": [root],
        "preprocessor": None,
    }


def _describe_field(
    wrapper: Wrapper, table: TableLayout, key: Key, columns: dict[str, Column], trees: dict[model.TablePath, Any]
) -> dict[str, Any]:
    branches: dict[str, dict[str, Any]] = {}
    for role in ("object", "array"):
        if role in columns:
            child = wrapper.layout.get_child(table, columns[role])
            element = {"elementKind": _get_element_kind(child)} if role == "array" else {}
            branches[role] = {"kind": role, "childTable": child.name, **element, "fields": trees[child.path]}
    kinds = ["scalar"] * (not branches or any(role in SCALAR_ROLES for role in columns)) + list(branches)
    named = {"name": model.format_segment(key)}
    if len(kinds) == 1:
        return named | branches.get(kinds[0], {"kind": "scalar"})
    return (
        named
        | {"kind": "scalar", "branchKinds": kinds}
        | {f"{role}Branch": branch for role, branch in branches.items()}
    )


def _get_element_kind(table: TableLayout) -> str:
    roles = table.group_columns().get(ELEMENT, {}).keys() - {"n", "empty"}
    if ELEMENT not in table.labels and table.labels:
        return "object"
    return "variant" if table.find_column("kind") or len(roles) > 1 or "array" in roles else "scalar"


def _build_field_lists(tree: list[dict[str, Any]]) -> dict[str, Any]:
    def list_children(kind: str) -> list[dict[str, str]]:
        branches = [(node["name"], node if node["kind"] == kind else node.get(f"{kind}Branch")) for node in tree]
        return [{"name": name, "childTable": branch["childTable"]} for name, branch in branches if branch]

    return {
        "fieldTree": tree,
        "topLevelFields": [{"name": node["name"], "kind": node["kind"]} for node in tree],
        "scalarFields": [node["name"] for node in tree if node["kind"] == "scalar"],
        "objectFields": list_children("object"),
        "arrayFields": list_children("array"),
    }


def _build_example_queries(wrapper: Wrapper) -> dict[str, str | None]:
    def quote_view(name: str) -> str:
        return quote_identifier(wrapper.family.view_schema, name)

    records = quote_view(wrapper.field_views[()])
    array = next((name for path, name in wrapper.field_views.items() if len(path) == 1 and model.is_array(path)), None)
    return {
        "toJsonAll": f"select json from {quote_view(wrapper.json_view)} order by _id",
        "qualifiedHelper": f"select r.* from {records} as r order by r._id",
        "rowset": array
        and f"select r._id as record_id, item.* from {records} as r"
        f" join {quote_view(array)} as item on item._parent = r._id order by r._id, item._pos",
    }

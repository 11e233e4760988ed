"""Shares dbt's parse result between test warehouses, and between test runs.

dbt discards its partial-parse file when the path or name of the database changes, and every test warehouse has its own.
A discarded or missing file is replaced here by that of an equal project, or of the bundled one. dbt then parses only
the files that differ.
"""

import hashlib
import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import msgpack

from support.needs import REPOSITORY

CACHE_DIRECTORY = REPOSITORY / "target/test_parse_cache"
MAX_CACHED_FILES = 40
# Seeds are left out: most tests edit one, and dbt parses a changed seed alone.
SOURCE_DIRECTORIES = ("macros", "models", "snapshots", "tests/generic", "tests/singular")


@contextmanager
def cache_dbt_work():
    """Use the shared cache for every dbt invocation in this process."""
    from dbt.compilation import Compiler
    from dbt.parser.manifest import ManifestLoader

    read_manifest = ManifestLoader.read_manifest_for_partial_parse
    write_manifest = ManifestLoader.write_manifest_for_partial_parse
    # This runs sqlparse on each node that reads an ephemeral model, for 0.5 s in a build.
    inject_ctes, injected_sql = Compiler._inject_ctes_into_sql, {}

    def read_or_restore_manifest(loader):
        return read_manifest(loader) or (read_manifest(loader) if _restore_manifest(loader) else None)

    def write_and_store_manifest(loader):
        write_manifest(loader)
        if not loader.partially_parsing:
            _store_manifest(loader)

    def inject_ctes_once(compiler, sql, ctes):
        key = sql, *(cte.sql for cte in ctes)
        if key not in injected_sql:
            injected_sql[key] = inject_ctes(compiler, sql, ctes)
        return injected_sql[key]

    with (
        mock.patch.object(ManifestLoader, "read_manifest_for_partial_parse", read_or_restore_manifest),
        mock.patch.object(ManifestLoader, "write_manifest_for_partial_parse", write_and_store_manifest),
        mock.patch.object(Compiler, "_inject_ctes_into_sql", inject_ctes_once),
    ):
        yield


def _get_cache_path(loader, project):
    state = loader.manifest.state_check
    inputs = loader.root_project.credentials.type, state.vars_hash, state.profile_hash, state.project_hashes
    digest = hashlib.sha256(repr(inputs).encode())
    for path in sorted(path for name in SOURCE_DIRECTORIES for path in Path(project, name).rglob("*")):
        if path.is_file():
            digest.update(bytes(path.relative_to(project)) + path.read_bytes())
    return CACHE_DIRECTORY / digest.hexdigest()


def _get_manifest_path(loader):
    return Path(loader.root_project.project_target_path, "partial_parse.msgpack")


def _store_manifest(loader):
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    temporary = CACHE_DIRECTORY.with_suffix(f".{os.getpid()}")
    temporary.write_bytes(_get_manifest_path(loader).read_bytes())
    temporary.replace(_get_cache_path(loader, loader.root_project.project_root))
    for entry in sorted(os.scandir(CACHE_DIRECTORY), key=lambda entry: entry.stat().st_mtime)[:-MAX_CACHED_FILES]:
        Path(entry).unlink(missing_ok=True)


def _restore_manifest(loader):
    project, database = loader.root_project.project_root, loader.root_project.credentials.database
    path = next(filter(Path.exists, (_get_cache_path(loader, source) for source in (project, REPOSITORY))), None)
    if not path:
        return False
    path.touch()
    manifest = msgpack.unpackb(path.read_bytes())
    manifest["state_check"] = loader.manifest.state_check.to_dict()
    for node in [*manifest["nodes"].values(), *manifest["sources"].values()]:
        if node["relation_name"]:
            node["relation_name"] = node["relation_name"].replace(f'"{node["database"]}".', f'"{database}".', 1)
        node["database"] = database
        if "root_path" in node:
            node["root_path"] = project
    _get_manifest_path(loader).parent.mkdir(parents=True, exist_ok=True)
    _get_manifest_path(loader).write_bytes(msgpack.packb(manifest))
    return True

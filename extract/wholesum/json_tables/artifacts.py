"""Chooses the paths of a family's Parquet files, manifests and wrapper package, and writes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.gitignore import add_patterns, format_pattern, require_untracked
from wholesum.common.home import Home
from wholesum.json_tables.exasol.ddl import build_schema_sql
from wholesum.json_tables.exasol.manifest import build_source_manifest
from wholesum.json_tables.family import Family, limit_memory
from wholesum.json_tables.ingest import IngestedFamily
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.model import TablePath
from wholesum.json_tables.views.package import WrapperPackage, build_package_files, list_package_names, read_package
from wholesum.json_tables.views.wrapper import Wrapper, validate_wrapper
from wholesum.landing.session import Session
from wholesum.registry.datasets import get_catalog
from wholesum.registry.disclosure import is_restricted
from wholesum.registry.outputs import Content, OutputFiles, Owner
from wholesum.registry.projection import read_catalog


@dataclass(frozen=True, kw_only=True)
class ArtifactOptions:
    """Which files a load writes, and where. `upload_directory` is for the Parquet files, without `output_directory`."""

    artifact_directory: Path
    output_directory: Path | None
    upload_directory: Path | None
    manifest_path: Path | None
    has_manifest: bool
    has_schema_sql: bool
    has_package: bool


@dataclass(frozen=True)
class LoadArtifacts:
    """The files that a load wrote. `package_directory` is reserved for its wrapper package, if it has one."""

    artifact_directory: Path
    output_directory: Path
    parquet_files: list[Path]
    source_manifest: Path | None
    package_directory: Path | None


@dataclass(frozen=True)
class WrapperArtifacts:
    """The package of a validated wrapper, which has `relation_count` relations and `record_count` records."""

    family_name: str
    directory: Path
    package: WrapperPackage
    relation_count: int
    record_count: int


def _format_content(content: str | dict[str, Any]) -> str:
    """Return the text of a SQL script or a JSON document."""
    return content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"


def prepare_export_file(home: Home, family: Family, path: Path) -> None:
    """Keep the file at `path` from git and from other local users, if it is to receive a restricted family."""
    datasets = [dataset for dataset in read_catalog(home).list_live() if dataset.relation[0] == family.source_schema]
    if any(map(is_restricted, datasets)) and (path.is_file() or not path.exists()):
        path = path.resolve()
        require_untracked(path)
        add_patterns(path.parent, [format_pattern(path.name)])
        path.touch(0o600)
        path.chmod(0o600)


class Artifacts:
    """The files of one family. `warnings` names each directory that could not be used."""

    def __init__(self, session: Session, family: Family) -> None:
        self._session, self._family = session, family
        self._outputs = OutputFiles(session.home, get_catalog(session.journal))
        datasets = family.list_datasets(session.journal)
        # A family that another tool loaded has no dataset.
        self._owner = Owner.from_datasets(datasets) if datasets else Owner(f"json.wrap:{family.name}")
        self.warnings: list[str] = []

    def write_load(self, ingested: IngestedFamily, options: ArtifactOptions) -> LoadArtifacts:
        """Write the Parquet files, the source manifest and the DDL of a load."""
        layout = ingested.layout
        base = options.artifact_directory / self._family.name if options.has_package else options.artifact_directory
        output_directory = options.output_directory or options.upload_directory or base
        manifest_name, manifest = f"{layout.stem}.source_manifest.json", _format_content(build_source_manifest(layout))
        parquet_files = self._get_parquet_files(ingested)
        # Files that share a requested directory stay together.
        groups: dict[Path, dict[str, Any]] = {base: {}, output_directory: {}}
        groups[output_directory] |= parquet_files
        if options.has_schema_sql:
            groups[options.output_directory or base][f"{layout.stem}.sql"] = build_schema_sql(layout)
        if options.has_manifest and not options.manifest_path:
            groups[base][manifest_name] = manifest
        reserved = {base: dict.fromkeys(list_package_names(self._family))} if options.has_package else {}
        chosen = {
            directory: self._choose_directory(directory, names)
            for directory, files in groups.items()
            if (names := files | reserved.get(directory, {}))
        }
        self._delete_stale_parquet_files(ingested, output_directory, chosen[output_directory])
        contents = {chosen[key] / name: content for key in chosen for name, content in groups[key].items()}
        self._outputs.write_files(self._owner, contents)
        if options.manifest_path:
            self._write_named_file(options.manifest_path, manifest)
        return LoadArtifacts(
            options.artifact_directory,
            chosen[output_directory],
            sorted(chosen[output_directory] / name for name in parquet_files),
            chosen[base] / manifest_name if manifest_name in groups[base] else options.manifest_path,
            chosen[base] if options.has_package else None,
        )

    def choose_package_directory(self, artifact_directory: Path) -> Path:
        """Return the directory, under `artifact_directory`, for a wrapper package that is written without a load."""
        names = dict.fromkeys(list_package_names(self._family))
        return self._choose_directory(artifact_directory / self._family.name, names)

    def write_package(self, layout: Layout, directory: Path, source_manifest: Path | None) -> WrapperArtifacts:
        """Validate the installed wrapper of `layout`, and write its package to `directory`."""
        with self._session.connect() as database:
            relation_count, record_count = validate_wrapper(database, self._family, layout)
        files = build_package_files(Wrapper(self._family, layout), directory, source_manifest)
        self._outputs.write_files(self._owner, {path: _format_content(content) for path, content in files.items()})
        package = read_package(next(iter(files)))
        return WrapperArtifacts(self._family.name, directory, package, relation_count, record_count)

    def _choose_directory(self, directory: Path, files: Mapping[str, Content | None]) -> Path:
        """Return `directory`, or a subdirectory if one of `files` conflicts there. Content that is None comes later."""
        chosen = self._outputs.choose_directory(self._owner, directory, files, self._family.name)
        if chosen != directory:
            causes = "belongs to another family, or was written or edited by you"
            if not self._outputs.can_ignore(self._owner, [directory / name for name in files]):
                causes = "may hold personal data, and git could stage it there"
            self.warnings.append(f"Wrote to {chosen}, because a file of that name in {directory} {causes}.")
        return chosen

    def _write_named_file(self, path: Path, text: str) -> None:
        """Write to the `path` that the user gave, or raise if that would overwrite a file of theirs."""
        if not self._outputs.can_write(self._owner, path, text):
            raise WholesumError(
                "OUTPUT-EXISTS",
                f"{path} belongs to another family, or was written or edited by you.",
                "The data has landed. Delete that file or pass another path, and run the same command again.",
            )
        if self._owner.is_restricted:
            require_untracked(path)
        self._outputs.write_files(self._owner, {path: text})

    def _get_parquet_files(self, ingested: IngestedFamily) -> dict[str, Path]:
        """Return, by relative path, the files with this load's rows or, if it added none, the entire family's."""
        layout, files = ingested.layout, ingested.parquet_files or self._export_tables(ingested)
        prefix = f"{layout.stem}.append-{layout.load_count}/" if _is_append(ingested) else ""
        return {prefix + file.name: file for file in files.values()}

    def _delete_stale_parquet_files(self, ingested: IngestedFamily, requested: Path, chosen: Path) -> None:
        """Delete what an earlier load left in `chosen`, which would be taken for part of this one."""
        if _is_append(ingested):
            return
        directories = {chosen.resolve(), *([requested.resolve()] if ingested.parquet_files else [])}
        stale = [
            path
            for path in self._outputs.list_replaceable_paths(self._owner.key)
            if path.suffix == ".parquet"
            and path.name.startswith(f"{ingested.layout.stem}.")
            and path.parents[".append-" in path.parent.name] in directories
        ]
        self.delete_files(stale)

    def delete_files(self, paths: list[Path]) -> None:
        """Delete those of the recorded `paths` that the user has not edited."""
        self.warnings += [f"Kept {path}, which you have edited." for path in self._outputs.delete_files(paths)]

    def _export_tables(self, ingested: IngestedFamily) -> dict[TablePath, Path]:
        import pyarrow as pa

        from wholesum.json_tables.reconstruction import iter_row_batches
        from wholesum.json_tables.shred.pivot import build_arrow_schema, open_parquet_writer

        files = {}
        with self._session.connect() as database, database.transaction():
            limit_memory(database, self._session.home, ingested.layout)
            for path, table in ingested.layout.tables.items():
                files[path] = self._session.temp_directory / f"{table.file_stem}.parquet"
                with open_parquet_writer(table, files[path]) as writer:
                    for rows in iter_row_batches(database, ingested.family, table, batch_cells=500_000):
                        writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=build_arrow_schema(table)))
        return files


def _is_append(ingested: IngestedFamily) -> bool:
    return bool(ingested.parquet_files) and ingested.layout.load_count > 1

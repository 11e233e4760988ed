"""The `json` commands."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from wholesum.api.base import DomainApi, api_method, to_list
from wholesum.api.json_results import JsonExportResult, JsonIngestResult, JsonPackageResult, JsonWrapResult
from wholesum.common.errors import WholesumError, make_usage_error, to_user_error
from wholesum.common.results import PersonalDataWarning

if TYPE_CHECKING:
    from wholesum.json_tables.artifacts import ArtifactOptions
    from wholesum.json_tables.exasol.upload import ExasolTarget
    from wholesum.json_tables.ingest import IngestedFamily, IngestRequest
    from wholesum.landing.session import Session

PathArgument: TypeAlias = str | os.PathLike[str]
DEFAULT_ARTIFACT_DIR = "dist/exasol-json-tables"


@dataclass(frozen=True)
class ExasolUpload:
    """An upload to `url`, which is `exasol://user:password@host:port/SCHEMA`.

    If the URL has no password, `password` is used, else EXASOL_PASSWORD. `temp_dir` receives the Parquet files unless
    there is an `output_dir`, and `cleanup` deletes them after the upload.
    """

    url: str = field(repr=False)
    password: str | None = field(default=None, repr=False)
    tls: bool = True
    validate_server_certificate: bool = True
    temp_dir: PathArgument | None = None
    cleanup: bool = False


class JsonApi(DomainApi):
    """JSON of any shape, as table families from which the records can be reconstructed."""

    @api_method
    def ingest(
        self,
        paths: PathArgument | Iterable[PathArgument],
        *,
        name: str | None = None,
        append: bool = False,
        replace: bool = False,
        verify: bool = False,
        maps: Sequence[str] = (),
        wrap: bool = False,
        dbt: bool = False,
        build: bool = True,
        artifact_dir: PathArgument = DEFAULT_ARTIFACT_DIR,
        output_dir: PathArgument | None = None,
        manifest_output: PathArgument | None = None,
        source_manifest: bool = True,
        schema_sql: bool = False,
        exasol: ExasolUpload | None = None,
    ) -> JsonIngestResult:
        """Load JSON files into a family of tables in one transaction, and write its artifacts.

        If a step after the load fails, the load stays committed and the exception's `result` describes it.

        Args:
            paths: One or more JSON, NDJSON or gzip files. `-` is stdin, and needs `name`.
            name: Gives the schemas NAME_src and NAME_view. Defaults to the stem of the first file.
            append: Add to the family of that name.
            replace: Replace the family of that name.
            verify: Reconstruct every record and compare it with the input, before the commit.
            maps: Manifest paths of objects to store as key and value rows.
            wrap: Also install and validate the views, and write the wrapper package.
            dbt: Write a dbt source, staging models and key tests.
            build: Build the user's dbt models that read the family.
            artifact_dir: The directory of the artifacts. With `wrap`, they go to its subdirectory NAME.
            output_dir: The directory of the Parquet files, if not with the other artifacts.
            manifest_output: The path of the source manifest, if not with the other artifacts.
            source_manifest: Write the source manifest.
            schema_sql: Write Exasol's DDL.
            exasol: Also upload the entire family to Exasol.
        """
        from wholesum.json_tables.artifacts import ArtifactOptions
        from wholesum.json_tables.ingest import STDIN, IngestRequest, Mode

        input_paths = list(map(Path, to_list(paths)))
        for is_invalid, message in [
            (not input_paths, "No input was given. Name a file, or - for stdin, with --input or `paths`."),
            (input_paths[:1] == [STDIN] and not name, "Reading stdin needs --name."),
            (append and replace, "Choose --append or --replace."),
            (manifest_output and not source_manifest, "Choose --manifest-output or --no-source-manifest."),
        ]:
            if is_invalid:
                raise make_usage_error(message)
        mode: Mode = "append" if append else "replace" if replace else "create"
        request = IngestRequest(input_paths, name, mode, verify, wrap, [maps] if isinstance(maps, str) else maps)
        options = ArtifactOptions(
            artifact_directory=Path(artifact_dir),
            output_directory=_to_path(output_dir),
            upload_directory=_to_path(exasol.temp_dir if exasol else None),
            manifest_path=_to_path(manifest_output),
            has_manifest=source_manifest,
            has_schema_sql=schema_sql,
            has_package=wrap,
        )
        return self._run_ingest(request, options, dbt, build, exasol)

    @api_method
    def ingest_and_wrap(self, paths: PathArgument | Iterable[PathArgument], **options: Any) -> JsonIngestResult:
        """Load JSON files, then install and validate their views. This is `ingest` with `wrap=True`."""
        return self.ingest(paths, wrap=True, **options)

    @api_method
    def wrap(
        self,
        name: str,
        *,
        source_schema: str | None = None,
        source_manifest: PathArgument | None = None,
        artifact_dir: PathArgument = DEFAULT_ARTIFACT_DIR,
    ) -> JsonWrapResult:
        """Install and validate the views of the loaded family `name`, and write its package under `artifact_dir`.

        With `source_schema`, wrap the tables that another tool loaded there. Their layout comes from the file
        `source_manifest`, or else from the names in the schema.
        """
        from wholesum.json_tables.artifacts import Artifacts
        from wholesum.json_tables.family import Family
        from wholesum.json_tables.ingest import wrap_family, wrap_foreign_family
        from wholesum.workspace import open_session

        if source_manifest and not source_schema:
            raise make_usage_error("--source-manifest needs --source-schema.")
        family, manifest_path = Family.from_name(name), _to_path(source_manifest)
        with open_session(self.home) as session:
            if source_schema:
                family = Family(family.name, source_schema)
                layout = wrap_foreign_family(session, family, manifest_path)
            else:
                layout = wrap_family(session, family)
            artifacts = Artifacts(session, family)
            directory = artifacts.choose_package_directory(Path(artifact_dir))
            wrapper = artifacts.write_package(layout, directory, manifest_path)
        return JsonWrapResult(wrapper, warnings=artifacts.warnings)

    @api_method
    def describe_package(self, package_config: PathArgument) -> JsonPackageResult:
        """Read the tables, fields and example queries of a `<name>_wrapper_package.json`. It needs no database."""
        from wholesum.json_tables.views.package import read_package

        return JsonPackageResult(read_package(Path(package_config)))

    @api_method
    def export(self, name: str, output: PathArgument | BinaryIO, *, force: bool = False) -> JsonExportResult:
        """Reconstruct the records of the family `name`, and write them as NDJSON to a path or a binary stream.

        An existing file is replaced only if `force`.
        """
        from wholesum.common.output_paths import check_output_path
        from wholesum.json_tables.artifacts import prepare_export_file
        from wholesum.json_tables.family import Family
        from wholesum.json_tables.reconstruction import open_snapshot

        family = Family.from_name(name)
        with open_snapshot(self.home, family) as snapshot:
            if not isinstance(output, str | os.PathLike):
                return JsonExportResult(snapshot.write_records(output), None)
            path = Path(output)
            check_output_path(path, force)
            prepare_export_file(self.home, family, path)
            with path.open("wb") as stream:
                return JsonExportResult(snapshot.write_records(stream), path)

    def _run_ingest(
        self,
        request: "IngestRequest",
        options: "ArtifactOptions",
        dbt: bool,
        build: bool,
        exasol: ExasolUpload | None,
    ) -> JsonIngestResult:
        from wholesum.api.dbt_migration import migrate_dbt_files
        from wholesum.json_tables import dbt_files
        from wholesum.json_tables.ingest import ingest_files
        from wholesum.registry.dbt_sources import require_own_project
        from wholesum.transform.dbt_runner import build_dataset_descendants
        from wholesum.workspace import open_session

        family, target = request.family, exasol and _parse_target(exasol)
        if dbt:
            require_own_project(self.home)
        with ExitStack() as session_stack:
            session = session_stack.enter_context(open_session(self.home))
            # A replacement can drop tables, and a staging model on one of those would fail every later build.
            writes_dbt = dbt or request.mode == "replace" and dbt_files.has_generated_files(session, family)
            if writes_dbt:
                migrate_dbt_files(session)
            ingested = ingest_files(session, request)
            result = _create_result(request, ingested)
            try:
                if writes_dbt:
                    result.dbt_directory, warnings = dbt_files.write_family_files(session, family, ingested.layout)
                    result.warnings += warnings
                _write_artifacts(session, ingested, options, result)
                if ingested.datasets and build:
                    result.add_build(build_dataset_descendants(session, ingested.datasets[0].entry.seq - 1))
                if exasol and target:
                    self._upload_family(session, session_stack, target, exasol.cleanup, result)
            except (WholesumError, OSError) as error:
                result.errors.insert(0, to_user_error(error))
        return result

    def _upload_family(
        self,
        session: "Session",
        session_stack: ExitStack,
        target: "ExasolTarget",
        cleanup: bool,
        result: JsonIngestResult,
    ) -> None:
        """Copy the family under the writer lock, then release the lock by closing `session_stack`, and upload."""
        from wholesum.json_tables.artifacts import Artifacts
        from wholesum.json_tables.exasol.upload import upload_family
        from wholesum.json_tables.family import Family
        from wholesum.json_tables.reconstruction import open_snapshot
        from wholesum.registry.rescan import check_export_after_rescan
        from wholesum.workspace import open_session

        family = Family(result.name, result.source_schema)
        check_export_after_rescan(session, family.list_datasets(session.journal), target.dsn)
        with open_snapshot(self.home, family) as snapshot:
            session_stack.close()
            upload_family(snapshot, family, target)
        result.exasol_dsn, result.exasol_schema = target.dsn, target.schema
        if cleanup and result.artifacts:
            with open_session(self.home) as cleanup_session:
                Artifacts(cleanup_session, family).delete_files(result.artifacts.parquet_files)
            result.artifacts.parquet_files.clear()


def _to_path(path: PathArgument | None) -> Path | None:
    return None if path is None else Path(path)


def _parse_target(exasol: ExasolUpload) -> "ExasolTarget":
    from wholesum.json_tables.exasol.upload import ExasolTarget, require_driver

    password = exasol.password or os.environ.get("EXASOL_PASSWORD") or ""
    target = ExasolTarget.from_url(exasol.url, password, exasol.tls, exasol.validate_server_certificate)
    if target is None:
        raise make_usage_error("--exasol takes exasol://user:password@host:port/SCHEMA.")
    require_driver()
    return target


def _create_result(request: "IngestRequest", ingested: "IngestedFamily") -> JsonIngestResult:
    first_datasets = ingested.datasets[:1]
    counts = {item.unit: item.landed for dataset in first_datasets for item in dataset.reconciliations}
    review_warnings: list[str] = [
        PersonalDataWarning(
            "The input may hold personal data, so it stays on this machine until it is reviewed."
            f" See `wholesum files show {dataset.id}`."
        )
        for dataset in first_datasets
        if dataset.findings
    ]
    return JsonIngestResult(
        name=ingested.family.name,
        inputs=list(request.paths),
        source_schema=ingested.family.source_schema,
        root_table=ingested.layout.root.name,
        table_count=len(ingested.layout.tables),
        record_count=counts.get("records", 0),
        value_count=counts.get("values", 0),
        is_verified=request.verify,
        datasets=ingested.datasets,
        warnings=ingested.warnings + review_warnings,
    )


def _write_artifacts(
    session: "Session", ingested: "IngestedFamily", options: "ArtifactOptions", result: JsonIngestResult
) -> None:
    from wholesum.json_tables.artifacts import Artifacts

    artifacts = Artifacts(session, ingested.family)
    result.artifacts = written = artifacts.write_load(ingested, options)
    if written.package_directory:
        result.wrapper = artifacts.write_package(ingested.layout, written.package_directory, written.source_manifest)
    result.warnings += artifacts.warnings

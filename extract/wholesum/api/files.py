"""The `files` commands: tabular files, WFS layers, and the registry of all datasets."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wholesum.api.base import DomainApi, api_method, to_list
from wholesum.api.dbt_migration import migrate_dbt_files
from wholesum.api.results import CommandResult, QueryResult
from wholesum.common.errors import WholesumError, make_usage_error, to_user_error
from wholesum.common.results import PersonalDataWarning
from wholesum.landing.journal import Journal
from wholesum.registry.datasets import Catalog, Dataset, get_catalog
from wholesum.registry.disclosure import SHORT_ID_LENGTH
from wholesum.registry.listing import describe_dataset, get_dataset_record, list_rows
from wholesum.registry.model import CELLS_UNIT
from wholesum.registry.results import (
    DATASET_COLUMNS,
    AddLayerResult,
    AddResult,
    DatasetDetails,
    DatasetRecord,
    LoadedDataset,
    PushResult,
    RemoveResult,
    ReviewResult,
)

if TYPE_CHECKING:
    from wholesum.files.adding import Outcome, Request
    from wholesum.landing.session import Session

PathArgument = str | os.PathLike[str]


class LayerList(QueryResult):
    """The layers of a WFS service: name, title, crs and formats. `version` is the WFS version that it answered in."""

    def __init__(self, version: str, rows: Sequence[Sequence[Any]]) -> None:
        super().__init__(dict.fromkeys(("name", "title", "crs", "formats"), "text"), rows)
        self.version = version


class FilesApi(DomainApi):
    """A `reference` is a dataset's id, at least four characters of its start, `table` or `schema.table`."""

    @api_method
    def add(
        self,
        paths: PathArgument | Iterable[PathArgument],
        *,
        name: str | None = None,
        schema: str = "main",
        replace: bool = False,
        description: str | None = None,
        group: str | None = None,
        dbt: bool = False,
        build: bool = True,
        sheets: str | Sequence[str] = (),
        header_row: int | None = None,
        data_row: int | None = None,
        keep_footer: bool = False,
        decimal: str | None = None,
        accounting_signs: bool = False,
        date_order: str | None = None,
        text_columns: str | Sequence[str] = (),
        trim: bool = False,
        delimiter: str | None = None,
        encoding: str | None = None,
        no_quotes: bool = False,
        ragged: bool = False,
        no_scan: bool = False,
        on_load: Callable[[LoadedDataset], None] | None = None,
    ) -> AddResult:
        """Load CSV, TSV, workbook, Parquet, GeoJSON, JSON, gzip or ZIP files, with the options of `files add`.

        `build` builds the user's dbt models on the datasets. `on_load` is called after each dataset's commit. A file
        that fails does not stop the others: the first error is raised at the end, with the result as its `result`.
        """
        from wholesum.files.adding import Request
        from wholesum.files.options import Options
        from wholesum.registry.dbt_sources import require_own_project
        from wholesum.workspace import open_session

        files = list(map(Path, to_list(paths)))
        if not files or name and len(files) > 1:
            raise make_usage_error(f"--name needs one file, not {len(files)}." if files else "paths is empty.")
        options = Options(
            delimiter=delimiter,
            encoding=encoding,
            no_quotes=no_quotes,
            ragged=ragged,
            header_row=header_row,
            data_row=data_row,
            keep_footer=keep_footer,
            decimal=decimal,
            accounting_signs=accounting_signs,
            date_order=date_order,
            text_columns=text_columns,
            trim=trim,
            no_scan=no_scan,
        )
        request = Request(name, schema, _to_list(sheets), replace, description, group, options.validate())
        if dbt:
            require_own_project(self.home)
        result = AddResult()
        with open_session(self.home) as session:
            # Replacing a JSON family regenerates its dbt files.
            if dbt or replace:
                migrate_dbt_files(session)
            since_seq = session.journal.last_seq
            for path in files:
                with _collect_errors(result, path.name):
                    for label, dataset, error in _add_path(session, path, request):
                        if dataset:
                            result.datasets.append(_get_record(session, dataset))
                        if error:
                            result.errors.append(_add_error_prefix(label, error))
                        elif dataset:
                            _report_load(result, session, dataset, dbt, on_load)
            # A load that the export policy rejected must not connect.
            if build and any(dataset.status == "completed" for dataset in result.datasets):
                _build_descendants(result, session, since_seq)
        return result

    @api_method
    def add_wfs(
        self,
        url: str,
        *,
        layer: str | None = None,
        refresh: bool = False,
        name: str | None = None,
        schema: str | None = None,
        description: str | None = None,
        group: str | None = None,
        dbt: bool = False,
        build: bool = True,
        version: str | None = None,
        format: str | None = None,
        crs: str | None = None,
        swap_axes: bool | None = None,
        page_size: int = 5_000,
    ) -> AddLayerResult:
        """Load one layer of the Web Feature Service at `url`. The keywords are the options of `files add-wfs`."""
        from wholesum.files.wfs.adding import Request, add_layer
        from wholesum.files.wfs.options import LayerOptions, check_request_options
        from wholesum.registry.dbt_sources import require_own_project
        from wholesum.workspace import open_session

        check_request_options(version, page_size)
        options = LayerOptions(format, crs, swap_axes).validate()
        if dbt:
            require_own_project(self.home)
            with open_session(self.home) as session:
                migrate_dbt_files(session)
        request = Request(layer, name, schema, refresh, description, group, version, page_size, options)
        dataset, error, is_unchanged = add_layer(self.home, url, request, open_session)
        records = [DatasetRecord(**dataset.to_row())] if dataset else []
        if error or not dataset:
            return AddLayerResult(records, errors=[error] if error else [])
        result = AddLayerResult(records, has_changed=not is_unchanged)
        with _collect_errors(result), open_session(self.home) as session:
            if not is_unchanged:
                _report_load(result, session, dataset, dbt=False)
            if dbt:
                result.dbt_directory = _declare_source(result, session, dataset)
            if build and not is_unchanged:
                _build_descendants(result, session, dataset.entry.seq - 1)
        return result

    @api_method
    def list_layers(self, url: str, *, version: str | None = None) -> LayerList:
        """List the layers of the Web Feature Service at `url`, as `files add-wfs --list` does."""
        from wholesum.files.wfs.adding import list_layers
        from wholesum.files.wfs.crs import normalize_name
        from wholesum.files.wfs.options import DEFAULT_PAGE_SIZE, check_request_options

        check_request_options(version, DEFAULT_PAGE_SIZE)
        service = list_layers(self.home, url, version)
        rows = [
            (
                layer.name,
                layer.title,
                layer.crs and normalize_name(layer.crs),
                "geojson, gml" if layer.geojson_format else "gml",
            )
            for layer in service.layers
        ]
        return LayerList(service.version, rows)

    @api_method
    def list_datasets(self) -> QueryResult:
        """Return the rows of app.data_sources, oldest first. It reads the journal, and does not connect."""
        return QueryResult.from_dicts(DATASET_COLUMNS, list_rows(self.home))

    @api_method
    def describe_dataset(self, reference: str, *, dbt: bool = False) -> DatasetDetails:
        """Return a dataset's row, columns, reconciliation, findings and review. `dbt` declares it as a dbt source."""
        catalog = Catalog(Journal(self.home.journal_path))
        details = describe_dataset(self.home, catalog, catalog.find(reference))
        if dbt:
            from wholesum.workspace import open_session

            with _collect_errors(details), open_session(self.home) as session:
                migrate_dbt_files(session)
                details.dbt_directory = _declare_source(details, session, get_catalog(session.journal).find(reference))
        return details

    @api_method
    def review(self, reference: str, reason: str) -> ReviewResult:
        """Allow a flagged or unscanned dataset to be exported, and load it if it was withheld."""
        from wholesum.registry.review import review_dataset
        from wholesum.workspace import open_session

        if not reason.strip():
            raise make_usage_error("--reason is empty. It must state why the dataset may be exported.")
        with open_session(self.home) as session:
            dataset, has_changed = review_dataset(session, reference, reason)
        return ReviewResult(DatasetRecord(**dataset.to_row()), has_changed)

    @api_method
    def push(self, reference: str, to: str, *, replace: bool = False) -> PushResult:
        """Copy a dataset's tables to `to`: postgresql://user@host:port/database or md:database."""
        from wholesum.registry.push import push_dataset
        from wholesum.workspace import open_session

        with open_session(self.home) as session:
            return push_dataset(session, reference, to, replace)

    @api_method
    def remove(self, references: str | Sequence[str], *, purge: bool = False) -> RemoveResult:
        """Drop the tables and registry rows of datasets. `purge` also erases them from the archive and journal."""
        from wholesum.registry.removal import remove_datasets
        from wholesum.workspace import open_session

        if not _to_list(references) or not all(_to_list(references)):
            raise make_usage_error("references is empty, or contains an empty string.")
        with open_session(self.home) as session:
            migrate_dbt_files(session)
            datasets, warnings = remove_datasets(session, _to_list(references), is_purge=purge)
        return RemoveResult([DatasetRecord(**dataset.to_row()) for dataset in datasets], purge, warnings=warnings)


def _to_list(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


@contextmanager
def _collect_errors(result: CommandResult, label: str = "") -> Iterator[None]:
    """Add an error of the block to `result`, which keeps what was done before it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (WholesumError, OSError) as error:
        result.errors.append(_add_error_prefix(label, to_user_error(error)))


def _add_error_prefix(label: str, error: WholesumError) -> WholesumError:
    return error if label in error.message else WholesumError(error.code, f"{label}: {error.message}", error.hint)


def _add_path(session: "Session", path: Path, request: "Request") -> Iterable["Outcome"]:
    from wholesum.files import adding
    from wholesum.files.readers import formats

    if formats.detect_content_type(path) == formats.JSON:
        return [_add_json_file(session, path, request)]
    return adding.add_file(session, path, request)


def _add_json_file(session: "Session", path: Path, request: "Request") -> "Outcome":
    from wholesum.files.adding import Outcome
    from wholesum.json_tables.ingest import add_file
    from wholesum.registry.purge import delete_unlisted_objects

    try:
        dataset_ids = add_file(
            session, path, request.name, replace=request.replace, description=request.description, group=request.group
        )
    except WholesumError as error:
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        delete_unlisted_objects(session, [sha256])
        return Outcome(path.name, get_catalog(session.journal).find_latest_attempt(sha256), error)
    return Outcome(path.name, get_catalog(session.journal).all[dataset_ids[0]], None)


def _get_record(session: "Session", dataset: Dataset) -> DatasetRecord:
    return get_dataset_record(session.home, get_catalog(session.journal), dataset)


def _report_load(
    result: AddResult,
    session: "Session",
    dataset: Dataset,
    dbt: bool,
    on_load: Callable[[LoadedDataset], None] | None = None,
) -> None:
    """Add the loaded `dataset` and its warnings to `result`. With `dbt`, declare it as a source."""
    record, dbt_directory = result.datasets[-1], None
    result.warnings += [f"{record.original_filename}: {warning}" for warning in dataset.warnings]
    if dataset.pii_status == "flagged":
        kinds = ", ".join(sorted({kind for _, kind, _ in dataset.findings}))
        warning = PersonalDataWarning(
            f"{record.original_filename} may hold personal data ({kinds}). Until it is reviewed it goes to trusted"
            f" servers only. See `wholesum files show {dataset.id[:SHORT_ID_LENGTH]}`."
        )
        result.warnings.append(warning)
    if dbt:
        with _collect_errors(result, record.original_filename):
            dbt_directory = _declare_source(result, session, dataset)
    skipped_row_count = sum(counts.explained for counts in dataset.reconciliations if counts.unit != CELLS_UNIT)
    result.loaded.append(LoadedDataset(record, skipped_row_count, dbt_directory))
    if on_load:
        on_load(result.loaded[-1])


def _declare_source(result: CommandResult, session: "Session", dataset: Dataset) -> Path:
    from wholesum.registry.dbt_sources import declare_source, get_dataset_directory

    if dataset.entry.kind == "json.ingest":
        from wholesum.json_tables.dbt_files import has_generated_files
        from wholesum.json_tables.family import Family

        # Those files already declare the source, and writing only the source would delete their staging models.
        if has_generated_files(session, Family.from_name(dataset.entry.payload["name"])):
            return get_dataset_directory(session.home, *dataset.relation).resolve()
    directory, warnings = declare_source(session, dataset)
    result.warnings += warnings
    return directory


def _build_descendants(result: CommandResult, session: "Session", since_seq: int) -> None:
    from wholesum.transform.dbt_runner import build_dataset_descendants

    with _collect_errors(result):
        result.add_build(build_dataset_descendants(session, since_seq))

"""The dlt sources for files and WFS layers. Wholesum's own loads use `TableExtractor` too."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from wholesum.common.errors import WholesumError, make_usage_error, to_user_error
from wholesum.common.home import Home
from wholesum.database.schema import Table
from wholesum.files.names import make_unique_names, normalize_name
from wholesum.files.options import Options
from wholesum.files.readers import formats
from wholesum.files.readers.dispatch import list_table_names, open_reader
from wholesum.files.typed_table import TypedTable
from wholesum.files.wfs.options import DEFAULT_PAGE_SIZE, LayerOptions, check_request_options
from wholesum.landing.resources import TableBatch, create_source
from wholesum.registry.export_policy import check_source_export
from wholesum.registry.pii.file_names import find_identifier_kinds

if TYPE_CHECKING:
    from dlt.extract.source import DltSource

# A stock pipeline ignores it, and loads into its own dataset.
SCHEMA_NAME = "main"

PathArgument = str | os.PathLike[str]

logger = logging.getLogger(__name__)


class TableExtractor:
    """Builds a dlt source that calls `read_tables(temp_directory)` in dlt's extract step, and yields their rows.

    `tables` has the result of the last extraction.
    """

    def __init__(self, read_tables: Callable[[Path], list[TypedTable]]) -> None:
        self._read_tables = read_tables
        self.tables: list[TypedTable] = []

    def create_source(
        self, name: str, relations: Iterable[tuple[str, str]], run_directory: Path | None = None
    ) -> "DltSource":
        """Return the source `name`, with a resource for each of `relations`. Only Wholesum's runs have a directory."""

        def read_batches() -> Iterator[TableBatch]:
            with TemporaryDirectory(prefix="wholesum-", dir=run_directory) as temp_directory:
                self.tables = self._read_tables(Path(temp_directory))
                for table in self.tables:
                    yield from table.iter_batches(exact_decimals=run_directory is None)
                    if run_directory:
                        yield from table.skipped_cells.iter_batches()

        return create_source(name, [Table(*relation, {}) for relation in relations], read_batches)


def file_source(
    paths: PathArgument | Iterable[PathArgument],
    *,
    name: str | None = None,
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
    reviewed_sha256: Collection[str] = (),
) -> "DltSource":
    """Return a dlt source with one resource for each CSV, TSV, Parquet or GeoJSON file, and for each sheet.

    Args:
        paths: One file or several. All are parsed, typed and scanned before the first row is yielded.
        name: The table's name, for a single file. Default: the file's name.
        sheets: The sheets to load from each workbook. Default: all that have a value.
        reviewed_sha256: The SHA-256 of each flagged or unscanned file that may go to an untrusted destination.

    The other arguments are the options of `wholesum files add`. `text_columns` is its `--text`.
    """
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
    ).validate()
    file_paths = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not file_paths or (name and len(file_paths) > 1):
        raise make_usage_error(f"paths has {len(file_paths)} files.", "Give at least one, or exactly one with name.")
    sheet_names = [sheets] if isinstance(sheets, str) else sheets
    # By table name: the path, the content type and the sheet.
    inputs: dict[str, tuple[Path, str, str | None]] = {}
    for path in file_paths:
        with _add_file_name_to_errors(path):
            content_type = formats.detect_content_type(path)
            base_name = normalize_name(name or formats.get_stem(path), "dataset")
            if content_type == formats.JSON:
                raise WholesumError("UNSUPPORTED-FORMAT", "It is JSON, not a table.", "Use json_source.")
            for part, table_name in list_table_names(path, content_type, base_name, sheet_names).items():
                inputs[make_unique_names([table_name], "dataset", inputs)[0]] = path.absolute(), content_type, part

    def read_tables(temp_directory: Path) -> list[TypedTable]:
        tables = []
        for table_name, (path, content_type, part) in inputs.items():
            with _add_file_name_to_errors(path), open_reader(
                path, content_type, part, options, temp_directory
            ) as raw_table:
                tables.append(TypedTable(raw_table, (SCHEMA_NAME, table_name), options, temp_directory))
            _check_table(tables[-1], path, [path.name, part or ""], reviewed_sha256)
        return tables

    return TableExtractor(read_tables).create_source("files", [(SCHEMA_NAME, table_name) for table_name in inputs])


def wfs_source(
    url: str,
    layer: str | None = None,
    *,
    name: str | None = None,
    version: str | None = None,
    format: str | None = None,
    crs: str | None = None,
    swap_axes: bool = False,
    page_size: int = DEFAULT_PAGE_SIZE,
    reviewed_sha256: Collection[str] = (),
) -> "DltSource":
    """Return a dlt source with one resource, which downloads a complete layer of a Web Feature Service.

    Args:
        url: The service's URL. Its credentials are not stored in the pipeline.
        layer: The layer's name, with or without its prefix. Optional if `url` names it, or the service has only one.
        name: The table's name. Default: the layer's name.
        reviewed_sha256: The SHA-256 of a flagged layer that may go to an untrusted destination, from PII-REFUSED.

    The other arguments are the options of `wholesum files add-wfs`.
    """
    # Imported here, so that loading a file does not import requests and lxml.
    from wholesum.files.wfs.client import Client
    from wholesum.files.wfs.download import Download, fetch_capabilities
    from wholesum.files.wfs.layer_reader import READ_OPTIONS, read_layer
    from wholesum.files.wfs.service_url import ServiceUrl

    check_request_options(version, page_size)
    service_url = ServiceUrl(url)
    options, layer_name = (
        LayerOptions(format, crs, swap_axes).validate().merge(service_url),
        layer or service_url.layer_name,
    )

    def read_tables(temp_directory: Path) -> list[TypedTable]:
        client = Client(Home.from_environment(), service_url)
        service = fetch_capabilities(client, version)
        selected_layer = service.find_layer(layer_name)
        short_name, path = service.get_short_name(selected_layer), temp_directory / "layer.geojson"
        with Download(temp_directory) as download, path.open("wb") as file:
            download.fetch(client, service, selected_layer, options, page_size)
            file.writelines(download.iter_geojson(service_url.compute_layer_key(short_name)))
        relation = SCHEMA_NAME, normalize_name(name or short_name, "layer")
        table = TypedTable(read_layer(path, download.get_metadata()), relation, READ_OPTIONS, temp_directory)
        _check_table(table, path, [short_name], reviewed_sha256)
        return [table]

    resource_name = normalize_name(name or (layer_name or "").rpartition(":")[2], "layer")
    return TableExtractor(read_tables).create_source("wfs", [(SCHEMA_NAME, resource_name)])


def _check_table(table: TypedTable, path: Path, input_names: list[str], reviewed_sha256: Collection[str]) -> None:
    """Check the row and cell counts and the export policy, and log the warnings, as `load_datasets` does for a run."""
    names = [table.table.name, *input_names]
    for reconciliation in table.reconciliations:
        reconciliation.check()
    check_source_export(table.findings, [path], names=names, reviewed_sha256=reviewed_sha256)
    is_restricted = table.findings is None or bool(table.findings) or any(map(find_identifier_kinds, names))
    for warning in table.list_warnings(hide_names=is_restricted):
        logger.warning("%s: %s", "A flagged or unscanned table" if is_restricted else table.table.name, warning)


@contextmanager
def _add_file_name_to_errors(path: Path) -> Iterator[None]:
    """Add the file's name to a reader's error, which refers to the file as "it"."""
    try:
        yield
    except OSError as error:
        raise to_user_error(error) from None
    except WholesumError as error:
        raise WholesumError(error.code, f"{path.name}: {error.message}", error.hint) from None

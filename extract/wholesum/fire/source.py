"""The dlt sources of the fire statistics, with the resources `slices` and `buckets`."""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from wholesum.common.errors import make_usage_error
from wholesum.common.home import Home
from wholesum.database.schema import get_raw_table
from wholesum.fire.catalog import Catalog
from wholesum.fire.records import SavedResponse, Selection
from wholesum.fire.saved_responses import parse_saved_response
from wholesum.fire.sources.dispatch import ParsedResponse
from wholesum.landing.archive import Archive
from wholesum.landing.resources import TableBatch, create_source

if TYPE_CHECKING:
    from dlt.extract.source import DltSource

BATCH_ROW_COUNT = 500_000
PathArgument = str | os.PathLike[str]
ResponseReader = Callable[[], Iterable[ParsedResponse]]


def bris_source(
    response_path: PathArgument | None = None,
    request_path: PathArgument | None = None,
    *,
    obtained: date | None = None,
    dims: Sequence[str] = (),
    filters: Sequence[str] = (),
    from_year: int | None = None,
    to_year: int | None = None,
    daily: bool = False,
) -> "DltSource":
    """Read the BRIS response at `response_path`, saved on `obtained` for the request body at `request_path`.

    With no `response_path`, fetch the slices that the other arguments select, as `wholesum fire ingest bris` does.
    """
    selection = Selection(dims, (), filters, from_year, to_year, daily)
    request = Path(request_path) if request_path else None
    return _create_public_source("bris", response_path, selection, request=request, obtained=obtained)


def ssb_source(
    response_path: PathArgument | None = None,
    *,
    dim: str | None = None,
    obtained: date | None = None,
    dims: Sequence[str] = (),
    measures: Sequence[str] = (),
    from_year: int | None = None,
    to_year: int | None = None,
) -> "DltSource":
    """Read the JSON-stat response at `response_path`, saved on `obtained`. `dim` defaults to the one that fits it.

    With no `response_path`, fetch the slices that the other arguments select, as `wholesum fire ingest ssb` does.
    """
    selection = Selection(dims, measures, (), from_year, to_year)
    return _create_public_source("ssb", response_path, selection, dim=dim, obtained=obtained)


def brask_source(
    response_path: PathArgument,
    dim: str,
    *,
    measure: str | None = None,
    filters: Sequence[str] = (),
    obtained: date | None = None,
) -> "DltSource":
    """Read the BRASK cross table of `dim` by year at `response_path`, as `wholesum fire import brask` does."""
    options = {"dim": dim, "measure": measure, "filters": filters, "obtained": obtained}
    return _create_public_source("brask", response_path, Selection(), **options)


def create_fire_source(
    source_id: str,
    read_responses: ResponseReader,
    run_id: str | None = None,
    on_response: Callable[[dict[str, Any]], None] = lambda summary: None,
) -> "DltSource":
    """Return the source of the responses that `read_responses` fetches or parses during the extraction.

    Without `run_id`, each extraction gets a new one. `on_response` receives the journal's summary of each response.
    """
    slices_table, buckets_table = get_raw_table("fire", "slices"), get_raw_table("fire", "buckets")

    def read_batches() -> Iterator[TableBatch]:
        extraction_id = run_id or uuid.uuid4().hex[:12]
        slice_rows: list[dict[str, Any]] = []
        bucket_tables, row_count = [], 0
        for response, slices in read_responses():
            summaries = []
            for slice_ in slices:
                slice_id = hashlib.sha256(f"{extraction_id}/{len(slice_rows)}".encode()).hexdigest()[:12]
                keys = {"slice_id": slice_id, "run_id": extraction_id}
                summaries.append(slice_.to_summary(slice_id))
                slice_rows.append(
                    {**slice_.to_raw_row(), **keys, "source_id": source_id, "obtained_at": response.obtained_time}
                )
                bucket_tables.append(_append_constants(slice_.buckets, keys))
                row_count += len(slice_.buckets)
                if row_count >= BATCH_ROW_COUNT:
                    yield TableBatch(buckets_table, pa.concat_tables(bucket_tables))
                    bucket_tables, row_count = [], 0
            on_response({"digest": response.digest, "slices": summaries})
        yield TableBatch(buckets_table, pa.concat_tables(bucket_tables) if bucket_tables else [])
        yield TableBatch(slices_table, slice_rows)

    return create_source("fire", [slices_table, buckets_table], read_batches)


def _append_constants(table: pa.Table, constants: dict[str, str]) -> pa.Table:
    for name, value in constants.items():
        table = table.append_column(name, pa.repeat(value, len(table)))
    return table


def _create_public_source(
    source_id: str, response_path: PathArgument | None, selection: Selection, **saved_options: Any
) -> "DltSource":
    """The home supplies the settings and the catalogs. Nothing is written to it."""
    home = Home.from_environment()
    if response_path is None:
        if any(saved_options.values()):
            raise make_usage_error("The options describe a saved response.", "Give response_path.")
        return create_fire_source(source_id, lambda: _fetch_responses(home, source_id, selection))
    if any(selection):
        message = "A saved response cannot be narrowed to dimensions, measures, filters or years."
        raise make_usage_error(message, "Give response_path or those options, not both.")
    saved = SavedResponse(source_id, Path(response_path), **saved_options)
    saved.check_options()
    return create_fire_source(source_id, lambda: [parse_saved_response(Catalog(home), saved)])


def _fetch_responses(home: Home, source_id: str, selection: Selection) -> Iterator[ParsedResponse]:
    from wholesum.fire.fetcher import Fetcher
    from wholesum.fire.ingest import fetch_response
    from wholesum.fire.planner import plan_requests

    slice_requests = plan_requests(Catalog(home), source_id, selection, datetime.now(UTC).date())
    with tempfile.TemporaryDirectory(prefix="wholesum-") as directory:
        fetcher = Fetcher(home, source_id, Archive(Path(directory, "archive")), Path(directory, "responses"), 0)
        for slice_request in slice_requests:
            yield fetch_response(fetcher, slice_request)

"""Responses that a person has saved: `fire import` and `fire inspect`."""

import hashlib
import math
from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.fire.catalog import Catalog, get_dimension_key, get_filter_keys
from wholesum.fire.records import InspectionResult, LoadResult, SavedResponse
from wholesum.fire.responses import ArchivedResponse, read_file
from wholesum.fire.slices import Slice
from wholesum.fire.sources.bris.request import parse_request
from wholesum.fire.sources.dispatch import ParsedResponse, parse_response
from wholesum.fire.sources.ssb import jsonstat
from wholesum.fire.sources.ssb.parser import build_table_options, find_dimension
from wholesum.landing.session import Session


def parse_saved_response(catalog: Catalog, saved: SavedResponse) -> ParsedResponse:
    """Read and parse the file of `saved`."""
    return _parse_file(catalog, saved, read_file(saved.path))


def import_response(session: Session, saved: SavedResponse, *, build: bool = True) -> LoadResult:
    """Archive and land `saved`. It is parsed first, so an invalid file is neither archived nor journalled."""
    from wholesum.fire.loading import load_responses

    content = read_file(saved.path)
    parsed_response = _parse_file(Catalog(session.home), saved, content)
    session.archive.put_bytes(content)
    if saved.request:
        session.archive.put_file(saved.request)
    return load_responses(session, "fire.import", saved.source_id, [parsed_response], build=build)


def inspect_response(home: Home, saved: SavedResponse) -> InspectionResult:
    """Count the cells of `saved` and list its keys that have no category. Any JSON-stat table can be counted."""
    catalog, content, warnings = Catalog(home), read_file(saved.path), []
    cubes = jsonstat.decode_cubes(content, saved.path.name) if saved.source_id == "ssb" else []
    try:
        _, slices = _parse_file(catalog, saved, content, cubes)
    except WholesumError as error:
        if not cubes:
            raise
        slices = []
        warnings.append(f"It cannot be imported. {error.message}")
    values = [cube.values for cube in cubes] or [slice_.buckets["value"].to_numpy() for slice_ in slices]
    totals = [slice_.api_total for slice_ in slices if slice_.api_total is not None]
    return InspectionResult(
        **_count_cells(np.concatenate(values)),
        api_total=sum(totals) if totals else None,
        slice_count=len(slices),
        unmapped=_list_unmapped_keys(catalog, saved.source_id, slices),
        datasets=[
            {"label": cube.header.get("label"), "size": dict(zip(cube.codes, cube.shape, strict=True))}
            | _count_cells(cube.values)
            | {"status": _count_symbols(cube)}
            for cube in cubes
        ],
        warnings=warnings,
    )


def _list_unmapped_keys(catalog: Catalog, source_id: str, slices: list[Slice]) -> list[dict[str, Any]]:
    if not slices:
        return []
    buckets = pa.concat_tables(slice_.buckets for slice_ in slices)
    applicable_buckets = buckets.filter(pc.not_equal(buckets["value_status"].fill_null(""), "not_applicable"))
    sums = applicable_buckets.group_by("native_key").aggregate([("value", "sum")]).to_pydict()
    values = dict(zip(sums["native_key"], sums["value_sum"], strict=True))
    keys = catalog.find_unknown_keys(source_id, slices[0].dimension_key, values)
    return [{"native_key": key, "value": values[key]} for key in sorted(keys)]


def _count_cells(values: np.ndarray) -> dict[str, Any]:
    numbers = values[~np.isnan(values)]
    return {"cells": len(values), "numeric_cells": len(numbers), "sum": round(math.fsum(numbers.tolist()), 6)}


def _count_symbols(cube: jsonstat.Cube) -> dict[str, int]:
    counts = np.bincount(cube.status, minlength=len(cube.symbols)).tolist()
    return {symbol: count for symbol, count in zip(cube.symbols, counts, strict=True) if symbol and count}


def _parse_file(
    catalog: Catalog, saved: SavedResponse, content: bytes, cubes: Sequence[jsonstat.Cube] = ()
) -> ParsedResponse:
    now, name = datetime.now(UTC), saved.path.name
    if saved.request:
        today = saved.obtained or now.date()
        parser, options = "bris.years", parse_request(read_file(saved.request), saved.request.name, today)
    elif saved.source_id == "brask":
        parser, options = "brask.cross_table", _build_brask_options(catalog, saved)
    elif saved.dim:
        parser, options = "ssb.table", build_table_options(catalog.get_dimension("ssb", saved.dim))
    else:
        cube = (cubes or jsonstat.decode_cubes(content, name))[0]
        parser, options = "ssb.table", build_table_options(find_dimension(catalog, cube, name))
    obtained_at = min(now, datetime.combine(saved.obtained, time.max, UTC)) if saved.obtained else now
    obtained_on = str(saved.obtained) if saved.obtained else None
    body_hashes = [hashlib.sha256(content).hexdigest()]
    return parse_response(
        ArchivedResponse(parser, name, body_hashes, options, obtained_at.isoformat(), obtained_on), lambda _: content
    )


def _build_brask_options(catalog: Catalog, saved: SavedResponse) -> dict[str, Any]:
    measure = catalog.get_measure("brask", saved.measure or "claims")
    filters = [catalog.get_filter("brask", id) for id in saved.filters]
    if len({row["axis"] for row in filters}) < len(filters):
        raise WholesumError("SEVERAL-FILTERS", "Two filters are on one axis.", "Give one --filter for each axis.")
    try:
        rounding = float(measure["rounding"].replace(",", ".") or 0)
    except ValueError:
        problem = f"The rounding of {measure['measure_code']} is not a number."
        raise WholesumError("BAD-CATALOG", problem, "Correct it in seeds/fire/measures.csv.") from None
    return {
        "dimension_key": get_dimension_key(catalog.get_dimension("brask", saved.dim or "")),
        "measure_key": measure["native_id"] or measure["measure_code"],
        "filter_keys": get_filter_keys(filters),
        "rounding": rounding,
    }

"""Splits an SSB table into slices: one for each measure and year, since each has its own total."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from wholesum.common.errors import WholesumError
from wholesum.fire.catalog import Catalog, Row, is_true
from wholesum.fire.responses import ArchivedResponse, BodyLoader, make_response_error
from wholesum.fire.slices import BUCKET_SCHEMA, Slice
from wholesum.fire.sources.ssb.jsonstat import Cube, decode_cubes

CONTENTS, TIME = "ContentsCode", "Tid"
# What a symbol means beside no number. Any other, or none, means unavailable.
WITHHELD = {".": "not_applicable", ":": "confidential"}
NIL, PROVISIONAL = "-", "*"


def build_table_options(dimension: Row) -> dict[str, Any]:
    """Return the table layout from a catalog row. It is stored in the journal, so a replay needs no catalog."""
    try:
        re.compile(dimension["skipped_keys"])
        fixed = dict(pair.split("=", 1) for pair in dimension["fixed_selection"].split())
    except (re.error, ValueError):
        raise WholesumError(
            "BAD-CATALOG",
            f"The dimension {dimension['dim_code']} has an unreadable skipped_keys or fixed_selection.",
            "In dimensions.csv the first is a regular expression, and the second reads like Region=0 Kjonn=0.",
        ) from None
    names = ("dim_code", "native_table", "native_id", "total_key", "skipped_keys")
    return {name: dimension[name] for name in names} | {"fixed": fixed}


def is_skipped(options: dict[str, Any], key: str) -> bool:
    """Return whether `key` is a subtotal or belongs to another level."""
    return key != options["total_key"] and bool(re.fullmatch(options["skipped_keys"], key))


def get_table_id(cube: Cube) -> str | None:
    """Return the five-digit table id that `cube` states, if any."""
    try:
        return str(cube.header["extension"]["px"]["tableid"])
    except (KeyError, TypeError):
        match = re.match(r"(\d{5}):", str(cube.header.get("label")))
        return match[1] if match else None


def find_dimension(catalog: Catalog, cube: Cube, name: str) -> Row:
    """Return the catalog dimension that has the most categories in `cube`."""
    measure_tables = {
        row["native_table"]
        for row in catalog.list_rows("measures", "ssb")
        if row["native_id"] in cube.codes.get(CONTENTS, [])
    }
    tables = {table_id} if (table_id := get_table_id(cube)) else measure_tables
    candidates = [
        row
        for row in catalog.list_rows("dimensions", "ssb")
        if row["native_table"] in tables and row["native_id"] in cube.codes
    ]
    if not candidates:
        raise WholesumError(
            "NOT-IN-CATALOG",
            f"{name} is table {get_table_id(cube) or 'of unknown id'}, with the variables {', '.join(cube.codes)}."
            " No dimension in the catalog fits it.",
            "Describe it in seeds/fire/dimensions.csv and measures.csv; docs/fire-catalogs.md has an example.",
        )

    def score_dimension(row: Row) -> tuple[int, bool]:
        options = build_table_options(row)
        return sum(not is_skipped(options, key) for key in cube.codes[row["native_id"]]), is_true(row["is_planned"])

    return max(candidates, key=score_dimension)


def parse_table(response: ArchivedResponse, load_body: BodyLoader) -> list[Slice]:
    """Return the slices of all bodies, merging those of a query that was split."""
    merged: dict[tuple[str, int], Slice] = {}
    for sha256 in response.body_hashes:
        for cube in decode_cubes(load_body(sha256), response.name):
            for slice_ in _iter_slices(cube, response, sha256):
                existing = merged.setdefault((slice_.measure_key, slice_.to_year), slice_)
                if existing is not slice_:
                    existing.buckets = pa.concat_tables([existing.buckets, slice_.buckets])
                    if len(existing.buckets["native_key"].unique()) < len(existing.buckets):
                        raise make_response_error(
                            response.name, f"holds cells of {slice_.measure_key} for {slice_.to_year} twice"
                        )
                    if slice_.api_total is not None:
                        existing.api_total, existing.reply_sha256 = slice_.api_total, sha256
    return list(merged.values())


def _iter_slices(cube: Cube, response: ArchivedResponse, sha256: str) -> Iterator[Slice]:
    options = response.options
    indices = _get_cell_indices(cube, options, response.name)
    keys, total_key = cube.codes[options["native_id"]], options["total_key"]
    key_indices = [index for index, key in enumerate(keys) if key != total_key and not is_skipped(options, key)]
    native_keys = pa.array(keys, pa.string()).take(pa.array(key_indices, pa.int32()))
    values, status_indices = cube.values[indices], cube.status[indices]
    values[np.isnan(values) & np.array([symbol == NIL for symbol in cube.symbols])[status_indices]] = 0
    statuses = pa.array(
        ["provisional" if symbol == PROVISIONAL else None for symbol in cube.symbols]
        + [WITHHELD.get(symbol or "", "unavailable") for symbol in cube.symbols],
        pa.string(),
    )
    status_indices += np.isnan(values) * len(cube.symbols)
    updated = _parse_update_time(cube)
    for measure_index, measure in enumerate(cube.codes[CONTENTS]):
        for year_index, period in enumerate(cube.codes[TIME]):
            if not re.fullmatch("[0-9]{4}", period):
                raise make_response_error(
                    response.name, f"has the period {period}", "Only yearly SSB tables can be landed."
                )
            total = values[measure_index, year_index, keys.index(total_key)] if total_key in keys else np.nan
            columns = [
                native_keys,
                pa.array(np.full(len(key_indices), int(period), np.int32)),
                pa.nulls(len(key_indices), pa.date32()),
                pa.array(values[measure_index, year_index, key_indices], from_pandas=True),
                statuses.take(status_indices[measure_index, year_index, key_indices]),
            ]
            yield Slice(
                options["dim_code"],
                f"{options['native_table']}/{measure}",
                int(period),
                int(period),
                response.obtained_date,
                None if np.isnan(total) else float(total),
                pa.Table.from_arrays(columns, schema=BUCKET_SCHEMA),
                sha256,
                upstream_updated_at=updated,
            )


def _get_cell_indices(cube: Cube, options: dict[str, Any], name: str) -> np.ndarray:
    """Return the flat index of each cell, as an array by measure, year and category."""
    hint = f"Correct the row of {options['dim_code']} in seeds/fire/dimensions.csv, or choose another with --dim."
    if get_table_id(cube) not in (None, options["native_table"]):
        raise make_response_error(name, f"is table {get_table_id(cube)}, not {options['native_table']}", hint)
    axes = [CONTENTS, TIME, options["native_id"]]
    if missing := [variable for variable in [*axes, *options["fixed"]] if variable not in cube.codes]:
        raise make_response_error(name, f"lacks the variable {missing[0]}", hint)
    selection: list[Any] = []
    for variable, codes in cube.codes.items():
        if variable not in axes and options["fixed"].get(variable) not in codes:
            raise make_response_error(
                name, f"has the variable {variable}, and fixed_selection names none of its values", hint
            )
        selection.append(slice(None) if variable in axes else codes.index(options["fixed"][variable]))
    remaining = [variable for variable in cube.codes if variable in axes]
    indices = np.arange(len(cube.values)).reshape(cube.shape)[tuple(selection)]
    return indices.transpose([remaining.index(variable) for variable in axes])


def _parse_update_time(cube: Cube) -> datetime | None:
    try:
        updated = datetime.fromisoformat(cube.header["updated"])
    except (KeyError, TypeError, ValueError):
        return None
    return updated.replace(tzinfo=updated.tzinfo or UTC)

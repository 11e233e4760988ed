"""JSON-stat 1 and 2, decoded into arrays with no Python object for each cell."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from wholesum.fire.responses import make_limit_error, make_response_error, parse_json

MAX_CELLS = 10_000_000
MAX_DIMENSIONS = 30


@dataclass
class Cube:
    """`values` is flat, the last dimension varying fastest, with NaN where there is no number.

    `status` holds each cell's index in `symbols`, whose first entry is None.
    """

    codes: dict[str, list[str]]
    values: np.ndarray
    status: np.ndarray
    symbols: list[str | None]
    header: dict[str, Any]

    @property
    def shape(self) -> list[int]:
        """The number of categories of each dimension."""
        return [len(codes) for codes in self.codes.values()]

    def to_arrow(self) -> pa.Table:
        """Return one row for each cell: the code of each dimension, then value and status."""
        indices = np.indices(self.shape, np.int32).reshape(len(self.shape), -1)
        columns = [pa.DictionaryArray.from_arrays(*pair) for pair in zip(indices, self.codes.values(), strict=True)]
        status = pa.array(self.symbols, pa.string()).take(self.status)
        return pa.table([*columns, pa.array(self.values, from_pandas=True), status], [*self.codes, "value", "status"])


def decode_cubes(content: bytes, name: str) -> list[Cube]:
    """Return a cube for each data set in `content`: a single data set, a version 1 bundle or a collection."""
    try:
        datasets = _list_datasets(parse_json(content, name))
        codes = [get_category_codes(dataset) for dataset in datasets]
        if sum(math.prod(map(len, dataset_codes.values())) for dataset_codes in codes) > MAX_CELLS:
            raise make_limit_error(name, f"{MAX_CELLS} cells")
        if not datasets:
            raise ValueError("it holds no data set")
        return [_build_cube(*pair) for pair in zip(datasets, codes, strict=True)]
    except KeyError as error:
        raise make_response_error(name, f"is not a JSON-stat table: it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise make_response_error(name, f"is not a JSON-stat table: {error}") from None


def _list_datasets(body: Any) -> list[dict[str, Any]]:
    if not isinstance(body, dict):
        return []
    if "dimension" in body:
        return [body]
    members = body["link"]["item"] if body.get("class") == "collection" else body.values()
    return [member for member in members if isinstance(member, dict) and "dimension" in member]


def get_category_codes(dataset: dict[str, Any]) -> dict[str, list[str]]:
    """Return the category codes of each dimension, in cell order. Raise ValueError if they contradict `size`."""
    dimensions = dataset["dimension"]
    layout = dataset if "id" in dataset and "size" in dataset else dimensions
    if not len(layout["id"]) == len(set(layout["id"])) <= MAX_DIMENSIONS:
        raise ValueError(f"id must list each dimension once, and at most {MAX_DIMENSIONS}")
    codes_by_dimension = {}
    for id in layout["id"]:
        category = dimensions[id]["category"]
        index = category["index"] if "index" in category else list(category["label"])
        codes = [str(code) for code in index]
        if isinstance(index, dict):
            codes.sort(key=lambda code, index=index: int(index[code]))  # type: ignore[misc]
            if [int(index[code]) for code in codes] != list(range(len(codes))):
                raise ValueError(f"the index of {id} skips or repeats a position")
        if len(set(codes)) < len(codes):
            raise ValueError(f"{id} has a category twice")
        codes_by_dimension[id] = codes
    # Some publishers leave a dimension of one category out of `size`. It moves no cell.
    shape = [len(codes) for codes in codes_by_dimension.values()]
    if [size for size in map(int, layout["size"]) if size != 1] != [size for size in shape if size != 1]:
        raise ValueError(f"its size is {layout['size']}, but its categories number {shape}")
    return codes_by_dimension


def _build_cube(dataset: dict[str, Any], codes: dict[str, list[str]]) -> Cube:
    cell_count = math.prod(map(len, codes.values()))
    if dataset["value"] == [] and cell_count:
        raise ValueError("it is a table's metadata, with no values")
    values, status, symbols = np.full(cell_count, np.nan), np.zeros(cell_count, np.int32), [None]

    def set_status(indices: Any, status_symbols: list[Any]) -> None:
        encoded = pa.array(status_symbols, pa.string()).dictionary_encode()
        status[indices] = encoded.indices.fill_null(-len(symbols)).to_numpy() + len(symbols)
        symbols.extend(encoded.dictionary.to_pylist())

    indices, cells = _parse_cells(dataset["value"], cell_count, "value")
    try:
        values[indices] = pa.array(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        values[indices] = [np.nan if cell is None or isinstance(cell, str) else float(cell) for cell in cells]
        set_status(indices, [cell if isinstance(cell, str) else None for cell in cells])
    if status_symbols := dataset.get("status"):
        status_symbols = [status_symbols] if isinstance(status_symbols, str) else status_symbols
        set_status(
            *(
                (slice(None), status_symbols)
                if isinstance(status_symbols, list) and len(status_symbols) == 1
                else _parse_cells(status_symbols, cell_count, "status")
            )
        )
    header = {key: value for key, value in dataset.items() if key not in ("value", "status")}
    return Cube(codes, values, status, list(symbols), header)


def _parse_cells(cells: Any, cell_count: int, field_name: str) -> tuple[Any, list[Any]]:
    """Return the indices and the entries of a full array, or of an object keyed by index."""
    if isinstance(cells, dict):
        indices = pa.array(list(cells), pa.string()).cast(pa.int64()).to_numpy()
        if len(indices) and not 0 <= indices.min() <= indices.max() < cell_count:
            raise ValueError(f"{field_name} has a position outside its {cell_count} cells")
        return indices, list(cells.values())
    if not isinstance(cells, list) or len(cells) != cell_count:
        raise ValueError(f"{field_name} does not have one entry for each of its {cell_count} cells")
    return slice(None), cells

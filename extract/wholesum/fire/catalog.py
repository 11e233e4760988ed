"""Reads the fire seeds, to plan requests and to parse and inspect responses.

This repeats macros/fire/{seed_loading,cells}.sql, and a test compares the two. `--dry-run`, `inspect`, `--no-build`
and the dlt sources must work with no dbt run, and plain `dbt seed` cannot call Python.
"""

import io
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import yaml

from wholesum.common.bundled_project import get_bundled_project
from wholesum.common.delimiters import find_header, split_rows
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.transform.project import find_project, read_seed_text

AXES = ("mission_type", "region", "industry", "population")
TRUE_WORDS = ("true", "sann", "yes", "ja", "y", "1")
CODE_COLUMNS = ("id", "source_id", "dim_code", "measure_code", "axis", "level")
REGION_WIDTHS = {"county": 2, "municipality": 4}
CATALOG_NAMES = ("sources", "dimensions", "categories", "measures", "filters", "waivers")

Row = dict[str, str]


class Seed(NamedTuple):
    """A parsed seed file, with the separator and header that appended rows must follow."""

    path: Path
    separator: str
    header: list[str]
    rows: list[Row]


def normalize_key(key: str) -> str:
    """Normalize a native key as the macro `normalize_key` does."""
    return key.strip().replace("\xa0", " ").lower()


def is_true(cell: str) -> bool:
    """Return whether `cell` is a true boolean, in English or Norwegian."""
    return cell.lower() in TRUE_WORDS


def pad_code(code: str, width: int) -> str:
    """Restore the leading zeros of a numeric `code` up to `width` digits."""
    return code.zfill(width) if code.isdecimal() else code


@cache
def _read_seed_columns() -> dict[str, list[str]]:
    """Return the required columns of each seed, from the YAML that dbt's seed loader also uses."""
    seeds = yaml.load((get_bundled_project() / "seeds/fire/_fire__seeds.yml").read_bytes(), yaml.CSafeLoader)["seeds"]
    return {
        seed["name"]: [column["name"] for column in seed["columns"] if column["name"] != "line_number"]
        for seed in seeds
    }


def read_seed(path: Path) -> Seed:
    """Parse the seed at `path`, finding its separator and its header in the first 20 lines."""
    lines = io.StringIO(unicodedata.normalize("NFC", read_seed_text(path))).readlines()
    expected_columns = _read_seed_columns()[path.stem]
    if header := find_header(lines, expected_columns):
        records = split_rows("".join(lines[header.line_index + 1 :]), header.delimiter)
        rows = [_parse_row(header.names, cells) for cells in records if "".join(cells).strip()]
        return Seed(path, header.delimiter, header.names, rows)
    raise WholesumError(
        "BAD-CATALOG",
        f"{path} has no header row with the columns {', '.join(expected_columns)}.",
        "Restore the header.",
    )


def _parse_row(header: list[str], cells: list[str]) -> Row:
    row = dict.fromkeys(header, "") | {
        name: re.sub("^'(?=[=+@-])", "", cell.strip()) for name, cell in zip(header, cells, strict=False)
    }
    row |= {name: row[name].lower() for name in CODE_COLUMNS if name in row}
    if "native_table" in row:
        row["native_table"] = pad_code(row["native_table"], 5)
    if "level" in row:
        row["native_key"] = pad_code(row["native_key"], REGION_WIDTHS.get(row["level"], 0))
    return row


class Catalog:
    """The fire seeds of a home's project. Each `get_` method for one row raises NOT-IN-CATALOG if it is missing."""

    def __init__(self, home: Home) -> None:
        self.directory = find_project(home) / "seeds" / "fire"
        self.seeds = {name: read_seed(self.directory / f"{name}.csv") for name in CATALOG_NAMES}

    def list_rows(self, seed: str, source_id: str) -> list[Row]:
        """Return the rows of `seed` that belong to `source_id`."""
        return [row for row in self.seeds[seed].rows if row["source_id"] == source_id]

    def get_source(self, source_id: str) -> Row:
        """Return a row of sources.csv."""
        return self._find_row("sources", self.seeds["sources"].rows, "source_id", source_id)

    def get_dimension(self, source_id: str, dim_code: str) -> Row:
        """Return a row of dimensions.csv."""
        return self._find_row("dimensions", self.list_rows("dimensions", source_id), "dim_code", dim_code)

    def get_measure(self, source_id: str, measure_code: str) -> Row:
        """Return a row of measures.csv."""
        return self._find_row("measures", self.list_rows("measures", source_id), "measure_code", measure_code)

    def get_filter(self, source_id: str, filter_id: str) -> Row:
        """Return a row of filters.csv."""
        return self._find_row("filters", self.list_rows("filters", source_id), "id", filter_id)

    def _find_row(self, seed: str, rows: list[Row], column: str, code: str) -> Row:
        for row in rows:
            if row[column] == code.lower():
                return row
        choices = ", ".join(row[column] for row in rows[:25]) + (", ..." if len(rows) > 25 else "")
        raise WholesumError(
            "NOT-IN-CATALOG",
            f"There is no {column} {code} for this source in {self.directory / seed}.csv.",
            f"Add the row, or choose from: {choices}.",
        )

    def find_dimension_by_key(self, source_id: str, key: str) -> Row | None:
        """Return the dimension whose slices have the dimension_key `key`, if any."""
        return next((row for row in self.list_rows("dimensions", source_id) if get_dimension_key(row) == key), None)

    def get_spellings(self, dimension: Row) -> dict[str, Row]:
        """Return the category rows of `dimension`, by folded native key."""
        width = int(dimension["key_width"]) if dimension["key_width"].isdecimal() else 0
        rows = self._categories_by_dimension.get((dimension["source_id"], dimension["dim_code"]), [])
        return {normalize_key(pad_code(row["native_key"], width)): row for row in rows}

    def find_unknown_keys(self, source_id: str, dimension_key: str, keys: Iterable[str]) -> set[str]:
        """Return the native `keys` that have no category in the dimension."""
        dimension = self.find_dimension_by_key(source_id, dimension_key)
        known_keys = {*self.get_spellings(dimension), self.get_source(source_id)["missing_key"]} if dimension else set()
        return {key for key in keys if normalize_key(key) not in known_keys}

    @cached_property
    def _categories_by_dimension(self) -> dict[tuple[str, str], list[Row]]:
        grouped: dict[tuple[str, str], list[Row]] = {}
        for row in self.seeds["categories"].rows:
            grouped.setdefault((row["source_id"], row["dim_code"]), []).append(row)
        return grouped


def get_dimension_key(dimension: Row) -> str:
    """Return the key by which raw slices refer to `dimension`."""
    return dimension["dim_code"] if dimension["native_table"] else dimension["native_id"] or dimension["dim_code"]


def get_filter_keys(filters: Iterable[Row]) -> dict[str, str]:
    """Return the native key of each filter by axis, omitting the `is_all` filters."""
    return {row["axis"]: row["native_key"] or row["id"] for row in filters if not is_true(row["is_all"])}


def is_applicable(filter_row: Row, dimension: Row) -> bool:
    """Return whether `filter_row` may be used with `dimension`."""
    codes = re.findall("[a-z0-9_]+", filter_row["applicable_dim_codes"].lower())
    return not codes or dimension["dim_code"] in codes

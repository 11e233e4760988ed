"""The dlt source of a JSON family, for Wholesum's own loads and for stock pipelines."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from wholesum.common.errors import WholesumError, make_usage_error
from wholesum.common.home import Home
from wholesum.database.schema import Table
from wholesum.json_tables import names
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.model import InputFile, Limits
from wholesum.json_tables.tables import to_landing_table
from wholesum.landing.resources import TableBatch, create_source
from wholesum.registry.export_policy import check_source_export

if TYPE_CHECKING:
    from dlt.extract.source import DltSource

    from wholesum.json_tables.shred.conversion import Conversion

SOURCE_NAME = "json"


@dataclass
class FamilyReader:
    """Shreds `input_files` into the tables of `family`. `conversion` is set once the first batch has been read."""

    input_files: Sequence[InputFile]
    family: Family
    limits: Limits
    maps: Collection[str]
    worker_count: int
    reviewed_sha256: Collection[str] = ()
    conversion: "Conversion" = field(init=False)

    def read_batches(self, previous: Layout, directory: Path) -> Iterator[TableBatch]:
        """Yield one Parquet file under `directory` for each table, with the rows that follow those of `previous`."""
        from wholesum.json_tables.shred.conversion import convert_inputs

        self.conversion = conversion = convert_inputs(
            self.input_files, previous, self.limits, self.maps, directory, self.worker_count
        )
        check_source_export(
            conversion.findings,
            [file.path for file in self.input_files],
            names=[previous.stem],
            reviewed_sha256=self.reviewed_sha256,
        )
        for path, parquet_file in conversion.parquet_files.items():
            table = to_landing_table(self.family, conversion.layout.tables[path], conversion.long_columns[path])
            yield TableBatch(table, parquet_file)

    def create_source(self, previous: Layout, directory: Path) -> "DltSource":
        """Return the source of `read_batches`."""
        root_table = _declare_root_table(self.family, previous.stem)
        return create_source(SOURCE_NAME, [root_table], lambda: self.read_batches(previous, directory))


def json_source(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    name: str | None = None,
    maps: Collection[str] = (),
    reviewed_sha256: Collection[str] = (),
) -> "DltSource":
    """Return a dlt source that loads JSON files as one table family. Its resource is named after the root table.

    A later run of the same pipeline and `name` appends: ids continue, and each column keeps its type.

    Args:
        paths: One or more JSON, NDJSON or gzip files.
        name: The name of the root table, and the prefix of the others. Defaults to the stem of the first file.
        maps: Manifest paths of objects to store as key and value rows.
        reviewed_sha256: The hashes of the files that may go to an untrusted destination despite personal data.
    """
    input_paths = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not input_paths:
        raise make_usage_error("`paths` is empty.", "Pass at least one JSON file.")
    stem = names.extract_stem(f"{name}.json" if name else input_paths[0].name)
    family = Family.from_name(stem)

    def read_batches() -> Iterator[TableBatch]:
        from dlt.common.pipeline import source_state

        home, layouts = Home.from_environment(), source_state().setdefault("layouts", {})
        previous = Layout.from_json(layouts[stem]) if stem in layouts else Layout(stem)
        input_files = [InputFile(path.name, path) for path in input_paths]
        limits, map_paths = Limits.from_settings(home), [maps] if isinstance(maps, str) else maps
        reader = FamilyReader(input_files, family, limits, map_paths, home.settings.json.workers, reviewed_sha256)
        with tempfile.TemporaryDirectory(prefix="wholesum-json-") as directory:
            batches = list(reader.read_batches(previous, Path(directory)))
            reader.conversion.check_counts()
            layout = reader.conversion.layout
            _check_table_names(layout, [Layout.from_json(text) for key, text in layouts.items() if key != stem])
            layouts[stem] = layout.to_json()
            yield from batches

    return create_source(SOURCE_NAME, [_declare_root_table(family, stem)], read_batches)


def _declare_root_table(family: Family, stem: str) -> Table:
    return Table(family.source_schema, names.make_root_name(stem), {})


def _check_table_names(layout: Layout, other_layouts: Sequence[Layout]) -> None:
    """Raise NAME-TAKEN if another family of the pipeline has a table of `layout`, which would merge their rows."""
    from wholesum.landing.stock_rows import normalize_name

    table_names = {normalize_name(table.name) for table in layout.tables.values()}
    for other in other_layouts:
        if any(normalize_name(table.name) in table_names for table in other.tables.values()):
            raise WholesumError(
                "NAME-TAKEN",
                f"The JSON families {layout.stem} and {other.stem} of this pipeline have a table name in common.",
                "Pass another `name` to json_source. Nothing was loaded.",
            )

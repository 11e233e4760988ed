"""Reads a downloaded layer from its GeoJSON file, with the column types of its schema."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.files.options import Options
from wholesum.files.raw_table import Batch, RawTable
from wholesum.files.readers.geojson import CRS, GEOMETRY, read_geojson

# XML Schema and JSON both write a decimal point.
READ_OPTIONS = Options(decimal=".")


class LayerMetadata(NamedTuple):
    """What a download knows about a layer and its GeoJSON file does not contain."""

    feature_count: int
    declared_types: dict[str, str]
    # True for GML with no schema: every value is a string, so types are inferred as for CSV.
    is_untyped: bool
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the `layer` object of a journal payload. Its keys are a stored format."""
        return {
            "feature_count": self.feature_count,
            "types": self.declared_types,
            "is_untyped": self.is_untyped,
            "warnings": self.warnings,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "LayerMetadata":
        """Deserialize the result of `to_dict`."""
        return cls(stored["feature_count"], stored["types"], stored["is_untyped"], stored["warnings"])


def read_layer(path: Path, metadata: LayerMetadata) -> RawTable:
    """Read the GeoJSON file at `path`. The expected row count is the number of downloaded features."""
    table = read_geojson(path)
    file_batches = table.batches

    def iter_batches() -> Iterator[Batch]:
        yield from file_batches
        table.input_row_count = metadata.feature_count
        table.warnings += metadata.warnings
        if metadata.is_untyped:
            table.declared_types = {GEOMETRY: "text", CRS: "text"}
        # The schema also types the columns that have no values yet, so that a refresh does not change their types.
        for label, sql_type in metadata.declared_types.items():
            if table.declared_types.get(label, "number") == "number":
                table.declared_types[label] = sql_type
        if not metadata.feature_count:
            table.labels = [*metadata.declared_types, GEOMETRY, CRS]

    table.batches = iter_batches()
    return table

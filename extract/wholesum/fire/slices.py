"""The slice, which is the output of every parser."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wholesum.fire.catalog import AXES
from wholesum.fire.responses import make_response_error

YEARS = range(1800, 2201)
# The facts are decimal(18, 4).
MAX_VALUE = 1e14
BUCKET_SCHEMA = pa.schema(
    {
        "native_key": pa.string(),
        "year": pa.int32(),
        "day": pa.date32(),
        "value": pa.float64(),
        "value_status": pa.string(),
    }
)


@dataclass
class Slice:
    """The buckets and stated total of one dimension, measure, set of filters and range of whole years."""

    dimension_key: str
    measure_key: str
    from_year: int | None
    to_year: int
    complete_before: date
    api_total: float | None
    buckets: pa.Table
    reply_sha256: str
    grain: str = "year"
    filter_keys: dict[str, str] = field(default_factory=dict)
    time_zone: str | None = None
    upstream_updated_at: datetime | None = None

    @property
    def series(self) -> str:
        """A key that is equal for slices that can replace each other."""
        return json.dumps([self.dimension_key, self.measure_key, self.grain, self.filter_keys], sort_keys=True)

    def to_raw_row(self) -> dict[str, Any]:
        """Return the columns of raw_fire.slices that do not depend on the run."""
        return {
            "dimension_key": self.dimension_key,
            "measure_key": self.measure_key,
            "grain": self.grain,
            **{f"{axis}_key": self.filter_keys.get(axis) for axis in AXES},
            "from_year": self.from_year,
            "to_year": self.to_year,
            "first_bucket_year": pc.min(self.buckets["year"]).as_py(),
            "complete_before": self.complete_before,
            "time_zone": self.time_zone,
            "api_total": self.api_total,
            "bucket_count": len(self.buckets),
            "upstream_updated_at": self.upstream_updated_at,
            "reply_sha256": self.reply_sha256,
        }

    def to_summary(self, slice_id: str) -> dict[str, Any]:
        """Serialize for the result of a run in the journal. These keys are a stored format."""
        return {
            "series": self.series,
            "from_year": self.from_year,
            "to_year": self.to_year,
            "api_total": self.api_total,
            "slice_id": slice_id,
            "bucket_count": len(self.buckets),
        }

    def check_limits(self, name: str) -> None:
        """Raise BAD-REPLY for a year outside YEARS or a figure that reaches MAX_VALUE. `name` is the response's."""
        for year in (self.from_year, self.to_year, pc.min(self.buckets["year"]).as_py()):
            if year is not None and year not in YEARS:
                raise make_response_error(
                    name, f"names the year {year}, which is not between {YEARS[0]} and {YEARS[-1]}"
                )
        largest = max(pc.max(pc.abs(self.buckets["value"])).as_py() or 0, abs(self.api_total or 0))
        if largest >= MAX_VALUE:
            raise make_response_error(name, f"holds the figure {largest:g}; the limit is {MAX_VALUE:g}")


def build_bucket_table(buckets: Iterable[tuple[str, int | date, float | None]]) -> pa.Table:
    """Build a table of BUCKET_SCHEMA from (native key, year or day, value). A None value is `unavailable`."""
    rows = list(buckets)
    columns = [
        [unicodedata.normalize("NFC", key) for key, _, _ in rows],
        [period.year if isinstance(period, date) else period for _, period, _ in rows],
        [period if isinstance(period, date) else None for _, period, _ in rows],
        [value if value is None else float(value) for _, _, value in rows],
        ["unavailable" if value is None else None for _, _, value in rows],
    ]
    return pa.Table.from_arrays(columns, schema=BUCKET_SCHEMA)

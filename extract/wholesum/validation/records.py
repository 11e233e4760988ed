"""The subjects of a validation, and its results."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

# The aggregates of a subject, as JSON values. The last profile that passed is the baseline of the next.
Profile = dict[str, Any]
Volumes = dict[str, float]
Row = dict[str, Any]


class Metric(NamedTuple):
    """One reported figure and its bounds. `item` names what it measures, such as a column or a series and year."""

    check: str
    item: str
    observed: float
    low: float | None = None
    high: float | None = None

    @property
    def name(self) -> str:
        """The name in messages, JUnit and Data Docs."""
        return f"{self.check}: {self.item}"

    @property
    def excess(self) -> float:
        """The distance outside the bounds, relative to them, and negative inside. It only orders the results."""
        bounds = [(bound, sign) for bound, sign in ((self.low, -1), (self.high, 1)) if bound is not None]
        return max((sign * (self.observed - bound) / (abs(bound) or 1) for bound, sign in bounds), default=0)

    def describe(self) -> str:
        """Return the observed value and its bounds as text."""
        bounds = [
            f"{word} {_format_number(bound)}"
            for word, bound in (("at least", self.low), ("at most", self.high))
            if bound is not None
        ]
        return _format_number(self.observed) + (f", expected {' and '.join(bounds)}" if bounds else "")


def _format_number(number: float) -> str:
    return f"{number:,.4f}".rstrip("0").rstrip(".")


class Result(NamedTuple):
    """A figure, and whether Great Expectations passed it."""

    metric: Metric
    passed: bool


class Comparison(NamedTuple):
    """The input of a subject's suites: the rows of each aggregate by name, and the baseline evaluation parameters."""

    aggregates: dict[str, list[Row]]
    baselines: dict[str, float]


class Subject(NamedTuple):
    """A fire source, the law, or a dataset through all its refreshes.

    `compare` takes the baseline, if any, and the `replaced` volumes, which serve for items that the baseline lacks.
    """

    id: str
    name: str
    profile: Profile
    compare: Callable[[Profile | None, Volumes], Comparison]
    replaced: Volumes
    # The stems of its suite files. The first has a bundled default.
    suite_names: Sequence[str]
    # Selects the rows of its table. None if the table was dropped.
    table_query: str | None
    dataset_ids: Sequence[str] = ()
    # A dataset's `schema.table`, which selects it even where `name` is its id.
    relation: str = ""
    hides_names: bool = False
    hides_values: bool = False

"""A window is one set of acts to request: an act, a type and year, or a span of publication dates."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from wholesum.common.errors import WholesumError

if TYPE_CHECKING:
    from wholesum.law.act_names import ActName

FIRST_YEAR = 1861
ONE_DAY = timedelta(days=1)
SERVICE_FORMATS = {"akn": "AKN", "json": "JSON", "nir": "XML"}
EXPORT_MODES = {"all": "M", "in-force": "V", "original": "O"}


class Edition(NamedTuple):
    """`mode` is M (every version), V (in force) or O (original)."""

    format: str = "akn"
    mode: str = "M"


class Window(NamedTuple):
    """The filters of one search and one export."""

    act_type: str | None = None
    year: int | None = None
    month: int | None = None
    day: int | None = None
    number: int | None = None
    from_date: date | None = None
    to_date: date | None = None
    # The update notice that lists this act. Each notice makes a window of its own.
    notice: str | None = None

    @classmethod
    def from_act_name(cls, name: "ActName") -> "Window":
        """Return the window of the one act `name`. Raises BAD-ACT-NAME if `name` is incomplete."""
        if name.act_type == "COSTITUZIONE":
            return cls(name.act_type)
        number = int(name.number) if name.number and name.number.isdecimal() else None
        if name.act_date:
            return cls(name.act_type, name.act_date.year, name.act_date.month, name.act_date.day, number)
        if not (name.year and number):
            raise WholesumError(
                "BAD-ACT-NAME",
                f'"{name.text}" gives neither the day of the act nor its year and number.',
                'Write it like "legge 241/1990".',
            )
        return cls(name.act_type, name.year, number=number)

    @property
    def is_act(self) -> bool:
        """Whether the window selects a single act."""
        return bool(self.day or self.number or self.act_type == "COSTITUZIONE")

    @property
    def label(self) -> str:
        """The window's description. It is part of the stored checkpoint key."""
        when = "-".join(f"{part:02d}" for part in (self.year, self.month, self.day) if part)
        number = f"n. {self.number}" if self.number else ""
        published = f"published {self.from_date} to {self.to_date}" if self.from_date else ""
        return " ".join(filter(None, [self.act_type or "acts", when, number, published]))

    @property
    def last_day(self) -> date:
        """The last day on which an act of this window can be signed or published."""
        return self.to_date or (_get_last_day(self.year, self.month or 12) if self.year else date.max)

    def get_key(self, edition: Edition) -> str:
        """Return the key of the window's checkpoint."""
        return " | ".join(filter(None, [self.label, self.notice, *edition]))

    def to_filters(self, for_search: bool) -> dict[str, Any]:
        """Return the request filters. Search and export name the dates differently, and ignore unknown names."""
        filters: dict[str, Any] = {
            "denominazioneAtto": self.act_type,
            "annoProvvedimento": self.year,
            "meseProvvedimento": self.month,
            "giornoProvvedimento": self.day,
            "numeroProvvedimento": self.number,
        }
        if self.from_date and self.to_date:
            suffix = "PubProvvedimento" if for_search else "Pubblicazione"
            filters[f"dataInizio{suffix}"], filters[f"dataFine{suffix}"] = format_time_bounds(
                self.from_date, self.to_date
            )
        return {name: value for name, value in filters.items() if value} | {"limitaAnniVigenza": False}

    def split(self, today: date) -> list["Window"]:
        """Split into years, or else months. Boundaries follow the calendar, so a later run gets the same windows."""
        if self.is_act or self.month:
            return []
        if self.from_date and self.to_date:
            spans = list(iter_calendar_spans(self.from_date, self.to_date, self.from_date.year == self.to_date.year))
            return [self._replace(from_date=start, to_date=end) for start, end in spans] if len(spans) > 1 else []
        if self.year:
            return [self._replace(month=month) for month in range(1, 13)]
        return [self._replace(year=year) for year in range(FIRST_YEAR, today.year + 1)]


def format_time_bounds(first: date, last: date) -> tuple[str, str]:
    """Return bounds that cover the days in UTC or Italian time, whether or not the end is inclusive."""
    return f"{first - ONE_DAY}T22:00:00Z", f"{last + ONE_DAY}T00:00:00Z"


def iter_calendar_spans(first: date, last: date, by_month: bool) -> Iterator[tuple[date, date]]:
    """Split the days from `first` to `last` at the end of each year, or of each month."""
    while first <= last:
        end = _get_last_day(first.year, first.month if by_month else 12)
        yield first, min(end, last)
        first = end + ONE_DAY


def get_month_end(day: date) -> date:
    """Return the last day of the month of `day`."""
    return _get_last_day(day.year, day.month)


def _get_last_day(year: int, month: int) -> date:
    return date(year + month // 12, month % 12 + 1, 1) - ONE_DAY

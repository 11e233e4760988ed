"""Validates which acts a download selects, and converts the selection to windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from wholesum.common.errors import make_usage_error
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.act_names import parse_act_name
from wholesum.law.download.windows import FIRST_YEAR, Window


@dataclass(frozen=True)
class Selection:
    """The arguments of `LawApi.download` that select acts."""

    acts: Sequence[str] = ()
    act_type: str | None = None
    years: Sequence[int] = ()
    from_date: date | None = None
    to_date: date | None = None
    collections: Sequence[str] = ()
    updates: bool = False
    since: date | None = None
    notices_only: bool = False

    def validate(self) -> None:
        """Raise a `UsageError` unless exactly one way to select acts is used, with dates in range."""
        modes = [self.acts, self.collections, self.updates, self.years, self.from_date or self.to_date]
        if sum(map(bool, modes)) > 1 or not (self.act_type or any(modes)):
            raise make_usage_error(
                "Choose one of ACT, --type with or without --year, --from, --collection and --updates."
            )
        if self.act_type and (self.acts or self.collections):
            raise make_usage_error("--type goes with --year, --from or --updates.")
        if (self.since or self.notices_only) and not self.updates:
            raise make_usage_error("--since and --notices-only go with --updates.")
        self._validate_dates()

    def _validate_dates(self) -> None:
        today = date.today()
        for year in self.years:
            if not FIRST_YEAR <= year <= today.year:
                raise make_usage_error(f"--year {year} is not between {FIRST_YEAR} and {today.year}.")
        for option, day in {"--from": self.from_date, "--since": self.since}.items():
            if day and not date(FIRST_YEAR, 1, 1) <= day <= today:
                raise make_usage_error(f"{option} {day} is not between {FIRST_YEAR} and today.")
        if self.to_date and not (self.from_date and self.from_date <= self.to_date):
            raise make_usage_error("--to needs a --from that is not later.")

    def resolve_type(self, catalog: ActCatalog) -> str | None:
        """Return Normattiva's label for `act_type`, or None if no type is selected."""
        if self.act_type is None:
            return None
        if label := catalog.find_type(self.act_type):
            return label
        choices = "; ".join(catalog.list_types()).lower()
        raise make_usage_error(f"--type {self.act_type!r} is not a type of act. Choose from {choices}.")

    def list_windows(self, catalog: ActCatalog) -> list[Window]:
        """Return the windows to export. Collections and updates have none of their own."""
        act_type = self.resolve_type(catalog)
        if self.from_date:
            return [Window(act_type, from_date=self.from_date, to_date=min(self.to_date or date.max, date.today()))]
        if self.years:
            return [Window(act_type, year) for year in self.years]
        if act_type and not self.updates:
            return [Window(act_type)]
        return [Window.from_act_name(parse_act_name(act, catalog)) for act in self.acts]

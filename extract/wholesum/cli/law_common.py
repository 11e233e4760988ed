"""The options and output that several `wholesum law` commands share."""

from datetime import date
from typing import TYPE_CHECKING, Any

import click

from wholesum.cli.output import Output

if TYPE_CHECKING:
    from wholesum.law.download.downloader import WindowResult
    from wholesum.law.publishing import LoadResult

no_build_option = click.option("--no-build", is_flag=True, help="Land only; publish later with `wholesum build`.")


class Day(click.ParamType):
    """A date option. `click.DateTime` is not used, because `strptime` is slow to import."""

    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        """Parse `2005-03-08` or `8/3/2005`."""
        parts = value.replace("/", "-").replace(".", "-").split("-")
        try:
            year, month, day = parts if len(parts[0]) == 4 else parts[::-1]
            if len(year) == 4 and year < "9999":
                return date(int(year), int(month), int(day))
        except (ValueError, OverflowError):
            pass
        self.fail(f"{value} is not a day. Write it like 2005-03-08 or 8/3/2005.", param, ctx)


def print_published(out: Output, result: "LoadResult") -> None:
    """Print the totals of the build in `result`, if one succeeded."""
    if not (counts := result.published):
        return
    out.echo(
        f"Published: {counts.act_count:,} act(s) in {counts.version_count:,} version(s),"
        f" with {counts.gap_count:,} known gap(s)."
    )
    if counts.gap_count:
        out.echo("`wholesum law gaps` lists them, and `wholesum law backfill` asks Normattiva for what is missing.")


def print_windows(out: Output, windows: list["WindowResult"]) -> None:
    """Print one row for each downloaded window."""
    if windows:
        rows = [(window.label, window.status, window.listed_count, window.delivered_count) for window in windows]
        out.print_table(["window", "status", "listed", "delivered"], rows)

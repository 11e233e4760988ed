"""Recognizes dates and times in local notations by their shapes (see `shapes`), and converts them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.pii.arrays import find_matching_rows

# English, Norwegian and Italian.
MONTH_NAMES = (
    "jan|january|januar|gen|gennaio",
    "feb|february|februar|febbraio",
    "mar|march|mars|marzo",
    "apr|april|aprile",
    "may|mai|mag|maggio",
    "jun|june|juni|giu|giugno",
    "jul|july|juli|lug|luglio",
    "aug|august|ago|agosto",
    "sep|sept|september|set|settembre",
    "oct|october|okt|oktober|ott|ottobre",
    "nov|november|novembre",
    "dec|december|des|desember|dic|dicembre",
)
_MONTH, _DAY_OR_MONTH = f"(?:{'|'.join(MONTH_NAMES)})", "[09]9?"
_MERIDIEM = "[ \u00a0\u202f]?[AaPp]\\.?[Mm]\\.?"
_TIME = rf"(?P<time>,? {_DAY_OR_MONTH}:[09]9(?::[09]9)?(?P<meridiem>{_MERIDIEM})?)?"
FORMS = {
    "iso": r"9999-[09]9-[09]9(?P<time>[T ][09]9:[09]9(?::[09]9(?:\.[09]9{0,5})?)?(?P<zone>Z|[-+][09]9(?::?[09]9)?)?)?",
    "year first": rf"9999([-/.]){_DAY_OR_MONTH}\1{_DAY_OR_MONTH}{_TIME}",
    "points": rf"{_DAY_OR_MONTH}\.{_DAY_OR_MONTH}\.9999{_TIME}",
    "year last": rf"{_DAY_OR_MONTH}([-/]){_DAY_OR_MONTH}\1[9]999{_TIME}",
    "short year": rf"{_DAY_OR_MONTH}([-/.]){_DAY_OR_MONTH}\1[09]9{_TIME}",
    "named month": rf"(?i:{_DAY_OR_MONTH}\.?[- ]{_MONTH}\.?[- ]|{_MONTH}\.? {_DAY_OR_MONTH},? )9999{_TIME}",
}
PATTERNS = {form: re.compile(pattern) for form, pattern in FORMS.items()}
# The possible field orders of each form. No locale writes the month first with points as separators.
ORDERS = {"points": ["dmy"], "year last": ["dmy", "mdy"], "short year": ["dmy", "mdy", "ymd"]}
_LEADING_FIELDS = r"^(\d\d)[-/.](\d\d)[-/.]"


def match_date(shape: str) -> tuple[str, re.Match[str]] | None:
    """Return the first of `FORMS` that `shape` has, and its match."""
    return next(((form, match) for form, pattern in PATTERNS.items() if (match := pattern.fullmatch(shape))), None)


class DateConverter(NamedTuple):
    """Converts the text of a date or timestamp column whose fields are in `order`."""

    sql_type: str
    arrow_type: pa.DataType
    order: str
    # Regular expressions that rewrite the values in ISO 8601, which Arrow's cast parses and validates.
    rewrites: list[tuple[str, str]]
    has_meridiem: bool

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Return `array` as dates or timestamps. Raises ArrowInvalid if one does not exist."""
        if not self.rewrites:
            return self._cast_iso_dates(array)
        encoded = array.dictionary_encode()
        distinct_values = encoded.dictionary
        for pattern, replacement in self.rewrites:
            distinct_values = pc.replace_substring_regex(distinct_values, pattern, replacement)
        return (self._cast_12_hour_times if self.has_meridiem else self._cast_iso_dates)(distinct_values).take(
            encoded.indices
        )

    def _cast_12_hour_times(self, array: pa.Array) -> pa.Array:
        hours = np.zeros(len(array), "timedelta64[us]")
        hours[find_matching_rows(array, r"p\.?m\.?$")] = np.timedelta64(12, "h")
        # Hour 12 becomes hour 0. An hour above 12 keeps its suffix, so that the cast rejects it.
        array = pc.replace_substring_regex(array, rf" 12(:[\d:]+){_MERIDIEM}$", r" 00\1")
        array = pc.replace_substring_regex(array, rf"( (?:0\d|1[01]):[\d:]+){_MERIDIEM}$", r"\1")
        shift = pa.Array.from_buffers(pa.duration("us"), len(hours), [None, pa.py_buffer(hours.view(np.int64))])
        return pc.add(self._cast_iso_dates(array), shift)

    def _cast_iso_dates(self, array: pa.Array) -> pa.Array:
        # Arrow parses a date only as a timestamp.
        return (array.cast(pa.timestamp("s")) if self.sql_type == "date" else array).cast(self.arrow_type)


def list_converters(shapes: Collection[str], date_order: str | None) -> tuple[list[DateConverter], bool]:
    """Return a converter for each field order that `shapes` allow, and whether any year has two digits.

    The converter for `date_order` comes first. The caller must still validate each one against the values.
    """
    matches = [date for shape in shapes if (date := match_date(shape))]
    forms = {form for form, _ in matches}
    zones = {bool(match.groupdict().get("zone")) for _, match in matches}
    if len(matches) < len(shapes) or len(zones) > 1:
        return [], False
    if zones == {True}:
        types = "timestamptz", pa.timestamp("us", "UTC")
    elif any(match["time"] for _, match in matches):
        types = "timestamp", pa.timestamp("us")
    else:
        types = "date", pa.date32()
    orders = max((ORDERS.get(form, ["ymd"]) for form in forms), key=lambda orders: (len(orders), orders != ["ymd"]))
    if date_order and forms & set(ORDERS):
        orders = [date_order, *(order for order in orders if order != date_order)]
    has_meridiem = any(match.groupdict().get("meridiem") for _, match in matches)
    converters = [DateConverter(*types, order, _list_rewrites(forms, order), has_meridiem) for order in orders]
    return converters, "short year" in forms


def _list_rewrites(forms: set[str], order: str) -> list[tuple[str, str]]:
    if forms == {"iso"}:
        return []
    rewrites = [(",", "")]
    if "named month" in forms:
        rewrites += [(r"^([A-Za-z]+)\.? (\d+) ", r"\2 \1 ")]
        rewrites += [
            (rf"(?i)^(\d+)\.?[- ](?:{names})\.?[- ](\d{{4}})", rf"\2-{number}-\1")
            for number, names in enumerate(MONTH_NAMES, start=1)
        ]
    # Later passes pad a digit that shares its separator with the previous match. Fractional seconds are not padded.
    rewrites += [(r"(^|[-/ ]|^\d+\.(?:\d+\.)?)(\d)(\D|$)", r"\10\2\3")] * 3
    if "short year" in forms:
        # As in POSIX, the years 69 to 99 are 1969 to 1999.
        before, after = (r"^()", r"([-/.])") if order == "ymd" else (r"^(\d\d[-/.]\d\d[-/.])", "( |$)")
        rewrites += [(rf"{before}(69|[7-9]\d){after}", r"\119\2\3"), (rf"{before}(\d\d){after}", r"\120\2\3")]
    if "points" in forms and "year last" in forms and "short year" not in forms:
        # `order` describes the other forms.
        rewrites += [(r"^(\d\d)\.(\d\d)\.(\d{4})", r"\3-\2-\1")]
    if order != "ymd":
        rewrites += [(_LEADING_FIELDS + r"(\d{4})", r"\3-\2-\1" if order == "dmy" else r"\3-\1-\2")]
    return [*rewrites, (r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-")]

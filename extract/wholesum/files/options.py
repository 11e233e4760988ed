"""The options that override what the readers and the type inference detect."""

import codecs
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wholesum.common.errors import make_usage_error

DECIMAL_SEPARATORS = (",", ".")
DATE_ORDERS = ("dmy", "mdy", "ymd")


class Options(NamedTuple):
    """The reading options of `files add`. The journal stores them for a replay."""

    delimiter: str | None = None
    encoding: str | None = None
    no_quotes: bool = False
    ragged: bool = False
    # Row numbers start at 1, as in a spreadsheet. A `header_row` of 0 means that there is no header.
    header_row: int | None = None
    data_row: int | None = None
    keep_footer: bool = False
    decimal: str | None = None
    date_order: str | None = None
    text_columns: Sequence[str] = ()
    trim: bool = False
    no_scan: bool = False
    accounting_signs: bool = False

    def validate(self) -> "Options":
        """Return the options in canonical form. Raises UsageError for an invalid value."""
        delimiter = "\t" if self.delimiter in ("tab", "\\t") else self.delimiter
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
            raise make_usage_error(f"delimiter={delimiter!r} is invalid.", "Give one ASCII character, or tab.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            hint = "Give an encoding such as utf-8, cp1252 or cp865."
            raise make_usage_error(f"encoding={self.encoding!r} is not a text encoding.", hint) from None
        if self.decimal not in (None, *DECIMAL_SEPARATORS):
            raise make_usage_error(f"decimal={self.decimal!r} is neither a comma nor a point.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise make_usage_error(f"date_order={self.date_order!r} is not one of {', '.join(DATE_ORDERS)}.")
        for name, row_number, minimum in ("header_row", self.header_row, 0), ("data_row", self.data_row, 1):
            if row_number is not None and row_number < minimum:
                raise make_usage_error(f"{name}={row_number} is less than {minimum}.")
        return self._replace(
            delimiter=delimiter,
            encoding=self.encoding and codecs.lookup(self.encoding).name,
            text_columns=(self.text_columns,) if isinstance(self.text_columns, str) else tuple(self.text_columns),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the `options` object of a journal payload. Its keys are a stored format."""
        return {
            "delimiter": self.delimiter,
            "encoding": self.encoding,
            "no_quotes": self.no_quotes,
            "ragged": self.ragged,
            "header_row": self.header_row,
            "data_row": self.data_row,
            "keep_footer": self.keep_footer,
            "decimal": self.decimal,
            "date_order": self.date_order,
            "text_columns": list(self.text_columns),
            "trim": self.trim,
            "no_scan": self.no_scan,
            "accounting_signs": self.accounting_signs,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Options":
        """Deserialize the result of `to_dict`. A missing key gives the option's default."""
        return cls(
            delimiter=stored.get("delimiter"),
            encoding=stored.get("encoding"),
            no_quotes=stored.get("no_quotes", False),
            ragged=stored.get("ragged", False),
            header_row=stored.get("header_row"),
            data_row=stored.get("data_row"),
            keep_footer=stored.get("keep_footer", False),
            decimal=stored.get("decimal"),
            date_order=stored.get("date_order"),
            text_columns=tuple(stored.get("text_columns", ())),
            trim=stored.get("trim", False),
            no_scan=stored.get("no_scan", False),
            accounting_signs=stored.get("accounting_signs", False),
        )

"""Infers the one type that fits all values of a text column. An ambiguous column stays text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from wholesum.files import text_arrays
from wholesum.files.inference import codes, dates, losses, numbers
from wholesum.files.inference.shapes import count_shapes, to_shapes
from wholesum.files.options import Options
from wholesum.registry.pii.arrays import from_texts

MAX_SHAPES = 2_000
# Publishers' notations for a missing value. They are null only in a typed column: NA is also the code of Napoli.
NULL_MARKERS = {"-", "\u2013", "\u2014", ".", "..", "...", "\u2026", ":", "n/a", "n.a.", "n.d.", "na", "nan", "null"}
NULL_MARKERS |= {"\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
DATE_HEADER = re.compile(r"(?i)(?<![a-z])(date|datetime|timestamp|day|data|dag|giorno)(?![a-z])|dato")
DATE_SERIAL_SHAPE = re.compile(r"99999([.,][09]9*)?")
UNIT = re.compile(r"^(?:[$€£]|kr\.?|[A-Z]{3} ) ?|(?:\s?[%€$£°]C?|\s[^\W\d][\w/²³.]{0,7}|,-)$")
# Exporters write `="0301"` so that a spreadsheet keeps the value as text.
TEXT_FORMULA = re.compile(r'="[^"]*"')
DECLARED_NUMBER_TYPES = ("number", "bigint", "double precision")

ArrayReader = Callable[[], Iterator[pa.Array]]


class Converter(Protocol):
    """Converts a column's text to its inferred type."""

    @property
    def sql_type(self) -> str:
        """The column's type, in a spelling that both databases accept."""

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Convert trimmed text. Raises ArrowInvalid for a value that the type cannot represent."""


class BooleanConverter:
    """Converts `true` and `false`, in any case."""

    sql_type = "boolean"

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Return `array` as booleans."""
        return array.cast(pa.bool_())


class TextFormulaConverter:
    """Converts `="0301"` to the text `0301`."""

    sql_type = "text"

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Return the text inside the quotes of each value."""
        return pc.utf8_slice_codeunits(array, 2, -1)


def is_null_marker(text: str) -> bool:
    """Return whether `text` is one of `NULL_MARKERS`."""
    return text.strip().lower() in NULL_MARKERS


def classify_shape(shape: str) -> str | None:
    """Return "number", "date" or "boolean", or None for text."""
    if numbers.is_number(shape):
        return "number"
    if dates.match_date(shape):
        return "date"
    return "boolean" if shape.lower() in ("true", "false") else None


class ColumnType:
    """Call `add_array` on every batch, `infer` once, then `convert` on every batch. No warning contains a value."""

    def __init__(self) -> None:
        # None once the column can only be text.
        self._shapes: Counter[str] | None = Counter()
        self._null_shapes: list[str] = []
        self._needs_trim = self._has_empty_strings = False
        self.converter: Converter | None = None
        self.warnings: list[str] = []
        # The cells that `convert` turns into null: `NULL_MARKERS`, and those with only whitespace.
        self.null_marker_count = self.blank_count = 0

    def add_array(self, array: pa.Array) -> None:
        """Count the shapes of one batch."""
        if self._shapes is None:
            return
        # The first values are enough to identify most columns of free text.
        counts = count_shapes(array[: 2 * MAX_SHAPES], MAX_SHAPES)
        if counts is not None and len(array) > 2 * MAX_SHAPES:
            word_count = sum(count for shape, count in counts.items() if _is_word(shape))
            counts = None if word_count > MAX_SHAPES else count_shapes(array, MAX_SHAPES)
        if counts is not None:
            self._shapes.update(counts)
            # A null has the empty shape too.
            self._has_empty_strings |= counts[""] > array.null_count
        if counts is None or len(self._shapes) > MAX_SHAPES:
            self._shapes = None

    def infer(self, label: str, iter_arrays: ArrayReader, declared_type: str | None, options: Options) -> None:
        """Set `converter` and `warnings`. `iter_arrays` rereads the batches if their shapes are ambiguous."""
        if not self._shapes or declared_type == "text":
            return
        self._null_shapes = [shape for shape in self._shapes if is_null_marker(shape) or shape.isspace()]
        shapes: Counter[str] = Counter()
        for shape, count in self._shapes.items():
            if shape and shape not in self._null_shapes:
                shapes[shape.strip()] += count
                self._needs_trim |= shape != shape.strip()
        finite_shapes = Counter({shape: count for shape, count in shapes.items() if not numbers.is_infinity(shape)})
        kinds = {classify_shape(shape) for shape in finite_shapes}
        # Only among numbers is `inf` a number.
        if len(finite_shapes) < len(shapes) and kinds != {"number"}:
            kinds.add(None)
        if kinds == {"date"}:
            self._infer_date_type(shapes, iter_arrays, options)
        elif declared_type == "string" or not shapes:
            return
        elif kinds == {"boolean"}:
            self.converter = BooleanConverter()
        elif kinds == {"number"}:
            self._infer_number_type(shapes, iter_arrays, declared_type in DECLARED_NUMBER_TYPES, options)
            if all(map(DATE_SERIAL_SHAPE.fullmatch, shapes)) and DATE_HEADER.search(label):
                self.warnings.append(
                    "may contain a spreadsheet's date serials, and is read as numbers. Format it as dates."
                )
        elif all(map(TEXT_FORMULA.fullmatch, shapes)):
            self.converter = TextFormulaConverter()
        else:
            self._warn_about_text(shapes, iter_arrays)
        if self.converter:
            self.null_marker_count = sum(self._shapes[shape] for shape in self._null_shapes if is_null_marker(shape))
            self.blank_count = sum(self._shapes[shape] for shape in self._null_shapes if shape.isspace())

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Return `array` in the inferred type. `TypedTable.iter_batches` describes `exact_decimals`."""
        return self.converter.convert(self._clean_array(array), exact_decimals) if self.converter else array

    def _clean_array(self, array: pa.Array) -> pa.Array:
        """Replace empty strings and null markers with null, and trim the other values."""
        if self._has_empty_strings:
            array = text_arrays.replace_empty_with_null(array)
        if self._null_shapes:
            is_null = pc.is_in(array, value_set=from_texts(self._null_shapes))
            array = pc.if_else(is_null, pa.nulls(len(array), pa.string()), array)
        return pc.utf8_trim_whitespace(array) if self._needs_trim else array

    def _can_convert(self, converter: Converter, iter_arrays: ArrayReader) -> bool:
        try:
            for array in iter_arrays():
                converter.convert(self._clean_array(array))
        except pa.ArrowInvalid:
            return False
        return True

    def _infer_number_type(
        self, shapes: Counter[str], iter_arrays: ArrayReader, is_declared: bool, options: Options
    ) -> None:
        separators = [
            separator
            for separator in ("." if is_declared else ".,")
            if all(numbers.match_number(shape, separator) or numbers.is_infinity(shape) for shape in shapes)
        ]
        if not separators:
            self.warnings.append("stays text: it mixes decimal points and decimal commas. Make them agree in the file.")
        elif len(separators) > 1 and not options.decimal and re.search("[.,]", "".join(shapes)):
            self.warnings.append(
                "stays text: the separator before its last three digits could group thousands or start decimals."
                " Name the decimal separator with --decimal , or --decimal ."
            )
        elif is_declared or not self._should_keep_codes(shapes, iter_arrays, options):
            separator = options.decimal if options.decimal in separators else separators[0]
            converter = numbers.make_converter(shapes, str(separator), is_declared)
            if not converter:
                return
            column = losses.NumberColumn(
                [match for shape in shapes if (match := numbers.match_number(shape, str(separator)))],
                lambda: map(self._clean_array, iter_arrays()),
                converter,
            )
            if cause := losses.find_loss(column, is_declared, options.accounting_signs):
                self.warnings.append(f"stays text: {cause}")
            else:
                self.converter = converter

    def _should_keep_codes(self, shapes: Counter[str], iter_arrays: ArrayReader, options: Options) -> bool:
        if codes.has_colliding_codes(shapes, map(self._clean_array, iter_arrays())):
            reason = "it may be codes, and some that differ only in trailing zeros are the same number"
            separator = "," if "," in "".join(shapes) else "."
        elif codes.is_ip_address_column(shapes, map(self._clean_array, iter_arrays())):
            reason, separator = "it may be IP addresses, whose points do not group thousands", ","
        else:
            return False
        if options.decimal == separator:
            # The option may be intended for another column.
            self.warnings.append(f"is read as numbers, but {reason}. To keep them as written, use --text.")
            return False
        self.warnings.append(f"stays text: {reason}. If they are numbers, use --decimal {separator}")
        return True

    def _infer_date_type(self, shapes: Collection[str], iter_arrays: ArrayReader, options: Options) -> None:
        converters, has_short_year = dates.list_converters(shapes, options.date_order)
        valid_converters = [converter for converter in converters if self._can_convert(converter, iter_arrays)]
        if not converters:
            self.warnings.append("stays text: some of its times have a time zone and some have none.")
        elif not valid_converters:
            self.warnings.append("stays text: it looks like dates, but no single order makes them all valid.")
        elif valid_converters[0].order == options.date_order:
            self.converter = valid_converters[0]
        elif has_short_year:
            self.warnings.append(
                "stays text: it may be dates with two-digit years. If so, use --date-order dmy, mdy or ymd."
            )
        elif all(
            valid_converters[0].convert(array).equals(other.convert(array))
            for other in valid_converters[1:]
            for array in map(self._clean_array, iter_arrays())
        ):
            self.converter = valid_converters[0]
        else:
            self.warnings.append(
                "stays text: its dates could be day first or month first. Use --date-order dmy or mdy."
            )

    def _warn_about_text(self, shapes: Counter[str], iter_arrays: ArrayReader) -> None:
        """Warn if a column of mostly numbers or dates stays text, unless it has codes with leading zeros."""
        counts: Counter[str | None] = Counter()
        for shape, count in shapes.items():
            counts[classify_shape(shape) or ("code" if shape.isascii() and shape.isdigit() else None)] += count
        kind = max(("number", "date"), key=counts.__getitem__)
        if counts["code"]:
            return
        if counts[kind] * 2 > shapes.total():
            other_shapes = from_texts([shape for shape in shapes if classify_shape(shape) != kind])
            self.warnings.append(
                f"stays text: {shapes.total() - counts[kind]:,} of its {shapes.total():,} values are not {kind}s,"
                f" the first in row {_find_first_row(iter_arrays, other_shapes):,} of the table. Correct them in the"
                " file or, if that row is a header, use --header-row or --data-row."
            )
        elif _has_single_unit(shapes):
            self.warnings.append("stays text: its numbers have a unit beside them. Move the unit to the header.")


def _has_single_unit(shapes: Counter[str]) -> bool:
    units = {unit for shape in shapes for unit in UNIT.findall(shape)}
    return len(units) == 1 and shapes.total() > 1 and all(numbers.is_number(UNIT.sub("", shape)) for shape in shapes)


def _is_word(shape: str) -> bool:
    """Return whether `shape` can only be text: not a number with a unit, nor a date with a month's name."""
    if not re.search("[09]", shape):
        return bool(shape.strip()) and not is_null_marker(shape) and not classify_shape(shape.strip())
    return len(shape) > 40


def _find_first_row(iter_arrays: ArrayReader, shapes: pa.Array) -> int:
    offset = 0
    for array in iter_arrays():
        indices = pc.indices_nonzero(pc.is_in(pc.utf8_trim_whitespace(to_shapes(array)), value_set=shapes))
        if len(indices):
            return offset + indices[0].as_py() + 1
        offset += len(array)
    return offset

"""Recognizes numbers in local notations by their shapes (see `shapes`), and converts them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

GROUP_SEPARATORS = " \u00a0\u202f\u2009'\u2019"
MINUS_SIGNS = "\u2212\u2013"
# A longer run of digits is a code. A double represents this many digits exactly.
MAX_INTEGER_DIGITS = 15
MAX_EXACT_SCALE = 9
MIN_PHONE_NUMBER_DIGITS = 8


def _compile_pattern(decimal_separator: str) -> re.Pattern[str]:
    group_separators = GROUP_SEPARATORS + ("," if decimal_separator == "." else ".")
    return re.compile(
        rf"(?P<sign>[-+{MINUS_SIGNS}] ?|\()?"
        rf"(?P<integer>0|9+|9{{1,3}}(?P<group>[{group_separators}])[09]99(?:(?P=group)[09]99)*|(?=[{decimal_separator}][09]))"
        rf"(?:[{decimal_separator}](?P<fraction>[09]9*))?(?P<exponent>[eE][-+]?[09]9{{0,2}})?(?P<after>[-)])?"
    )


PATTERNS = {decimal_separator: _compile_pattern(decimal_separator) for decimal_separator in ".,"}


def match_number(shape: str, decimal_separator: str) -> re.Match[str] | None:
    """Match `shape` as a number with `decimal_separator`."""
    match = PATTERNS[decimal_separator].fullmatch(shape)
    if match and (match["sign"] == "(") == (match["after"] == ")") and not (match["sign"] and match["after"] == "-"):
        return match
    return None


def is_number(shape: str) -> bool:
    """Return whether `shape` is a number with either decimal separator."""
    return any(match_number(shape, decimal_separator) for decimal_separator in PATTERNS)


def is_infinity(shape: str) -> bool:
    """Return whether `shape` is an infinity as Python, R, Java or PostgreSQL write it."""
    return bool(re.fullmatch("(?i)[-+]?inf(inity)?", shape, re.ASCII))


class NumberConverter(NamedTuple):
    """Converts the text of a numeric column."""

    sql_type: str
    arrow_type: pa.DataType
    # Applied in order, they produce the syntax of Arrow's cast.
    replacements: list[tuple[str, str]]
    # Whether a negative number is written as `(4)` or `4-`.
    has_accounting_signs: bool
    # Set for a decimal whose `arrow_type` is a double.
    exact_type: pa.DataType | None = None

    def normalize_array(self, array: pa.Array) -> pa.Array:
        """Return the text of `array` with a decimal point, a leading minus sign, and no thousands separators."""
        for old, new in self.replacements:
            array = pc.replace_substring(array, old, new)
        if self.has_accounting_signs:
            array = pc.replace_substring_regex(array, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
        return array

    def convert(self, array: pa.Array, exact_decimals: bool = False) -> pa.Array:
        """Return `array` as numbers. `losses.find_loss` checks their range."""
        return self.normalize_array(array).cast(
            self.exact_type if exact_decimals and self.exact_type else self.arrow_type
        )


def make_converter(shapes: Collection[str], decimal_separator: str, is_declared: bool) -> NumberConverter | None:
    """Return a converter if every shape is a number with `decimal_separator` and the column is not one of codes."""
    matches = [number for shape in shapes if (number := match_number(shape, decimal_separator))]
    infinity_count = sum(map(is_infinity, shapes))
    if len(matches) + infinity_count < len(shapes):
        return None
    integer_digits = max(len(re.sub(r"\D", "", number["integer"])) for number in matches)
    scale = max(len(number["fraction"] or "") for number in matches)
    exponents = [number["exponent"] for number in matches if number["exponent"]]
    if not is_declared and not scale and _is_code_column(matches, integer_digits, exponents):
        return None
    exact_type = None
    if exponents or infinity_count or (scale > MAX_EXACT_SCALE and all(can_fit_double(number) for number in matches)):
        types = "double precision", pa.float64()
    elif not scale and integer_digits <= 18:
        types = "bigint", pa.int64()
    elif integer_digits + scale <= MAX_INTEGER_DIGITS:
        # A double loads faster, and with so few digits the database rounds it to the original decimal.
        types, exact_type = (f"decimal(18,{scale})", pa.float64()), pa.decimal128(18, scale)
    elif integer_digits + scale <= 38:
        types = f"decimal(38,{scale})", pa.decimal128(38, scale)
    else:
        return None
    characters = set("".join(shapes))
    substitutions = dict.fromkeys(
        GROUP_SEPARATORS + "+" + ("," if decimal_separator == "." else "."), ""
    ) | dict.fromkeys(MINUS_SIGNS, "-")
    replacements = [
        (old, new)
        for old, new in (substitutions | {",": "." if decimal_separator == "," else ""}).items()
        if old in characters
    ]
    # Remove the points that group thousands before a decimal comma becomes a point.
    replacements.sort(key=lambda replacement: replacement[1] == ".")
    return NumberConverter(*types, replacements, any(number["after"] for number in matches), exact_type)


def can_fit_double(number: re.Match[str]) -> bool:
    """Return whether a double can print as `number`: up to 17 digits, after at most four leading zeros."""
    return len(number["integer"]) + len(number["fraction"] or "") <= (21 if number["integer"] == "0" else 17)


def _is_code_column(matches: list[re.Match[str]], digit_count: int, exponents: list[str]) -> bool:
    """Detect long ids, phone numbers such as +4722334455, and codes such as 1E5."""
    return (
        digit_count > MAX_INTEGER_DIGITS
        or any(number["sign"] == "+" and len(number["integer"]) >= MIN_PHONE_NUMBER_DIGITS for number in matches)
        or any(exponent[1] not in "+-" for exponent in exponents)
    )

"""Converts the stored number of a cell to typed text, according to the cell's Excel number format."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from wholesum.common.cells import CodeText, DateText, NumberText

EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
# The built-in date and time formats by id, reduced to a code of the same kind.
BUILT_IN_FORMATS = dict.fromkeys((*range(14, 18), 22, *range(27, 32), *range(34, 37), *range(50, 59)), "y")
BUILT_IN_FORMATS |= dict.fromkeys((*range(18, 22), 32, 33, 45, 47), "h") | {46: "[h]"}
# A digit placeholder, an escaped character, quoted text, or a character that is literal without an escape.
_MASK_TOKEN = re.compile(r'(0)|\\(.)|"([^"]*)"|([-+() :])')
_CONDITION = re.compile(r"\[(<=?|>=?)(\d+)\]")

Formatter = Callable[[str], str]


def format_number(text: str) -> str:
    """Return the shortest notation of the number `text`. An integer keeps all its digits."""
    if text.isdigit() or (text[0] == "-" and text[1:].isdigit()):
        return NumberText(text)
    number = float(text)
    return NumberText(int(number) if number.is_integer() and abs(number) < 1e16 else number)


def format_duration(seconds: float) -> str:
    """Return `seconds` as hours, minutes and seconds, to the millisecond."""
    minutes, remainder = divmod(round(abs(seconds), 3), 60)
    text = f"{'-' * (seconds < 0)}{int(minutes // 60):02d}:{int(minutes % 60):02d}:{remainder:06.3f}"
    return DateText(text.removesuffix(".000"))


def format_timestamp(timestamp: datetime) -> str:
    """Return `timestamp` in ISO 8601 notation, without the time if that is midnight."""
    return DateText(timestamp.isoformat(" ").removesuffix(" 00:00:00"))


def make_date_formatter(format_code: str, epoch: datetime) -> Formatter | None:
    """Return a function that formats a serial as a date, time or duration, or None for other format codes."""
    first_section = format_code.lower().partition(";")[0]
    letters = re.sub(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]|general|am/pm', "", first_section)
    has_day = bool(re.search("[dy]", letters)) or ("m" in letters and not re.search(r"[hs\[]", letters))
    if not has_day and not re.search(r"[hs\[]", letters):
        return None
    max_serial = (datetime.max - epoch).days + 1 - 1e-8

    def format_serial(text: str) -> str:
        days = float(text)
        if abs(days) < max_serial and ("[" in letters or (0 <= days < 1 and not has_day)):
            return format_duration(days * 86_400)
        if not 0 <= days < max_serial:
            return format_number(text)
        # The 1900 date system counts 29 February 1900, which does not exist.
        days += epoch == EPOCH_1900 and days < 60
        return format_timestamp(epoch + timedelta(milliseconds=round(days * 86_400_000)))

    return format_serial


def make_mask_formatter(format_code: str) -> Formatter | None:
    """Return a function that applies a zero mask such as 0000 or 000-00-0000, or None for other format codes."""
    sections = format_code.split(";")
    first_mask = _parse_mask(sections[0])
    if not first_mask:
        return None
    # As in [<=99999]00000;00000-0000, the second section applies where the condition is false.
    condition = _CONDITION.search(sections[0])
    second_mask = _parse_mask(sections[1]) if condition and sections[1:] else first_mask

    def apply_mask(text: str) -> str:
        digits = format_number(text)
        if not digits.isdigit():
            return digits
        mask = first_mask if not condition or _is_condition_true(condition, int(digits)) else second_mask
        if not mask:
            return CodeText(digits)
        # The first placeholder takes the digits that the mask has no placeholder for.
        padded = digits.zfill(len(mask) - 1)
        split_index = len(padded) - len(mask) + 2
        groups = ["", padded[:split_index], *padded[split_index:]]
        return CodeText("".join(group + literal for group, literal in zip(groups, mask, strict=True)))

    return apply_mask


def _is_condition_true(condition: re.Match[str], number: int) -> bool:
    operator, limit = condition[1], int(condition[2])
    return "=" in operator if number == limit else (number < limit) == operator.startswith("<")


def _parse_mask(section: str) -> list[str] | None:
    """Return the literal text before, between and after the placeholders, if `section` is a zero mask."""
    section = re.sub(r"\[[^]]*\]|[_*].", "", section)
    if _MASK_TOKEN.sub("", section):
        return None
    literals = [""]
    for placeholder, *texts in _MASK_TOKEN.findall(section):
        if placeholder:
            literals.append("")
        else:
            literals[-1] += "".join(texts)
    literals[0], literals[-1] = literals[0].lstrip(), literals[-1].rstrip()
    # One placeholder with text around it is a quantity with a unit.
    return literals if len(literals) > 2 else None

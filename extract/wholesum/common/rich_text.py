"""Joins the runs of a rich-text cell, so that a superscript never becomes a digit or a letter of its value."""

import re
from collections.abc import Iterable
from itertools import groupby

from wholesum.common.cells import FootnotedNumber, FootnotedText

_MARK = r"(?:\d{1,3}|[^\W\d]|[*†‡§#]+)"
_FOOTNOTE_MARKS = re.compile(rf"\s*[(\[]?{_MARK}[)\]/]?(?:[,;\s]+[(\[]?{_MARK}[)\]/]?)*[,\s]*")
# The base of a square or cubic unit, and the base of a power of ten.
_UNIT = re.compile(r"(?:(?<![^\W\d])(?:[kcdmµμNS]?m|ft|in|mi|yd|R|r|χ)|/s)$")
_POWER_OF_TEN = re.compile(r"(?:[x×*·(]\s?|[^\W\d]\s)10$")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(?:\d{1,2}|\d{4,}))?")
_SUPERSCRIPTS = str.maketrans("0123456789+-\u2212\u2013()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")


def join_runs(runs: Iterable[tuple[str, bool]]) -> str:
    """Join `runs`, each a text and whether it is superscript.

    A footnote mark after text is removed. Other superscript digits, as in m², 10⁻³ or the mark that starts a footnote,
    become Unicode superscripts.
    """
    groups = [("".join(text for text, _ in group), key) for key, group in groupby(runs, key=lambda run: run[1])]
    if len(groups) == 1:
        return groups[0][0]
    parts, has_marks = [""], False
    for index, (text, is_superscript) in enumerate(groups):
        following = groups[index + 1][0] if index + 1 < len(groups) else ""
        if is_superscript and _is_footnote_mark(text, parts[-1][-20:], following):
            has_marks = True
            parts[-1] = parts[-1].rstrip(" ") + " " * following[:1].isalnum()
        else:
            parts.append(text.translate(_SUPERSCRIPTS) if is_superscript else text)
    joined = "".join(parts)
    if not has_marks:
        return joined
    return FootnotedNumber(joined.strip()) if _PLAIN_NUMBER.fullmatch(joined.strip()) else FootnotedText(joined)


def _is_footnote_mark(text: str, preceding: str, following: str) -> bool:
    if not preceding.strip() or not _FOOTNOTE_MARKS.fullmatch(text):
        return False
    if following[:1].isalnum() and not text[-1].isspace():
        return False
    return not ((text.strip() in ("2", "3") and _UNIT.search(preceding)) or _POWER_OF_TEN.search(preceding))

"""Separates the editors' additions from the legal text: notes, the markers that point to them, and (( ))."""

import re

from wholesum.law.parse.model import count_characters

# AGGIORNAMENTO, which the editors sometimes mistype.
_NOTE_START = re.compile(r"(AGGIOR[A-Z]+)\s*\(\s*(\d+\w*)\s*\)")
_MARKER = re.compile(r"\((\( ?)?(\d{1,4}[a-z]?)(?(1) ?\))\)")
# After these words, ((5)) is a number that was amended, even in an article that has a note (5).
_TAKES_NUMBER = re.compile(
    r"\b(?:comm[ai]|articol[oi]|artt?\.|n\.|numer[oi]|euro|lire|anni|mesi|giorni|[ae]|d[ai]|[ad]e?l|il)\s*\Z", re.I
)
_SENTENCE_END = re.compile(r"(?:[^\W\d]{3}|\d|\))\W?[.;][\s)]*(?:\(+\d+\w?\)+\s*)*\Z")
_LINE_END = re.compile(r" *(?:$|\(+\d)", re.M)
_OMISSION = re.compile(r"\(\(\s*(?:\.\s*){3,}\)\)")
_BRACKET = re.compile(r"[()]")


def split_notes(text: str) -> tuple[str, list[tuple[str, str]], int]:
    """Return the text before the first note, each note's label and text, and the letter count of the captions."""
    starts = [m for m in _NOTE_START.finditer(text) if _is_line_start(text, m.start())]
    if not starts:
        return text, [], 0
    ends = [m.start() for m in starts[1:]] + [len(text)]
    notes = [(m[2], _strip_separator(text[m.end() : end])) for m, end in zip(starts, ends, strict=True)]
    return _strip_separator(text[: starts[0].start()]), notes, sum(len(m[1]) for m in starts)


def _is_line_start(text: str, offset: int) -> bool:
    return text[max(offset - 40, 0) : offset].rstrip(" ")[-1:] in "\n-"


def _strip_separator(text: str) -> str:
    return text.rstrip().rstrip("-")


def remove_markers(text: str, note_labels: set[str]) -> tuple[str, int]:
    """Return `text` without editorial markers, and the number of letters and digits removed."""
    removed_count = 0

    def replace_marker(marker: re.Match[str]) -> str:
        nonlocal removed_count
        prefix = text[max(marker.start() - 60, 0) : marker.start()]
        if marker[2] in note_labels:
            if marker[1] and _TAKES_NUMBER.search(prefix):
                return marker[0]
            removed_count += count_characters(marker[2])
            return ""
        # Its note is elsewhere, or it is a footnote of the law itself: keep it, with single brackets.
        is_note_reference = marker[1] and _LINE_END.match(text, marker.end()) and _SENTENCE_END.search(prefix)
        return f"({marker[2]})" if is_note_reference else marker[0]

    if not note_labels and "((" not in text:
        return text, 0
    return _remove_double_brackets(_OMISSION.sub("", _MARKER.sub(replace_marker, text))), removed_count


def _remove_double_brackets(text: str) -> str:
    """Remove each `((` and the `))` that closes it. `(lettera a))` is legal text."""
    first, *marked = text.split("((")
    parts = [first]
    for part in marked:
        depth = 0
        for bracket in _BRACKET.finditer(part):
            offset = bracket.start()
            if depth == 0 and part.startswith("))", offset):
                part = part[:offset] + part[offset + 2 :]
                break
            depth = depth + 1 if bracket[0] == "(" else max(depth - 1, 0)
        else:
            part = part.replace("))", "", 1)
        parts.append(part)
    return "".join(parts)

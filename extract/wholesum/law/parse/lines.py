"""Splits the text of a node into lines, and classifies each as a comma, an item, a row or plain text.

Markup does not identify commi reliably: amended ones lose theirs, and old acts never had any. So adapters return
plain lines, prefixed with one of three control characters where the markup does give a role.
"""

import re

from wholesum.law.identifiers import SUFFIX, normalize_number
from wholesum.law.parse.model import count_characters

# A line that starts with one of these is a numbered comma, an item of a list, or a row. CELL also separates cells.
COMMA, ITEM, CELL = "\x01", "\x02", "\x03"

_NUMBER = re.compile(rf"(\d{{1,4}}{SUFFIX})(?:(\.)(?!\d)|[)°])|([a-z]{{1,3}}{SUFFIX})\)")
_BEFORE_NUMBER = ("comma", "articolo", "lettera", " e")
_DUPLICATE_NUMBER = re.compile(rf"\n([{COMMA}{ITEM}](\S+)) +\2(?=\s)")
_BRACKET_BEFORE_ITEM = re.compile(rf"\n *\((?=\s*{ITEM})")
_FRAGMENT = re.compile(r"[.;,]|(?:\(\d{1,3}[a-z]?\) ?)+")


def remove_duplicate_numbers(text: str) -> tuple[str, int]:
    """Remove numbers that are in the markup and again in the text. Also return the count of characters removed."""
    removed = []

    def replace_duplicate(match: re.Match[str]) -> str:
        # After "di cui al comma", the first number is the end of that sentence.
        if text[max(match.start() - 300, 0) : match.start()].rstrip().endswith(_BEFORE_NUMBER):
            return f"\0{match[2]}\n{match[1]}"
        removed.append(match[2])
        return f"\n{match[1]}"

    result, count = _DUPLICATE_NUMBER.subn(replace_duplicate, text)
    if not count:
        return text, 0
    result = " ".join(part.rstrip() for part in result.split("\0"))
    # The markup of these files splits "(a)" after the opening bracket.
    return _BRACKET_BEFORE_ITEM.sub("\n", result), count_characters("".join(removed))


def split_lines(text: str) -> list[str]:
    """Return one line for each paragraph of `text`. Lines that were wrapped in mid-sentence are joined."""
    parts: list[str] = []
    is_open = False
    for line in map(str.strip, text.split("\n")):
        if not line or line == "))":
            is_open = False
            continue
        if "  " in line or "\xa0" in line or "\t" in line or "\r" in line:
            line = " ".join(line.split())
        first = line[0]
        if first == CELL:
            line = line.replace(" " + CELL, CELL).replace(CELL + " ", CELL)
        is_fragment = first in ".;,(" and _FRAGMENT.fullmatch(line)
        if is_fragment or is_open and first > CELL and not _is_paragraph_start(line, parts[-1]):
            parts += "" if first in ".;," else " ", line
        else:
            parts += "\n", line
        is_open = line[-1] not in ".:;|+" and first != CELL
    return _split_without_orphan_brackets("".join(parts[1:])) if parts else []


def _is_paragraph_start(line: str, previous_line: str) -> bool:
    # "... di cui al comma" and then "3. Il ..." is one sentence that ends with a number.
    return line[0] in "|+" or bool(_NUMBER.match(line)) and not previous_line.endswith(_BEFORE_NUMBER)


def _split_without_orphan_brackets(text: str) -> list[str]:
    """The editors sometimes delete a `((` and leave its `))`."""
    lines = text.split("\n")
    return [line.replace("))", "").strip(" ") or line if "))" in line and "(" not in line else line for line in lines]


def classify_lines(lines: list[str], is_article: bool) -> list[dict[str, str]]:
    """Return the block of each line: its kind, and the comma that contains it."""
    blocks: list[dict[str, str]] = []
    comma, highest_rank, quote_depth = None, 0, 0
    for line in lines:
        prefix = line[0]
        match = _NUMBER.match(line, 1 if prefix <= ITEM else 0)
        block = {"kind": "row" if prefix == CELL else "text"}
        # Numbers inside quotation marks belong to the act that is being amended.
        if match and (prefix <= ITEM or quote_depth <= 0):
            number = normalize_number(match[1] or match[3])
            rank = int(number.partition("-")[0].partition(".")[0]) if match[2] else 0
            if match[2] and (prefix == COMMA or prefix != ITEM and rank >= highest_rank and number != comma):
                block["kind"], comma, highest_rank, quote_depth = "comma", number, rank, 0
            else:
                block = {"kind": "item", "item": number}
        elif prefix == ITEM or prefix == "-":
            block["kind"] = "item"
        if comma:
            block["comma"] = comma
        blocks.append(block)
        if "«" in line or "»" in line or '"' in line:
            quote_depth = max(quote_depth + line.count("«") - line.count("»"), 0) ^ (line.count('"') & 1)
    if is_article and comma is None:
        _assign_comma_numbers(lines, blocks)
    return blocks


def _assign_comma_numbers(lines: list[str], blocks: list[dict[str, str]]) -> None:
    """Number the commi by position. That is how unnumbered ones are cited: "secondo comma"."""
    count, previous_end = 0, "."
    for line, block in zip(lines, blocks, strict=True):
        if block["kind"] == "text" and (not count or previous_end not in ":;" and not line[0].islower()):
            block["kind"], count = "comma", count + 1
        if count:
            block["comma"] = str(count)
        previous_end = line[-1]

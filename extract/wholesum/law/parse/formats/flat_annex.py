"""Finds the articles of an annex that is a flat run of paragraphs, as in the old codes."""

import re

from wholesum.law.identifiers import SUFFIX

# "Art. 61-bis." alone, or before a title: "Art. 29 Title", "Art. 30-ter (Title)", "Art. 31. - Title".
_ARTICLE_LINE = re.compile(
    rf"^[ (]*(?i:Art\.\s*((\d{{1,9}}){SUFFIX}))\.?(?:[ )]*|[ )]+(?:[-–] *)?(?P<title>\(*[A-ZÀ-Ù][^\n]*))$", re.M
)
# What follows the number in a citation: "Art. 97 Cost.", "Art. 5 D.Lgs. 82/2005", "Art. 3 Legge 7 agosto 1990".
_CITED_ACT = re.compile(r"(?:Cost|Cod|[A-Z]{1,4})\.|(?:Legge|Decreto|DPR|TU) (?:n\.|\d)|Codice (?:civile|penale)")
# A title is short, and is neither a sentence nor an editorial insertion in double brackets.
_PLAIN_TITLE = re.compile(r"[^()]{2,249}[^().:;,]")


def find_article_starts(text: str) -> list[re.Match[str]]:
    """Return the lines of `text` that start an article. Group 1 is its number.

    A line that continues after the number may be a citation, so it must also fit the numbering around it.
    """
    lines = [line for line in _ARTICLE_LINE.finditer(text) if not _CITED_ACT.match(line["title"] or "")]
    starts: list[re.Match[str]] = []
    for index, line in enumerate(lines):
        number, previous = int(line[2]), int(starts[-1][2]) if starts else 0
        following = int(lines[index + 1][2]) if index + 1 < len(lines) else None
        is_next = number in (1, previous + 1) or (number == previous and line[1] != starts[-1][1] if starts else False)
        is_after_gap = number > previous and (following is None or not previous < following <= number)
        if not line["title"] or is_next or is_after_gap:
            starts.append(line)
    return starts


def format_article(start: re.Match[str], end: int) -> str:
    """The text from `start` to the offset `end`, with a title in the brackets that mark it as the heading."""
    text, title = start.string, (start["title"] or "").strip()
    if not title:
        return text[start.start() : end]
    body = text[start.end() : end]
    if body.strip() and _PLAIN_TITLE.fullmatch(title):
        title = f"({title})"
    return f"{text[start.start() : start.start('title')].rstrip(' -–')}\n{title}{body}"

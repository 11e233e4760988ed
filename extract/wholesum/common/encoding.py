"""Decodes input files, and escapes text for spreadsheets."""

from typing import Any

from wholesum.common.errors import WholesumError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def decode_text(content: bytes, name: str) -> str:
    """Decode `content` in one of `ENCODINGS`. `name` identifies it in the NOT-TEXT error."""
    return str(_find_best_match(content, name, "Save it as UTF-8."))


def detect_encoding(sample: bytes, name: str) -> str:
    """Return the encoding of `sample`, the start of a file that is too large to decode at once."""
    return _find_best_match(sample, name, "Name its encoding with --encoding, or save it as UTF-8.").encoding


def _find_best_match(content: bytes, name: str, hint: str) -> Any:
    from charset_normalizer import from_bytes

    # With chunk_size=0 the library applies no heuristics, so valid UTF-8 is always detected as UTF-8.
    best = from_bytes(content, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise WholesumError("NOT-TEXT", f"{name} is not UTF-8, UTF-16 or Windows-1252 text.", hint)
    return best


def escape_formula(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value

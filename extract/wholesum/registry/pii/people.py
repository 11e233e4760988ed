"""Recognizes people's names from a sample of a column's values: as entire values, and inside sentences."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

# For RE2, on bytes: the characters of a name with an optional note in parentheses, or at least four words.
CANDIDATE = r"^[a-z\x80-\xff ,.'-]{3,80}(?:\([^()]*\))?$|(?:[a-z\x80-\xff][,.:;!?]?\s+[a-z\x80-\xff][^\s]*.*?){3}"
_SAMPLE_SIZE = 256
_MAX_SAMPLED_BYTES = 1000
_MIN_NAMESAKE_COUNT = 20
# Faker's locales that have names in the Latin script. Its generic `en` has too many ordinary words.
_LOCALES = (
    "az_AZ cs_CZ da_DK de_AT de_CH de_DE en_GB en_IE en_IN en_NZ en_US es_ES es_MX et_EE fi_FI fr_BE fr_FR hr_HR hu_HU"
    " id_ID it_IT lt_LT lv_LV nl_BE nl_NL no_NO pl_PL pt_BR pt_PT ro_RO sl_SI sv_SE tr_TR"
).split()
_PARTICLES = frozenset("van von der den de di da del della dal dos du la le el al bin ibn af ten ter jr sr".split())
_TITLES = frozenset("mr mrs ms miss dr prof herr fru sig sigra signor signora dott avv".split())
# A name beside one of these words is that of a place, an organisation or a day.
_NON_PERSON_WORDS = frozenset(
    "san sant santa santo saint st sankt via viale piazza corso largo vicolo villa monte castel borgo porto torre"
    " street road avenue lane drive square park lake river mount fort port city county island islands beach bay valley"
    " springs falls heights hills bridge north south east west new upper lower nord sor ost vest nordre sondre ovre"
    " nedre gate gata vei veg plass kommune kirke skole barnehage sykehus senter school college university academy"
    " hospital church museum library station airport hotel center centre hall stadium scuola istituto liceo ospedale"
    " teatro chiesa inc ltd llc plc gmbh as asa ab spa srl co corp company group bank foundation day the and og".split()
)
# Given names that are more often ordinary words, months or places.
_ORDINARY_WORDS = frozenset(
    "per mark will may april june august jan mar can bill max grant page rose art guy an in on do so my to no me he we"
    " are even odd dag sun sky ray pat price gross net total long short red blue green white black brown gold silver"
    " king prince royal major autumn summer winter spring storm deep real alta roma italia america india china".split()
)
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_NAME_CHARACTERS = re.compile(r"(?:[^\W\d_]|[ ,.'’-]){3,80}")
# As in "Kari Hansen (mor)".
_TRAILING_NOTE = re.compile(r" *\([^()]*\)$")
_CAPITALISED_PAIR = re.compile(r"\b[A-ZÀ-ÞĀ-ž][\w'’-]{1,40}\.? [A-ZÀ-ÞĀ-ž]")
_LIGATURES = str.maketrans({"ø": "o", "æ": "ae", "ß": "ss", "ł": "l", "ı": "i", "ð": "d", "đ": "d"})


class NameLists(NamedTuple):
    """Names in the form that `_normalize_word` returns."""

    given_names: frozenset[str]
    surnames: frozenset[str]


@lru_cache(maxsize=65536)
def _normalize_word(word: str) -> str:
    """Return the part of `word` before any hyphen, in lower case and without accents."""
    word = word.partition("-")[0].lower()
    if word.isascii():
        return word
    return unicodedata.normalize("NFKD", word.translate(_LIGATURES)).encode("ascii", "ignore").decode()


@cache
def _load_name_lists() -> NameLists:
    providers = [import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES]

    def collect_names(attribute: str) -> frozenset[str]:
        names = {name for provider in providers for name in getattr(provider, attribute)}
        return frozenset(word for word in map(_normalize_word.__wrapped__, names) if len(word) > 2) - _ORDINARY_WORDS

    return NameLists(collect_names("first_names") - _NON_PERSON_WORDS - _PARTICLES, collect_names("last_names"))


def _is_full_name(words: list[str]) -> bool:
    """Return whether `words` are a given name and a surname, in either order, with any titles and initials."""
    keys = [_normalize_word(word) for word in words]
    if not _NON_PERSON_WORDS.isdisjoint(keys) or len(words) > 6:
        return False
    parts = [(word, key) for word, key in zip(words, keys, strict=True) if key not in _PARTICLES and key not in _TITLES]
    names = [key for word, key in parts if len(word) > 1]
    if not names or len(names) > 4:
        return False
    given_names, surnames = _load_name_lists()
    is_capitalised = all(word[0].isupper() for word, _ in parts)
    if keys[0] in _TITLES:
        return is_capitalised
    if len(names) == 1:
        # K. Hansen, or Kari H.
        return is_capitalised and len(parts) > 1 and (names[0] in surnames or names[0] in given_names)
    if is_capitalised:
        return not given_names.isdisjoint(names)
    return names[0] in given_names and names[-1] in surnames or names[0] in surnames and names[-1] in given_names


def _has_name_mention(text: str) -> bool:
    """Return whether `text` has a title or a given name, followed by a capitalised word."""
    if not _CAPITALISED_PAIR.search(text):
        return False
    given_names, surnames = _load_name_lists()
    matches = list(_WORD.finditer(text))
    keys = ["", *(_normalize_word(match[0]) for match in matches), ""]
    for index, (first, second) in enumerate(zip(matches, matches[1:], strict=False), start=1):
        if not (first[0][0].isupper() and second[0][0].isupper()):
            continue
        previous_key, key, next_key, last_key = keys[index - 1 : index + 3]
        gap = text[first.end() : second.start()]
        if key in _TITLES and gap in (" ", ". "):
            return True
        # In upper case, every word is capitalised.
        is_surname = next_key in surnames or not first[0].isupper()
        is_non_person = not _NON_PERSON_WORDS.isdisjoint({previous_key, next_key, last_key} - {"and", "og", "as"})
        if key in given_names and gap == " " and is_surname and not is_non_person:
            return True
    return False


class NameSample:
    """Of a column's distinct values that match `CANDIDATE`, those with the lowest hashes."""

    def __init__(self) -> None:
        self.values: set[bytes] = set()
        # The number of rows that the sampled candidates stand for.
        self.row_count = 0.0

    def add(self, values: Iterable[bytes], row_count: float) -> None:
        """Add `values`, which were sampled from `row_count` candidates."""
        self.values.update(value[:_MAX_SAMPLED_BYTES] for value in values)
        self.row_count += row_count
        if len(self.values) > 4 * _SAMPLE_SIZE:
            self.values = set(self._select_values())

    def _select_values(self) -> list[bytes]:
        return sorted(self.values, key=lambda value: (zlib.crc32(value), value))[:_SAMPLE_SIZE]

    def estimate_name_count(self, has_person_header: bool, has_namesake_header: bool) -> int:
        """Return about how many rows hold a name, or 0 if the column is not one of people or about people.

        With `has_person_header`, such as `Employee`, one full name is enough. With `has_namesake_header`, such as
        `school`, it takes `_MIN_NAMESAKE_COUNT`.
        """
        if len(self.values) < (1 if has_person_header else 2):
            return 0
        texts = [value.decode(errors="replace").strip() for value in self._select_values()]
        without_notes = (_TRAILING_NOTE.sub("", text) for text in texts)
        short_values = [_WORD.findall(text) for text in without_notes if _NAME_CHARACTERS.fullmatch(text)]
        count = max(
            _count_full_names([words for words in short_values if len(words) > 1], len(texts), has_person_header),
            _count_single_names([_normalize_word(words[0]) for words in short_values if len(words) == 1], len(texts)),
            _count_mentions(list(filter(_is_sentence, texts))),
        )
        if has_namesake_header and count < _MIN_NAMESAKE_COUNT:
            return 0
        return count and max(1, round(self.row_count * count / len(texts)))


def _count_full_names(values: list[list[str]], sample_size: int, has_person_header: bool) -> int:
    count = sum(map(_is_full_name, values))
    if has_person_header:
        return count * (count * 5 >= sample_size)
    return count * (count >= 2 and count * 2 >= sample_size)


def _count_single_names(keys: list[str], sample_size: int) -> int:
    """One word is weak evidence, since places and products share their names with people."""
    if len(keys) < 8:
        return 0
    count = max(sum(key in names for key in keys) for names in _load_name_lists())
    return count * (count >= 8 and count * 5 >= sample_size * 3)


def _is_sentence(text: str) -> bool:
    """A title or a company's name, in which nearly every word is capitalised, is not a sentence."""
    words = text.split()
    return len(words) > 6 or len(words) > 3 and sum(word[0].islower() for word in words) >= 2


def _count_mentions(sentences: list[str]) -> int:
    count = sum(map(_has_name_mention, sentences)) if len(sentences) >= 3 else 0
    return count * (count >= 3 and count * 12 >= len(sentences))

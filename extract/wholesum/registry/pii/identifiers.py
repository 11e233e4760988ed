"""The pattern of each kind of identifier, and the check that confirms a match.

Each pattern serves both RE2 (on bytes, as the prefilter) and `re` (on the candidates), so it has no look-around.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from wholesum.registry.pii.normalization import normalize_text

EMAIL = r"[\w.%+\x80-\xff-]@(?:[a-z0-9\x80-\xff-]{1,63}\.)+[a-z]{2,}\b"
NOT_EMAIL = r"@\d(?:\.\d+)?x\.(?:png|jpe?g|gif|webp|svg|avif)\b|\bgit@"
DIGIT_RUN = r"\d{10,19}"
# The first two digits that issuers use, for each length of card number.
CARD_PREFIXES = {
    13: [*range(40, 50)],
    14: [30, 36, 38],
    15: [34, 37],
    16: [*range(22, 28), 35, *range(40, 56), 60, 62, 64, 65, 67],
    19: [*range(40, 50), 62],
}
# The first two digits after 00 of European phone numbers that have no separator, for each length.
PHONE_PREFIXES = {12: [45, 47], 13: [31, 32, 33, 34, 39, 41, 46, 48], 14: [35, 39, 43, 44, 49], 15: [43, 49]}
_PHONE_REGIONS = ("NO", "IT", "GB", "US")


class Hit(NamedTuple):
    """One match. If `form` is None it counts alone; else only if enough matches of that form in the column pass."""

    kind: str
    passed: bool
    form: str | None = None


def _extract_digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _is_valid(module: str, number: str, **options: bool) -> bool:
    return _load_validator(module)(number, **options)


@cache
def _load_validator(module: str) -> Callable[..., bool]:
    return import_module(f"stdnum.{module}").is_valid


def _check_digit_run(text: str) -> Hit:
    form = str(len(text))
    if len(text) <= 11:
        # Those born on days 1 to 9 lose a zero in a numeric column.
        return Hit("fodselsnummer", _is_valid("no.fodselsnummer", text.zfill(11)), form)
    if text.startswith("00"):
        has_prefix = int(text[2:4]) in PHONE_PREFIXES.get(len(text), ())
        return Hit("phone", has_prefix and _is_phone(f"+{text[2:]}", (None,)), form)
    return Hit("card", int(text[:2]) in CARD_PREFIXES.get(len(text), ()) and _is_valid("luhn", text), form)


def _check_grouped_digits(text: str) -> Hit:
    return _check_digit_run(_extract_digits(text))._replace(form="grouped")


def _check_labelled_card(text: str) -> Hit:
    return Hit("card", _is_valid("luhn", _extract_digits(text)))


def _check_labelled_fodselsnummer(text: str) -> Hit:
    return Hit("fodselsnummer", _is_valid("no.fodselsnummer", _extract_digits(text).zfill(11)))


def _check_labelled_account(text: str) -> Hit:
    return Hit("bank_account", _is_valid("no.kontonr", _extract_digits(text)))


def _check_grouped_account(text: str) -> Hit:
    return _check_labelled_account(text)._replace(form="grouped")


def _check_ssn(text: str) -> Hit:
    return Hit("us_ssn", _is_valid("us.ssn", _extract_digits(text)))


def _check_codice_fiscale(text: str) -> Hit:
    return Hit("codice_fiscale", _is_valid("it.codicefiscale", text))


def _check_iban(text: str) -> Hit:
    groups = re.split(r"[ .-]", text)
    # Short words after an IBAN that is written in groups look like more groups.
    prefixes = ("".join(groups[:count]) for count in range(len(groups), 0, -1))
    passed = any(len(number) >= 15 and _is_valid("iban", number, check_country=False) for number in prefixes)
    return Hit("iban", passed, "hexadecimal" if re.fullmatch("[0-9a-f]+", text) else None)


def _is_host(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_multicast or text.startswith(("0.", "255.")) or text.endswith(".0.0"))


def _check_ipv4(text: str) -> Hit:
    first, *rest = text.split(".")
    if len(first) == 1 and all(int(part) < 32 for part in rest):
        return Hit("ip_address", False)  # a section or version number
    return Hit("ip_address", _is_host(text), "thousands" if all(len(part) == 3 for part in rest) else None)


def _check_labelled_ipv4(text: str) -> Hit:
    return Hit("ip_address", _is_host(text))


def _check_ipv6(text: str) -> Hit:
    return Hit("ip_address", max(map(len, text.split(":"))) > 2 and _is_host(text))


def _is_phone(text: str, regions: tuple[str | None, ...], possible_is_enough: bool = False) -> bool:
    import phonenumbers

    check = phonenumbers.is_possible_number if possible_is_enough else phonenumbers.is_valid_number
    for region in regions:
        try:
            if check(phonenumbers.parse(text, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False


def _check_international_phone(text: str) -> Hit:
    if re.fullmatch(r"\+\d+\.\d+", text):
        return Hit("phone", _is_phone(text, (None,)), "decimal")
    # What follows the number may be digits too.
    ends = [len(text), *(gap.start() for gap in re.finditer(" ", text) if gap.start() >= 9)]
    return Hit("phone", any(_is_phone(text[:end], (None,)) for end in ends))


def _check_double_zero_phone(text: str) -> Hit:
    """Zero-padded codes have this form too, so the column's other matches must pass as well."""
    return _check_international_phone(f"+{text[2:]}")._replace(form="double zero")


def _check_american_phone(text: str) -> Hit:
    return Hit("phone", _is_phone(text, ("US",)), "american")


def _check_labelled_phone(text: str) -> Hit:
    is_date = re.match(r"\d{4}-\d\d-\d\d\b|\d\d[.-]\d\d[.-](19|20)\d\d\b|(19|20)\d\d ?- ?(19|20)\d\d$", text)
    is_long_enough = len(_extract_digits(text)) >= 7
    return Hit("phone", is_long_enough and not is_date and _is_phone(text, _PHONE_REGIONS, possible_is_enough=True))


def _check_phone_before_label(text: str) -> Hit:
    """In `12 345 678 mobile users`, the number is a count."""
    number = re.sub(r"\D+$", "", text)
    is_count = re.fullmatch(r"\d{2,3}(?: \d{3})+ [a-z]+", text, re.IGNORECASE)
    return Hit("phone", not is_count and _check_labelled_phone(number).passed)


class Rule(NamedTuple):
    """A pattern, and the check that each of its matches gets."""

    pattern: str
    check: Callable[[str], Hit]
    # Words of which one must come shortly before the pattern.
    after: str = ""
    # What may stand between that word and the pattern.
    gap: str = r"\D{0,16}?"

    @property
    def lead(self) -> str:
        """The pattern of the label that must precede the identifier, if any."""
        return rf"(?:{self.after})\b{self.gap}" if self.after else ""


_CF_DIGIT = "[0-9lmnpqrstuv]"
# The string after a key: plain, in a wrapper such as {"$date": ...}, or as the value of a key/value pair.
_JSON_VALUE = r'"(?:: ?(?:\{ ?"[$a-z]+": ?)?|, ?"value": ?)"[^"]+'
_IPV4 = r"\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}"
_IBAN_COUNTRIES = (
    "a[ltz]|b[ghiry]|c[hryz]|d[jko]|e[gs]|f[ior]|g[beilrt]|h[ru]|i[elqst]|jo|k[wz]|l[bcituvy]"
    "|m[cdekrtu]|n[lo]|p[klst]|qa|r[osu]|s[acdeikmtv]|t[lnr]|ua|v[ag]|xk"
)
# These also start hexadecimal hashes, which are longer than their IBANs.
_HEXADECIMAL_COUNTRIES = "a[de]|b[ae]|de|ee"
_PHONE_WORDS = (
    "(?:tele)?phone|tel|tlf|telefon(?:o|nummer|nr)?|mob|mobil(?:e|nummer|nr)?|cell|cellulare|fax|sms|whatsapp"
    "|call (?:me|us|him|her)|ring (?:meg|oss)|chiama(?:mi|re)|recapito"
)
# As in "reach her on" or "a text to my new". These words are common, so the number must follow at once, in groups.
_PHONE_PHRASE = (
    "(?:call|dial|answer|reach|contact|text|message|ring|melding|svar|kontakt|messaggi|rispond|chiama)[a-z]{0,3}"
    "(?: (?:me|us|him|her|them|meg|oss))? (?:at|on|to|from|p.{1,2}|til|fra|al)(?: (?:my|our|his|her)(?: [a-z]+)?)?"
)
_GROUPED_PHONE = r"\d{2,5}(?:\)?[ -]\d{2,8}){1,4}"
_RULES = (
    Rule(
        rf"(?:{_IBAN_COUNTRIES})\d\d[a-z0-9]{{11,29}}|(?:{_HEXADECIMAL_COUNTRIES})\d{{10}}[a-z0-9]{{4,12}}", _check_iban
    ),
    Rule(
        rf"(?:{_IBAN_COUNTRIES}|{_HEXADECIMAL_COUNTRIES})\d\d(?:[ .-][a-z0-9]{{4}}){{2,7}}[ .-][a-z0-9]{{1,4}}",
        _check_iban,
    ),
    Rule(r"it ?\d\d ?[a-z] ?\d{5} ?\d{5} ?[a-z0-9]{12}|no\d\d ?\d{4}[ .]?\d\d[ .]?\d{5}", _check_iban),
    Rule(
        rf"[a-z]{{3}} ?[a-z]{{3}} ?{_CF_DIGIT}{{2}}[abcdehlmprst][0-7]{_CF_DIGIT} ?[a-z]{_CF_DIGIT}{{3}} ?[a-z]",
        _check_codice_fiscale,
    ),
    Rule(r"\d{6}[ /-]{1,3}\d{5}|\d\d[ .-]\d\d[ .-]\d\d[ -]\d{5}|\d{6} \d{3} \d\d", _check_grouped_digits),
    Rule(r"\d{4}[ -]\d{6}[ -]\d{4,5}|\d{4}(?:[ .-]{1,3}\d{4}){3}", _check_grouped_digits),
    Rule(r"\d{4}[ .]\d\d[ .]\d{5}", _check_grouped_account),
    Rule(r"\d{3}-\d\d-\d{4}", _check_ssn),
    Rule(_IPV4, _check_ipv4),
    Rule(r"(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[23f][0-9a-f]{3}(?::[0-9a-f]{1,4})*:(?::[0-9a-f]{1,4})+", _check_ipv6),
    Rule(r"\+[1-9](?:[ .()-]{0,2}\d){8,14}", _check_international_phone),
    Rule(r"00 ?[1-9]\d{0,5}[ ()-]{1,2}\d(?:[ .()-]{0,2}\d){6,12}", _check_double_zero_phone),
    Rule(r"(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}", _check_american_phone),
    Rule(r"\d(?:[ .()-]{0,2}\d){6,14}", _check_labelled_phone, _PHONE_WORDS),
    Rule(_GROUPED_PHONE, _check_labelled_phone, _PHONE_PHRASE, r" \(?"),
    Rule(rf"{_GROUPED_PHONE}[ (-]{{1,3}}(?:fax|mobile?|cell|office|home|work)", _check_phone_before_label),
    Rule(r"\d{4}[ .]?\d\d[ .]?\d{5}", _check_labelled_account, "(?:bank|l.{1,2}nns)?konto(?:nummer|nr)?|account"),
    Rule(
        r"\d(?:[ -]?\d){11,18}",
        _check_labelled_card,
        "card|cc|visa|mastercard|amex|(?:kreditt|bank)?kort(?:nummer|nr)?|carta",
    ),
    Rule(
        r"\d{5,6}[ -]?\d{5}",
        _check_labelled_fodselsnummer,
        r"f\.?nr|f.{1,2}dselsn(?:umme)?r|personn(?:umme)?r|d-nummer",
    ),
    Rule(r"\d{3} ?\d\d ?\d{4}", _check_ssn, "ssn|social security"),
    Rule(_IPV4, _check_labelled_ipv4, "ip"),
    # Nested values of GeoJSON, WFS and Parquet are stored as JSON text, where a key is treated like a header.
    Rule(_JSON_VALUE, lambda _: Hit("name", True), "(?:first|last|given|family|sur)_?name|(?:for|etter)navn|cognome"),
    Rule(_JSON_VALUE, lambda _: Hit("birth_date", True), "birth_?date|date_?of_?birth|f.{1,2}dselsdato|data_?nascita"),
)
# An identifier is a token: it is not part of a word, nor the decimals of a number.
_BEFORE = r"(?:^|[^0-9a-z.]|(?:^|\D)\.)"
_AFTER = r"(?:$|[^0-9a-z])"
SHAPES = "|".join(f"{rule.lead}(?:{rule.pattern})" for rule in _RULES)


def add_boundaries(pattern: str) -> str:
    """Return `pattern` with token boundaries, for RE2. It matches a superset of what `find_hits` yields."""
    return f"{_BEFORE}(?:{pattern}){_AFTER}"


@cache
def _compile_rule(rule: Rule) -> re.Pattern[str]:
    before, after = r"(?<![0-9a-z])(?<!\d[.,])", r"(?![0-9a-z])(?![.,]0*[1-9])"
    if rule.check in (_check_ssn, _check_grouped_digits, _check_grouped_account):
        # A longer chain of numbers, such as an ISBN, is something else.
        before, after = before + r"(?<!\d-)", after + r"(?!-\d)"
    elif rule.pattern != DIGIT_RUN:
        before, after = r"(?<![0-9a-z])(?<!\d\.)", r"(?![0-9a-z])(?!\.0*[1-9])"
    pattern = f"{before}{rule.lead}({rule.pattern}){after}"
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


def _iter_matches(text: str, rules: tuple[Rule, ...]) -> Iterator[tuple[re.Match[str], Hit]]:
    for rule in rules:
        for match in _compile_rule(rule).finditer(text):
            yield match, rule.check(match[1])


_RUN_RULES = (Rule(DIGIT_RUN, _check_digit_run),)


def find_hits(text: str, shapes: bool, digit_runs: bool) -> Iterator[Hit]:
    """Yield the checked matches in `text` of the formatted identifiers (`shapes`) and of bare `digit_runs`."""
    rules = (_RULES if shapes else ()) + (_RUN_RULES if digit_runs else ())
    return (hit for _, hit in _iter_matches(text, rules))


def redact_identifiers(text: str) -> str:
    """Return `text` with each identifier replaced by its kind, as in `<email>`."""
    normalized = normalize_text(text)
    redacted = _redact_normalized(normalized)
    return text if redacted == normalized else redacted


def _redact_normalized(text: str) -> str:
    if "@" in text:
        text = re.sub(r"(?<![\w.%+'-])[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+", "<email>", text)
    if not re.search(r"\d", text):
        return text
    spans = sorted((*match.span(1), hit.kind) for match, hit in _iter_matches(text, _RULES + _RUN_RULES) if hit.passed)
    parts, position = [], 0
    for start, end, kind in spans:
        if start >= position:
            parts += [text[position:start], f"<{kind}>"]
        position = max(position, end)
    return "".join(parts) + text[position:]

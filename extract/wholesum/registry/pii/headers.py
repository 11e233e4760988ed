"""Kinds of personal data that a column's name indicates, in English, Norwegian and Italian."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from wholesum.registry.pii.normalization import normalize_text


class HeaderRule(NamedTuple):
    """A column whose name ends in `header` holds `kind` wherever a value matches `values` (RE2, on bytes).

    An `ambiguous` header also names places and things, so it needs more evidence.
    """

    kind: str
    header: str
    values: str
    ambiguous: bool = False


_PERSON = (
    "(?:person|people|customer|client|employee|patient|student|pupil|member|owner|tenant|resident|applicant|contact"
    "|user|author|recipient|sender|holder|guest|passenger|spouse|mother|father|kunde|ansatt|pasient|elev|medlem|eier"
    "|beboer|soker|kontakt|bruker|mottaker|leietaker|deltaker|foresatt|persona|cliente|dipendente|paziente|studente"
    "|socio|titolare|proprietario|richiedente|referente|utente|intestatario|destinatario|candidate|kandidat|candidato"
    "|cust|emp|staff|manager|teacher|driver|doctor|parent|guardian|child|beneficiary|payee|buyer|respondent|participant"
    "|assignee|saksbehandler|medarbeider|laerer|larer|forelder|barn|parorende|representant|klient|sjafor|beneficiario"
    "|alunno|docente|genitore|responsabile|partecipante|sindaco)(?:s|e|er|ens|s s| s)?"
)
_OF = "(?: (?:of|pa|til|del|della|dell|dello|di))? "
_NAMESAKES = (
    r"school|skole|scuola|istituto|street|\bgate|\bvei|\bvia|\bship|\bskip|vessel|station|stasjon|stazione|museum"
    r"|hospital|sykehus|ospedale|company|firma|azienda|brand|product|produkt|prodotto|city|comune|kommune"
)
_NAME = "(?:name|navn|nome|nm)"
_ADDRESS = "(?:(?:street|post|postal|gate|vei) ?)?(?:address|addr|adresse|adr|indirizzo)(?: line| street)?"
_NUMBER = "(?: ?(?:number|num|nbr|no|nummer|nr))?"
_LETTER = r"[a-z\x80-\xff]"
# Enough common given names to tell a column of people from one of places.
_GIVEN_NAMES = (
    "james|john|robert|michael|william|david|richard|joseph|thomas|charles|daniel|matthew|mark|paul|steven|andrew"
    "|peter|george|jack|harry|oliver|chris|christopher|brian|kevin|jason|bob|tom|mary|patricia|jennifer|linda"
    "|elizabeth|barbara|susan|jessica|sarah|karen|lisa|nancy|emily|emma|olivia|jane|alice|amy|michelle|laura|anna"
    "|jan|per|bj.{1,2}rn|ole|ola|lars|kjell|knut|svein|arne|geir|hans|morten|tor|terje|odd|erik|martin|andreas|anders"
    "|rune|trond|tore|jon|harald|olav|nils|magnus|kristian|henrik|espen|jonas|anne|inger|kari|marit|ingrid|liv|eva"
    "|berit|astrid|hilde|solveig|marianne|randi|ida|nina|maria|elisabeth|kristin|bente|heidi|silje|hanne|nora|marie"
    "|giuseppe|giovanni|antonio|mario|luigi|francesco|angelo|vincenzo|pietro|salvatore|carlo|franco|domenico|bruno"
    "|paolo|michele|giorgio|andrea|marco|luca|alessandro|stefano|roberto|matteo|lorenzo|davide|giuseppina|rosa|angela"
    "|giovanna|teresa|lucia|francesca|paola|giulia|chiara|sara|elena|silvia|valentina|martina|sofia|mohammed|ali"
)
_GIVEN_NAMES_THAT_ARE_WORDS = {"jan", "mark", "odd", "per", "rosa", "tor"}
PERSONAL_NAME = rf"^\s*(?:(?:{_GIVEN_NAMES})(?:[ -][^\s\d,]+){{0,2}}|[^\d,]+, (?:{_GIVEN_NAMES})(?: \S+)?)\s*$"
# The share of people's names that start with one of the common given names is well above this.
GIVEN_NAME_SHARE = 0.15
PLAIN_NAME = HeaderRule("name", f"(?:full ?)?{_NAME}", _LETTER, ambiguous=True)

RULES = (
    HeaderRule(
        "phone",
        "(?:(?:tele|cell|mobile|home|work|day|main)?phone|tel|[a-z]*(?:tlf|telefon[oi]?)|mob|mobile?|cellulare|msisdn"
        f"|fax|recapito(?: telefonico)?){_NUMBER}|(?:cell|ph|contact) ?(?:number|num|no|nr)",
        r"^\D{0,8}(?:\d[ ./()-]{0,3}){6,15}(?:$|[^\d])",
    ),
    HeaderRule("fodselsnummer", "f ?nr|[a-z]*foe?dsels ?n(?:umme)?r|person ?n(?:umme)?r|d ?nummer", r"\d{5}"),
    HeaderRule("us_ssn", f"(?:ssn|social security){_NUMBER}", r"\d{3}[ -]?\d\d[ -]?\d{2,4}"),
    HeaderRule(
        "card",
        f"(?:(?:credit|debit|payment) ?card|kredittkort|carta di credito){_NUMBER}|(?:card|cc|kort) ?(?:number|num|no"
        "|nummer|nr)|numero carta",
        r"(?:\d[ -]?){12}|^\d[.,]\d+e\+1[1-8]$",
    ),
    HeaderRule(
        "bank_account",
        f"(?:[a-z]*konto|bank ?account|bban){_NUMBER}|(?:account|acct) ?(?:number|num|no|nr)",
        r"^\s*\d{4}[ .]?\d\d[ .]?\d{5}\s*$",
    ),
    HeaderRule("ip_address", "ip(?: ?(?:address|addr|adresse))?", r"^\s*[1-9]\d*\.\d+\.\d+\.\d+\s*$"),
    HeaderRule("national_id", f"(?:national ?(?:id|insurance)|passport|passaporto){_NUMBER}|passnummer", r"\d.*\d.*\d"),
    HeaderRule(
        "birth_date",
        "bi?rth ?(?:date|day|dt)|bday|bdate|(?:date|dt) ?(?:of ?)?birth|d ?o ?b|born(?: on)?|f ?dato|foe?dt(?: dato)?"
        "|[a-z]*foe?dsels ?da(?:to|g)|(?:data|dt|dat|d) ?(?:di ?)?nasc(?:ita)?|nat[oa] il",
        r"\d{5}|\d[ ./-]+\w+[ .,/-]+\d|[a-z]{3} \d+,? \d",
    ),
    HeaderRule(
        "name",
        "(?:first|last|given|family|middle|maiden|sur|fore) ?(?:names?|nm)|lname|[fe]navn|mothers maiden"
        "|[a-z]*(?:for|etter|mellom|slekts) ?navn|nome ?e? ?cognome|cognomenome"
        f"|fullt navn|cognome(?: e)?(?: nome)?|nominativo|{_PERSON} ?(?:full )?{_NAME}|{_NAME}(?:{_OF})?{_PERSON}"
        "|kontaktperson|contact person|names? (?:first|last|given|family)",
        _LETTER,
    ),
    HeaderRule(
        "address",
        f"(?:home|residential|private?|billing|shipping|hjemme|bosteds?|folkeregistrert|{_PERSON}) ?{_ADDRESS}"
        f"|{_ADDRESS}{_OF}{_PERSON}|residenza|domicilio",
        _LETTER,
    ),
    PLAIN_NAME,
    # `fname` is also a file name.
    HeaderRule("name", "fname", r"^[a-z\x80-\xff '-]+$"),
    HeaderRule("address", f"{_ADDRESS}|street", _LETTER, ambiguous=True),
)
_QUALIFIER = (
    r"(?: ?(?:\d|home|work|privat|private|jobb|arbeid|casa|ufficio|value|string|integer|number|txt|str))*"
    f"(?:(?:{_OF})?{_PERSON})?"
)
# Path segments that hold the value of the key before them: MongoDB, DynamoDB, Firestore, Avro, JSON-LD and XML.
_WRAPPERS = re.compile(
    r"(?:\.(?:\$\w*|[SN]S?|[LM]|[#@]?(?:text|value)|_|_text|val|v|raw|iso|date|content|long|int|formatted|values"
    r"|entries|(?:string|integer|timestamp|display)_?[vV]alue|value(?:String|Date))|\[\])+$"
)
_NOT_POSTAL = re.compile(r"\b(?:e ?mail|e ?post|mail|web|mac|url)\b")
_FOLD = str.maketrans("æøåàèéìòù", "aoaaeeiou")


@cache
def _compile_header_pattern() -> re.Pattern[str]:
    rules = "|".join(f"({rule.header})" for rule in RULES)
    return re.compile(rf"\b(?:{_PERSON})??(?:{rules}){_QUALIFIER}$")


def _split_words(column: str) -> str:
    """Return the last words of `column` in lower-case ASCII, separated by spaces."""
    text = normalize_text(column[-80:])
    spaced = re.sub(r"\(.*?\)|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    return " ".join(re.findall("[a-z0-9]+", unicodedata.normalize("NFC", spaced).lower().translate(_FOLD))[-6:])


def is_namesake_header(column: str) -> bool:
    """Return whether `column` is about something that is often named after a person, such as a school."""
    return bool(re.search(rf"(?:{_NAMESAKES})s?(?: ?{_NAME})?$", _split_words(column)))


def is_person_header(column: str) -> bool:
    """Return whether `column` ends in a word for a person, such as `Employee`. Its values may be names or ids."""
    return bool(re.search(rf"\b(?:{_PERSON}|by|av)(?: \d+)?$", _split_words(_WRAPPERS.sub("", column[-120:]))))


@lru_cache(maxsize=16384)
def find_header_rule(column: str) -> HeaderRule | None:
    """Return the rule that matches the last words of `column`, which may be a path such as `customers[].name`."""
    unwrapped = _WRAPPERS.sub("", column[-120:])
    return _match_header(column) or (_match_header(unwrapped) if "." in column else None)


def _match_header(column: str) -> HeaderRule | None:
    words = _split_words(column)
    match = _compile_header_pattern().search(words)
    if not match or not match.lastindex:
        return None
    rule = RULES[match.lastindex - 1]
    return None if rule.kind == "address" and _NOT_POSTAL.search(words) else rule


def is_personal_name(text: str) -> bool:
    """Return whether `text` is a name with a common given name, as `Given Surname` or `Surname, Given`."""
    return len(text) <= 80 and bool(re.match(PERSONAL_NAME, text, re.IGNORECASE))


def is_full_name(text: str) -> bool:
    """Return whether a header or key is a capitalised given name and surname. Per Capita and Mark Price are not."""
    words = text.replace(",", " ").split()
    if not 1 < len(words) < 4 or not all(word[0].isupper() for word in words):
        return False
    return words[0].lower() not in _GIVEN_NAMES_THAT_ARE_WORDS and is_personal_name(text)


def is_name_list(texts: Iterable[str]) -> bool:
    """Return whether values with no header are people's names. One is not enough: Jan is also a month."""
    distinct = {text.strip().lower() for text in texts} - {""}
    return sum(map(is_personal_name, distinct)) > max(1, GIVEN_NAME_SHARE * len(distinct))

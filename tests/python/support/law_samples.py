"""Three invented acts for the tests of reading, and the template warehouse that contains them."""

from support.law_acts import REPEALED, Act, Article, write_export

AMENDER = Act(number=9, date="2005-05-10")
AMENDER.add_version("2005-06-01", {"1": "1. La legge e' modificata."})
NOTE = (("1", "La Corte ha deciso."),)

MAIN = Act(number=7)
MAIN.add_version(
    "2001-03-01",
    {
        "CAPO I": "PRINCIPI",
        "1": Article("1. Il termine e' di trenta giorni.\n2. L'attivita' dei documenti e' libera.", heading="Termini"),
        "2": "1. Il silenzio vale assenso.",
        "10": f"1. Si applica {AMENDER.format_link('la legge nuova', '1')} <b>*sempre*</b>.",
        "11": "1. Norma che sparisce.",
    },
    annexes=[("Codice-art. 1", "Primo del codice."), ("Codice-art. 5", "Quinto."), ("Accordo-art. 5", "Patto.")],
)
MAIN.amend(
    "2005-06-01",
    {
        "1": Article("1. Il termine e' di novanta giorni.\n2. L'attivita' dei documenti e' libera.", heading="Termini"),
        "1-novies": "1. Un documento nuovo, con un termine.",
        "2": REPEALED,
        "11": None,
    },
    by=AMENDER,
)
MAIN.amend(
    "2010-01-01", {"1-novies": Article("1. Un documento nuovo, con un termine.", notes=NOTE)}, title="Nuovo titolo."
)

# Its original and its third version are missing. It shares its number and year with MAIN.
HOLED = Act(number=7, date="2001-09-09", codice="001Z9007")
HOLED.add_version("2001-10-01", {"1": "1. Zero."})
for day, text in {"2002-01-01": "Uno", "2003-01-01": "Due", "2004-01-01": "Tre"}.items():
    HOLED.amend(day, {"1": f"1. {text}."})
DAYS = ["2001-03-01", "2005-05-31", "2005-06-01", "2010-01-01"]


def load_sample_acts(warehouse):
    members = MAIN.make_members(), HOLED.make_members(1, 3), AMENDER.make_members()
    warehouse.run("law", "ingest", write_export(warehouse.project.parent / "export.zip", *members))

"""Recall and false alarms for each kind, on presidio-research's labelled sentences.

Each sentence is scanned as a column of its own under a neutral header, so nothing but its text can flag it.
"""

import argparse
import json
import random
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from wholesum.registry.pii import Scanner

# Our kind, and the label for it. The sentences hold no Norwegian or Italian identity numbers and label no birth dates.
LABELS = {
    "email": "EMAIL_ADDRESS",
    "phone": "PHONE_NUMBER",
    "card": "CREDIT_CARD",
    "iban": "IBAN_CODE",
    "us_ssn": "US_SSN",
    "ip_address": "IP_ADDRESS",
    "fodselsnummer": None,
    "codice_fiscale": None,
    "bank_account": None,
    "name": "PERSON",
    "address": "STREET_ADDRESS",
}


class Score(NamedTuple):
    """Sentence counts for one kind."""

    labelled: int
    detected: int
    false_alarms: int


def compute_scores(path: Path) -> dict[str, Score]:
    """Scan the labelled sentences at `path`, and return the score of each kind."""
    sentences, scanner = json.loads(path.read_bytes()), Scanner()
    for index, sentence in enumerate(sentences):
        scanner.scan(str(index), pa.array([sentence["full_text"]]))
    findings, scores = scanner.findings(), {}
    for kind, label in LABELS.items():
        flagged = {int(finding.column) for finding in findings if finding.kind == kind}
        labelled = {i for i, s in enumerate(sentences) if any(span["entity_type"] == label for span in s["spans"])}
        scores[kind] = Score(len(labelled), len(labelled & flagged), len(flagged - labelled))
    return scores


def count_flagged_columns(path: Path, with_names: bool) -> int:
    """Return how many of 100 random columns of 100 sentences are flagged for names.

    Without `with_names`, the columns have only sentences in which no person is labelled.
    """
    texts = [
        sentence["full_text"]
        for sentence in json.loads(path.read_bytes())
        if with_names or all(span["entity_type"] != "PERSON" for span in sentence["spans"])
    ]
    generator, scanner = random.Random(1), Scanner()
    for index in range(100):
        scanner.scan(str(index), pa.array(generator.sample(texts, 100)))
    return sum(finding.kind == "name" for finding in scanner.findings())


def format_table(scores: dict[str, Score]) -> str:
    """Return the Markdown table of docs/pii.md."""
    lines = ["| Kind | Sentences that hold it | Found | Recall | False alarms |", "|---|---|---|---|---|"]
    for kind, (labelled, detected, false_alarms) in scores.items():
        recall = f"{detected / labelled:.0%}" if labelled else "-"
        lines.append(f"| `{kind}` | {labelled} | {detected} | {recall} | {false_alarms} |")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="data/synth_dataset_v2.json of microsoft/presidio-research")
    path = parser.parse_args().sentences
    print(format_table(compute_scores(path)))
    print("\n| 100 random columns of 100 sentences | Flagged for names |\n|---|---|")
    print(f"| From all sentences | {count_flagged_columns(path, True)} |")
    print(f"| From those with no labelled person | {count_flagged_columns(path, False)} |")

"""Profiles each subject, runs its suites against its baseline, and records the results."""

import hashlib
import logging
from collections.abc import Sequence
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.settings_schema import ValidateSettings
from wholesum.database.base import Database
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry.datasets import Catalog
from wholesum.registry.disclosure import SHORT_ID_LENGTH, TextRedactor
from wholesum.registry.registration import get_current_user
from wholesum.status.health import find_missing_marts, list_stale_domain_errors
from wholesum.validation import dataset_checks, fire_checks, law_checks, suite_files
from wholesum.validation.history import KIND, Record, find_latest_records, read_record
from wholesum.validation.records import Subject

logger = logging.getLogger(__name__)


class Validation(NamedTuple):
    """The `records` of one run. `accepted` names the subjects whose failing profile became the baseline."""

    records: list[Record]
    accepted: list[str]
    warnings: list[str]
    data_docs: Path


def validate_subjects(session: Session, names: Sequence[str] = (), accept_reason: str | None = None) -> Validation:
    """Validate the subjects that `names` select, or all. `accept_reason` makes a failing profile the baseline."""
    _check_prerequisites(session)
    from wholesum.validation.data_docs import write_data_docs
    from wholesum.validation.expectations import SuiteRunner

    tolerances, catalog = _read_tolerances(session.home), Catalog(session.journal)
    suite_directory = suite_files.get_suite_directory(session.home)
    suite_files.write_default_suites(suite_directory)
    suite_paths, latest_hashes = suite_files.list_suite_paths(suite_directory), find_latest_records(session.journal)
    records, accepted, outcomes = [], [], []
    changes: list[tuple[dict[str, Any], bytes]] = []
    with session.connect() as database:
        warnings = [f"{error.message} {error.hint}" for error in list_stale_domain_errors(database)]
        subjects = [
            subject for subject in _list_subjects(database, catalog) if subject.profile or subject.id in latest_hashes
        ]
        warnings += _list_suite_warnings(subjects, suite_paths)
        runner = SuiteRunner(database, tolerances, TextRedactor(catalog))
        for subject in _select_subjects(subjects, names):
            private_label = f"The suite of {subject.name}" if subject.hides_names else None
            suites = suite_files.read_suites(suite_paths, subject.suite_names, private_label)
            latest = read_record(session.archive, latest_hashes[subject.id]) if subject.id in latest_hashes else None
            baseline, replaced = latest.select_baseline(subject) if latest else (None, subject.replaced)
            outcome = runner.run_suites(subject, suites, subject.compare(baseline, replaced))
            payload: dict[str, Any] = {"id": subject.id, "dataset_ids": list(subject.dataset_ids)}
            if accept_reason is not None and not all(result.passed for result in outcome.results):
                baseline = subject.profile
                outcome = runner.run_suites(subject, suites, subject.compare(baseline, replaced))
                payload |= {"accepted_by": get_current_user(session.home), "accepted_reason": accept_reason}
                accepted.append(subject.name)
            logger.info("Validated %s.", subject.name)
            warnings += outcome.warnings
            outcomes.append((subject.name, outcome))
            records.append(Record(subject.name, subject.profile, baseline, replaced, outcome.results))
            content = records[-1].to_bytes()
            if (sha256 := hashlib.sha256(content).hexdigest()) != latest_hashes.get(subject.id):
                changes.append((payload | {"record": sha256}, content))
    if changes:
        _store_records(session, changes)
    return Validation(records, accepted, warnings, write_data_docs(session.home.validation_path, outcomes))


def _check_prerequisites(session: Session) -> None:
    if find_spec("great_expectations") is None:
        raise WholesumError(
            "EXTRA-MISSING",
            "`wholesum validate` needs Great Expectations, which is not installed.",
            'Install it with: pip install "wholesum[validate]"',
        )
    if not session.journal.list_completed():
        raise WholesumError(
            "NO-WAREHOUSE", "There is nothing to validate yet.", "Load something first, or try `wholesum demo`."
        )


def _read_tolerances(home: Home) -> dict[str, float]:
    tolerances: dict[str, float] = home.settings.validate._asdict()
    for name, value in tolerances.items():
        # A percentage would disable the check unnoticed.
        if not (0 <= value <= 1 or name == "volume_rise" and 1 < value < inf):
            hint = f"Give a share, such as {getattr(ValidateSettings(), name)}."
            raise WholesumError("BAD-SETTING", f"{name} under [validate] is {value:g}.", hint)
    return tolerances


def _list_suite_warnings(subjects: list[Subject], suite_paths: dict[str, Path]) -> list[str]:
    """Report the suites that run on no subject, without their names, and those named after a restricted dataset."""
    known_names = {"law", "fire", "datasets", *(name for subject in subjects for name in subject.suite_names)}
    warnings = [
        f"{subject.name} may hold personal data, and its suite file is named after its table. Before you commit it,"
        f" rename it {subject.suite_names[-1]}.json and refer to columns by number."
        for subject in subjects
        if subject.hides_names and subject.relation in suite_paths
    ]
    if unused_paths := [path for name, path in suite_paths.items() if name not in known_names]:
        warnings.append(f"{len(unused_paths)} suite(s) in {unused_paths[0].parent} match no subject, and did not run.")
    return warnings


def _store_records(session: Session, changes: list[tuple[dict[str, Any], bytes]]) -> None:
    def archive_and_apply(run: Run) -> Any:
        # Only once the journal names them, so that a kill leaves no object that a purge would miss.
        for _, content in changes:
            session.archive.put_bytes(content)
        return session.find_handler(KIND)(run)

    subjects = [payload for payload, _ in changes]
    # Results describe the home's own data, so a demo home takes them too.
    session.lands_demo_data = session.journal.is_demo
    session.run(KIND, {"subjects": subjects}, inputs=[entry["record"] for entry in subjects], apply=archive_and_apply)


def _list_subjects(database: Database, catalog: Catalog) -> list[Subject]:
    relations = database.list_relations()
    if errors := find_missing_marts(database, relations):
        raise errors[0]
    subjects = []
    if ("law", "ig_node_interval") in relations:
        subjects += law_checks.list_subjects(database)
    if ("fire_data", "fact_yearly") in relations:
        subjects += fire_checks.list_subjects(database)
    return subjects + dataset_checks.list_subjects(database, catalog)


def _select_subjects(subjects: list[Subject], names: Sequence[str]) -> list[Subject]:
    def is_named(subject: Subject, name: str) -> bool:
        qualified = subject.relation or subject.name
        short_ids = [dataset_id[:SHORT_ID_LENGTH] for dataset_id in subject.dataset_ids]
        return name in (subject.name, qualified, *qualified.split(".", 1), *subject.dataset_ids, *short_ids)

    for name in names:
        if not any(is_named(subject, name) for subject in subjects):
            choices = ", ".join(subject.name for subject in subjects) or "nothing"
            raise WholesumError("NO-SUCH-SUBJECT", f"There is no {name} to validate.", f"The warehouse has: {choices}.")
    return [subject for subject in subjects if not names or any(is_named(subject, name) for name in names)]

"""The records of earlier validations. The journal has only their hashes, so that a purge can delete them."""

import json
from typing import NamedTuple

from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal
from wholesum.validation.records import Metric, Profile, Result, Subject, Volumes

KIND = "validation.record"


class Record(NamedTuple):
    """One validation of one subject. `baseline` and `replaced` are what `profile` was compared with."""

    subject: str
    profile: Profile
    baseline: Profile | None
    replaced: Volumes
    results: list[Result]

    def select_baseline(self, subject: Subject) -> tuple[Profile | None, Volumes]:
        """Return the baseline and replaced volumes for `subject`. A failed or unchanged profile keeps the old ones."""
        if all(result.passed for result in self.results) and subject.profile != self.profile:
            return self.profile, subject.replaced
        # `subject.replaced` may by now be the data that failed.
        return self.baseline, subject.replaced | self.replaced

    def to_bytes(self) -> bytes:
        """Serialize for the archive. These keys, and the order of a metric's values, are a stored format."""
        stored = {
            "subject": self.subject,
            "profile": self.profile,
            "baseline": self.baseline,
            "replaced": self.replaced,
            "results": [
                [[metric.check, metric.item, metric.observed, metric.low, metric.high], passed]
                for metric, passed in self.results
            ],
        }
        return json.dumps(stored, sort_keys=True).encode()


def read_record(archive: Archive, sha256: str) -> Record:
    """Deserialize the archived record with the hash `sha256`."""
    stored = json.loads(archive.get_verified_path(sha256).read_bytes())
    results = [Result(Metric(*values), passed) for values, passed in stored["results"]]
    return Record(stored["subject"], stored["profile"], stored["baseline"], stored["replaced"], results)


def find_latest_records(journal: Journal) -> dict[str, str]:
    """Return the hash of each subject's newest record, by subject id."""
    entries = journal.list_completed(KIND)
    return {subject["id"]: subject["record"] for entry in entries for subject in entry.payload["subjects"]}

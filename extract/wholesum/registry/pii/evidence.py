"""The scan's counts for one column, which are additive across batches, and their statistical evaluation."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from wholesum.registry.pii.headers import GIVEN_NAME_SHARE
from wholesum.registry.pii.identifiers import Hit
from wholesum.registry.pii.people import NameSample

# By length, how often other numbers have a fødselsnummer's check digits. Epoch seconds often start like a date.
_RANDOM_PASS_RATES = {"10": 1 / 121, "11": 1 / 300}
_SAMPLE_SIZE = 4096
_HASH_WEIGHTS = np.array([10**exponent * 0x9E3779B97F4A7C15 % 2**64 for exponent in range(11)], np.uint64)


class _Sample:
    """Of a column's distinct numbers, those with the lowest hashes. The last bit says whether one passed."""

    def __init__(self) -> None:
        self.hashes = np.empty(0, np.uint64)

    def add(self, hashes: np.ndarray) -> None:
        if len(self.hashes) == _SAMPLE_SIZE:
            hashes = hashes[hashes < self.hashes[-1]]
        self.hashes = np.union1d(self.hashes, hashes)[:_SAMPLE_SIZE].copy()

    def is_coincidence(self, pass_rate: float) -> bool:
        """Return whether random numbers would pass this often with a Poisson probability above 2%."""
        mean, passed = pass_rate * len(self.hashes), np.count_nonzero(self.hashes & np.uint64(1))
        return sum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(passed)) < 0.98


def _is_significant(kind: str, passed: int, seen: int, is_coincidence: bool) -> bool:
    """About one random number in 500 passes as a fødselsnummer, and up to one in ten as anything else."""
    if kind == "fodselsnummer":
        return passed * 5 >= seen or (passed >= 3 and passed * 50 >= seen and not is_coincidence)
    return passed * 2 > seen or (passed >= 10 and passed * 3 >= seen)


@dataclass
class Evidence:
    """The counts for one column."""

    # Values that hold an identifier with certainty, by kind.
    certain: Counter[str] = field(default_factory=Counter)
    # Values that hold one that could be a coincidence, by kind.
    uncertain: Counter[str] = field(default_factory=Counter)
    # Candidates, and those of them that passed their check, by kind and form.
    seen: Counter[tuple[str, str]] = field(default_factory=Counter)
    passed: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Values that fit the column's header, and those of them that start with a common given name.
    header_match_count: int = 0
    given_name_count: int = 0
    # By form. A number that passes by coincidence does so in every row that repeats it.
    samples: defaultdict[str, _Sample] = field(default_factory=lambda: defaultdict(_Sample))
    name_sample: NameSample = field(default_factory=NameSample)

    def add_runs(self, digits: np.ndarray, is_valid: np.ndarray) -> None:
        """Count digit runs of one length. `digits` has a row for each, and `is_valid` the result of its checksum."""
        count, length = digits.shape
        form = str(length)
        for kind in ("fodselsnummer",) if form in _RANDOM_PASS_RATES else ("card", "phone"):
            self.seen[kind, form] += count
        if form in _RANDOM_PASS_RATES:
            hashes = np.einsum("ij,j", digits, _HASH_WEIGHTS[length - 1 :: -1])
            self.samples[form].add(hashes << np.uint64(1) | is_valid)

    def add_value(self, hits: Iterable[Hit], repeat_count: int) -> None:
        """Count the `hits` of one value that occurs `repeat_count` times."""
        certain, uncertain = set(), set()
        for kind, passed, form in hits:
            # Runs of digits, whose form is their length, were counted before the check.
            if form and not form.isdigit():
                self.seen[kind, form] += repeat_count
            if passed and form:
                self.passed[kind, form] += repeat_count
                uncertain.add(kind)
            elif passed:
                certain.add(kind)
        for kind in certain:
            self.certain[kind] += repeat_count
        for kind in uncertain - certain:
            self.uncertain[kind] += repeat_count

    def merge(self, other: "Evidence") -> None:
        """Add the counts and samples of `other`."""
        for name, counts in vars(other).items():
            if name not in ("samples", "name_sample"):
                setattr(self, name, getattr(self, name) + counts)
        for form, sample in other.samples.items():
            self.samples[form].add(sample.hashes)
        self.name_sample.add(other.name_sample.values, other.name_sample.row_count)

    def count_identifiers(self) -> dict[str, int]:
        """Return the number of values by kind, for the kinds that coincidence does not explain."""
        coincidental_forms = {
            form for form, sample in self.samples.items() if sample.is_coincidence(_RANDOM_PASS_RATES[form])
        }
        kinds = {
            kind
            for (kind, form), count in self.passed.items()
            if _is_significant(kind, count, self.seen[kind, form], form in coincidental_forms)
        }
        return {kind: self.certain[kind] + self.uncertain[kind] for kind in kinds.union(self.certain)}

    @property
    def has_personal_names(self) -> bool:
        """Whether enough of the values start with a common given name."""
        return self.given_name_count > GIVEN_NAME_SHARE * self.header_match_count

"""The scan: one vectorised prefilter over every value, then checks on the few that match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.registry.model import COLUMN_NAMES
from wholesum.registry.pii import arrays, people
from wholesum.registry.pii.evidence import Evidence
from wholesum.registry.pii.headers import (
    PERSONAL_NAME,
    PLAIN_NAME,
    HeaderRule,
    find_header_rule,
    is_full_name,
    is_namesake_header,
    is_person_header,
)
from wholesum.registry.pii.identifiers import (
    DIGIT_RUN,
    EMAIL,
    NOT_EMAIL,
    SHAPES,
    add_boundaries,
    find_hits,
    redact_identifiers,
)
from wholesum.registry.pii.layouts import Columns, IndirectHeaders

# RE2 compiles its pattern on every call, so arrays wait until there is this much to scan in one.
_MAX_PENDING_BYTES = 8 << 20
_MAX_PENDING_ARRAYS = 20_000
_MIN_FAST_PATH_ROWS = 2_000
# Of each array, this many values are examined for names.
_NAME_SAMPLE_ROWS = 256
# The end of the path of the column that holds the keys of a JSON map.
_MAP_KEY_PATH = "entries[].key"
# An organisation has these too.
_ORGANISATION_KINDS = ("email", "phone", "ip_address", "iban", "bank_account")
_PREFILTER = f"@|{add_boundaries(f'{DIGIT_RUN}|{SHAPES}')}"


class Finding(NamedTuple):
    """`count` values of `column` hold personal data of `kind`."""

    column: str
    kind: str
    count: int  # type: ignore[assignment]


class Scanner:
    """Call `scan` with every batch of every column, in any order and of any size, and then `findings`.

    It is not thread-safe. It can be pickled.
    """

    def __init__(self) -> None:
        self._evidence: defaultdict[str, Evidence] = defaultdict(Evidence)
        self._names: set[str] = set()
        # The rule of a column whose own name matches none, or only an ambiguous one.
        self._added_rules: dict[str, HeaderRule] = {}
        self._indirect_headers = IndirectHeaders()
        self._pending_samples: list[tuple[str, pa.Array, float]] = []
        self._pending: defaultdict[HeaderRule | None, list[tuple[str, pa.Array]]] = defaultdict(list)
        self._pending_bytes = self._pending_array_count = 0

    def scan(self, column: str, values: pa.Array | pa.ChunkedArray) -> None:
        """Scan `values` of any Arrow type. `column` is the header as written, or a path with dots."""
        self._names.add(column)
        for chunk in values.chunks if isinstance(values, pa.ChunkedArray) else (values,):
            if chunk.null_count < len(chunk):
                self._scan_array(column, chunk)

    def scan_rows(self, columns: Columns, positions: pa.Array | None = None) -> None:
        """Scan the (name, values) `columns` of one batch. A key in one column is the header of a value in its row.

        For the elements of JSON arrays, `positions` has each row's index in its array.
        """
        for column, values in columns:
            self.scan(column, values)
        self._indirect_headers.add_rows(columns, positions)

    def add_headers(self, column: str, headers: Iterable[str]) -> None:
        """In later batches, apply to `column` the rule that one of `headers` matches. They are not scanned."""
        rules = [*filter(None, map(find_header_rule, headers)), *filter(None, [self._added_rules.get(column)])]
        if rules:
            self._added_rules[column] = min(rules, key=lambda rule: rule.ambiguous)

    def scan_names(self, names: Iterable[str]) -> None:
        """Scan headers or keys themselves, each once. Their findings have the column `COLUMN_NAMES`."""
        self._names.update(names)

    def presume_names(self, columns: Iterable[str]) -> None:
        """In later batches, treat `columns` as if headed `name`, unless their own header matches a rule."""
        for column in columns:
            self._added_rules.setdefault(column, PLAIN_NAME)

    def merge(self, other: "Scanner") -> None:
        """Add what `other` has scanned, such as a worker process's scanner."""
        other._flush()
        self._names |= other._names
        self._added_rules |= other._added_rules
        self._indirect_headers.merge(other._indirect_headers)
        for column, evidence in other._evidence.items():
            self._evidence[column].merge(evidence)

    def findings(self) -> list[Finding]:
        """Return the findings so far, sorted by column and kind. Identifiers in column names are redacted."""
        # The names are scanned in a copy, so that a second call does not count them twice.
        combined = Scanner()
        combined._pending[None].append((COLUMN_NAMES, arrays.from_texts(list(self._names))))
        combined._flush()
        combined.merge(self)
        counts: Counter[tuple[str, str]] = Counter()
        for column, kind, count in _classify_columns(combined._evidence, combined._find_rule):
            counts[redact_identifiers(column), kind] += count
        counts |= self._count_indirect_findings()
        if name_count := sum(map(is_full_name, self._names)):
            counts[COLUMN_NAMES, "name"] = name_count
        return [Finding(column, kind, count) for (column, kind), count in sorted(counts.items())]

    def _count_indirect_findings(self) -> Counter[tuple[str, str]]:
        """Scan each group of `IndirectHeaders` as a column of its own, and return the estimated counts."""
        groups, scanner = list(self._indirect_headers.iter_groups()), Scanner()
        for index, (_, rule, group) in enumerate(groups):
            if rule:
                scanner._added_rules[str(index)] = rule
            scanner.scan(str(index), arrays.from_texts(list(group.texts)))
        scanner._flush()
        counts: Counter[tuple[str, str]] = Counter()
        for name, kind, count in _classify_columns(scanner._evidence, scanner._find_rule):
            column, rule, group = groups[int(name)]
            # Identifiers that need no header were counted in the entire column.
            if kind in ("name", rule and rule.kind):
                counts[redact_identifiers(column), kind] += max(1, group.row_count * count // len(group.texts))
        return counts

    def __getstate__(self) -> dict[str, Any]:
        self._flush()
        return vars(self)

    def _find_rule(self, column: str) -> HeaderRule | None:
        rule, added_rule = find_header_rule(column), self._added_rules.get(column)
        if added_rule and (rule is None or rule.ambiguous and not added_rule.ambiguous):
            return added_rule
        return rule or (PLAIN_NAME if column.endswith(_MAP_KEY_PATH) else None)

    def _scan_array(self, column: str, array: pa.Array) -> None:
        kind, rule, types = array.type, self._find_rule(column), pa.types
        if types.is_string(kind):
            if rule is None or rule.ambiguous:
                self._queue_sample(column, array)
            self._queue_text(column, rule, array)
        elif types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
            if text := arrays.format_integers(array, include_short=rule is not None):
                self._queue_text(column, rule, text)
        elif types.is_temporal(kind):
            if rule and rule.kind == "birth_date":
                self._evidence[column].header_match_count += len(array) - array.null_count
        elif types.is_dictionary(kind):
            self.scan(column, array.dictionary_decode())
        elif types.is_struct(kind):
            self.scan_rows(list(zip((f"{column}.{field.name}" for field in kind), array.flatten(), strict=True)))
        elif types.is_map(kind):
            self.scan(column, array.view(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        elif isinstance(array, pa.ExtensionArray):
            self.scan(column, array.storage)
        elif types.is_nested(kind):
            self.scan(column, array.flatten())
        elif not types.is_boolean(kind):
            self._scan_array(column, array.cast(pa.binary()).view(pa.string()))

    def _queue_sample(self, column: str, text: pa.Array) -> None:
        sample, weight = arrays.sample_rows(text, _NAME_SAMPLE_ROWS)
        self._pending_samples.append((column, sample, weight))
        # A short array is its own sample, and `_queue_text` counts it.
        if sample is not text:
            self._pending_bytes += sample.nbytes
            if self._pending_bytes >= _MAX_PENDING_BYTES:
                self._flush()

    def _queue_text(self, column: str, rule: HeaderRule | None, text: pa.Array) -> None:
        if rule is None and len(text) >= _MIN_FAST_PATH_ROWS:
            text = arrays.normalize_values(text)
            if arrays.can_skip_prefilter(text):
                return
            if arrays.is_all_digits(text):
                batch = _Batch([(column, text)], self._evidence)
                batch.check(batch.values, np.arange(len(text)))
                return
        self._pending[rule].append((column, text))
        # The buffer's size is much cheaper to get, but that of a slice is its parent's.
        size = len(text.buffers()[2] or b"")
        self._pending_bytes += 4 * len(text) + (size if size < 1 << 16 else text.nbytes)
        self._pending_array_count += 1
        if self._pending_bytes >= _MAX_PENDING_BYTES or self._pending_array_count >= _MAX_PENDING_ARRAYS:
            self._flush()

    def _flush(self) -> None:
        for rule, pending in self._pending.items():
            if pending:
                _Batch(pending, self._evidence).scan(rule)
        if self._pending_samples:
            columns, samples, weights = zip(*self._pending_samples, strict=True)
            _Batch(list(zip(columns, samples, strict=True)), self._evidence).sample_names(weights)
        self._pending.clear()
        self._pending_samples.clear()
        self._pending_bytes = self._pending_array_count = 0


class _Batch:
    """The concatenated arrays of several columns."""

    def __init__(self, parts: list[tuple[str, pa.Array]], evidence: defaultdict[str, Evidence]) -> None:
        self.columns, texts = zip(*parts, strict=True)
        values = pa.concat_arrays(texts) if len(texts) > 1 else texts[0]
        self.values = arrays.normalize_values(values.view(pa.binary()))
        self.ends = np.cumsum([len(text) for text in texts])
        self.evidence = evidence

    def _count_by_column(self, rows: np.ndarray) -> Iterator[tuple[Evidence, int]]:
        counts = np.diff(np.searchsorted(rows, self.ends), prepend=0)
        return ((self.evidence[self.columns[part]], int(counts[part])) for part in np.flatnonzero(counts))

    def sample_names(self, weights: Sequence[float]) -> None:
        """Add the values that can hold a name to their column's sample. A part's weight is its rows for each value."""
        rows = arrays.find_matching_rows(self.values, people.CANDIDATE)
        values = arrays.take_rows(self.values, rows).to_pylist()
        ends = np.searchsorted(rows, self.ends).tolist()
        for column, weight, start, end in zip(self.columns, weights, [0, *ends], ends, strict=False):
            if start < end:
                self.evidence[column].name_sample.add(values[start:end], weight * (end - start))

    def scan(self, rule: HeaderRule | None) -> None:
        if rule:
            for evidence, count in self._count_by_column(arrays.find_matching_rows(self.values, rule.values)):
                evidence.header_match_count += count
        if rule and rule.ambiguous and rule.kind == "name":
            for evidence, count in self._count_by_column(arrays.find_matching_rows(self.values, PERSONAL_NAME)):
                evidence.given_name_count += count
        rows = arrays.find_matching_rows(self.values, _PREFILTER)
        if len(rows):
            candidates = arrays.take_rows(self.values, rows)
            self._count_emails(candidates, rows)
            self.check(candidates, rows)

    def _count_emails(self, candidates: pa.Array, rows: np.ndarray) -> None:
        if ord("@") not in arrays.get_offsets_and_bytes(candidates)[1]:
            return
        if len(arrays.find_matching_rows(candidates, NOT_EMAIL)):
            candidates = pc.replace_substring_regex(candidates, f"(?i){NOT_EMAIL}", " ")
        for evidence, count in self._count_by_column(rows[arrays.find_matching_rows(candidates, EMAIL)]):
            evidence.certain["email"] += count

    def check(self, candidates: pa.Array, rows: np.ndarray) -> None:
        has_shape, has_run = np.zeros((2, len(rows)), bool)
        if not arrays.is_all_digits(candidates):
            has_shape[arrays.find_matching_rows(candidates, add_boundaries(SHAPES))] = True
        for _, positions, digits, is_valid in arrays.iter_digit_runs(candidates):
            has_run[positions[is_valid]] = True
            end = 0
            for evidence, count in self._count_by_column(rows[positions]):
                start, end = end, end + count
                evidence.add_runs(digits[start:end], is_valid[start:end])
        remaining = np.flatnonzero(has_shape | has_run)
        parts = np.searchsorted(self.ends, rows[remaining], "right").tolist()
        values = arrays.take_rows(candidates, remaining).to_pylist()
        distinct = Counter(zip(parts, values, has_shape[remaining].tolist(), has_run[remaining].tolist(), strict=True))
        for (part, value, shapes, runs), repeat_count in distinct.items():
            # Latin-1 keeps one character for each byte, which is how the prefilter saw them.
            self.evidence[self.columns[part]].add_value(find_hits(value.decode("latin-1"), shapes, runs), repeat_count)


def _classify_columns(
    evidence_by_column: dict[str, Evidence], find_rule: Callable[[str], HeaderRule | None]
) -> list[Finding]:
    findings, ambiguous = [], []
    for column, evidence in evidence_by_column.items():
        counts, rule = evidence.count_identifiers(), find_rule(column)
        if evidence.name_sample.values and (name_count := _estimate_name_count(column, rule, evidence)):
            counts["name"] = max(counts.get("name", 0), name_count)
        if rule and evidence.header_match_count:
            if rule.ambiguous and not evidence.has_personal_names and rule.kind not in counts:
                ambiguous.append(Finding(column, rule.kind, evidence.header_match_count))
            else:
                counts[rule.kind] = max(counts.get(rule.kind, 0), evidence.header_match_count)
        findings += [Finding(column, kind, count) for kind, count in counts.items()]
    # A plain "name" or "address" is a person's where the columns beside it are about people.
    personal_parents = {_get_parent_path(column) for column, kind, _ in findings if kind not in _ORGANISATION_KINDS}
    return findings + [finding for finding in ambiguous if _get_parent_path(finding.column) in personal_parents]


def _estimate_name_count(column: str, rule: HeaderRule | None, evidence: Evidence) -> int:
    has_person_header = rule == PLAIN_NAME or is_person_header(column)
    return evidence.name_sample.estimate_name_count(has_person_header, is_namesake_header(column))


def _get_parent_path(column: str) -> str:
    return column.rpartition(".")[0]

"""Finds the rows whose numbers are the sums of other rows. A label only lowers the evidence that is required."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholesum.files import text_arrays
from wholesum.files.inference.numbers import GROUP_SEPARATORS, MINUS_SIGNS
from wholesum.files.raw_table import Block
from wholesum.files.readers import layout
from wholesum.registry.pii.arrays import find_matching_rows, get_offsets_and_bytes, take_rows

TOTAL_WORDS = r"(?:grand |sub-?)?total[a-z]{0,2}|(?:del)?sum(?:m[ae])?|i ?alt|til ?sammen|samlet|(?:ins)?gesamt"
TOTAL_LABEL = rf"^(?:.{{0,60}}[\s(,:-])?(?:{TOTAL_WORDS})(?:[\s),:*-].{{0,60}})?$"
BARE_TOTAL_LABEL = re.compile(rf"(?i)\W*(?:{TOTAL_WORDS})\W*")
# Each of `TOTAL_WORDS` contains one. Searching a column's bytes for them is much faster than matching its values.
TRIGRAMS = (b"tot", b"sum", b"alt", b"sam")
MAX_SUMMED_COLUMNS = 20
MAX_GROUP_STARTS = 32
# A row with no total label is tested within this many rows of the header or of the previous such total.
MAX_UNLABELLED_DISTANCE = 500
# Published parts are rounded, so a labelled total may differ from their sum by this fraction.
LABELLED_TOLERANCE, UNLABELLED_TOLERANCE = 2e-3, 1e-9
# The significant digits that must agree, to rule out a coincidence.
MIN_LABELLED_DIGITS, MIN_SPARSE_DIGITS, MIN_UNLABELLED_DIGITS = 3, 4, 7


class TotalFinder:
    """Call `find_totals` with every block of data rows. `sample` has the first rows.

    Numbers are parsed only if a row may be a total. `iter_earlier_arrays(column)` then rereads the earlier blocks.
    Arrays of numbers have the axes (column, reading): one reading for a decimal point, and one for a decimal comma.
    """

    def __init__(self, sample: Sequence[layout.Row], iter_earlier_arrays: Callable[[int], Iterable[pa.Array]]) -> None:
        typed_columns, used_columns = layout.find_typed_columns(sample), layout.list_used_columns(sample)
        self._columns = [column for column in used_columns if typed_columns.get(column) == "number"]
        del self._columns[MAX_SUMMED_COLUMNS:]
        text_columns = [column for column in used_columns if column not in typed_columns]
        self._label_columns = {*used_columns[:1], *text_columns[:2]}
        self._iter_earlier_arrays = iter_earlier_arrays
        # Running sums of the rows that are not totals. The extra column counts the rows with a nonzero number.
        self._sums = np.zeros((len(self._columns) + 1, 2))
        # The running sums at the start of the table, and after each recent total.
        self._group_starts = self._sums[np.newaxis]
        self._distance = 0
        self._is_first_block = self._trusts_labels = True
        self._is_stale = self._sums_every_row = self._has_total = False
        # Whether the last row is a sum, with too few digits to rule out a coincidence.
        self.has_ambiguous_last_row = False

    def find_totals(self, block: Block, is_last: bool) -> tuple[list[int], list[int]]:
        """Return the indices of the totals, and of the other rows that have a number and the label of a total."""
        row_count, is_complete = len(block[0]), is_last and self._is_first_block
        if not self._columns or not row_count:
            return [], []
        self._is_first_block = False
        all_labels = self._find_labels(block)
        # A label that consecutive rows share is a category, such as a region in a table by region and age.
        labels = {
            index: label
            for index, label in all_labels.items()
            if label not in (all_labels.get(index - 1), all_labels.get(index + 1))
        }
        last_label = {index: label for index, label in labels.items() if is_last and index == row_count - 1}
        labels = labels if self._trusts_labels else last_label
        needs_all_rows = self._sums_every_row or bool(labels) or (is_last and self._can_end_in_total(block))
        if needs_all_rows and self._is_stale:
            self._compute_earlier_sums()
        state = self._sums, self._group_starts, self._distance, self._has_total
        totals = self._scan_block(block, labels, is_last, needs_all_rows)
        if labels != last_label and len(labels) > 1 and len(labels.keys() & totals) * 2 <= len(labels):
            # Most are names, such as Colgate Total, so the few that match do so by coincidence.
            self._sums, self._group_starts, self._distance, self._has_total = state
            self._trusts_labels = False
            totals = self._scan_block(block, last_label, is_last, needs_all_rows)
        if is_complete and not self._is_stale and self._has_leading_total(block, labels):
            totals.insert(0, 0)
        unmatched = np.setdiff1d(list(all_labels), totals).astype(np.int64)
        values = self._parse_rows([take_rows(array, unmatched) for array in block])
        return totals, unmatched[values[:, -1, 0] > 0].tolist()

    def _scan_block(self, block: Block, labels: dict[int, str], is_last: bool, needs_all_rows: bool) -> list[int]:
        totals, start, row_count = list[int](), 0, len(block[0])
        while start < row_count and (needs_all_rows or self._distance < MAX_UNLABELLED_DISTANCE):
            end = row_count if needs_all_rows else min(row_count, start + MAX_UNLABELLED_DISTANCE - self._distance)
            totals += self._scan_rows(block, range(start, end), labels, row_count - 1 if is_last else None)
            start = end
        self._is_stale |= start < row_count
        return totals

    def _find_labels(self, block: Block) -> dict[int, str]:
        """Return the label of each row that is labelled as a total, by index."""
        labels: dict[int, str] = {}
        for array in (block[column] for column in self._label_columns if column < len(block)):
            if len(indices := _find_trigram_rows(array)):
                indices = indices[find_matching_rows(take_rows(array, indices), TOTAL_LABEL)]
                labels.update(zip(indices.tolist(), take_rows(array, indices).to_pylist(), strict=True))
        return labels

    def _parse_rows(self, block: Block) -> np.ndarray:
        values = np.zeros((len(block[0]), len(self._columns) + 1, 2))
        for position, column in enumerate(self._columns):
            if column < len(block) and len(values):
                values[:, position] = _parse_numbers(block[column])
        values[:, -1] = values.any(axis=(1, 2))[:, np.newaxis]
        return values

    def _can_end_in_total(self, block: Block) -> bool:
        """Return whether the last row has a number that is at least the sum of the rows just above it."""
        values = self._parse_rows([array[-MAX_UNLABELLED_DISTANCE:] for array in block])[:, :-1]
        return bool(((np.abs(values[-1]) >= np.abs(values[:-1].sum(axis=0)) * 0.99) & (values[-1] != 0)).any())

    def _compute_earlier_sums(self) -> None:
        sums = np.zeros_like(self._sums)
        for position, column in enumerate(self._columns):
            for array in self._iter_earlier_arrays(column):
                sums[position] += _parse_numbers(array).sum(axis=0)
        # Only groups of a few rows need an exact count.
        sums[-1] = self._sums[-1] + MAX_UNLABELLED_DISTANCE
        self._sums, self._is_stale, self._sums_every_row = sums, False, True

    def _scan_rows(self, block: Block, indices: range, labels: dict[int, str], last_index: int | None) -> list[int]:
        rows = [array[indices.start : indices.stop] for array in block]
        values = self._parse_rows(rows)
        sums_above, totals = np.cumsum(values, axis=0) - values, []
        is_blank = ~np.logical_or.reduce(
            [text_arrays.has_text(array) for column, array in enumerate(rows) if column in self._label_columns]
            or [np.zeros(len(values), bool)]
        )
        for offset, index in enumerate(indices):
            self._distance += 1
            label, is_last = labels.get(index), index == last_index
            if not (label or is_last or self._distance <= MAX_UNLABELLED_DISTANCE):
                continue
            row, sums = values[offset], self._sums + sums_above[offset]
            groups = sums - self._group_starts
            if label:
                is_total = self._is_labelled_total(row, groups, values[offset - 1], label, is_last)
            elif is_blank[offset]:
                is_only_blank = is_last and is_blank.sum() == 1
                is_total = _is_exact_total(row, groups, 1 if is_only_blank else MIN_LABELLED_DIGITS)
            elif is_last:
                is_total = self._is_last_total(row, groups, rows)
            else:
                is_total = _is_unlabelled_total(row, groups, 2)
            if is_total and not label:
                # In a sparse column, a repeated value is also the sum of the rows above.
                is_repeated = (values[max(0, offset - MAX_UNLABELLED_DISTANCE) : offset] == row).all(axis=2).any(axis=0)
                is_total = bool((row.any(axis=1) & ~is_repeated)[:-1].any())
            if is_total:
                totals.append(index)
                self._sums, self._has_total = self._sums - row, True
                self._distance = MAX_UNLABELLED_DISTANCE if label else 0
            if is_total or label:
                self._add_group_start(sums if is_total else sums + row)
        self._sums = self._sums + values.sum(axis=0)
        return totals

    def _is_last_total(self, row: np.ndarray, groups: np.ndarray, block: Block) -> bool:
        """Test the last row of `block`. Blanks in columns that the rows above mostly fill are evidence too."""
        has_blank = any(not mask[-1] and mask.sum() * 2 >= len(mask) for mask in map(text_arrays.has_text, block))
        is_total = _is_unlabelled_total(row, groups, 1) or (
            has_blank and _is_exact_total(row, groups, MIN_SPARSE_DIGITS)
        )
        self.has_ambiguous_last_row = not is_total and _is_exact_total(row, groups, MIN_LABELLED_DIGITS)
        return is_total

    def _add_group_start(self, sums: np.ndarray) -> None:
        starts = self._group_starts
        self._group_starts = np.concatenate([starts[:1], starts[1:][-MAX_GROUP_STARTS:], sums[np.newaxis]])

    def _is_labelled_total(
        self, row: np.ndarray, groups: np.ndarray, row_above: np.ndarray, label: str, is_last: bool
    ) -> bool:
        has_number = row[:-1].any(axis=1)
        if not has_number.any():
            return self._has_total and groups[-1, -1, 0] == 0
        # A bare label that repeats the one row above it can be a category.
        allows_one_row = self._has_total or (is_last and len(groups) == 1) or not BARE_TOTAL_LABEL.fullmatch(label)
        # A key, such as a year, repeats the row above.
        is_key = (row == row_above)[:-1].all(axis=1)
        for row_count, is_match in _list_matches(row, groups, LABELLED_TOLERANCE):
            if row_count > 1 and (
                is_match.sum() >= (has_number & ~is_match & ~is_key).sum()
                or _count_digits(row, is_match) >= MIN_LABELLED_DIGITS
            ):
                return True
            if allows_one_row and (is_match == has_number).all():
                return True
        return False

    def _has_leading_total(self, block: Block, labels: dict[int, str]) -> bool:
        row = self._parse_rows([array[:1] for array in block])[0]
        groups = (self._sums - row)[np.newaxis]
        if 0 in labels and groups[0, -1, 0] > 1:
            return self._is_labelled_total(row, groups, np.zeros_like(row), labels[0], is_last=False)
        return _is_unlabelled_total(row, groups, 1)


def _is_exact_total(row: np.ndarray, groups: np.ndarray, min_digits: int) -> bool:
    return any(
        row_count > 1 and (is_match == row[:-1].any(axis=1)).all() and _count_digits(row, is_match) >= min_digits
        for row_count, is_match in _list_matches(row, groups, UNLABELLED_TOLERANCE)
    ) or _is_unlabelled_total(row, groups, 1)


def _is_unlabelled_total(row: np.ndarray, groups: np.ndarray, min_column_count: int) -> bool:
    """Two rows are not enough: the third term of 1.5, 3, 4.5 is a sum too."""
    return any(
        row_count > 2
        and is_match.sum() >= max(min_column_count, row[:-1].any(axis=1).sum() / 2)
        and _count_digits(row, is_match) >= MIN_UNLABELLED_DIGITS
        for row_count, is_match in _list_matches(row, groups, UNLABELLED_TOLERANCE)
    )


def _list_matches(row: np.ndarray, groups: np.ndarray, tolerance: float) -> list[tuple[int, np.ndarray]]:
    """Return the row count and the matching columns of each group that has a nonzero number of `row` as its sum."""
    is_match = np.abs(groups[:, :-1] - row[:-1]) < np.abs(row[:-1]) * tolerance
    if not is_match.any():
        return []
    is_match = is_match.any(axis=2)
    return [(groups[index, -1, 0], is_match[index]) for index in np.flatnonzero(is_match.any(axis=1))]


def _count_digits(row: np.ndarray, is_match: np.ndarray) -> int:
    """Count the significant digits of the matching numbers. Equal columns count once."""
    numbers = set(np.abs(row[:-1][is_match]).max(axis=1).tolist())
    return sum(len(f"{number:.11e}".partition("e")[0].replace(".", "").rstrip("0")) for number in numbers)


def _find_trigram_rows(array: pa.Array) -> np.ndarray:
    """Return the indices of the values that may contain one of `TRIGRAMS`, in any case."""
    offsets, data = get_offsets_and_bytes(array)
    if len(data) < 3 or data.max() < ord("A"):
        return np.empty(0, np.int64)
    folded, is_start = data | 0x20, np.zeros(len(data) - 2, bool)
    for first, second, third in TRIGRAMS:
        is_start |= (folded[:-2] == first) & (folded[1:-1] == second) & (folded[2:] == third)
    return np.unique(np.searchsorted(offsets, np.flatnonzero(is_start), "right") - 1)


def _parse_numbers(array: pa.Array) -> np.ndarray:
    """Return both readings of each value, with 0 for one that is not a number."""
    if not np.isin(get_offsets_and_bytes(array)[1], (ord("."), ord(","))).any():
        with suppress(pa.ArrowInvalid):
            return np.repeat(_cast_to_doubles(array)[:, np.newaxis], 2, axis=1)
    array = pc.replace_substring_regex(array, rf"[\s{GROUP_SEPARATORS}%$€£]|^kr\.?", "")
    array = pc.replace_substring_regex(array, rf"^(?:[{MINUS_SIGNS}](.*)|\((.*)\)|(.*)-)$", r"-\1\2\3")
    readings = np.zeros((len(array), 2))
    for reading, (decimal_separator, group_separator) in enumerate([(".", ","), (",", ".")]):
        pattern = (
            rf"^[-+]?(?:\d+(?:[{group_separator}]\d{{3}})*(?:[{decimal_separator}]\d+)?|[{decimal_separator}]\d+)$"
        )
        indices = find_matching_rows(array, pattern)
        numbers = pc.replace_substring(take_rows(array, indices), group_separator, "")
        readings[indices, reading] = _cast_to_doubles(pc.replace_substring(numbers, ",", "."))
    return readings


def _cast_to_doubles(array: pa.Array) -> np.ndarray:
    if not len(array):
        return np.zeros(0)
    doubles = array.cast(pa.float64())
    values = np.frombuffer(doubles.buffers()[1], np.float64, len(doubles), doubles.offset * 8)
    # The limit excludes NaN, and keeps every sum finite.
    return np.where(text_arrays.has_text(array) & (np.abs(values) < 1e100), values, 0)

"""Formats row numbers for messages."""

from collections.abc import Sequence

import numpy as np

MAX_DISPLAYED_RANGES, MAX_STORED_RANGES = 5, 100


class RowNumbers:
    """Counts rows, and keeps the first ranges of their numbers."""

    def __init__(self) -> None:
        self.count = 0
        self._ranges: list[range] = []

    def add(self, numbers: Sequence[int] | np.ndarray) -> None:
        """Add the rows with these one-based `numbers`, which are in ascending order."""
        self.count += len(numbers)
        if not len(numbers):
            return
        bounds = [0, *(np.flatnonzero(np.diff(numbers) != 1)[:MAX_STORED_RANGES] + 1).tolist(), len(numbers)]
        runs = zip(bounds[:MAX_STORED_RANGES], bounds[1:], strict=False)
        ranges = [*self._ranges, *(range(int(numbers[start]), int(numbers[end - 1]) + 1) for start, end in runs)]
        self._ranges = []
        for rows in sorted(ranges, key=lambda rows: rows.start)[:MAX_STORED_RANGES]:
            is_adjacent = bool(self._ranges) and self._ranges[-1].stop == rows.start
            self._ranges.append(range(self._ranges.pop().start, rows.stop) if is_adjacent else rows)

    def format_ranges(self, max_range_count: int = MAX_STORED_RANGES) -> str:
        """Return a text such as `rows 1, 2, 7-12 and 30 more`."""
        ranges = self._ranges[:max_range_count]
        texts = [f"{rows[0]}-{rows[-1]}" if len(rows) > 2 else ", ".join(map(str, rows)) for rows in ranges]
        omitted_count = self.count - sum(map(len, ranges))
        return f"row{'s' * (self.count > 1)} {', '.join(texts)}{f' and {omitted_count:,} more' * bool(omitted_count)}"

    def __str__(self) -> str:
        return self.format_ranges(MAX_DISPLAYED_RANGES)

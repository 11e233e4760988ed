"""Progress on stderr: a bar on a terminal, nothing in a pipe."""

from typing import Any


def open_progress_bar(description: str, total: int | None, unit: str) -> Any:
    """Return a tqdm bar, for a `with` block. `total` is None if it is unknown."""
    from tqdm import tqdm

    # tqdm's monitor thread would be running when workers are forked.
    tqdm.monitor_interval = 0
    return tqdm(desc=description, total=total, unit=unit, unit_scale=unit == "B", disable=None, leave=False)

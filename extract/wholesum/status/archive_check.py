"""Checks that the archive contains every input that a rebuild needs."""

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.progress import open_progress_bar
from wholesum.landing.archive import Archive
from wholesum.landing.journal import Journal


def check_archive(home: Home) -> tuple[int, list[WholesumError]]:
    """Return the number of objects checked, and an error for each that is damaged or missing."""
    archive = Archive(home.archive_path)
    needed: set[str] = set()
    for entry in Journal(home.journal_path).list_completed():
        needed = (needed | set(entry.inputs)) - set(entry.payload.get("purged", ()))
    hashes = sorted(needed.union(archive.list_hashes()))
    errors = []
    with open_progress_bar("Checking the archive", len(hashes), "object") as bar:
        for sha256 in hashes:
            try:
                archive.get_verified_path(sha256)
            except WholesumError as error:
                errors.append(error)
            bar.update(1)
    return len(hashes), errors

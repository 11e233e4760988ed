"""Checks a path that the user named for an export."""

from pathlib import Path

from wholesum.common.errors import WholesumError


def check_output_path(path: Path, force: bool) -> None:
    """Raise unless `path` is new and its directory exists, or it is a regular file and `force` is set."""
    if path.exists() and not (force and path.is_file()):
        raise WholesumError("FILE-EXISTS", f"{path} exists.", "Name another file, or add --force to replace a file.")
    # Raises an error that names the directory, if it is missing.
    path.parent.stat()

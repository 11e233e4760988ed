"""Excludes a file, or one member of a ZIP, by the hash of its content. The archive keeps it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.landing.journal import Journal
from wholesum.landing.session import Session
from wholesum.law.parse.members import hash_file
from wholesum.law.publishing import LoadResult
from wholesum.law.runs import EXCLUDE, INGEST

MAX_DISPLAYED_MATCHES = 10


@dataclass
class ExclusionResult(LoadResult):
    """`run_id` is None if the file with the hash `sha256` already had the state `is_excluded`."""

    sha256: str
    is_excluded: bool
    run_id: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law exclude`."""
        return {"run_id": self.run_id, "sha256": self.sha256, "excluded": self.is_excluded, **super().to_dict()}


def exclude_file(session: Session, target: str, reason: str = "", undo: bool = False) -> ExclusionResult:
    """Exclude `target`, or restore it if `undo`. It is a path, the name of a file or member, or a SHA-256 prefix."""
    result = ExclusionResult(_find_hash(session, target), is_excluded=not undo)
    session.replay_pending_runs()
    if (result.sha256 in list_excluded_hashes(session.journal)) != result.is_excluded:
        payload = {"sha256": result.sha256, "is_excluded": result.is_excluded, "reason": reason}
        result.run_id = session.run(EXCLUDE, payload).run_id
    return result


def list_excluded_hashes(journal: Journal) -> set[str]:
    """Return the hashes whose latest decision is an exclusion.

    `int_law__members` has the same rule, and a test compares them. That table is current only after a build, which
    takes seconds, and `--no-build` must not wait for one.
    """
    latest = {entry.payload["sha256"]: entry.payload["is_excluded"] for entry in journal.list_completed(EXCLUDE)}
    return {sha256 for sha256, is_excluded in latest.items() if is_excluded}


def _find_hash(session: Session, target: str) -> str:
    # No hash starts with "none".
    prefix = target.lower() if re.fullmatch(r"[0-9a-fA-F]{8,64}", target) else "none"
    if Path(target).is_file():
        prefix, target = hash_file(Path(target)), str(Path(target).absolute())
    matches = {
        file["sha256"]: file["name"]
        for entry in session.journal.list_completed(INGEST)
        for file in entry.payload["files"]
        if file["sha256"].startswith(prefix) or f"/{file['name']}".endswith(f"/{target}")
    }
    with session.connect() as database:
        matches |= dict(
            database.fetch_all(
                "select member_sha256, min(member_name) from raw_normattiva.members where member_sha256 is not null"
                " and (starts_with(member_sha256, ?) or right('/' || member_name, ?) = ?) group by member_sha256",
                prefix,
                len(target) + 1,
                f"/{target}",
            )
        )
    if not matches:
        raise WholesumError(
            "LAW-FILE-UNKNOWN",
            f"No ingested file or member matches {target}.",
            "audit.law_members lists their names and hashes.",
        )
    if len(matches) > 1:
        choices = ", ".join(
            f"{sha256[:12]} ({name})" for sha256, name in sorted(matches.items())[:MAX_DISPLAYED_MATCHES]
        )
        raise WholesumError("LAW-FILE-AMBIGUOUS", f"{target} matches several files: {choices}.", "Give one hash.")
    return next(iter(matches))

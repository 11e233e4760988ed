"""Archives law files and loads those that are new."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.database.quoting import quote_literal
from wholesum.landing.session import Session
from wholesum.law.exclusions import list_excluded_hashes
from wholesum.law.handlers import apply_ingest
from wholesum.law.parse.members import find_input_paths, get_input_name
from wholesum.law.parse.revision import PARSER_VERSION
from wholesum.law.publishing import LoadResult
from wholesum.law.reparsing import find_outdated_files
from wholesum.law.runs import INGEST, FileRecord, filter_new_files, list_current_runs, list_pending_files


@dataclass
class IngestResult(LoadResult):
    """`run_id` is None if no file was new. `file_count` and `member_count` cover the new files only."""

    run_id: str | None = None
    file_count: int = 0
    member_count: int = 0
    # Covers every file that was named, new or not. Each such member also has an entry in `errors`.
    quarantined_count: int = 0

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law ingest`."""
        return {
            "run_id": self.run_id,
            "files": self.file_count,
            "members": self.member_count,
            "quarantined": self.quarantined_count,
            **super().to_dict(),
        }


def ingest_files(session: Session, paths: Sequence[Path] = (), worker_count: int | None = None) -> IngestResult:
    """Load `paths` (default: the pending downloads) and any file that an older parser read. Does not build."""
    session.require_own_data()
    result = IngestResult()
    files = [
        {"sha256": session.archive.put_file(path).sha256, "name": get_input_name(path)}
        for path in find_input_paths(paths, result.warnings)
    ]
    new_files = filter_new_files(session.journal, files) if paths else list_pending_files(session.journal)
    with session.connect() as database:
        new_files += [file for file in find_outdated_files(database, session.journal) if file not in new_files]
    if new_files:
        entry = session.run(
            INGEST,
            {"files": new_files, "parser_version": PARSER_VERSION},
            inputs=sorted({file["sha256"] for file in new_files}),
            apply=partial(apply_ingest, worker_count=worker_count),
        )
        result.run_id, result.file_count, result.member_count = entry.run_id, len(new_files), entry.result["members"]
    if files or new_files:
        _report_unused_members(session, files or new_files, result)
    return result


def _report_unused_members(session: Session, files: list[FileRecord], result: IngestResult) -> None:
    """Add to `result` a warning for each of `files` that is excluded, and an error for each quarantined member."""
    names, excluded = {file["sha256"]: file["name"] for file in files}, list_excluded_hashes(session.journal)
    result.warnings += [
        f"{names[sha256]} is excluded. `wholesum law exclude --undo {sha256[:12]}` restores it."
        for sha256 in sorted(excluded & set(names))
    ]
    run_ids = ", ".join(quote_literal(entry.run_id) for entry in list_current_runs(session.journal))
    with session.connect() as database:
        rows = database.fetch_all(
            "select distinct file_sha256, member_name, member_sha256, quarantine_reason, quarantine_detail"
            f" from raw_normattiva.members where quarantine_reason is not null and run_id in ({run_ids})"
        )
    for file_sha256, member_name, member_sha256, reason, detail in sorted(rows, key=lambda row: row[:2]):
        if file_sha256 in names and not excluded & {file_sha256, member_sha256}:
            is_loose_file = file_sha256 == member_sha256 or member_name == names[file_sha256]
            location = member_name if is_loose_file else f"{member_name} in {names[file_sha256]}"
            code = "QUARANTINED-" + reason.upper().replace("_", "-")
            hint = "It is quarantined, and the rest was loaded. Ingest a valid copy, or run `wholesum law backfill`."
            result.errors.append(WholesumError(code, f"{location} {detail}.", hint))
            result.quarantined_count += 1

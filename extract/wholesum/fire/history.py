"""Lists and undoes fire runs, from the journal."""

from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.fire.records import UndoResult
from wholesum.landing.journal import Entry, Journal
from wholesum.landing.session import Session

LANDING_KINDS = ("fire.import", "fire.ingest")
RUN_COLUMNS = {
    **dict.fromkeys(("run_id", "kind", "source_id", "status", "started_at"), "text"),
    **{"progress": "double", "slice_count": "bigint", "bucket_count": "bigint"},
    **dict.fromkeys(("target_run_id", "error"), "text"),
}


def find_undone_runs(journal: Journal) -> set[str]:
    """Return the ids of the runs whose latest undo is in effect."""
    # Repeats int_fire__undone_runs: `fire runs`, `undo` and `import --no-build` must work with no dbt run.
    latest = {
        entry.payload["target_run_id"]: entry.payload["is_undone"] for entry in journal.list_completed("fire.undo")
    }
    return {run_id for run_id, is_undone in latest.items() if is_undone}


def list_active_runs(journal: Journal, source_id: str) -> list[Entry]:
    """Return the completed imports and ingests of `source_id` that are not undone, oldest first."""
    undone = find_undone_runs(journal)
    return [
        entry
        for entry in journal.list_completed(*LANDING_KINDS)
        if entry.run_id not in undone and entry.payload["source_id"] == source_id
    ]


def list_runs(home: Home) -> list[dict[str, Any]]:
    """Return the `--json` row of every fire run, newest first."""
    journal = Journal(home.journal_path)
    undone = find_undone_runs(journal)
    runs = []
    for entry in reversed(journal.list_entries(*LANDING_KINDS, "fire.undo")):
        slices = [slice_ for response in entry.result.get("answers", []) for slice_ in response["slices"]]
        runs.append(
            {
                "run_id": entry.run_id,
                "kind": entry.kind.removeprefix("fire."),
                "source_id": entry.payload["source_id"],
                "status": "undone" if entry.run_id in undone else entry.status,
                "started_at": entry.started_at.isoformat(timespec="seconds"),
                "progress": entry.payload.get("progress"),
                "slice_count": len(slices),
                "bucket_count": sum(slice_["bucket_count"] for slice_ in slices),
                "target_run_id": entry.payload.get("target_run_id"),
                "error": entry.error,
            }
        )
    return runs


def undo_run(session: Session, run_id: str) -> UndoResult:
    """Record that `run_id` is undone or, if it is an undo, that its run is restored."""
    entry = session.journal.get(run_id)
    if entry is None or not entry.kind.startswith("fire.") or entry.status != "completed":
        raise WholesumError("NO-SUCH-RUN", f"{run_id} is not a completed fire run.", "`wholesum fire runs` lists them.")
    source_id, target_run_id = entry.payload["source_id"], entry.payload.get("target_run_id", run_id)
    is_undone = not entry.payload.get("is_undone", False)
    session.replay_pending_runs()
    if (target_run_id in find_undone_runs(session.journal)) == is_undone:
        return UndoResult(None, source_id, target_run_id, is_undone)
    payload = {"source_id": source_id, "target_run_id": target_run_id, "is_undone": is_undone}
    return UndoResult(session.run("fire.undo", payload).run_id, source_id, target_run_id, is_undone)

"""The handler that loads each kind of law run, from its journal payload and the archive."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from wholesum.database.schema import get_raw_table
from wholesum.landing.run import Run, RunHandler
from wholesum.law.runs import DOWNLOAD, EXCLUDE, INGEST

_PARSERS: dict[str, Callable[[str], Any]] = {"date": date.fromisoformat, "timestamptz": datetime.fromisoformat}


def apply_download(run: Run) -> dict[str, Any]:
    """Load one download attempt into `raw_downloads`."""
    payload = run.payload
    events = [event | {"event_number": number} for number, event in enumerate(payload.get("events", ()), start=1)]
    for name, records in {
        "checkpoints": [payload["checkpoint"]] if "checkpoint" in payload else [],
        "files": payload["files"],
        "events": events,
        "update_notices": payload.get("notices", []),
    }.items():
        table = get_raw_table("downloads", name)
        rows = [
            {column: _parse_value(record.get(column), sql_type) for column, sql_type in table.columns.items()}
            for record in records
        ]
        run.add(table, [row | {"run_id": run.run_id} for row in rows])
    return {"files": len(payload["files"])}


def _parse_value(value: Any, sql_type: str) -> Any:
    return _PARSERS[sql_type](value) if value is not None and sql_type in _PARSERS else value


def apply_ingest(run: Run, worker_count: int | None = None) -> dict[str, Any]:
    """Parse and load the archived files of `run`."""
    # Imported here, because the other handlers do not need the parser.
    from wholesum.law.loading import load_files

    return load_files(run, worker_count)


def apply_exclusion(run: Run) -> None:
    """Load one decision to exclude a file or to restore it."""
    row = {column: run.payload[column] for column in ("sha256", "is_excluded", "reason")}
    run.add(get_raw_table("normattiva", "exclusions"), [row | {"run_id": run.run_id}])


HANDLERS: dict[str, RunHandler] = {DOWNLOAD: apply_download, INGEST: apply_ingest, EXCLUDE: apply_exclusion}

"""The run handlers, which write the fire runs of the journal to the raw tables."""

from collections.abc import Iterable
from typing import Any

from wholesum.database.schema import get_raw_table
from wholesum.fire.responses import ArchivedResponse
from wholesum.fire.source import create_fire_source
from wholesum.fire.sources.dispatch import ParsedResponse, parse_response
from wholesum.landing.run import Run, RunHandler


def apply_responses(run: Run) -> dict[str, Any]:
    """Replay an import or ingest. The source parses its archived responses again, one at a time."""

    def load_body(sha256: str) -> bytes:
        return run.archive.get_verified_path(sha256).read_bytes()

    responses = map(ArchivedResponse.from_payload, run.payload["answers"])
    return add_slices(run, (parse_response(response, load_body) for response in responses))


def add_slices(run: Run, parsed_responses: Iterable[ParsedResponse]) -> dict[str, Any]:
    """Extract the slices and buckets of `parsed_responses` in `run`, and return the result that the journal stores."""
    summaries: list[dict[str, Any]] = []
    run.extract(create_fire_source(run.payload["source_id"], lambda: parsed_responses, run.run_id, summaries.append))
    return {"answers": summaries}


def apply_undo(run: Run) -> None:
    """Add the row of an undo to `run`."""
    row = {"run_id": run.run_id, "target_run_id": run.payload["target_run_id"], "is_undone": run.payload["is_undone"]}
    run.add(get_raw_table("fire", "undos"), [row])


HANDLERS: dict[str, RunHandler] = {
    "fire.import": apply_responses,
    "fire.ingest": apply_responses,
    "fire.undo": apply_undo,
}

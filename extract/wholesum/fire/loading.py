"""Lands parsed responses as one run, builds the fire models, and reports the result."""

from collections.abc import Sequence
from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.database.quoting import quote_literal
from wholesum.fire.alerts import find_alerts
from wholesum.fire.handlers import add_slices
from wholesum.fire.history import list_active_runs
from wholesum.fire.records import Balance, LoadResult, SliceResult
from wholesum.fire.sources.dispatch import ParsedResponse
from wholesum.landing.journal import Entry
from wholesum.landing.session import Session
from wholesum.transform.dbt_runner import build_domain

BALANCES = ("intermediate", "int_fire__balances")
BALANCE_COLUMNS = ("published", "superseded", "unmapped", "unexplained")


def load_responses(
    session: Session,
    kind: str,
    source_id: str,
    parsed_responses: list[ParsedResponse],
    *,
    build: bool,
    progress: float = 1.0,
    errors: Sequence[WholesumError] = (),
) -> LoadResult:
    """Land the responses that are new as one run of `kind`. `errors` are those of the fetch."""
    session.require_own_data()
    existing = _index_existing_responses(
        list_active_runs(session.journal, source_id), only_newest=kind == "fire.ingest"
    )
    new_responses = [parsed for parsed in parsed_responses if parsed.response.digest not in existing]
    run_ids = [existing[response.digest][0] for response, _ in parsed_responses if response.digest in existing]
    slices = [
        slice_
        for response, _ in parsed_responses
        if response.digest in existing
        for slice_ in existing[response.digest][1]
    ]
    payload = {
        "source_id": source_id,
        "progress": progress,
        "answers": [response.to_payload() for response, _ in new_responses],
    }
    if new_responses:
        entry = session.run(
            kind,
            payload,
            inputs=sorted({sha256 for response, _ in new_responses for sha256 in response.body_hashes}),
            identity=[response.digest for response, _ in new_responses],
            apply=lambda run: add_slices(run, new_responses),
        )
        run_ids.append(entry.run_id)
        slices += [slice_ for response in entry.result["answers"] for slice_ in response["slices"]]
    elif errors:
        _record_failure(session, kind, payload, errors[0])
    else:
        # The existing run may have been killed between the journal and the database.
        session.replay_pending_runs()
    result = LoadResult(
        run_id=run_ids[-1] if run_ids else None,
        source_id=source_id,
        is_repeat=bool(parsed_responses) and not new_responses,
        progress=progress,
        slices=[SliceResult(slice_["slice_id"], slice_["api_total"], slice_["bucket_count"]) for slice_ in slices],
        errors=list(errors),
    )
    if build and parsed_responses:
        _build_and_report(session, result, check_age=kind == "fire.ingest")
    return result


def _index_existing_responses(runs: list[Entry], only_newest: bool) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    """Return the run id and slice summaries of each landed response, by digest.

    `only_newest` omits a response that a later run overlaps: an upstream that reverts to it must be landed again,
    whereas a file that is imported twice must not.
    """
    # int_fire__slice_years decides what is superseded. This only decides whether to land, before any dbt run.
    existing: dict[str, tuple[str, list[dict[str, Any]]]] = {}
    later_ranges: dict[str, set[tuple[int, int]]] = {}
    for entry in reversed(runs):
        for response in entry.result["answers"]:
            ranges = [(slice_["series"], slice_["from_year"] or 0, slice_["to_year"]) for slice_ in response["slices"]]
            is_replaced = any(
                first <= later_last and later_first <= last
                for series, first, last in ranges
                for later_first, later_last in later_ranges.get(series, ())
            )
            if not (only_newest and is_replaced):
                existing.setdefault(response["digest"], (entry.run_id, response["slices"]))
            for series, first, last in ranges:
                later_ranges.setdefault(series, set()).add((first, last))
    return existing


def _record_failure(session: Session, kind: str, payload: dict[str, Any], error: WholesumError) -> None:
    def raise_error(run: object) -> None:
        raise error

    try:
        session.run(kind, payload, apply=raise_error)
    except WholesumError as raised:
        if raised is not error:
            raise


def _build_and_report(session: Session, result: LoadResult, check_age: bool) -> None:
    build_result = build_domain(session, "fire")
    result.errors += build_result.errors
    result.warnings += build_result.warnings
    result.is_blocked = build_result.is_domain_blocked
    slices = {slice_.slice_id: slice_ for slice_ in result.slices}
    with session.connect() as database:
        if not slices or BALANCES not in database.list_relations():
            return
        columns = ", ".join(f"cast({name} as double precision)" for name in BALANCE_COLUMNS)
        for slice_id, *values in database.fetch_all(
            f"select slice_id, subject, status, is_current, {columns} from {'.'.join(BALANCES)}"
            f" where slice_id in ({', '.join(map(quote_literal, slices))})"
        ):
            slices[slice_id].balance = Balance(*values)
        if not build_result.is_domain_blocked:
            result.alerts = find_alerts(session.home, database, result, check_age)
            result.errors += result.alerts
    result.warnings += [
        f"{slice_.balance.subject} is not published: a newer response covers all its years."
        for slice_ in result.slices
        if slice_.balance and not slice_.balance.is_current
    ]

"""Journals a user's decision about datasets, and copies it to raw_registry.decisions."""

from collections.abc import Sequence
from typing import Any

from wholesum.database.base import Database
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry import store
from wholesum.registry.datasets import Dataset, get_principal_id
from wholesum.registry.registration import get_current_user


def run_decision(session: Session, kind: str, datasets: Sequence[Dataset], details: dict[str, Any]) -> None:
    """Journal and apply a run of `kind` about `datasets`, in the current user's name. `details` join its payload."""
    user = get_current_user(session.home)
    ids = [dataset.id for dataset in datasets]
    payload = {"dataset_ids": ids, "user_id": get_principal_id("user", user), "user_name": user, **details}
    session.run(kind, payload, identity=ids)


def insert_decision_rows(database: Database, run: Run, action: str) -> None:
    """Insert one row for each dataset of the decision `run`. `action` is `review` or `remove`."""
    decision = {
        "action": action,
        "user_id": run.payload["user_id"],
        "user_name": run.payload["user_name"],
        "reason": run.payload.get("reason"),
        "decided_at": run.started_at,
        "run_id": run.run_id,
    }
    rows = [decision | {"dataset_id": dataset_id} for dataset_id in run.payload["dataset_ids"]]
    store.insert_registry_rows(database, "decisions", rows)

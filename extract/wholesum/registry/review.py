"""`files review`: a user allows a flagged or unscanned dataset to be exported."""

from wholesum.common.errors import WholesumError
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry.datasets import REVIEW_KIND, Dataset, get_catalog
from wholesum.registry.decisions import insert_decision_rows, run_decision
from wholesum.registry.disclosure import is_restricted
from wholesum.registry.registration import load_withheld
from wholesum.registry.rescan import rescan_datasets


def review_dataset(session: Session, reference: str, reason: str) -> tuple[Dataset, bool]:
    """Record a review, and load the dataset if it was withheld. Return it, and whether anything changed."""
    catalog = get_catalog(session.journal)
    dataset = catalog.find(reference)
    if dataset.status != "completed":
        raise WholesumError(
            "NOT-COMPLETED", f"{dataset.label} is {dataset.status}, so there is nothing to review.", "Add it again."
        )
    # A name selects every dataset in the table. An id selects one load, whose inputs were scanned together.
    selected = (
        catalog.list_by_relation(*dataset.relation)
        if reference.lower() in dataset.names
        else catalog.list_by_run(dataset.entry.run_id)
    )
    rescan_datasets(session, selected)
    if restricted := [member for member in selected if is_restricted(member) or member.needs_rescan]:
        run_decision(session, REVIEW_KIND, restricted, {"reason": reason})
    loaded = load_withheld(session)
    return get_catalog(session.journal).all[dataset.id], bool(restricted or loaded)


def apply_review(run: Run) -> None:
    """Handle a `registry.review` run."""
    insert_decision_rows(run.begin_transaction(), run, "review")

"""Lands the results of a validation in the audit."""

from wholesum.database.schema import get_raw_table
from wholesum.landing.run import Run
from wholesum.registry.datasets import Catalog
from wholesum.registry.disclosure import find_restricted_subject, format_id, redact_check_item
from wholesum.registry.export_policy import get_untrusted_server
from wholesum.validation.history import KIND, read_record


def apply_record(run: Run) -> None:
    """Add the results of each subject in the payload of `run`, except those of removed datasets."""
    catalog, server = Catalog(run.journal), get_untrusted_server(run.home)
    removed = {dataset.id for dataset in catalog.all.values() if dataset.is_removed and dataset.status == "completed"}
    rows = []
    for subject in run.payload["subjects"]:
        if removed.isdisjoint(subject["dataset_ids"]):
            record = read_record(run.archive, subject["record"])
            # A record of release 1 has the names of a restricted dataset.
            restricted = find_restricted_subject(catalog, subject["dataset_ids"]) if server else None
            rows += [
                {
                    "run_id": run.run_id,
                    "subject_id": subject["id"],
                    "subject": format_id(restricted) if restricted else record.subject,
                    "check_name": metric.check,
                    "item": redact_check_item(metric.item, number) if restricted else metric.item,
                    "observed": metric.observed,
                    "min_value": metric.low,
                    "max_value": metric.high,
                    "is_passed": passed,
                    "accepted_by": subject.get("accepted_by"),
                    "accepted_reason": subject.get("accepted_reason"),
                }
                for number, (metric, passed) in enumerate(record.results, start=1)
            ]
    run.add(get_raw_table("validation", "results"), rows)


HANDLERS = {KIND: apply_record}

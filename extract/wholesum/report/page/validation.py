"""The results of `wholesum validate`."""


from wholesum.database.base import Database
from wholesum.registry import disclosure
from wholesum.registry.datasets import Catalog
from wholesum.report.page.blocks import MAX_DISPLAYED_ROWS, Badge, Section, Table

FAILED_CHECKS = "from audit.validations where is_latest and status = 'failed'"


def build_validation_section(database: Database, catalog: Catalog) -> Section:
    """Return the failed checks, and the latest result of each subject."""
    # Results that release 1 recorded have the names of restricted datasets.
    restricted = disclosure.list_restricted_validations(catalog)
    rows = database.fetch_all(
        f"select run_id, subject_id, subject, check_name, item, observed, min_value, max_value {FAILED_CHECKS}"
        f' order by subject collate "C", validation_id collate "C" limit {MAX_DISPLAYED_ROWS}'
    )
    failures = []
    for number, (run_id, subject_id, subject, check_name, item, *values) in enumerate(rows, start=1):
        if dataset := restricted.get((run_id, subject_id)):
            subject, item = disclosure.format_id(dataset), disclosure.redact_check_item(item, number)
        failures.append((subject, check_name, item, *values))
    # Accepted data is its own baseline, so its checks pass.
    rows = database.fetch_all(
        "select run_id, subject_id, case when bool_or(status = 'failed') then 'failed'"
        " when count(accepted_by) > 0 then 'accepted' else 'passed' end,"
        " subject, count(*), count(*) filter (where status = 'failed'), max(checked_at), max(accepted_reason)"
        " from audit.validations where is_latest group by run_id, subject_id, subject"
    )
    subjects = []
    for run_id, subject_id, status, subject, *values in rows:
        dataset = restricted.get((run_id, subject_id))
        subjects.append((status, disclosure.format_id(dataset) if dataset else subject, *values))
    subjects.sort(key=lambda row: (row[0] != "failed", row[1:]))
    list_command = 'wholesum query "select * from audit.validations where is_latest"'
    return Section(
        "validation",
        "Validation",
        [
            Table(
                "failed-checks",
                "Values outside their bounds",
                ["Subject", "Check", "Item", "Observed", "Minimum", "Maximum"],
                failures,
                total_row_count=database.fetch_scalar(f"select count(*) {FAILED_CHECKS}"),
                list_command=list_command,
            ),
            Table(
                "validated",
                "The newest validation of each subject",
                ["Status", "Subject", "Checks", "Failed", "Checked (UTC)", "Acceptance reason"],
                [(Badge(status), *row) for status, *row in subjects[:MAX_DISPLAYED_ROWS]],
                "`wholesum validate` compares volumes, distributions, null rates and ranges with the last passing run.",
                len(subjects),
                list_command,
            ),
        ],
    )

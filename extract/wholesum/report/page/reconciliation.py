"""The reconciliations of all domains."""

from typing import Any, NamedTuple

from wholesum.database.base import Database
from wholesum.registry import disclosure
from wholesum.registry.datasets import Catalog
from wholesum.report.page.blocks import MAX_DISPLAYED_ROWS, Badge, Section, Table

DOMAINS = {"law": "Italian law", "fire": "Fire statistics", "json": "JSON", "files": "Files and layers"}
STATUSES_BY_SEVERITY = ("mismatch", "incomplete", "waived", "unverifiable", "reconciled")
STATUS_RANK = (
    "case status "
    + " ".join(f"when '{status}' then {index}" for index, status in enumerate(STATUSES_BY_SEVERITY))
    + " end"
)


class Tile(NamedTuple):
    """One domain's number of reconciliations, by status."""

    title: str
    counts: dict[str, int]
    is_gate_blocked: bool


def build_tiles(status_counts: list[dict[str, Any]], blocked_domains: set[str]) -> list[Tile]:
    """Return a tile for each domain. `status_counts` is `Status.reconciliation`."""
    counts = {(row["domain"], row["status"]): row["proofs"] for row in status_counts}
    return [
        Tile(
            title,
            {status: counts[domain, status] for status in STATUSES_BY_SEVERITY if (domain, status) in counts},
            domain in blocked_domains,
        )
        for domain, title in DOMAINS.items()
    ]


def build_reconciliation_section(database: Database, status_counts: list[dict[str, Any]], catalog: Catalog) -> Section:
    """Return the reconciliations that have another status than reconciled, and the totals of all."""
    # Fire is left out: its slices count the same incidents once for each dimension, so their sum is meaningless.
    totals = database.fetch_all(
        "select domain, unit, count(*), sum(expected), sum(landed), sum(explained), sum(abs(unexplained))"
        " from audit.reconciliation where domain != 'fire' and expected is not null group by domain, unit"
    )
    # A file's detail can quote skipped lines. That of an incomplete file comes from the export policy.
    exceptions = database.fetch_all(
        "select subject_id, status, domain, subject, unit, expected, landed, unexplained,"
        " case when domain in ('law', 'fire') or status = 'incomplete' then detail end"
        " from audit.reconciliation where status != 'reconciled'"
        f' order by {STATUS_RANK}, subject collate "C", reconciliation_id collate "C" limit {MAX_DISPLAYED_ROWS}'
    )
    return Section(
        "reconciliation",
        "Reconciliation",
        [
            Table(
                "exceptions",
                "Not reconciled",
                ["Status", "Domain", "Subject", "Unit", "Expected", "Landed", "Unexplained", "Detail"],
                [_format_exception(catalog, *row) for row in exceptions],
                "Mismatch and incomplete are errors. A waived difference was accepted. Unverifiable has no total.",
                sum(row["proofs"] for row in status_counts if row["status"] != "reconciled"),
                "wholesum query \"select * from audit.reconciliation where status != 'reconciled'\"",
            ),
            Table(
                "totals",
                "Totals by domain and unit",
                ["Domain", "Unit", "Reconciliations", "Expected", "Landed", "Explained", "Unexplained"],
                sorted(totals),
                "Expected is counted in the inputs. Explained is omitted for a known cause, such as a title row.",
            ),
        ],
    )


def _format_exception(catalog: Catalog, subject_id: str, *row: Any) -> list[Any]:
    status, domain, subject, *values, detail = row
    if dataset := catalog.all.get(subject_id):
        subject = disclosure.get_public_name(catalog, dataset)
        # The export policy's reason, as release 1 stored it, has table and column names.
        detail = detail and "It is withheld from this database until it is reviewed."
    return [Badge(status), domain, subject, *values, detail]

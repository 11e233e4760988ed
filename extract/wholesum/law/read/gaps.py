"""Lists the periods for which a version is, or may be, missing."""

from typing import Any

from wholesum.database.base import Database
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import find_act

GAP_COLUMNS = {
    "urn_nir": "text",
    "gu_date": "date",
    "codice": "text",
    "missing_from": "date",
    "missing_to": "date",
    "reason": "text",
    "detail": "text",
}


def list_gaps(database: Database, catalog: ActCatalog, act: str | None = None) -> list[tuple[Any, ...]]:
    """Return the `GAP_COLUMNS` of each gap of `act`, or of every act."""
    urn = find_act(database, catalog, act)[0].urn if act else None
    return database.fetch_all(
        "select gaps.urn_nir, refs.gu_date, refs.codice, gaps.missing_from, gaps.missing_to, gaps.reason, gaps.detail"
        " from law.ig_missing_interval as gaps"
        " join law.ig_source_ref as refs on gaps.source_ref_id = refs.source_ref_id"
        " where cast(? as text) is null or gaps.urn_nir = ?"
        ' order by refs.gu_date nulls last, refs.owner_alias_value collate "C",'
        " gaps.missing_from, gaps.interval_row_id",
        urn,
        urn,
    )

"""The aggregates of the law tables. They may grow by any amount, but should not shrink or change composition."""

from functools import partial

from wholesum.database.base import Database
from wholesum.validation.aggregates import build_distribution_rows, build_volume_row
from wholesum.validation.records import Comparison, Profile, Row, Subject, Volumes

# The dates reach from before the oldest acts in Normattiva to beyond any deferred entry into force.
NODES_SQL = """
    select node_type || ' ' || status as item, node_type, status, count(*) as node_count,
        count(*) filter (where cast(valid_from as date) not between date '1800-01-01' and date '2100-12-31')
            as implausible_date_count
    from law.ig_node_interval
    group by node_type, status
"""
# Past this growth in nodes, the new acts rightly change the distribution.
MAX_COMPARABLE_GROWTH = 1.25


def list_subjects(database: Database) -> list[Subject]:
    """Return the one subject `law`. Its profile is empty if there is no act."""
    nodes = database.fetch_records(NODES_SQL)
    volumes = {
        "acts": database.fetch_scalar("select count(*) from law.ig_act"),
        "versions": database.fetch_scalar("select count(*) from law.ig_version_state"),
        "article wordings": sum(row["node_count"] for row in nodes if row["node_type"] == "article"),
    }
    profile = {
        "volumes": volumes,
        "nodes": {f"{row['node_type']} {row['status']}": row["node_count"] for row in nodes},
        "implausible_dates": sum(row["implausible_date_count"] for row in nodes),
    }
    profile = profile if volumes["acts"] else {}
    compare = partial(_compare_profiles, nodes, profile)
    return [Subject("law", "law", profile, compare, {}, ["law"], "select * from law.ig_node_interval")]


def _compare_profiles(nodes: list[Row], profile: Profile, baseline: Profile | None, replaced: Volumes) -> Comparison:
    baseline = baseline or {}
    volumes, baseline_volumes = profile.get("volumes", {}), baseline.get("volumes", {})
    counts, baseline_counts = profile.get("nodes", {}), baseline.get("nodes", {})
    is_comparable = sum(counts.values()) <= MAX_COMPARABLE_GROWTH * sum(baseline_counts.values())
    aggregates = {
        "volumes": [
            build_volume_row(item, volumes.get(item, 0), baseline_volumes.get(item), may_grow=True)
            for item in sorted({*volumes, *baseline_volumes})
        ],
        "distributions": build_distribution_rows("node types and status", counts, baseline_counts)
        if is_comparable
        else [],
        "nodes": nodes,
    }
    baselines = {
        "baseline_row_count": sum(baseline_counts.values()),
        "baseline_implausible_date_count": baseline.get("implausible_dates", 0),
    }
    return Comparison(aggregates, baselines)

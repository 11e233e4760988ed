"""Reads the published law tables directly, without the resolver."""

import json

# What differs, by design, between two ways of delivering the same files.
RUN_COLUMNS = {"run_id", "resolved_run_id", "last_run_id"}
TABLES = (
    *("schema_meta", "act", "source_ref", "act_source_map", "version_state", "act_build", "node_interval"),
    *("content_blob", "metadata_delta", "missing_interval_meta", "missing_interval"),
)


def read_published_rows(warehouse):
    """Every row of every table but ig_run."""
    return {
        table: sorted(
            repr({column: value for column, value in row.items() if column not in RUN_COLUMNS})
            for row in warehouse.fetch_records(f"select * from law.ig_{table}")
        )
        for table in TABLES
    }


def read_intervals(warehouse, urn):
    rows = warehouse.fetch_records(
        "select i.*, payload_json from law.ig_act join law.ig_act_build using (act_id)"
        " join law.ig_node_interval as i using (build_id)"
        " left join law.ig_content_blob using (build_id, content_version_id, node_type)"
        " where urn_nir = ? order by valid_from",
        urn,
    )
    for row in rows:
        row |= json.loads(row["payload_json"])
        row["valid_from"], row["valid_to"] = str(row["valid_from"]), row["valid_to"] and str(row["valid_to"])
        row["observations"], row["updates"] = (json.loads(row[f"{c}_json"]) for c in ("observations", "legal_updates"))
    return rows


def select_nodes_at(rows, day):
    """Return the intervals in `rows` that contain `day`, in reading order and with their notes."""
    following = {}
    for row in rows:
        if row["valid_from"] <= day < (row["valid_to"] or "9999"):
            observation = [entry for entry in row["observations"] if entry["from"] <= day][-1]
            assert observation["follows"] not in following
            following[observation["follows"]] = row | {"notes": observation["notes"]}
    nodes = []
    while following:
        nodes.append(following.pop(nodes[-1]["node_id"] if nodes else None))
    return nodes

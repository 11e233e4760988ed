"""The law section. The database aggregates; only a bounded number of acts is ever read."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from wholesum.database.base import Database
from wholesum.report.page import plots
from wholesum.report.page.blocks import Chart, Figure, Section, Table, format_count

MAX_DISPLAYED_ACTS = 120
MAX_DISPLAYED_GAPS_PER_ACT = 200
TABLES = {"ig_act", "ig_act_build", "ig_version_state", "ig_missing_interval"}


def build_law_section(
    database: Database, built_names: set[str], is_gate_blocked: bool, act_filters: Sequence[str], today: date
) -> Section:
    """Return the law charts and tables. `act_filters` is the `acts` of `write_report`."""
    blocks: list[Table | Chart] = []
    statistics = []
    notes = ["The gate is blocked, so acts, versions and gaps are from the last good build."] if is_gate_blocked else []
    if built_names >= TABLES:
        acts, versions = database.fetch_all("select count(*), coalesce(sum(version_count), 0) from law.ig_act_build")[0]
        gaps, acts_with_gaps = database.fetch_all(
            "select count(*), count(distinct act_id) from law.ig_missing_interval"
        )[0]
        statistics = [format_count(acts, "act"), format_count(versions, "version"), format_count(gaps, "known gap")]
        statistics += [f"{format_count(acts_with_gaps, 'act')} with a gap"] * bool(gaps)
        timeline = _build_timeline(database, acts, act_filters, today)
        blocks = [timeline, _build_version_chart(database), _build_gap_table(database)]
        if act_filters and not timeline.views:
            notes.append(f"No act has {' or '.join(act_filters)} in its URN or title.")
    if "law_members" in built_names:
        blocks.append(_build_unused_file_table(database))
    return Section("law", "Italian law", blocks, statistics, " ".join(notes))


def _build_timeline(database: Database, act_count: int, act_filters: Sequence[str], today: date) -> Chart:
    matches = " or ".join(
        ["strpos(lower(acts.urn_nir || ' ' || coalesce(acts.title, '')), lower(?)) > 0"] * len(act_filters)
    )
    acts = database.fetch_records(
        "with gaps as (select act_id, count(*) as gap_count from law.ig_missing_interval group by act_id)"
        " select builds.act_id, builds.build_id from law.ig_act_build as builds"
        " left join gaps on builds.act_id = gaps.act_id"
        + (f" where builds.act_id in (select act_id from law.ig_act as acts where {matches})" if act_filters else "")
        + f' order by gap_count is null, version_count desc, builds.act_id collate "C" limit {MAX_DISPLAYED_ACTS}',
        *act_filters,
    )
    ids, condition = [act["act_id"] for act in acts], f"act_id in (null{', ?' * len(acts)})"
    acts_by_id: dict[str, dict[str, Any]] = defaultdict(lambda: {"gaps": []})
    for table, columns in ("ig_act", "urn_nir, title"), ("ig_act_build", "input_versions_json, verified_to"):
        for row in database.fetch_records(f"select act_id, {columns} from law.{table} where {condition}", *ids):
            acts_by_id[row["act_id"]] |= row
    for act_id, *gap in database.fetch_all(
        f"select act_id, missing_from, missing_to, reason from law.ig_missing_interval where {condition}"
        ' order by missing_from, interval_row_id collate "C"',
        *ids,
    ):
        acts_by_id[act_id]["gaps"].append(gap)
    note = "Acts with a gap come first, then those with most versions. Drag to zoom."
    if act_filters:
        note += f" Only acts that match {' or '.join(act_filters)} are drawn."
    if len(acts) < act_count:
        note += f" These are {len(acts)} of {act_count:,}; `wholesum report --act TEXT` selects others."
    views = {
        name: _build_timeline_figure(page, today)
        for name, page in plots.split_into_views([acts_by_id[id] for id in ids], "Acts")
    }
    return Chart("timeline", "Versions and gaps of each act", views, note)


def _build_timeline_figure(acts: Sequence[dict[str, Any]], today: date) -> Figure:
    verified = _create_trace("loaded and verified", mode="lines", line={"color": "#a5d6c7", "width": 9})
    gaps = _create_trace("known gap", mode="lines", line={"color": plots.RED, "width": 9})
    starts = _create_trace("version", mode="markers", marker={"color": "#14604e", "size": 9, "symbol": "diamond"})
    labels = []
    for row, act in enumerate(acts):
        versions = json.loads(act["input_versions_json"])
        end = max(str(act["verified_to"] or ""), versions[-1]["valid_from"])
        _add_points(verified, row, [versions[0]["valid_from"], end, None], f"Verified to {end}")
        for start, stop, reason in act["gaps"][:MAX_DISPLAYED_GAPS_PER_ACT]:
            hover_text = f"{reason.replace('_', ' ')}: from {start}" + (f" until {stop}" if stop else ", still open")
            _add_points(gaps, row, [str(start), str(stop or max(start, today)), None], hover_text)
        for version in versions:
            _add_points(starts, row, [version["valid_from"]], version["version_tag"])
        name = act["urn_nir"].removeprefix("urn:nir:").removeprefix("stato:")
        labels.append(f"{name} · {format_count(len(versions), 'version')} · {act['title'] or ''}")
    return plots.build_row_figure(
        [trace for trace in (verified, gaps, starts) if trace["x"]], labels, xaxis={"type": "date"}
    )


def _create_trace(name: str, **style: Any) -> dict[str, Any]:
    return {"name": name, "x": [], "y": [], "hovertext": [], **style}


def _add_points(trace: dict[str, Any], row: int, days: list[str | None], hover_text: str) -> None:
    """A None in `days` ends the line segment."""
    trace["x"] += days
    trace["y"] += [row] * len(days)
    trace["hovertext"] += [plots.format_hover_text(hover_text)] * len(days)


def _build_version_chart(database: Database) -> Chart:
    rows = database.fetch_all(
        "select cast(extract(year from version_date) as integer), count(*) from law.ig_version_state"
        " where version_date is not null group by 1 order by 1"
    )
    bars = {
        "type": "bar",
        "width": 0.8,
        "x": [year for year, _ in rows],
        "y": [count for _, count in rows],
        "hovertext": [f"{year}: {format_count(count, 'version')}" for year, count in rows],
        "marker": {"color": plots.GREEN},
    }
    if not rows:
        return Chart("versions", "", {})
    figure = plots.build_figure(
        [bars],
        200,
        showlegend=False,
        xaxis={"tickformat": "d", "dtick": 1 + (rows[-1][0] - rows[0][0]) // 7, "fixedrange": True},
        yaxis={"tickformat": ",d", "fixedrange": True} | ({"dtick": 1} if max(row[1] for row in rows) < 6 else {}),
    )
    return Chart("versions", "Versions, by the year in which they took effect", {"Versions": figure})


def _build_gap_table(database: Database) -> Table:
    rows = database.fetch_all(
        "select replace(reason, '_', ' '), count(*), count(distinct source_ref_id),"
        " count(*) filter (where missing_to is null) from law.ig_missing_interval group by reason"
    )
    return Table(
        "gaps",
        "Known gaps",
        ["Reason", "Gaps", "Publications", "Still open"],
        sorted(rows),
        "Periods for which the right version is not known to be loaded. `wholesum law gaps` lists them.",
    )


def _build_unused_file_table(database: Database) -> Table:
    rows = database.fetch_all(
        "select outcome, replace(coalesce(reason, ''), '_', ' '), count(*) from audit.law_members"
        " where outcome in ('quarantined', 'excluded') group by outcome, reason"
    )
    note = "`audit.law_members` names each file."
    return Table("unused-files", "Quarantined and excluded files", ["Outcome", "Reason", "Files"], sorted(rows), note)

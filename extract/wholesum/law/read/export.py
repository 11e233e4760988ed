"""Writes acts for other tools: base and deltas as JSON, intervals as Parquet, the text of one day as Markdown."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson

from wholesum.common.home import Home
from wholesum.common.output_paths import check_output_path
from wholesum.database.base import Database
from wholesum.database.quoting import quote_literal
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read.acts import (
    Gap,
    PublishedAct,
    find_act,
    get_gap_sort_key,
    list_act_gaps,
    list_acts,
    list_warnings,
    open_read_transaction,
)
from wholesum.law.read.intervals import Interval, read_intervals, sort_in_reading_order
from wholesum.law.read.state import ActState, build_state

# Acts are read in batches of about this many intervals, which bounds memory.
BATCH_INTERVALS = 30_000
CREDIT = "Source: Normattiva (Istituto Poligrafico e Zecca dello Stato), CC BY 4.0. Not an official text."
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|&~!$]|^[-+=]|(?<=\d)[.)](?=\s|$)")
PAYLOAD_COLUMNS = ("number", "heading", "annex", "text")


class ExportResult(NamedTuple):
    """`path` is None if the output was a stream."""

    path: Path | None
    format: str
    act_count: int
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `law export`."""
        return {"output": self.path and str(self.path), "format": self.format, "acts": self.act_count}


class ActData(NamedTuple):
    """All published rows of one act."""

    act: PublishedAct
    intervals: list[Interval]
    gaps: list[Gap]
    metadata_deltas: list[tuple[Any, ...]]

    def get_state(self, day: date) -> ActState:
        """Return the act's state on `day`."""
        return build_state(self.act, day, self.intervals, self.gaps, self.metadata_deltas)


def export_acts(
    home: Home, names: Sequence[str], output: Path | BinaryIO, format: str, day: date | None, notes: bool, force: bool
) -> ExportResult:
    """Write the acts in `names` (default: all) to `output`. An existing file is replaced only if `force`."""
    path = output if isinstance(output, Path) else None
    if path:
        check_output_path(path, force)
    day, catalog = day or (date.today() if format == "markdown" else None), ActCatalog(home)
    # With a temporary file, a failure leaves no partial output and a slow consumer does not keep the database open.
    with tempfile.TemporaryDirectory(dir=path and path.parent, prefix=".wholesum-") as temp_directory:
        temp_path = Path(temp_directory, "export")
        with open_read_transaction(home) as database, temp_path.open("wb") as stream:
            named_acts = list(dict.fromkeys(find_act(database, catalog, name)[0] for name in names))
            acts = named_acts or list_acts(database)
            _write_acts(iter_act_data(database, acts), stream, format, day, notes)
            warnings = [
                text for act in named_acts if day for text in list_warnings(act, list_act_gaps(database, act), day)
            ]
        if isinstance(output, Path):
            temp_path.replace(output)
        else:
            with temp_path.open("rb") as stream:
                output.writelines(stream)
    return ExportResult(path, format, len(acts), warnings)


def _write_acts(acts: Iterable[ActData], stream: BinaryIO, format: str, day: date | None, notes: bool) -> None:
    if format == "json":
        write_json(acts, stream)
    elif format == "markdown" and day:
        write_markdown(acts, stream, day, notes)
    else:
        write_parquet(acts, stream, day)


def iter_act_data(database: Database, acts: list[PublishedAct]) -> Iterator[ActData]:
    """Yield the rows of each of `acts`, reading them in batches."""
    for batch in _iter_batches(database, acts):
        builds = f"in ({', '.join(quote_literal(act.build_id) for act in batch)})"
        ids = f"in ({', '.join(quote_literal(act.act_id) for act in batch)})"
        intervals, gaps, deltas = defaultdict(list), defaultdict(list), defaultdict(list)
        for interval in read_intervals(database, builds):
            intervals[interval.build_id].append(interval)
        for act_id, *gap in database.fetch_all(
            f"select act_id, missing_from, missing_to, reason, detail from law.ig_missing_interval where act_id {ids}"
        ):
            gaps[act_id].append(Gap(*gap))
        for row in database.fetch_all(
            "select build_id, effective_date, set_json, unset_json from law.ig_metadata_delta"
            f" where build_id {builds} order by effective_date"
        ):
            deltas[row[0]].append(row[1:])
        for act in batch:
            yield ActData(
                act, intervals.pop(act.build_id), sorted(gaps[act.act_id], key=get_gap_sort_key), deltas[act.build_id]
            )


def _iter_batches(database: Database, acts: list[PublishedAct]) -> Iterator[list[PublishedAct]]:
    sizes = dict.fromkeys([act.build_id for act in acts], 0)
    if len(acts) > 1:
        sizes |= {
            row[0]: row[1]
            for row in database.fetch_all("select build_id, count(*) from law.ig_node_interval group by 1")
        }
    start, size = 0, 0
    for end, act in enumerate(acts, start=1):
        size += sizes[act.build_id]
        if size >= BATCH_INTERVALS or end == len(acts):
            yield acts[start:end]
            start, size = end, 0


def build_base_and_deltas(data: ActData) -> dict[str, Any]:
    """Return the JSON document of one act. A delta's `nodes` map each id to the fields that change."""
    days: defaultdict[str, dict[str, Any]] = defaultdict(lambda: {"set": {}, "unset": [], "nodes": {}, "removed": []})
    starts = {(interval.node_id, interval.valid_from) for interval in data.intervals}
    first_nodes = sort_in_reading_order(data.intervals, data.act.first_date)
    for interval in dict.fromkeys([*first_nodes, *data.intervals]):
        fields = {"node_type": interval.node_type, "status": interval.status, **orjson.loads(interval.payload_json)}
        fields["amended_by"] = orjson.loads(interval.legal_updates_json)
        for observation in orjson.loads(interval.observations_json):
            days[observation["from"]]["nodes"][interval.node_id] = fields | {
                "follows": observation["follows"],
                "notes": observation["notes"],
            }
            fields = {}
        if interval.valid_to and (interval.node_id, interval.valid_to) not in starts:
            days[interval.valid_to.isoformat()]["removed"].append(interval.node_id)
    for day, set_json, unset_json in data.metadata_deltas:
        days[day.isoformat()] |= {"set": json.loads(set_json), "unset": json.loads(unset_json)}
    base, *deltas = ({"date": day, **days[day]} for day in sorted(days))
    return {
        "urn": data.act.urn,
        "format": data.act.format,
        "verified_to": data.act.verified_to,
        "gaps": [gap.to_dict() for gap in data.gaps],
        "base": {"date": base["date"], "metadata": base["set"], "nodes": base["nodes"]},
        "deltas": deltas,
    }


def write_json(acts: Iterable[ActData], stream: BinaryIO) -> None:
    """Write one line of JSON for each of `acts`."""
    for data in acts:
        stream.write(orjson.dumps(build_base_and_deltas(data), option=orjson.OPT_APPEND_NEWLINE))


def write_parquet(acts: Iterable[ActData], stream: BinaryIO, day: date | None) -> None:
    """Write one row for each interval, or for each interval that contains `day`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"valid_from": pa.date32(), "valid_to": pa.date32(), "verified_to": pa.date32(), "certain": pa.bool_()}
    names = ["urn", "node_type", "node_id", "valid_from", "valid_to", "status", "certain", "verified_to"]
    names += [*PAYLOAD_COLUMNS, "observations_json", "legal_updates_json"]
    schema = pa.schema([(name, types.get(name, pa.string())) for name in names], {"credit": CREDIT})
    rows: list[dict[str, Any]] = []
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for act, intervals, gaps, _ in acts:
            for interval in sort_in_reading_order(intervals, day) if day else intervals:
                payload = orjson.loads(interval.payload_json)
                in_gap = any(
                    gap.contains(day) if day else gap.overlaps(interval.valid_from, interval.valid_to) for gap in gaps
                )
                row = {
                    "urn": act.urn,
                    "node_type": interval.node_type,
                    "node_id": interval.node_id,
                    "valid_from": interval.valid_from,
                    "valid_to": interval.valid_to,
                    "status": interval.status,
                    "certain": not in_gap,
                    "verified_to": act.verified_to,
                    "observations_json": interval.observations_json,
                    "legal_updates_json": interval.legal_updates_json,
                }
                rows.append(row | {name: payload[name] for name in PAYLOAD_COLUMNS})
            if len(rows) >= BATCH_INTERVALS:
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows = []
        writer.write_table(pa.Table.from_pylist(rows, schema))


def write_markdown(acts: Iterable[ActData], stream: BinaryIO, day: date, with_notes: bool) -> None:
    """Write the text of `acts` on `day`."""
    for data in acts:
        stream.write("".join(f"{part}\n\n" for part in _iter_markdown_blocks(data.get_state(day), with_notes)).encode())


def _iter_markdown_blocks(state: ActState, with_notes: bool) -> Iterator[str]:
    yield f"# {_escape_markdown(state.title or state.urn)}"
    yield _escape_markdown(f"{state.urn} on {state.at}. {CREDIT}")
    yield from (f"> {_escape_markdown(warning)}" for warning in state.warnings)
    annex = None
    for node in state.nodes:
        if node.annex and node.annex != annex and node.node_type == "article":
            yield f"## {_escape_markdown(node.annex)}"
        annex = node.annex
        if node.caption:
            yield f"{'###' if node.node_type == 'article' else '##'} {_escape_markdown(node.caption)}"
        yield from (_escape_markdown(line).replace("\t", r" \| ").strip() for line in node.text.split("\n") if line)
        if with_notes:
            yield from ("> " + _escape_markdown(note).replace("\n", "\n> ") for note in node.note_texts)


def _escape_markdown(text: str) -> str:
    """Escape `text`, so that a renderer neither interprets its symbols nor renumbers its commi."""
    return "\n".join(MARKDOWN_SYNTAX.sub(_escape_character, line) for line in text.split("\n"))


def _escape_character(match: re.Match[str]) -> str:
    is_literal = match[0] in ".)" and not (match.start() < 10 and match.string[: match.start()].isdigit())
    return match[0] if is_literal else "\\" + match[0]

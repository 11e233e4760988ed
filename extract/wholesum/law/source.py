"""The dlt source of Normattiva's files, for Wholesum's pipeline and for a user's stock pipeline."""

import logging
import os
import uuid
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from wholesum.common.process_pool import map_in_workers
from wholesum.database.schema import Table, get_raw_table
from wholesum.landing.jobs import to_arrow_schema
from wholesum.landing.resources import TableBatch, create_source
from wholesum.law.parse.batches import parse_task
from wholesum.law.parse.members import (
    InputFile,
    Member,
    MemberReader,
    find_input_paths,
    get_input_name,
    hash_file,
    list_members,
)
from wholesum.law.parse.tasks import Task, plan_tasks

if TYPE_CHECKING:
    from dlt.extract.source import DltSource

logger = logging.getLogger(__name__)

SOURCE_NAME = "normattiva"
TABLE_NAMES = ("members", "snapshots", "node_spans", "node_texts", "amending_acts")
WORKER_DIED_HINT = "Run the same command again, with fewer --workers. What was already parsed is kept."

TablesByName = dict[str, pa.Table]
PathLike = str | os.PathLike[str]


def normattiva_source(paths: PathLike | Iterable[PathLike], workers: int = 1) -> "DltSource":
    """Return a dlt source that parses acts in Akoma Ntoso, JSON or NIR.

    Its resources are `members`, `snapshots`, `node_spans`, `node_texts` and `amending_acts`. They append, and every
    extraction has a new `run_id`, so join them on `run_id` and `batch_id`. A member that cannot be parsed is logged
    as a warning, and has a `quarantine_reason` in `members`.

    Args:
        paths: Export ZIPs, directories or single files.
        workers: The number of worker processes to fork. With 1, the calling process parses.
    """
    warnings: list[str] = []
    given_paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    input_paths = find_input_paths(map(Path, given_paths), warnings)
    for warning in warnings:
        logger.warning("%s", warning)

    def read_batches() -> Iterator[TableBatch]:
        files = [InputFile(path, hash_file(path), get_input_name(path)) for path in input_paths]
        members = [member for file in files for member in list_members(file)]
        for tables in parse_members(files, members, uuid.uuid4().hex, worker_count=workers):
            _log_quarantined(tables["members"])
            yield from (TableBatch(get_table(name), table) for name, table in tables.items())

    return create_law_source(read_batches)


def create_law_source(read_batches: Callable[[], Iterable[TableBatch]]) -> "DltSource":
    """Return a source with a resource for each table in `TABLE_NAMES`."""
    return create_source(SOURCE_NAME, list(map(get_table, TABLE_NAMES)), read_batches)


def get_table(name: str) -> Table:
    """Return the definition of the raw table `name`."""
    return get_raw_table(SOURCE_NAME, name)


def parse_members(
    files: Sequence[InputFile],
    members: list[Member],
    run_id: str,
    *,
    worker_count: int,
    first_batch_id: int = 1,
    known_documents: Container[str] = (),
) -> Iterator[TablesByName]:
    """Parse the `members` of `files`, and yield each task's rows in any order. No connection may be open: it forks."""
    if not members:
        return
    file_numbers = {file.sha256: number for number, file in enumerate(files)}
    with closing(MemberReader()) as reader:
        parse = partial(_parse_to_arrow, reader, known_documents, file_numbers, run_id)
        yield from map_in_workers(parse, plan_tasks(members, first_batch_id), worker_count, WORKER_DIED_HINT)


def _parse_to_arrow(
    reader: MemberReader, known_documents: Container[str], file_numbers: dict[str, int], run_id: str, task: Task
) -> TablesByName:
    rows_by_table = parse_task(task, reader, known_documents)
    for member in rows_by_table["members"]:
        member["file_number"] = file_numbers[member["file_sha256"]]
    tables = {}
    for name, rows in rows_by_table.items():
        schema = to_arrow_schema(get_table(name))
        table = pa.Table.from_batches([pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))])
        tables[name] = table.set_column(schema.get_field_index("run_id"), "run_id", pa.repeat(run_id, len(rows)))
    return tables


def _log_quarantined(members: pa.Table) -> None:
    for row in members.select(["member_name", "quarantine_detail"]).drop_null().to_pylist():
        logger.warning("%s is quarantined: it %s.", row["member_name"], row["quarantine_detail"])

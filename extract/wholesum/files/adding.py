"""`files add`: archives a file, and registers one dataset for it, or one for each sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.files.handlers import FILE_KIND
from wholesum.files.names import make_unique_names, normalize_name
from wholesum.files.options import Options
from wholesum.files.readers import formats
from wholesum.files.readers.dispatch import list_table_names
from wholesum.landing.session import Session
from wholesum.registry.datasets import Catalog, Dataset, get_catalog
from wholesum.registry.model import Mode, Plan, Source
from wholesum.registry.purge import delete_unlisted_objects
from wholesum.registry.reader_version import has_current_reader
from wholesum.registry.registration import load_withheld, make_duplicate_error, record_failure, register_datasets


class Request(NamedTuple):
    """The arguments of `files add`. Without `name`, the table is named after the file, with a number if needed."""

    name: str | None = None
    schema: str = "main"
    sheets: Sequence[str] = ()
    replace: bool = False
    description: str | None = None
    group: str | None = None
    options: Options = Options()


class Outcome(NamedTuple):
    """The result for one file or sheet. `dataset` is the new one, the failed one, or the one that it duplicates."""

    label: str
    dataset: Dataset | None
    error: WholesumError | None


def add_file(session: Session, path: Path, request: Request) -> Iterator[Outcome]:
    """Load the tabular file `path`. Each sheet has its own run, so a failure in one does not stop the others."""
    if session.journal.home_id:
        session.require_own_data()
    content_type = formats.detect_content_type(path)
    archived = session.archive.put_file(path)
    source = Source(path.name, content_type, archived.size_bytes, archived.sha256)
    base_name = normalize_name(request.name or formats.get_stem(path), "dataset")
    schema = normalize_name(request.schema, "main")
    mode: Mode = "replace" if request.replace else "create"
    plan = Plan([source], schema, base_name, mode, request.description, request.group)
    try:
        table_names = list_table_names(archived.path, content_type, base_name, request.sheets, session.temp_directory)
    except WholesumError as error:
        if error.code != "NO-SUCH-SHEET":
            record_failure(session, FILE_KIND, plan, error)
        table_names = {}
        yield Outcome(path.name, get_catalog(session.journal).find_latest_attempt(archived.sha256), error)
    for sheet, table_name in table_names.items():
        label = f"{path.name} [{sheet}]" if len(table_names) > 1 else path.name
        sheet_plan = plan._replace(
            sources=[source._replace(original_filename=label, part=sheet)], table_name=table_name
        )
        try:
            dataset = _add_table(session, sheet_plan, request)
        except WholesumError as error:
            yield Outcome(label, get_catalog(session.journal).find_latest_attempt(archived.sha256, sheet), error)
        else:
            yield Outcome(label, dataset, None)
    delete_unlisted_objects(session, [archived.sha256])


def _find_same_table(catalog: Catalog, plan: Plan, request: Request) -> Dataset | None:
    """Return the live dataset with the plan's content. Each --header-row, given a --name, selects another table."""
    source, header_row = plan.sources[0], request.options.header_row
    if header_row is None or not request.name:
        return catalog.find_by_hash(source)
    return next(
        (
            dataset
            for dataset in catalog.list_live()
            if (dataset.declared["file_hash"], dataset.declared["part"]) == (source.file_hash, source.part)
            and (
                dataset.relation == plan.relation
                or Options.from_dict(dataset.entry.payload.get("options", {})).header_row in (None, header_row)
            )
        ),
        None,
    )


def _add_table(session: Session, plan: Plan, request: Request) -> Dataset:
    """Resolve the table name and duplicates, and load the plan's one source."""
    catalog, options = get_catalog(session.journal), request.options.to_dict()
    if existing := _find_same_table(catalog, plan, request):
        if request.replace and not request.name:
            plan = plan._replace(schema_name=existing.relation[0], table_name=existing.relation[1])
        # The same content may replace its own dataset if it is read with other options, or by a newer reader.
        has_new_options = Options.from_dict(existing.entry.payload.get("options", {})).to_dict() != options
        may_differ = has_new_options or not has_current_reader(existing)
        if not (request.replace and may_differ and existing.relation == plan.relation):
            if existing.id in (dataset.id for dataset in load_withheld(session, [existing])):
                return existing
            raise make_duplicate_error(plan.sources[0], existing)
    if not request.name and not request.replace:
        [table_name] = make_unique_names([plan.table_name], "dataset", catalog.list_table_names(plan.schema_name))
        plan = plan._replace(table_name=table_name)
    return register_datasets(session, FILE_KIND, plan, {"options": options})[0]

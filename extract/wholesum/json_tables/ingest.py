"""Archives JSON inputs, and loads or wraps their family."""

import logging
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wholesum.common.errors import WholesumError
from wholesum.common.process_pool import disable_garbage_collection, open_process_pool
from wholesum.json_tables import dbt_files, model, names
from wholesum.json_tables.exasol.manifest import infer_schema_layout, read_manifest_layout
from wholesum.json_tables.family import Family, limit_memory
from wholesum.json_tables.handlers import ParsedFamily, parse_family
from wholesum.json_tables.layout import MASK_ROLES, Layout
from wholesum.json_tables.model import WORKER_DIED_HINT, InputFile, Limits, TablePath
from wholesum.json_tables.payloads import INGEST_KIND, WRAP_KIND, IngestPayload, WrapPayload
from wholesum.json_tables.views.wrapper import install_wrapper, list_installed_relations
from wholesum.landing.archive import Archive, Archived
from wholesum.landing.run import Run
from wholesum.landing.session import Session
from wholesum.registry import export_policy, purge, registration
from wholesum.registry.datasets import Dataset
from wholesum.registry.model import Plan, Source
from wholesum.registry.reader_version import has_current_reader, list_current_run_ids

if TYPE_CHECKING:
    from wholesum.json_tables.shred.conversion import Conversion

Mode = Literal["create", "append", "replace"]
STDIN = Path("-")
MIN_BACKGROUND_ARCHIVE_BYTES = 32 << 20

logger = logging.getLogger(__name__)


@dataclass
class IngestRequest:
    """What to load. `maps` are the manifest paths of objects to store as key and value rows."""

    paths: Sequence[Path]
    name: str | None = None
    mode: Mode = "create"
    verify: bool = False
    wrap: bool = False
    maps: Sequence[str] = ()
    description: str | None = None
    group: str | None = None

    @property
    def stem(self) -> str:
        """The prefix of a new family's table names."""
        return names.extract_stem(f"{self.family.name}.json" if self.paths[0] == STDIN else self.paths[0].name)

    @property
    def family(self) -> Family:
        """The family that `name`, or else the first file's stem, denotes."""
        return Family.from_name(self.name or names.extract_stem(self.paths[0].name))


@dataclass
class IngestedFamily:
    """A family after an ingest.

    `datasets` and `parquet_files` are those of this load, and are empty if the family already had every input. The
    files are in the session's temporary directory.
    """

    family: Family
    layout: Layout
    datasets: list[Dataset]
    parquet_files: dict[TablePath, Path] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def add_file(
    session: Session,
    path: Path,
    name: str | None = None,
    *,
    replace: bool = False,
    description: str | None = None,
    group: str | None = None,
) -> list[str]:
    """Load and wrap one file for `files add`, and return the dataset ids. A duplicate is rejected."""
    mode: Mode = "replace" if replace else "create"
    request = IngestRequest([path], name, mode, wrap=True, description=description, group=group)
    sources = _archive_inputs(session, request.paths)
    existing = request.family.list_datasets(session.journal)
    outdated_hashes = {item.declared["file_hash"] for item in existing if replace and not has_current_reader(item)}
    registration.reject_duplicates(session, (source for source in sources if source.file_hash not in outdated_hashes))
    ingested = _load_sources(session, request, sources, existing)
    if replace and dbt_files.has_generated_files(session, ingested.family):
        for warning in dbt_files.write_family_files(session, ingested.family, ingested.layout)[1]:
            logger.warning("%s", warning)
    return [dataset.id for dataset in ingested.datasets]


def ingest_files(session: Session, request: IngestRequest) -> IngestedFamily:
    """Archive and load the inputs of `request`, except those that its family already has."""
    sources = _archive_inputs(session, request.paths)
    try:
        existing = request.family.list_datasets(session.journal)
        new_sources, warnings = _select_new_sources(session, request, sources, existing)
        if new_sources:
            ingested = _load_sources(session, request, new_sources, existing)
        else:
            ingested = _check_existing_family(session, request, existing)
    except WholesumError:
        purge.delete_unlisted_objects(session, [str(source.file_hash) for source in sources])
        raise
    ingested.warnings[:0] = warnings
    return ingested


def wrap_family(session: Session, family: Family) -> Layout:
    """Install the views of a loaded `family`, unless they all exist. Later loads keep them current."""
    datasets = family.list_datasets(session.journal)
    layout = _read_current_layout(session, family, datasets)
    with session.connect() as database:
        relations, existing = list_installed_relations(database, family), database.list_relations()
    if not relations or any((relation.schema, relation.name) not in existing for relation in relations):
        session.run(WRAP_KIND, WrapPayload(family.name, datasets[0].lineage).to_dict())
    return layout


def wrap_foreign_family(session: Session, family: Family, manifest_path: Path | None) -> Layout:
    """Install views on the tables that another tool loaded into `family.source_schema`. This is not journaled."""
    if Family.from_name(family.name).list_datasets(session.journal):
        raise WholesumError("NAME-TAKEN", f"There is already a JSON family named {family.name}.", "Choose another.")
    with session.connect() as database, database.transaction():
        if manifest_path:
            layout = read_manifest_layout(manifest_path)
        else:
            layout = infer_schema_layout(database, family.source_schema)
        install_wrapper(database, family, layout)
    return layout


def _archive_inputs(session: Session, paths: Sequence[Path]) -> list[Source]:
    if session.journal.home_id:
        session.require_own_data()
    sources = []
    for path, archived in zip(paths, _put_files(session.archive, paths), strict=True):
        with archived.path.open("rb") as file:
            content_type = "application/gzip" if file.read(2) == b"\x1f\x8b" else "application/json"
        filename = "stdin" if path == STDIN else path.name
        sources.append(Source(filename, content_type, archived.size_bytes, archived.sha256))
    return sources


def _put_files(archive: Archive, paths: Sequence[Path]) -> list[Archived]:
    if STDIN in paths or sum(path.stat().st_size for path in paths) < MIN_BACKGROUND_ARCHIVE_BYTES:
        return [archive.put_stream(sys.stdin.buffer) if path == STDIN else archive.put_file(path) for path in paths]
    # Copying this much takes about as long as importing dlt and Arrow, so the two run concurrently.
    with open_process_pool(1, WORKER_DIED_HINT) as pool, disable_garbage_collection():
        futures = [pool.submit(archive.put_file, path) for path in paths]
        for module in ("wholesum.landing.pipeline", "wholesum.json_tables.shred.conversion"):
            import_module(module)
        return [future.result() for future in futures]


def _select_new_sources(
    session: Session, request: IngestRequest, sources: list[Source], existing: list[Dataset]
) -> tuple[list[Source], list[str]]:
    """Return the `sources` to load, and a warning for each of the others. Raise if another family has one."""
    sources_by_hash: dict[str | None, Source] = {}
    warnings = [
        f"{source.original_filename} repeats another input and was left out."
        for source in sources
        if sources_by_hash.setdefault(source.file_hash, source) is not source
    ]
    existing_hashes = [dataset.declared["file_hash"] for dataset in existing]
    unseen = [source for file_hash, source in sources_by_hash.items() if file_hash not in existing_hashes]
    if unseen:
        registration.reject_duplicates(session, unseen)
    is_repeat = list(sources_by_hash) == existing_hashes and (
        request.mode == "create" or _has_same_options(session, request, existing)
    )
    if request.mode != "append" and not is_repeat:
        return list(sources_by_hash.values()), warnings
    return unseen, warnings + [
        f"{source.original_filename} is already in {request.family.name}."
        for file_hash, source in sources_by_hash.items()
        if file_hash in existing_hashes
    ]


def _has_same_options(session: Session, request: IngestRequest, existing: list[Dataset]) -> bool:
    """Return whether one run loaded all of `existing`, with the current reader and the limits and maps of `request`."""
    payload = IngestPayload.from_dict(existing[0].entry.payload)
    is_one_run = existing[0].entry.run_id == existing[-1].entry.run_id and has_current_reader(existing[0])
    return is_one_run and (payload.limits, payload.maps) == (Limits.from_settings(session.home), sorted(request.maps))


def _check_existing_family(session: Session, request: IngestRequest, existing: list[Dataset]) -> IngestedFamily:
    """Wrap and verify, as `request` specifies, a family that already has every input."""
    family = request.family
    ingested = IngestedFamily(family, _read_current_layout(session, family, existing), [])
    if set(request.maps) - set(IngestPayload.from_dict(existing[0].entry.payload).maps):
        ingested.warnings.append("--map was not applied, as nothing was loaded. Add --replace to apply it.")
    if request.wrap:
        wrap_family(session, family)
    if request.verify:
        _verify_family(session, family, existing)
    return ingested


def _read_current_layout(session: Session, family: Family, datasets: list[Dataset]) -> Layout:
    if server := export_policy.get_untrusted_server(session.home):
        export_policy.check_export_allowed(session.home, datasets, server)
    registration.load_withheld(session)
    with session.connect() as database:
        return family.read_layout(database)


def _verify_family(session: Session, family: Family, datasets: list[Dataset]) -> None:
    from wholesum.json_tables.reconstruction import count_round_trips
    from wholesum.json_tables.shred.chunks import Inputs

    input_files = [
        InputFile(declared["original_filename"], session.archive.get_verified_path(declared["file_hash"]))
        for declared in (dataset.declared for dataset in datasets)
    ]
    max_record_mb = max(IngestPayload.from_dict(dataset.entry.payload).limits.max_record_mb for dataset in datasets)
    inputs = Inputs(input_files, max_record_mb)
    inputs.find_sequences()
    with session.connect() as database, database.transaction():
        layout = family.read_layout(database)
        limit_memory(database, session.home, layout)
        equal_count = count_round_trips(database, family, layout, Layout(layout.stem), inputs)
        is_current = list_current_run_ids(database).issuperset(dataset.entry.run_id for dataset in datasets)
    if equal_count != layout.root.row_count:
        raise WholesumError(
            "FAMILY-DAMAGED",
            f"Record {equal_count + 1} of {family.name} differs from the archived input.",
            "Its rows were changed after the load. `wholesum rebuild` restores them from the archive."
            if is_current
            else "An earlier release loaded it, and may have read it differently. Add --replace to read it again.",
        )


def _load_sources(
    session: Session, request: IngestRequest, sources: list[Source], existing: list[Dataset]
) -> IngestedFamily:
    family = request.family
    if existing and request.mode == "create":
        raise WholesumError(
            "NAME-TAKEN",
            f"There is already a JSON family named {family.name}.",
            "Add to it with --append, swap it with --replace, or choose another --name. Nothing was changed.",
        )
    # Tables keep their names when a later file has another stem.
    stem = IngestPayload.from_dict(existing[0].entry.payload).stem if existing else request.stem
    mode = request.mode if existing else "create"
    plan = Plan(sources, family.source_schema, names.make_root_name(stem), mode, request.description, request.group)
    limits = Limits.from_settings(session.home)
    payload = IngestPayload(family.name, stem, request.verify, request.wrap, limits, sorted(request.maps))
    # The Parquet files outlive the run, because they become the artifacts.
    directory, conversions = Path(tempfile.mkdtemp(dir=session.temp_directory)), []

    def parse_inputs(run: Run, plan: Plan, paths: Sequence[Path]) -> ParsedFamily:
        parsed = parse_family(run, plan, paths, directory)
        conversions.append(parsed.conversion)
        return parsed

    datasets = registration.register_datasets(session, INGEST_KIND, plan, payload.to_dict(), parse=parse_inputs)
    conversion = conversions[-1]
    logger.info("Loaded %d JSON records into %d tables.", sum(conversion.record_counts), len(conversion.layout.tables))
    warnings = _list_warnings(conversion, request.maps)
    return IngestedFamily(family, conversion.layout, datasets, conversion.parquet_files, warnings)


def _list_warnings(conversion: "Conversion", named_maps: Sequence[str]) -> list[str]:
    from wholesum.registry.pii import redact_identifiers

    descriptions = {
        model.ESCAPED: "a string with NUL or half a surrogate pair",
        model.DECIMAL: "a number too long for 64 bits",
    }
    layout, warnings = conversion.layout, []
    for path, statistics in conversion.statistics.tables.items():
        table = layout.tables[path]
        members = table.group_columns()
        for (key, kind), record_number in statistics.first_records.items():
            column_name = redact_identifiers(members[key][table.get_role(key, kind)].name)
            warnings.append(
                f"Record {record_number} is the first with {descriptions[kind]}"
                f" at {redact_identifiers(model.format_member_path(path, key))}."
                f" Such values are kept as JSON text in {redact_identifiers(table.name)}.{column_name}."
            )
        for key, columns in members.items():
            load_numbers = {column.load_number for column in columns.values() if column.role not in MASK_ROLES}
            if len(load_numbers) > 1 and layout.load_count in load_numbers:
                warnings.append(
                    f"{redact_identifiers(model.format_member_path(path, key))} has values of a new type. They are in a"
                    f" column of their own in {redact_identifiers(table.name)}, which earlier queries do not read."
                )
    paths = {model.format_path(path) for path in layout.tables}
    return warnings + [f"--map {name} names no object of these records." for name in named_maps if name not in paths]

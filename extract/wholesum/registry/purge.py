"""Clears every copy of removed datasets: archive, journal, artifacts, dbt's files and the DuckDB file's free space."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.database.long_text import delete_rows
from wholesum.database.quoting import quote_literal
from wholesum.landing import run_table
from wholesum.landing.journal import Journal
from wholesum.landing.session import Session
from wholesum.registry.datasets import Catalog, Dataset, get_catalog, hash_name
from wholesum.registry.dbt_sources import get_dataset_directory
from wholesum.registry.disclosure import HIDDEN_MESSAGE, build_name_pattern
from wholesum.registry.dropping import drop_datasets
from wholesum.registry.outputs import OutputFiles
from wholesum.registry.projection import redact_entry, update_projection

# What dbt's hooks store in raw_landing about nodes: the table, its key, and the text in which a dataset can be named.
DBT_STATE_TABLES = (("failed_tests", "test_id", "test_id"), ("downstream_models", "node_id", "sources_json"))


def include_loads_of_same_inputs(catalog: Catalog, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Return `datasets` with the failed and removed loads of their inputs. Raise SHARED-FILE for a live one."""
    ids, inputs = {dataset.id for dataset in datasets}, _get_input_hashes(datasets)
    others = [other for other in catalog.all.values() if other.id not in ids and inputs & set(other.entry.inputs)]
    if live := [dataset for dataset in others if dataset.is_live]:
        raise WholesumError(
            "SHARED-FILE",
            f"The same file also holds {', '.join(dataset.label for dataset in live)}, which could not be rebuilt.",
            "Nothing was changed. Name them too, or remove without --purge.",
        )
    return [*datasets, *(dataset for dataset in others if not dataset.is_replaced)]


def _get_input_hashes(datasets: Sequence[Dataset]) -> set[str]:
    return {sha256 for dataset in datasets for sha256 in dataset.entry.inputs}


def list_archive_objects(journal: Journal, datasets: Sequence[Dataset]) -> tuple[list[str], list[str]]:
    """Return the hashes to delete, and a warning for each run outside `datasets` that still needs one."""
    hashes, warnings = _get_input_hashes(datasets), []
    kept_run_ids = {dataset.entry.run_id for dataset in get_catalog(journal).list_live()}
    kept_run_ids -= {dataset.entry.run_id for dataset in datasets}
    for entry in journal.list_completed():
        if ("registry" not in entry.payload or entry.run_id in kept_run_ids) and (shared := hashes & set(entry.inputs)):
            warnings.append(f"The archive keeps {min(shared)}, because the {entry.kind} run {entry.run_id} needs it.")
            hashes -= shared
    lineages = {dataset.lineage for dataset in datasets if dataset.status == "completed"}
    for entry in journal.list_entries("validation.record"):
        hashes |= {subject["record"] for subject in entry.payload["subjects"] if subject["id"] in lineages}
    return sorted(hashes), warnings


def discard_superseded(session: Session, run_id: str, inputs: Sequence[str]) -> None:
    """Delete the archive objects that only the failed attempt of `run_id` read. After a retry, no purge finds them."""
    if attempt := session.journal.get(run_id):
        needed = {sha256 for entry in session.journal.list_entries() if entry is not attempt for sha256 in entry.inputs}
        for sha256 in set(attempt.inputs) - needed - set(inputs):
            session.archive.remove(sha256)


def delete_unlisted_objects(session: Session, hashes: Sequence[str]) -> None:
    """Delete those of `hashes` that no run has as an input. No purge would find them."""
    for sha256 in set(hashes).difference(*(entry.inputs for entry in session.journal.list_entries())):
        session.archive.remove(sha256)


def delete_outputs(session: Session, datasets: Sequence[Dataset], is_purge: bool) -> list[str]:
    """Delete what `--dbt` wrote for the removed `datasets` and, if `is_purge`, their artifacts. Return warnings."""
    home, catalog = session.home, get_catalog(session.journal)
    outputs = OutputFiles(home, catalog)
    # A failed append has the lineage of the dataset that stays.
    removed = [dataset for dataset in datasets if dataset.status == "completed"]
    lineages = {dataset.lineage for dataset in removed} - {dataset.lineage for dataset in catalog.list_live()}
    paths = [path for lineage in lineages for path in outputs.list_paths(lineage, None if is_purge else "dbt")]
    kept = set(outputs.delete_files(paths, release_edited=is_purge))
    dbt_directories = {
        get_dataset_directory(home, *dataset.relation).resolve()
        for dataset in removed
        if not catalog.list_by_relation(*dataset.relation)
    }
    family_names = {name for dataset in removed for name in dataset.names}
    for directory in sorted({parent for path in paths for parent in path.parents[:3]} | dbt_directories, reverse=True):
        if directory.name.partition("-")[0] in family_names or {directory, directory.parent} & dbt_directories:
            with suppress(OSError):
                directory.rmdir()
    kept.update(path for directory in dbt_directories for path in directory.rglob("[!.]*") if path.is_file())
    return [f"Kept {path}, which you wrote or edited. Delete it if it is no longer needed." for path in sorted(kept)]


def purge_datasets(session: Session, datasets: Sequence[Dataset], hashes: Sequence[str]) -> list[str]:
    """Erase the removed `datasets` and the archive objects `hashes`. Return warnings."""
    home, warnings = session.home, []
    session.replay_pending_runs()
    catalog = get_catalog(session.journal)
    # A name that a live dataset also has is not erased.
    patterns = [build_name_pattern(dataset) for dataset in datasets if not catalog.list_by_relation(*dataset.relation)]
    names = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
    for sha256 in hashes:
        session.archive.remove(sha256)
    _delete_derived_files(home, names)
    if home.target != "duckdb":
        with session.connect() as database, database.transaction():
            _delete_names(home, session.journal, database, names)
    if home.duckdb_path.exists():
        # Whichever the target is now, the file may hold the rows from before a switch.
        local = home._replace(target="duckdb")
        with connect_database(local, write=True) as database:
            if ("raw_registry", "datasets") in database.list_relations():
                with database.transaction():
                    # An earlier release can have left the file behind after a move to PostgreSQL.
                    run_table.prepare_database(database, session.journal)
                    drop_datasets(database, datasets)
                    _delete_names(local, session.journal, database, names)
            database.execute("checkpoint")
        warnings += _rewrite_duckdb_file(session)
    # Last, because the steps above need the names, also when they are repeated after a kill.
    _redact_journal(session, {dataset.id for dataset in datasets})
    return warnings


def _delete_derived_files(home: Home, names: re.Pattern[str]) -> None:
    # The next `wholesum validate` writes Data Docs again.
    shutil.rmtree(home.validation_path, ignore_errors=True)
    (home.path / "report.html").unlink(missing_ok=True)
    # dbt's logs and results can quote values, and its manifest and compiled SQL hold table and column names.
    for path in home.path.glob("dbt/*/*"):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != "partial_parse.msgpack" or _has_dataset_nodes(path, names):
            path.unlink()


def _has_dataset_nodes(parse_cache: Path, names: re.Pattern[str]) -> bool:
    content = parse_cache.read_bytes()
    return b"models/datasets/" in content or bool(names.search(content.decode(errors="replace")))


def _delete_names(home: Home, journal: Journal, database: Database, names: re.Pattern[str]) -> None:
    update_projection(home, journal, database)
    relations = database.list_relations()
    for table, key, text in DBT_STATE_TABLES:
        rows = (
            database.fetch_all(f"select {key}, {text} from raw_landing.{table}")
            if ("raw_landing", table) in relations
            else []
        )
        for node_id, _ in (row for row in rows if names.search(row[1])):
            delete_rows(database, "raw_landing", table, f"{key} = {quote_literal(node_id)}")


def _redact_journal(session: Session, dataset_ids: set[str]) -> None:
    """Rewrite the lines of the purged runs. Line numbers, run ids, times and input hashes stay as they are."""
    catalog, path = get_catalog(session.journal), session.journal.path.resolve()
    redacted = {}
    for entry in catalog.entries:
        projected = redact_entry(entry, catalog, dataset_ids)
        if projected is entry:
            continue
        if datasets := catalog.list_by_run(entry.run_id):
            digests = entry.payload["registry"].get("name_digests")
            # The digest of an identity number or an email address could be reversed by trying candidates.
            names = [] if any(dataset.file_name_kinds for dataset in datasets) else datasets[0].names
            projected.payload["registry"]["name_digests"] = digests or [hash_name(entry.run_id, name) for name in names]
        redacted[entry.run_id] = {"payload": projected.payload, "result": projected.result, "error": HIDDEN_MESSAGE}
    temporary_path = path.with_name(f"{path.name}.tmp")
    with temporary_path.open("wb") as stream:
        shutil.copymode(path, temporary_path)
        for line in path.read_bytes().split(b"\n")[:-1]:
            record = json.loads(line)
            # Earlier attempts have the same run id, and may have had another file name.
            if fields := redacted.get(record.get("run_id")):
                line = json.dumps({key: fields.get(key, value) for key, value in record.items()}).encode()
            stream.write(line + b"\n")
        stream.flush()
        os.fsync(stream.fileno())
    temporary_path.replace(path)
    session.journal = Journal(session.journal.path)
    session.policy = type(session.policy)(session.journal)


def _rewrite_duckdb_file(session: Session) -> list[str]:
    """Copy the remaining rows to a new file, because DuckDB leaves dropped rows in free blocks. Return warnings."""
    from wholesum.database.swap.duckdb_swap import swap_file

    return swap_file(session.home, Path(tempfile.mkdtemp(dir=session.temp_directory), session.home.duckdb_path.name))

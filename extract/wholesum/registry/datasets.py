"""The registry's state, derived from the journal alone, so that the export policy can reject before connecting."""

import hashlib
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from wholesum.common.errors import WholesumError
from wholesum.landing.journal import Entry, Journal
from wholesum.registry.model import COLUMN_NAMES, SCANNER_VERSION, Owned, ReconciliationResult, Source

REVIEW_KIND, REMOVAL_KIND, RESCAN_KIND = "registry.review", "registry.remove", "registry.rescan"
# The schema names in an entry that `projection` has redacted.
WITHHELD_SCHEMA, PURGED_SCHEMA = "(withheld)", "(purged)"
MIN_ID_PREFIX_LENGTH = 4
# The column of a finding in the name of the file, sheet or table.
FILE_NAME = "(file name)"
# An identifier has an @, a colon, or digits beyond those of a date. Other names need no import of the scanner.
_MAY_HOLD_IDENTIFIER = re.compile(r"(?i)[@:]|%40|(?:\d\D{0,4}){9}|\d\.\d+\.\d+\.\d|\d\d[a-z]\d\d ?[a-z]\d")


@cache
def scan_name(name: str) -> set[str]:
    """Return the kinds of the identifiers in a file, sheet or table name."""
    if not _MAY_HOLD_IDENTIFIER.search(name):
        return set()
    from wholesum.registry.pii.file_names import find_identifier_kinds

    return find_identifier_kinds(name)


def hash_name(run_id: str, name: str) -> str:
    """Return what the journal keeps of a purged dataset's `name`, so that the same purge command can be repeated."""
    return hashlib.sha256(f"{run_id}:{name}".encode(errors="replace")).hexdigest()[:8]


def get_principal_id(kind: str, name: str) -> str:
    """Return the id of a `user` or `group`. It derives from `name`, so it is the same in every warehouse."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"wholesum:{kind}:{name}"))


@dataclass
class Dataset:
    """One input of the run `entry`, which loaded it or failed to. `declared` is its item in the run's payload."""

    entry: Entry
    declared: dict[str, Any]
    review: Entry | None = None
    is_removed: bool = False
    is_purged: bool = False
    is_replaced: bool = False
    # Shared by a dataset and all that were appended to it or replaced it.
    lineage: str = ""
    # The latest scan after the load. Its result supersedes the findings of `entry`.
    rescan: Entry | None = None

    @property
    def id(self) -> str:
        """A UUID that is kept in the journal, and therefore survives a rebuild."""
        return self.declared["id"]

    @property
    def relation(self) -> tuple[str, str]:
        """The schema and the table. For a JSON family, the table is the root table."""
        return self.declared["schema_name"], self.declared["table_name"]

    @property
    def names(self) -> tuple[str, ...]:
        """The names that select it in a command. A JSON family also has its schema's name without the suffix."""
        schema, table = map(str.lower, self.relation)
        return (
            table,
            f"{schema}.{table}",
            *([schema.removesuffix("_src")] if self.entry.kind.startswith("json.") else []),
        )

    @property
    def label(self) -> str:
        """`schema.table (id)`, for messages to the terminal. Other outputs use `disclosure`."""
        return f"{'.'.join(self.relation)} ({self.id})"

    @property
    def status(self) -> str:
        """`pending`, `completed` or `failed`."""
        return "pending" if self.entry.status == "running" else self.entry.status

    @property
    def is_live(self) -> bool:
        """Whether it was loaded, and has not been removed or replaced."""
        return self.status == "completed" and not self.is_removed and not self.is_replaced

    @property
    def is_redacted(self) -> bool:
        """Whether ids have replaced the names in its entry."""
        return self.relation[0] in (WITHHELD_SCHEMA, PURGED_SCHEMA)

    @property
    def _result(self) -> dict[str, Any]:
        result = self.entry.result.get("registry", {})
        return result | self.rescan.result["registry"] if self.rescan else result

    @property
    def row_count(self) -> int | None:
        """None unless the load completed."""
        return self._result.get("row_counts", {}).get(self.id)

    @property
    def findings(self) -> list[tuple[str, str, int]]:
        """The (column, kind, count) of each finding of the scan, then those in its file name."""
        scanned = [(column, kind, count) for column, kind, count in self._result.get("findings") or []]
        if self._result.get("findings") is None:
            return scanned
        return scanned + [(FILE_NAME, kind, 1) for kind in self.file_name_kinds]

    @property
    def file_name_kinds(self) -> list[str]:
        """Identifiers in its file, sheet and table names. Derived on reading, so earlier loads are covered too."""
        if self.is_redacted:
            return []
        names = [self.declared["original_filename"], self.declared["part"] or "", *self.relation]
        return sorted(set().union(*map(scan_name, names)))

    def has_name(self, name: str) -> bool:
        """Return whether `name` is one of `names`, or was before the dataset was purged."""
        digests = self.entry.payload["registry"].get("name_digests")
        return name.lower() in self.names or bool(digests) and hash_name(self.entry.run_id, name.lower()) in digests

    @property
    def has_flagged_names(self) -> bool:
        """Whether the scan found personal data in the headers or keys."""
        return any(column == COLUMN_NAMES for column, _, _ in self.findings)

    @property
    def scan_status(self) -> str:
        """`unscanned`, `flagged` or `clear`."""
        if self._result.get("findings") is None:
            return "unscanned"
        return "flagged" if self.findings else "clear"

    @property
    def pii_status(self) -> str:
        """`reviewed`, or else `scan_status`."""
        return "reviewed" if self.review else self.scan_status

    @property
    def needs_rescan(self) -> bool:
        """Whether only an older scanner has found it clear. Release 1 journaled no version."""
        is_outdated = self._result.get("scanner_version", 1) < SCANNER_VERSION
        return is_outdated and not self.is_purged and not self.is_redacted and self.pii_status == "clear"

    @property
    def column_numbers(self) -> dict[str, int]:
        """The position in the table of each column that has a finding, where the journal has it."""
        return self._result.get("column_numbers", {})

    @property
    def reconciliations(self) -> list[ReconciliationResult]:
        """The counts of its run, which cover all the run's datasets."""
        return list(map(ReconciliationResult.from_list, self._result.get("proofs", [])))

    @property
    def owned(self) -> Owned:
        """The relations that its run created."""
        return Owned.from_list(self._result["owned"]) if "owned" in self._result else Owned()

    @property
    def warnings(self) -> list[str]:
        """The parser's warnings."""
        return self._result.get("warnings", [])

    def to_row(self) -> dict[str, Any]:
        """Return its row of app.data_sources, without a connection and with the names that a server may lack.

        models/marts/registry/data_sources.sql derives the same row from `raw_registry`, and a test compares the two.
        """
        return {name: value for name, value in self.declared.items() if name not in ("user_name", "group_name")} | {
            "row_count": self.row_count,
            "status": self.status,
            "error_message": self.entry.error,
            "has_pii": bool(self.findings),
            "pii_status": self.pii_status,
            "created_at": _to_naive_utc(self.entry.started_at),
            "updated_at": _to_naive_utc((self.review or self.entry).started_at),
            "updated_by": self.review.payload["user_id"] if self.review else self.declared["created_by"],
            "run_id": self.entry.run_id,
        }


def _to_naive_utc(timestamp: datetime) -> datetime:
    return timestamp.astimezone(UTC).replace(tzinfo=None)


def list_entry_datasets(entry: Entry) -> list[Dataset]:
    """Return the datasets of one run, without later reviews, removals and replacements."""
    declared = entry.payload.get("registry", {}).get("datasets", [])
    return [Dataset(entry, dataset, lineage=entry.run_id) for dataset in declared]


class Catalog:
    """The registry's state after the last journal line. A replay uses it to skip what was later removed."""

    def __init__(self, journal: Journal | list[Entry]) -> None:
        # Every dataset that was ever attempted, by id, oldest first.
        self.all: dict[str, Dataset] = {}
        self.last_seq = 0
        self._entries: dict[str, Entry] = {}
        self._by_relation: dict[tuple[str, str], list[Dataset]] = {}
        self.apply_entries(journal if isinstance(journal, list) else journal.list_entries())

    @property
    def entries(self) -> list[Entry]:
        """The latest state of each run, in journal order."""
        return list(self._entries.values())

    def apply_entries(self, entries: Iterable[Entry]) -> None:
        """Apply `entries` in order. Each replaces the running or failed entry that has its run id."""
        for entry in entries:
            if previous := self._entries.pop(entry.run_id, None):
                for dataset in list_entry_datasets(previous):
                    del self.all[dataset.id]
            self._entries[entry.run_id], self.last_seq = entry, entry.seq
            if "registry" in entry.payload:
                self._add_load(entry)
            elif entry.kind in (REVIEW_KIND, REMOVAL_KIND, RESCAN_KIND) and entry.status == "completed":
                self._add_decision(entry)

    def _add_decision(self, entry: Entry) -> None:
        for dataset in filter(None, map(self.all.get, entry.payload["dataset_ids"])):
            if entry.kind == REVIEW_KIND:
                dataset.review = entry
            elif entry.kind == RESCAN_KIND:
                dataset.rescan = entry
            else:
                dataset.is_removed = True
                dataset.is_purged |= "purged" in entry.payload

    def _add_load(self, entry: Entry) -> None:
        datasets = list_entry_datasets(entry)
        earlier, mode = self.list_by_relation(*datasets[0].relation), entry.payload["registry"]["mode"]
        for dataset in datasets:
            if earlier and mode != "create":
                dataset.lineage = earlier[0].lineage
            self.all[dataset.id] = dataset
        if entry.status == "completed":
            for dataset in earlier:
                dataset.is_replaced = mode == "replace"
            self._by_relation[datasets[0].relation] = earlier + datasets

    def list_registered(self) -> list[Dataset]:
        """Return the datasets of app.data_sources: loaded, being loaded, or failed."""
        return [dataset for dataset in self.all.values() if not dataset.is_removed and not dataset.is_replaced]

    def list_live(self) -> list[Dataset]:
        """Return the datasets whose rows are current, oldest first."""
        return [dataset for dataset in self.all.values() if dataset.is_live]

    def list_by_relation(self, schema_name: str, table_name: str) -> list[Dataset]:
        """Return the live datasets of a relation, oldest first."""
        return [dataset for dataset in self._by_relation.get((schema_name, table_name), []) if dataset.is_live]

    def list_predecessors(self, dataset: Dataset) -> list[Dataset]:
        """Return the live datasets of earlier runs in the relation of `dataset`, oldest first."""
        return [other for other in self.list_by_relation(*dataset.relation) if other.entry.seq < dataset.entry.seq]

    def list_table_names(self, schema_name: str) -> list[str]:
        """Return the table names of the live datasets in a schema."""
        return [dataset.relation[1] for dataset in self.list_live() if dataset.relation[0] == schema_name]

    def list_by_run(self, run_id: str) -> list[Dataset]:
        """Return the datasets of the run `run_id`, in the order of its inputs."""
        entry = self._entries.get(run_id)
        return [self.all[dataset.id] for dataset in list_entry_datasets(entry)] if entry else []

    def find_by_hash(self, source: Source) -> Dataset | None:
        """Return the live dataset that has the content of `source`."""
        return _find_content(self.list_live(), source.file_hash, source.part)

    def find_latest_attempt(self, file_hash: str, part: str | None = None) -> Dataset | None:
        """Return the newest dataset of app.data_sources that has this content, in any status."""
        return _find_content(reversed(self.list_registered()), file_hash, part)

    def find(self, reference: str, *, include_removed: bool = False) -> Dataset:
        """Return the dataset with the id, id prefix, `table` or `schema.table` `reference`. A name gives the newest."""
        groups: list[Iterable[Dataset]] = [
            self.list_live(),
            self.list_registered(),
            self.all.values() if include_removed else [],
        ]
        is_id_prefix = len(reference) >= MIN_ID_PREFIX_LENGTH
        for datasets in groups:
            named = {dataset.relation: dataset for dataset in datasets if dataset.has_name(reference)}
            matches = list(named.values()) or [
                dataset for dataset in datasets if is_id_prefix and dataset.id.startswith(reference.lower())
            ]
            # Purged datasets that had one name have different redacted relations.
            if len(matches) == 1 or named and all(dataset.is_purged for dataset in matches):
                return matches[-1]
            if matches:
                labels = ", ".join(dataset.label for dataset in matches)
                raise WholesumError("AMBIGUOUS-DATASET", f"{reference} could mean {labels}.", "Give the full id.")
        raise WholesumError("NO-SUCH-DATASET", f"There is no dataset {reference}.", "See `wholesum files list`.")


def _find_content(datasets: Iterable[Dataset], file_hash: str | None, part: str | None) -> Dataset | None:
    matches = (dataset for dataset in datasets if dataset.declared["file_hash"] == file_hash)
    return next((dataset for dataset in matches if dataset.declared["part"] == part), None)


_catalogs: WeakKeyDictionary[Journal, Catalog] = WeakKeyDictionary()


def get_catalog(journal: Journal) -> Catalog:
    """Return the one catalog of `journal`, updated in place with the lines that were appended since the last call."""
    catalog = _catalogs.get(journal)
    if catalog is None:
        catalog = _catalogs[journal] = Catalog(journal)
    elif catalog.last_seq < journal.last_seq:
        catalog.apply_entries([entry for entry in journal.list_entries() if entry.seq > catalog.last_seq])
    return catalog

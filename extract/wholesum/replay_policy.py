"""How each domain's runs depend on each other, and how a run that cannot be applied is removed."""

from typing import Any

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.database.base import Database, connect_database
from wholesum.landing.journal import Entry, Journal
from wholesum.landing.replay import ReplayPolicy, UnappliedRun, read_unapplied_runs
from wholesum.registry import projection, store
from wholesum.registry.datasets import Dataset, get_catalog, list_entry_datasets
from wholesum.registry.disclosure import is_restricted

FIRE_LOAD_KINDS = ("fire.import", "fire.ingest")
# By kind, or by its first word.
RAW_SCHEMAS = {
    "law.download": "raw_downloads",
    "law": "raw_normattiva",
    "fire": "raw_fire",
    "validation": "raw_validation",
}


class DomainReplayPolicy(ReplayPolicy):
    """Law, fire and validation runs are independent, because dbt orders their rows by journal sequence."""

    def project_entry(self, home: Home, entry: Entry) -> Entry:
        """Return `entry` without the names of restricted datasets, if the database of `home` is untrusted."""
        return projection.project_entry(home, self.journal, entry)

    def sync_database(self, home: Home) -> None:
        """Update the stored projection of the journal after a change of trust or review."""
        if projection.needs_update(home, self.journal):
            with connect_database(home, write=True) as database, database.transaction():
                projection.update_projection(home, self.journal, database)

    def list_scopes(self, entry: Entry) -> set[str]:
        """Return the raw schema of `entry`, or the relations of its datasets."""
        if schema := RAW_SCHEMAS.get(entry.kind) or RAW_SCHEMAS.get(entry.kind.partition(".")[0]):
            return {schema}
        return {
            f"{dataset.relation[0]}.{'*' if dataset.entry.kind == 'json.ingest' else dataset.relation[1]}"
            for dataset in self._list_datasets(entry)
        }

    def has_dependency(self, entry: Entry, earlier: Entry) -> bool:
        """Return whether `entry` appends to the dataset of `earlier`, or reuses a name that `earlier` removed."""
        if "registry" not in entry.payload or self.list_scopes(entry).isdisjoint(self.list_scopes(earlier)):
            return False
        is_append = entry.payload["registry"]["mode"] == "append"
        return earlier.kind == "registry.remove" or is_append and "registry" in earlier.payload

    def list_removed_parts(self, entry: Entry) -> list[str]:
        """Return the excluded files of a law run, or the run's id if it is undone, superseded or removed."""
        if entry.kind == "law.ingest":
            excluded = self._list_flagged_values("law.exclude", "sha256", "is_excluded")
            return sorted(excluded.intersection(file["sha256"] for file in entry.payload["files"]))
        if entry.kind in FIRE_LOAD_KINDS:
            return sorted({entry.run_id} & self._list_flagged_values("fire.undo", "target_run_id", "is_undone"))
        if entry.kind == "validation.record":
            return [entry.run_id] if self.journal.list_completed(entry.kind)[-1].seq > entry.seq else []
        if entry.kind.startswith("registry."):
            return []
        datasets = self._list_datasets(entry)
        return [] if any(dataset.is_live for dataset in datasets) else [entry.run_id]

    def reduce_payload(self, entry: Entry) -> dict[str, Any] | None:
        """Return the payload of a law ingest without its excluded files. Other runs are removed entirely."""
        if entry.kind != "law.ingest":
            return None
        excluded = self.list_removed_parts(entry)
        files = [file for file in entry.payload["files"] if file["sha256"] not in excluded]
        return entry.payload | {"files": files} if files else None

    def delete_run_metadata(self, database: Database, entry: Entry) -> None:
        """Delete the registry rows of `entry`."""
        # A dataset that was withheld would otherwise be listed both as pending and as failed.
        if datasets := list_entry_datasets(entry):
            store.delete_datasets(database, (dataset.id for dataset in datasets))

    def get_removal_hint(self, entry: Entry) -> str:
        """Return a sentence with the command that removes `entry`."""
        if entry.kind == "law.ingest":
            files = entry.payload["files"]
            argument = files[0]["sha256"][:12] if len(files) == 1 else "SHA256"
            return f"To remove the file, run `wholesum law exclude {argument} --reason TEXT`."
        if entry.kind in FIRE_LOAD_KINDS:
            return f"To remove it, run `wholesum fire undo {entry.run_id}`."
        if entry.kind == "validation.record":
            return "A new `wholesum validate` supersedes it."
        if not entry.kind.startswith("registry.") and (datasets := self._list_datasets(entry)):
            return f"To remove its entire dataset, run `wholesum files remove {datasets[-1].id}`."
        return ""

    def describe_error(self, unapplied: UnappliedRun) -> WholesumError:
        """Return the error that names `unapplied`, without the cause if its dataset is restricted."""
        # The cause can quote a table or column name, and this error goes into the report.
        if any(map(is_restricted, self._list_datasets(unapplied.entry))):
            message = "Its dataset is not reviewed, so the cause is shown only in raw_landing.runs.error_message."
            unapplied = unapplied._replace(error=WholesumError(unapplied.error.code, message))
        return super().describe_error(unapplied)

    def _list_flagged_values(self, kind: str, value_key: str, flag_key: str) -> set[str]:
        """Return each `value_key` of the payloads of `kind` whose latest `flag_key` is true."""
        latest = {entry.payload[value_key]: entry.payload[flag_key] for entry in self.journal.list_completed(kind)}
        return {value for value, is_set in latest.items() if is_set}

    def _list_datasets(self, entry: Entry) -> list[Dataset]:
        if entry.status != "completed":
            return list_entry_datasets(entry)
        datasets = get_catalog(self.journal).all
        if entry.kind == "json.wrap":
            return [
                dataset
                for dataset in datasets.values()
                if dataset.lineage == entry.payload["lineage"] and dataset.status == "completed"
            ]
        ids = entry.payload.get("dataset_ids") or [dataset.id for dataset in list_entry_datasets(entry)]
        return [datasets[dataset_id] for dataset_id in ids if dataset_id in datasets]


def list_unapplied_run_errors(database: Database, journal: Journal) -> list[WholesumError]:
    """Return an error for each completed run of `journal` that `database` failed to apply. It only reads."""
    policy = DomainReplayPolicy(journal)
    return [policy.describe_error(unapplied) for unapplied in read_unapplied_runs(database, policy).values()]

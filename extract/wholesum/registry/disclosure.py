"""The names of a dataset outside the home: its id and column numbers, while it may hold personal data."""

import re
from collections.abc import Sequence
from functools import cached_property

from wholesum.registry.datasets import FILE_NAME, Catalog, Dataset
from wholesum.registry.model import COLUMN_NAMES, get_skipped_relation

SHORT_ID_LENGTH = 8
HIDDEN_MESSAGE = "The message may quote the file, so it is left out. `wholesum files show ID` has it."
_NUMBERED_ITEM = re.compile(
    r"rows|item \d+|failures among [\d,]+ more"
    r"|(removed )?table \d+|((removed )?table \d+\.)?(removed )?column \d+( is (number|time|boolean|text))?"
)


def is_restricted(dataset: Dataset) -> bool:
    """Return whether `dataset` is flagged or unscanned, and not reviewed. A failed load is unscanned."""
    return dataset.pii_status not in ("clear", "reviewed")


def format_id(dataset: Dataset) -> str:
    """Return a name that holds only the id prefix, which every `files` command accepts."""
    return f"dataset {dataset.id[:SHORT_ID_LENGTH]}"


def get_public_name(catalog: Catalog, dataset: Dataset) -> str:
    """Return `schema.table`, or the id if `dataset` or another dataset in the same table is restricted."""
    is_hidden = any(map(is_restricted, [dataset, *catalog.list_by_relation(*dataset.relation)]))
    return format_id(dataset) if is_hidden else ".".join(dataset.relation)


def format_findings(dataset: Dataset) -> list[tuple[str, str, int]]:
    """Return the findings with each column name replaced by its position in the table.

    Where the journal has no position, as for a JSON path, flagged columns are numbered in the order of `files show`.
    """
    positions = dataset.column_numbers
    labels = {COLUMN_NAMES: COLUMN_NAMES, FILE_NAME: FILE_NAME}
    for column, _, _ in dataset.findings:
        fallback = f"flagged column {len(labels) - 1}"
        labels.setdefault(column, f"column {positions[column]}" if column in positions else fallback)
    return [(labels[column], kind, count) for column, kind, count in dataset.findings]


def get_public_findings(dataset: Dataset) -> list[tuple[str, str, int]]:
    """Return the findings, by column number if `dataset` is restricted."""
    return format_findings(dataset) if is_restricted(dataset) else dataset.findings


def find_restricted_subject(catalog: Catalog, dataset_ids: Sequence[str]) -> Dataset | None:
    """Return the first restricted dataset whose rows a validation read. `dataset_ids` is its subject's lineage."""
    loaded: list[Dataset] = []
    for dataset in filter(None, map(catalog.all.get, dataset_ids)):
        if dataset.status == "completed":
            is_append = dataset.entry.payload["registry"]["mode"] == "append"
            loaded = [other for other in loaded if is_append or other.entry is dataset.entry] + [dataset]
    return next((dataset for dataset in loaded if is_restricted(dataset)), None)


def list_restricted_validations(catalog: Catalog) -> dict[tuple[str, str], Dataset]:
    """Return the restricted dataset of each validated subject that has one, by run id and subject id."""
    return {
        (entry.run_id, subject["id"]): dataset
        for entry in catalog.entries
        if entry.kind == "validation.record"
        for subject in entry.payload["subjects"]
        if (dataset := find_restricted_subject(catalog, subject["dataset_ids"]))
    }


def redact_check_item(item: str, number: int) -> str:
    """Return the `item` of a validation result if it holds no name, or else a placeholder with `number`."""
    return item if _NUMBERED_ITEM.fullmatch(item) else f"item {number}"


class TextRedactor:
    """Finds restricted datasets in text that other code or dbt wrote.

    Text that names one is dropped entirely, because the remainder can quote its keys, headers or values.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    @cached_property
    def _patterns(self) -> dict[str, Dataset]:
        public_relations = {dataset.relation for dataset in self.catalog.list_live() if not is_restricted(dataset)}
        # A failed or replaced load can have the table name of a dataset that may be shown.
        return {
            build_name_pattern(dataset): dataset
            for dataset in self.catalog.all.values()
            if is_restricted(dataset) and (dataset.is_live or dataset.relation not in public_relations)
        }

    @cached_property
    def _expressions(self) -> list[tuple[re.Pattern[str], Dataset]]:
        return [(re.compile(pattern, re.IGNORECASE), dataset) for pattern, dataset in self._patterns.items()]

    @property
    def has_datasets(self) -> bool:
        """Whether there is any restricted dataset to look for."""
        return bool(self._patterns)

    def find_dataset(self, text: str) -> Dataset | None:
        """Return a restricted dataset that `text` names, if any."""
        return next((dataset for expression, dataset in self._expressions if expression.search(text)), None)

    def redact_message(self, text: str) -> str:
        """Return `text`, or a reference to the restricted dataset that it names."""
        dataset = self.find_dataset(text)
        return format_omission(dataset) if dataset else text


def format_omission(dataset: Dataset) -> str:
    """Return the text that replaces a message about `dataset`."""
    return f"This concerns {format_id(dataset)}, which may hold personal data, so the message is left out."


def build_name_pattern(dataset: Dataset) -> str:
    """Return a regular expression for the relation and file names of `dataset`, as SQL, dbt and messages spell them."""
    schema, table = dataset.relation
    source = re.sub(r"\W", "_", f"{schema}_{table}")
    escaped = re.escape(table)
    names = [rf"{re.escape(schema)}\W{{1,5}}{escaped}(?!_)", rf"{source}[\W_]{{1,5}}{escaped}", f'"{escaped}"']
    names.append(re.escape(get_skipped_relation(dataset.relation)[1]))
    if "." in (filename := dataset.declared["original_filename"]):
        names.append(re.escape(filename))
    if dataset.entry.kind.startswith("json."):
        family = re.escape(schema.removesuffix("_src"))
        names += [f"{family}_(?:src|view)", rf"json_{family}(?!_[^\W_])", f"family {family}(?!_)"]
    return rf"(?<![^\W_])(?:{'|'.join(names)})(?![^\W_])"

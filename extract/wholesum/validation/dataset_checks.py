"""The aggregates of each registered dataset, through its refreshes, replacements and appends.

Only a dataset that was scanned and found clear has its smallest and largest values profiled. Of the others only counts
are kept, and if their headers or keys are personal data, their tables and columns go by number. The profile stays in
the home. The results do not, so they name a restricted dataset by id, and its tables and columns by number.
"""

import re
from collections.abc import Sequence
from functools import partial
from math import isfinite
from typing import Any

from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.registry import store
from wholesum.registry.datasets import Catalog, Dataset
from wholesum.registry.disclosure import SHORT_ID_LENGTH, format_id, is_restricted
from wholesum.registry.model import get_skipped_relation
from wholesum.validation.aggregates import MIN_CASE_COUNT, build_null_rate_rows, build_volume_row
from wholesum.validation.records import Comparison, Profile, Row, Subject, Volumes

# PostgreSQL returns offset most 1,664 columns.
_MAX_SELECT_ITEMS = 1_000
_KINDS = {"number": "int|decimal|numeric|double|real|float", "time": "date|timestamp", "boolean": "bool"}
# Keys grow without bound.
_KEY_NAME = re.compile(r"^_|(^|[_|])(id|fid|objectid)($|\|)", re.IGNORECASE)
_MARGIN_YEARS = 10


def list_subjects(database: Database, catalog: Catalog) -> list[Subject]:
    """Return a subject for each table whose datasets have all landed in `database`."""
    landed_ids, subjects = store.get_landed_ids(database), []
    for relation in sorted({dataset.relation for dataset in catalog.list_live()}):
        datasets = catalog.list_by_relation(*relation)
        if all(dataset.id in landed_ids for dataset in datasets):
            subjects.append(_DatasetProfiler(database, catalog, datasets).build_subject())
    return subjects


class _DatasetProfiler:
    def __init__(self, database: Database, catalog: Catalog, datasets: Sequence[Dataset]) -> None:
        self.database, self.datasets = database, datasets
        self.lineage = [dataset for dataset in catalog.all.values() if dataset.lineage == datasets[0].lineage]
        self.shows_values = all(dataset.scan_status == "clear" for dataset in datasets)
        self.restricted = next(filter(is_restricted, datasets), None)
        # A baseline's names are shown too, so every earlier version must allow it.
        self.shows_names = not any(
            dataset.status == "completed" and (dataset.scan_status == "unscanned" or dataset.has_flagged_names)
            for dataset in self.lineage
        )
        # By table label: the relation and, by column label, the SQL of the number whose range is checked.
        self.range_expressions: dict[str, tuple[str, dict[str, str]]] = {}

    def build_subject(self) -> Subject:
        """Profile the tables of the datasets. The keys of the profile are a stored format."""
        owned = {row for dataset in self.datasets for row in store.list_owned_relations(self.database, dataset.owned)}
        owned = {row for row in owned if row[:2] != get_skipped_relation(self.datasets[0].relation)}
        first, tables, row_count, table_query = self.datasets[0], {}, 0, None
        for number, (schema, name) in enumerate(sorted(row[:2] for row in owned if not row[2]), start=1):
            label = name if self.shows_names else f"table {number}"
            tables[label] = self._profile_table(label, schema, name)
            # Counted in the database, where users can delete rows and drop tables.
            if (schema.lower(), name.lower()) == tuple(map(str.lower, first.relation)):
                row_count, table_query = tables[label]["rows"], f"select * from {quote_identifier(schema, name)}"
        ids, relation = [dataset.id for dataset in self.datasets], ".".join(first.relation)
        profile = {"dataset_ids": ids, "shows_names": self.shows_names, "rows": row_count, "tables": tables}
        return Subject(
            id=first.lineage,
            name=format_id(self.restricted) if self.restricted else relation,
            profile=profile,
            compare=partial(self._compare_profiles, profile),
            replaced={"rows": self._count_registered_rows(earlier)}
            if (earlier := self._list_predecessor_ids())
            else {},
            suite_names=[
                "datasets",
                relation,
                *(f"dataset_{dataset.id[:SHORT_ID_LENGTH]}" for dataset in self.lineage),
            ],
            table_query=table_query,
            dataset_ids=[dataset.id for dataset in self.lineage],
            relation=relation,
            hides_names=self.restricted is not None or not self.shows_names,
            hides_values=not self.shows_values,
        )

    def _fetch_aggregates(self, relation: str, expressions: list[str]) -> list[Any]:
        parts = (
            expressions[offset : offset + _MAX_SELECT_ITEMS] for offset in range(0, len(expressions), _MAX_SELECT_ITEMS)
        )
        return [
            value for part in parts for value in self.database.fetch_all(f"select {', '.join(part)} from {relation}")[0]
        ]

    def _profile_table(self, label: str, schema: str, name: str) -> Profile:
        columns: dict[str, Profile] = {}
        expressions, range_expressions = ["count(*)"], {}
        column_types = self.database.fetch_all(
            "select column_name, lower(data_type) from information_schema.columns"
            f" where table_schema = {quote_literal(schema)} and table_name = {quote_literal(name)}"
            " order by ordinal_position"
        )
        for number, (column, sql_type) in enumerate(column_types, start=1):
            column_label, quoted = column if self.shows_names else f"column {number}", quote_identifier(column)
            kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, sql_type)), "text")
            columns[column_label] = {"kind": kind}
            expressions.append(f"count({quoted})")
            if self.shows_values and kind in ("number", "time") and not _KEY_NAME.search(column):
                range_expressions[
                    column_label
                ] = f"cast({quoted if kind == 'number' else f'extract(year from {quoted})'} as float8)"
                expressions += [f"min({range_expressions[column_label]})", f"max({range_expressions[column_label]})"]
        self.range_expressions[label] = quote_identifier(schema, name), range_expressions
        row_count, *rest = self._fetch_aggregates(quote_identifier(schema, name), expressions)
        values = iter(rest)
        for column_label, profile in columns.items():
            profile["filled"] = next(values)
            extremes = [next(values), next(values)] if column_label in range_expressions else [None]
            if all(extreme is not None and isfinite(extreme) for extreme in extremes):
                profile["range"] = extremes
        return {"rows": row_count, "columns": columns}

    def _compare_profiles(self, profile: Profile, baseline: Profile | None, replaced: Volumes) -> Comparison:
        registered_count = self._count_registered_rows(profile["dataset_ids"])
        baseline_row_count = baseline["rows"] if baseline else replaced.get("rows", registered_count)
        may_grow = set(baseline["dataset_ids"]) < set(profile["dataset_ids"]) if baseline else not replaced
        baseline_tables = (baseline if baseline and baseline["shows_names"] == self.shows_names else profile)["tables"]
        is_single = (
            len(baseline_tables) == len(profile["tables"]) == 1 and baseline_tables.keys() == profile["tables"].keys()
        )
        volumes = [build_volume_row("rows", profile["rows"], baseline_row_count, may_grow)]
        aggregates: dict[str, list[Row]] = {"volumes": volumes, "null_rates": [], "ranges": [], "types": []}
        baseline_ids = baseline["dataset_ids"] if baseline else []
        hides_removed = any(is_restricted(dataset) for dataset in self.lineage if dataset.id in baseline_ids)
        table_labels = self._build_labels("table", profile["tables"], baseline_tables, hides_removed)
        for name, earlier in baseline_tables.items():
            label = table_labels[name]
            table = profile["tables"].get(name, {"rows": 0, "columns": {}})
            if not is_single and earlier["rows"] >= MIN_CASE_COUNT:
                volumes.append(build_volume_row(label, table["rows"], earlier["rows"], may_grow))
            if table["rows"]:
                prefix = "" if is_single else f"{label}."
                labels = self._build_labels("column", table["columns"], earlier["columns"], hides_removed)
                self._add_column_rows(aggregates, name, {key: prefix + labels[key] for key in labels}, table, earlier)
        return Comparison(aggregates, {"baseline_row_count": baseline_row_count})

    def _build_labels(self, noun: str, current: Profile, earlier: Profile, hides_removed: bool) -> dict[str, str]:
        """Return what the results call each table or column. `hides_removed` numbers those that only `earlier` has."""
        is_numbered = self.shows_names and self.restricted is not None
        labels = {name: f"{noun} {number}" if is_numbered else name for number, name in enumerate(current, start=1)}
        for number, name in enumerate((name for name in earlier if name not in current), start=1):
            labels[name] = f"removed {noun} {number}" if is_numbered or self.shows_names and hides_removed else name
        return labels

    def _count_registered_rows(self, ids: Sequence[str]) -> int:
        return sum(dataset.to_row()["row_count"] for dataset in self.lineage if dataset.id in ids)

    def _list_predecessor_ids(self) -> list[str]:
        replaced = [dataset for dataset in self.lineage if dataset.is_replaced]
        starts = [
            offset for offset, dataset in enumerate(replaced) if dataset.entry.payload["registry"]["mode"] != "append"
        ]
        first_run = replaced[starts[-1]].entry.seq if starts else 0
        return [dataset.id for dataset in replaced if dataset.entry.seq >= first_run]

    def _add_column_rows(
        self,
        aggregates: dict[str, list[Row]],
        table_name: str,
        labels: dict[str, str],
        table: Profile,
        earlier: Profile,
    ) -> None:
        bounds = {}
        relation, expressions = self.range_expressions[table_name]
        for name, old in earlier["columns"].items():
            new = table["columns"].get(name, {"filled": 0})
            nulls = table["rows"] - new["filled"], table["rows"], earlier["rows"] - old["filled"], earlier["rows"]
            aggregates["null_rates"] += build_null_rate_rows(labels[name], *nulls)
            if new["filled"] and old["filled"]:
                item = f"{labels[name]} is {old['kind']}"
                aggregates["types"].append({"item": item, "type": new["kind"], "baseline_type": old["kind"]})
                if name in expressions and "range" in old and new["kind"] == old["kind"]:
                    bounds[name] = _expand_range(old["kind"], *old["range"])
        outside = [
            f"count(*) filter (where {expressions[name]} not between {quote_literal(low)} and {quote_literal(high)})"
            for name, (low, high) in bounds.items()
        ]
        for (name, (low, high)), count in zip(bounds.items(), self._fetch_aggregates(relation, outside), strict=True):
            item, share = f"{labels[name]} outside {low:g} to {high:g}", count / table["columns"][name]["filled"]
            aggregates["ranges"].append({"item": item, "out_of_range_share": share})


def _expand_range(kind: str, low: float, high: float) -> tuple[float, float]:
    """Return bounds that allow ordinary change, but not another unit, another sign or a placeholder like -999."""
    if kind == "time":
        return low - _MARGIN_YEARS, high + _MARGIN_YEARS
    margin = max(high - low, abs(low), abs(high)) or 1.0
    return (0.0 if low >= 0 else low - margin), high + margin

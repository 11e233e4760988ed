"""Reads the seeds `act_types` and `act_names`, without dbt: a download needs them before the first build."""

import csv
import io
import re
from functools import cached_property
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.transform.project import find_project, get_bundled_project, read_seed_text


class NamedAct(NamedTuple):
    """An act with a well-known name. `annex` is the annex that contains its articles, if any."""

    urn: str
    annex: str | None


class ActCatalog:
    """The law seeds of the project of `home`, or the bundled ones. Each file is read on first use."""

    def __init__(self, home: Home | None = None) -> None:
        self._home = home

    def list_types(self) -> list[str]:
        """Return Normattiva's label for each type of act."""
        return list(dict.fromkeys(self._types.values()))

    def find_type(self, text: str) -> str | None:
        """Return the label of the type that `text` gives in full, abbreviated, or as in a URN."""
        return self._types.get(normalize_name(text))

    def find_named_act(self, text: str) -> NamedAct | None:
        """Return the act with the name `text`, such as "c.p."."""
        return self._named_acts.get(normalize_name(text))

    @cached_property
    def _types(self) -> dict[str, str]:
        return {
            key: act_type
            for act_type, abbreviations in self._read_seed("act_types", ("act_type", "abbreviations"))
            for key in map(normalize_name, [act_type, *abbreviations.split("|")])
            if key and act_type
        }

    @cached_property
    def _named_acts(self) -> dict[str, NamedAct]:
        rows = self._read_seed("act_names", ("act_name", "urn_nir", "annex"))
        return {key: NamedAct(urn, annex or None) for name, urn, annex in rows if (key := normalize_name(name))}

    def _read_seed(self, name: str, columns: tuple[str, ...]) -> list[list[str]]:
        relative_path = f"seeds/law/{name}.csv"
        path = (find_project(self._home) if self._home else get_bundled_project()) / relative_path
        if not path.is_file():
            # A project that release 1 created has no law seeds.
            path = get_bundled_project() / relative_path
        reader = csv.DictReader(io.StringIO(read_seed_text(path), newline=""), restval="")
        if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
            raise WholesumError(
                "BAD-CATALOG",
                f"{path} has no column {missing[0]}.",
                f"Save it with commas as separators, and with the header {','.join(columns)}.",
            )
        return [[row[column].strip() for column in columns] for row in reader]


def normalize_name(text: str) -> str:
    """Return the ASCII letters and digits of `text`, in lower case."""
    return re.sub(r"[^a-z0-9]", "", text.lower())

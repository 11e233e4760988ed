"""The part of a replacement that both databases share."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.ownership import normalize_name
from wholesum.database.quoting import quote_identifier


class Relation(NamedTuple):
    """A table or view. `kind` is "table" or "view"."""

    kind: str
    schema: str
    name: str

    @property
    def quoted(self) -> str:
        """The quoted schema and name."""
        return quote_identifier(self.schema, self.name)


class Replacement:
    """Creates relations, which may take the names of `old_relations`. Any other name that exists is a user's."""

    def __init__(self, database: Database, old_relations: Sequence[Relation]) -> None:
        self.database = database
        existing = database.list_relations()
        self.old_relations = [relation for relation in old_relations if relation[1:] in existing]
        self._taken_names = {
            normalize_name(database, name) for name in existing - {relation[1:] for relation in old_relations}
        }

    def create(self, relation: Relation, definition: str) -> None:
        """Create an empty table from its column definitions, or a view from its select statement."""
        if normalize_name(self.database, relation[1:]) in self._taken_names:
            raise WholesumError(
                "NAME-TAKEN",
                f"The database already has {relation.schema}.{relation.name}, which is not this dataset's.",
                "Nothing was changed. Rename it, then run the same command again.",
            )
        self._create(relation, definition)

    def _create(self, relation: Relation, definition: str) -> None:
        self.database.execute(build_create_statement(relation, definition))

    def finish(self, schemas: Collection[str]) -> None:
        """Drop the old relations that remain, and update the users' views that read `schemas`."""
        raise NotImplementedError


def build_create_statement(relation: Relation, definition: str) -> str:
    """Return the statement for the arguments of `Replacement.create`."""
    if relation.kind == "view":
        return f"create view {relation.quoted} as\n{definition}"
    return f"create table {relation.quoted} ({definition})"

"""`Replacement` on PostgreSQL, where views, grants and indexes belong to a relation and not to its name."""

from collections.abc import Collection, Sequence

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier, quote_literal
from wholesum.database.swap.base import Relation, Replacement, build_create_statement

DEPENDENT_VIEWS_SQL = """
select oid::regclass::text, coalesce(' with (' || array_to_string(reloptions, ', ') || ')', ''),
    pg_get_viewdef(oid), oids
from pg_class inner join (
    select ev_class, array_agg(refobjid::bigint) as oids from pg_rewrite inner join pg_depend on pg_rewrite.oid = objid
    where refobjid in ({oids}) and ev_class not in ({oids}) group by ev_class
) as dependents on ev_class = oid
where relkind = 'v'
"""
COLUMNS_SQL = """
select attname, atttypid, atttypmod from pg_attribute
where attrelid = {oid} and attnum > 0 and not attisdropped order by attnum
"""
# What users attach to a relation: a description, the statement that attaches it again, and its column if it has one.
ATTACHMENTS_SQL = """
with relation as (select *, oid::regclass as name from pg_class where oid = {oid})
select 'a grant', format(
    'grant %s%s on %s to %s%s', privilege_type, ' (' || quote_ident(attname) || ')', name,
    case when grantee = 0 then 'public' else grantee::regrole::text end,
    case when is_grantable then ' with grant option' end
), attname
from relation, lateral (
    select null as attname, relacl as acl
    union all select attname, attacl from pg_attribute where attrelid = relation.oid and not attisdropped
) as acls, aclexplode(acl) where grantee <> relowner
union all
select 'the constraint ' || conname,
    format('alter table %s add constraint %I %s', name, conname, pg_get_constraintdef(pg_constraint.oid)), null
from relation inner join pg_constraint on conrelid = relation.oid where contype <> 't'
union all
select 'the index ' || indexrelid::regclass, pg_get_indexdef(indexrelid), null
from relation inner join pg_index on indrelid = relation.oid
where not exists (select from pg_constraint where conindid = indexrelid and conrelid = indrelid)
union all
select 'the trigger ' || tgname, pg_get_triggerdef(pg_trigger.oid), null
from relation inner join pg_trigger on tgrelid = relation.oid where not tgisinternal
union all
select 'row security', format('alter table %s enable row level security', name), null from relation where relrowsecurity
union all
select 'the policy ' || policyname, format(
    'create policy %I on %s as %s for %s to %s%s%s', policyname, name, permissive, cmd,
    (select string_agg(quote_ident(role), ', ') from unnest(roles) as role),
    ' using (' || qual || ')', ' with check (' || with_check || ')'
), null
from relation inner join pg_policies on format('%I.%I', schemaname, tablename)::regclass = name
"""


class PostgresReplacement(Replacement):
    """Keeps a relation whose columns still fit. Any other is renamed until its attachments and views have moved."""

    def __init__(self, database: Database, old_relations: Sequence[Relation]) -> None:
        super().__init__(database, old_relations)
        listed = ", ".join(f"{quote_literal(relation.quoted)}::regclass::oid" for relation in self.old_relations)
        oids = database.fetch_all(f"select array[{listed}]::bigint[]")[0][0]
        # The old relations that are neither kept nor renamed yet.
        self._pending_oids = dict(zip(self.old_relations, oids, strict=True))
        self._renamed: dict[int, Relation] = {}
        self._attachments: list[tuple[Relation, str, str, str | None]] = []
        # Read before any rename, so that the definitions have the original names.
        self._views = database.fetch_all(DEPENDENT_VIEWS_SQL.format(oids=", ".join(map(str, oids)))) if oids else []

    def _create(self, relation: Relation, definition: str) -> None:
        for old_relation in relation._replace(kind="table"), relation._replace(kind="view"):
            if oid := self._pending_oids.pop(old_relation, None):
                keep = self._replace_view if relation.kind == "view" else self._clear_table
                if old_relation == relation and keep(relation, oid, definition):
                    return
                for description, statement, column in self.database.fetch_all(ATTACHMENTS_SQL.format(oid=oid)):
                    self._attachments.append((relation, description, statement, column))
                self._rename(old_relation, oid)
        super()._create(relation, definition)

    def _replace_view(self, relation: Relation, oid: int, select: str) -> bool:
        """Return False if `select` does more than append columns to the view."""
        options = self.database.fetch_scalar(
            f"select array_to_string(reloptions, ', ') from pg_class where oid = {oid}"
        )
        self.database.execute("savepoint replace_view")
        try:
            self.database.execute(
                f"create or replace view {relation.quoted}{f' with ({options})' if options else ''} as\n{select};"
                " release savepoint replace_view"
            )
        except WholesumError as error:
            # invalid_table_definition
            if getattr(error.__cause__, "pgcode", None) != "42P16":
                raise
            self.database.execute("rollback to savepoint replace_view; release savepoint replace_view")
            return False
        return True

    def _clear_table(self, relation: Relation, oid: int, definition: str) -> bool:
        """Return False if the table does not have the columns of `definition`."""
        probe = relation._replace(name=f"__new_{oid}")
        # The rollback releases the probe's locks, which a family of many tables would otherwise accumulate.
        self.database.execute(f"savepoint probe; {build_create_statement(probe, definition)}")
        new_columns = self.database.fetch_all(COLUMNS_SQL.format(oid=f"{quote_literal(probe.quoted)}::regclass"))
        self.database.execute("rollback to savepoint probe; release savepoint probe")
        old_columns = self.database.fetch_all(COLUMNS_SQL.format(oid=oid))
        if new_columns != old_columns:
            return False
        self.database.execute(f"delete from {relation.quoted}")
        return True

    def _rename(self, relation: Relation, oid: int) -> None:
        self._renamed[oid] = relation._replace(name=f"__old_{oid}")
        self.database.execute(f"alter {relation.kind} {relation.quoted} rename to {quote_identifier(f'__old_{oid}')}")

    def finish(self, schemas: Collection[str]) -> None:
        """Raise VIEWS-DEPEND, naming the user's object, if one does not fit the new relations."""
        for relation, oid in self._pending_oids.items():
            self._rename(relation, oid)
        for name, options, select, oids in self._views:
            if self._renamed.keys() & oids:
                self._execute_for(f"the view {name}", f"create or replace view {name}{options} as {select}")
        for kind in ("view", "table"):
            if names := [relation.quoted for relation in self._renamed.values() if relation.kind == kind]:
                self._execute_for("an object that depends on it", f"drop {kind} {', '.join(names)}")
        for relation, description, statement, column in self._attachments:
            columns_sql = COLUMNS_SQL.format(oid=f"{quote_literal(relation.quoted)}::regclass")
            if column is None or column in (row[0] for row in self.database.fetch_all(columns_sql)):
                self._execute_for(description, statement)

    def _execute_for(self, description: str, statement: str) -> None:
        try:
            self.database.execute(statement)
        except WholesumError as error:
            # Connection, resource, lock and cancellation errors are not caused by the object.
            if (getattr(error.__cause__, "pgcode", None) or "08")[:2] in ("08", "40", "53", "55", "57"):
                raise
            raise WholesumError(
                "VIEWS-DEPEND",
                f"The dataset's new tables do not fit {description}. {error.message}",
                "Nothing was changed. Drop or rewrite it, then run the same command again.",
            ) from error

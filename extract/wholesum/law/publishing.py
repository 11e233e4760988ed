"""Builds the law models after a load."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from wholesum.common.results import CommandResult
from wholesum.landing.session import Session


class PublishedCounts(NamedTuple):
    """The totals of the `law` tables after a successful build."""

    act_count: int
    version_count: int
    gap_count: int


@dataclass(kw_only=True)
class LoadResult(CommandResult):
    """The fields of every command that writes. `published` is None unless a build ran and succeeded."""

    published: PublishedCounts | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the command's --json fields."""
        if not (counts := self.published):
            return {}
        return {"published": {"acts": counts.act_count, "versions": counts.version_count, "gaps": counts.gap_count}}


def publish_law(session: Session, result: LoadResult) -> bool:
    """Build the law models, and record the outcome in `result`. Return False if the build failed."""
    from wholesum.transform.dbt_runner import build_domain

    build = build_domain(session, "law")
    result.add_build(build)
    if build.errors:
        result.published = None
        return False
    with session.connect() as database:
        [counts] = database.fetch_all(
            "select count(*), cast(coalesce(sum(version_count), 0) as bigint),"
            " (select count(*) from law.ig_missing_interval) from law.ig_act_build"
        )
    result.published = PublishedCounts(*counts)
    return True

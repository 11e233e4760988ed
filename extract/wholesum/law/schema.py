"""The version of the published `law` schema that this release reads and writes."""

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database

SCHEMA_VERSION = "5.0"


def check_schema_version(database: Database, *, must_exist: bool = True) -> None:
    """Raise unless the `law` schema has `SCHEMA_VERSION`. With `must_exist=False`, it may also be absent."""
    if not database.fetch_scalar(
        "select count(*) from information_schema.tables where table_schema = 'law' and table_name = 'ig_schema_meta'"
    ):
        if must_exist:
            raise WholesumError("NOT-BUILT", "No law has been published yet.", "Run `wholesum law ingest PATH`.")
        return
    version = database.fetch_scalar("select value from law.ig_schema_meta where key = 'schema_version'")
    if version != SCHEMA_VERSION:
        raise WholesumError(
            "LAW-SCHEMA-VERSION",
            f"The law tables have schema version {version}; this release works with {SCHEMA_VERSION}.",
            "Use the release that built them, or run `wholesum rebuild`. Nothing was changed.",
        )

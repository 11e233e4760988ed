"""Finds the documents that release 1 may have parsed wrongly: those in NIR, and those with an incomplete URN.

Raising PARSER_VERSION would have every file parsed again. Instead, these documents now get an id with
REVISED_PREFIX, so one without it is outdated.
"""

from wholesum.common.errors import WholesumError
from wholesum.database.base import Database
from wholesum.landing.journal import Journal
from wholesum.law.parse.revision import COMPLETE_URN, REVISED_PREFIX
from wholesum.law.runs import INGEST

_IS_OUTDATED = f"document_id not like '{REVISED_PREFIX}%' and (format = 'nir' or not (urn ~ '^{COMPLETE_URN}$'))"
CURRENT_DOCUMENTS_SQL = f"select document_id from raw_normattiva.snapshots where not ({_IS_OUTDATED})"
_OUTDATED_DOCUMENTS_SQL = f"select document_id from raw_normattiva.snapshots where {_IS_OUTDATED}"
_OUTDATED_FILES_SQL = f"""
with parses as (
    select members.file_sha256, members.document_id,
        rank() over (partition by members.file_sha256, members.member_name order by runs.journal_seq desc) as recency
    from raw_normattiva.members as members
    inner join raw_landing.runs as runs on members.run_id = runs.run_id and runs.status = 'completed'
    where members.file_sha256 in (
        select file_sha256 from raw_normattiva.members where document_id in ({_OUTDATED_DOCUMENTS_SQL})
    )
)
select distinct file_sha256 from parses where recency = 1 and document_id in ({_OUTDATED_DOCUMENTS_SQL})
"""


def find_outdated_files(database: Database, journal: Journal) -> list[dict[str, str]]:
    """Return the hash and name of each ingested file whose latest parse has an outdated document."""
    if not (entries := journal.list_completed(INGEST)):
        return []
    hashes = {row[0] for row in database.fetch_all(_OUTDATED_FILES_SQL)}
    files = (file for entry in entries for file in entry.payload["files"] if file["sha256"] in hashes)
    return list({(file["sha256"], file["name"]): file for file in files}.values())


def check_outdated_files(database: Database, journal: Journal) -> list[WholesumError]:
    """Return an error for `status` if any file must be parsed again."""
    if not (files := find_outdated_files(database, journal)):
        return []
    message = (
        f"{len(files)} law file(s), such as {files[0]['name']}, were read by an older parser,"
        " which may have merged acts or articles."
    )
    return [WholesumError("NOT-INGESTED", message, "Run `wholesum law ingest`.")]

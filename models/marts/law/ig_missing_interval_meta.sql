with ingested as (select distinct file_sha256 from {{ ref('int_law__members') }}),

downloads as (
    select
        count(case when ingested.file_sha256 is null then 1 end) as pending_count,
        {{ sorted_concat('files.sha256') }} as state
    from {{ ref('stg_downloads__files') }} as files
    left join ingested on files.sha256 = ingested.file_sha256
),

notices as (
    select {{ sorted_concat("concat_ws('_', gu_date, codice, modified_date)") }} as state
    from {{ ref('stg_downloads__update_notices') }}
),

builds as (select {{ sorted_concat('build_id') }} as state from {{ ref('int_law__builds') }})

select
    'current' as meta_id,
    (
        select run_id from {{ ref('stg_landing__runs') }}
        where kind = 'law.ingest' and status = 'completed'
        order by journal_seq desc limit 1
    ) as run_id,
    case when downloads.pending_count = 0 then 1 else 0 end as complete,
    md5(coalesce(downloads.state, '') || '|' || coalesce(notices.state, '')) as download_digest,
    md5(coalesce(builds.state, '')) as ingest_digest
from downloads
cross join notices
cross join builds

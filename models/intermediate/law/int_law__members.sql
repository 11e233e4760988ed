with runs as (
    select
        run_id,
        journal_seq,
        started_at
    from {{ ref('stg_landing__runs') }}
    where status = 'completed'
),

decisions as (
    select
        exclusions.sha256,
        exclusions.is_excluded,
        exclusions.reason,
        row_number() over (partition by exclusions.sha256 order by runs.journal_seq desc) as recency_rank
    from {{ ref('stg_normattiva__exclusions') }} as exclusions
    inner join runs on exclusions.run_id = runs.run_id
),

excluded as (
    select
        sha256,
        reason
    from decisions
    where recency_rank = 1 and is_excluded
),

-- A newer parser reads a file again. That does not make it a later download.
parses as (
    select
        members.*,
        {{ get_law_id("members.file_sha256 || members.member_name || coalesce(members.member_sha256, '')") }}
        as member_id,
        row_number() over (
            partition by members.file_sha256, members.member_name, members.member_sha256 order by runs.journal_seq desc
        ) as recency_rank,
        min(runs.started_at) over same_member as ingested_at,
        rank() over (
            partition by members.file_sha256, members.gu_date, members.codice
            order by members.named_date desc nulls last, members.version_number desc nulls last
        ) = 1 as is_last_in_file
    from {{ ref('stg_normattiva__members') }} as members
    inner join runs on members.run_id = runs.run_id
    window same_member as (partition by members.file_sha256, members.member_name, members.member_sha256)
)

select
    parses.member_id,
    parses.run_id,
    parses.file_sha256,
    parses.file_number,
    parses.member_name,
    parses.member_sha256,
    parses.document_id,
    parses.source_ref_id,
    parses.gu_date,
    parses.codice,
    parses.named_date,
    parses.version_number,
    parses.act_type,
    parses.act_date,
    parses.act_number,
    parses.quarantine_reason,
    parses.quarantine_detail,
    coalesce(excluded_file.reason, excluded_member.reason) as exclusion_reason,
    coalesce(downloads.obtained_at, parses.ingested_at) as obtained_at,
    -- A user's file may have been downloaded at any time, so only its name can give verified_date.
    case
        when downloads.export_mode in ('M', 'V') and parses.is_last_in_file then cast(downloads.obtained_at as date)
        when parses.asked_date <= cast(parses.ingested_at as date) then parses.asked_date
    end as verified_date
from parses
left join {{ ref('stg_downloads__files') }} as downloads on parses.file_sha256 = downloads.sha256
left join excluded as excluded_file on parses.file_sha256 = excluded_file.sha256
left join excluded as excluded_member on parses.member_sha256 = excluded_member.sha256
where parses.recency_rank = 1

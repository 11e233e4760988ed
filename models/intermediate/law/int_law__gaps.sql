with timeline as (select * from {{ ref('int_law__timeline') }}),

publications as (select * from {{ ref('int_law__publications') }}),

quarantined as (
    select
        members.*,
        publications.act_id
    from {{ ref('int_law__members') }} as members
    inner join publications on members.source_ref_id = publications.source_ref_id
    where members.quarantine_reason is not null and members.exclusion_reason is null
),

-- Dates on which evidence other than version_number shows that a version began.
gap_evidence as (
    select
        act_id,
        named_date as start_date,
        version_number,
        'quarantined' as reason,
        member_name || ' ' || quarantine_detail as detail
    from quarantined
    union all
    select
        act_id,
        outdated_date,
        null as version_number,
        'validity_ended' as reason,
        'the JSON export says that a wording ends on ' || cast(outdated_date - 1 as text) as detail
    from {{ ref('int_law__copies') }}
    where outdated_date is not null
    union all
    select
        act_id,
        version_date,
        version_number,
        'other_series' as reason,
        version_tag || ' is held only in another format or publication' as detail
    from {{ ref('int_law__copies') }}
    where not is_chosen_series and not is_original
),

candidate_gaps as (
    select
        act_id,
        source_ref_id,
        case
            when entry_into_force < valid_from then entry_into_force else coalesce(gu_date, act_date)
        end as start_date,
        valid_from as end_date,
        'missing_original' as reason,
        'the first version held is ' || version_tag as detail
    from timeline
    where seq = 1 and not has_original

    union all
    select
        act_id,
        source_ref_id,
        least(valid_from + 1, valid_to - 1) as start_date,
        valid_to,
        'version_hole' as reason,
        cast(versions_missing_after as text) || ' version(s) are missing after ' || version_tag as detail
    from timeline
    where versions_missing_after > 0 and valid_to is not null

    union all
    select
        act_id,
        source_ref_id,
        verified_date + 1 as start_date,
        valid_to,
        'unnumbered' as reason,
        'nothing shows that the next version held is the one that followed ' || version_tag as detail
    from timeline
    where versions_missing_after is null and valid_to is not null

    union all
    select
        act_id,
        source_ref_id,
        valid_from,
        valid_to,
        'blanked' as reason,
        cast(blank_article_count as text) || ' article(s) have no text in ' || version_tag as detail
    from timeline
    where blank_article_count > 0

    union all
    select
        timeline.act_id,
        timeline.source_ref_id,
        gap_evidence.start_date,
        timeline.valid_to,
        gap_evidence.reason,
        gap_evidence.detail
    from gap_evidence
    inner join timeline
        on
            gap_evidence.act_id = timeline.act_id
            and gap_evidence.start_date >= timeline.valid_from
            and gap_evidence.start_date < coalesce(timeline.valid_to, date '9999-12-31')
    where
        coalesce(timeline.versions_missing_after, 1) > 0
        and (gap_evidence.start_date > timeline.verified_date or gap_evidence.version_number > timeline.version_number)

    union all
    select
        act_id,
        source_ref_id,
        gu_date,
        null as end_date,
        'quarantined' as reason,
        member_name || ' ' || quarantine_detail as detail
    from quarantined
    where act_id is null

    union all
    -- A notice gives the day of the edit. The change itself may apply from any day since the text was last verified.
    select
        builds.act_id,
        builds.source_ref_id,
        least(builds.verified_date + 1, notices.modified_date) as start_date,
        null as end_date,
        'update_notice' as reason,
        'Normattiva changed the act on ' || cast(notices.modified_date as text) as detail
    from {{ ref('stg_downloads__update_notices') }} as notices
    inner join publications on notices.gu_date = publications.gu_date and notices.codice = publications.codice
    inner join {{ ref('int_law__builds') }} as builds on publications.act_id = builds.act_id
    where
        notices.modified_date > builds.verified_date
        or (
            notices.modified_date = builds.verified_date and builds.verified_date > builds.last_version_date
            and notices.checked_at > builds.last_obtained_at
        )
),

-- Of several rows for one gap, the one with the earliest start_date is kept.
merged as (
    select
        *,
        row_number() over (
            partition by source_ref_id, act_id, reason, end_date order by start_date, detail collate "C"
        ) as evidence_rank
    from candidate_gaps
    where start_date < coalesce(end_date, date '9999-12-31')
)

select
    {{ get_law_id(
        "concat_ws('|', merged.source_ref_id, merged.act_id, merged.start_date, merged.end_date, merged.detail)"
    ) }} as interval_row_id,
    merged.source_ref_id,
    merged.act_id,
    builds.urn,
    merged.start_date as missing_from,
    merged.end_date as missing_to,
    merged.reason,
    merged.detail
from merged
left join {{ ref('int_law__builds') }} as builds on merged.act_id = builds.act_id
where merged.evidence_rank = 1

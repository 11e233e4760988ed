with outcomes as (
    select
        copies.document_id,
        min(copies.urn) as urn,
        bool_or(timeline.build_id is not null) as is_used,
        bool_or(copies.is_blanked) as is_blanked,
        bool_or(copies.is_chosen_series) as is_chosen_series
    from {{ ref('int_law__copies') }} as copies
    left join {{ ref('int_law__timeline') }} as timeline
        on copies.batch_id = timeline.batch_id and copies.ordinal = timeline.ordinal
    group by copies.document_id
),

members as (
    select
        members.*,
        outcomes.urn,
        case
            when members.exclusion_reason is not null then 'excluded'
            when members.quarantine_reason is not null then 'quarantined'
            when outcomes.is_used then 'used'
            when outcomes.is_blanked then 'blanked'
            when outcomes.is_chosen_series then 'superseded'
            else 'other_series'
        end as disposition
    from {{ ref('int_law__members') }} as members
    left join outcomes on members.document_id = outcomes.document_id
)

select
    member_id,
    file_sha256,
    member_name,
    member_sha256,
    urn as urn_nir,
    case when disposition = 'blanked' then 'quarantined' else disposition end as outcome,
    case when disposition = 'blanked' then disposition else quarantine_reason end as reason,
    case
        when disposition = 'blanked' then 'lacks text that another copy of the same version has'
        else coalesce(nullif(exclusion_reason, ''), quarantine_detail)
    end as detail,
    run_id
from members

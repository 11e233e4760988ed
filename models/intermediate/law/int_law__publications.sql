-- A publication whose every member is quarantined is known by their names alone.
with candidates as (
    select
        source_ref_id,
        gu_date,
        codice,
        urn,
        act_id,
        act_type,
        act_date,
        act_number,
        run_id,
        is_chosen_series,
        obtained_at,
        version_date
    from {{ ref('int_law__copies') }}
    union all
    select
        source_ref_id,
        gu_date,
        codice,
        null as urn,
        null as act_id,
        act_type,
        act_date,
        act_number,
        run_id,
        false as is_chosen_series,
        obtained_at,
        null as version_date
    from {{ ref('int_law__members') }}
    where quarantine_reason is not null and exclusion_reason is null and source_ref_id is not null
),

ranked as (
    select
        *,
        row_number() over (
            partition by source_ref_id
            order by is_chosen_series desc, version_date desc nulls last, act_id asc, obtained_at desc, act_type asc
        ) as preference_rank
    from candidates
)

select
    source_ref_id,
    gu_date,
    codice,
    urn,
    act_id,
    act_type,
    act_date,
    act_number,
    run_id
from ranked
where preference_rank = 1

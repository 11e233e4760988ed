with acts as (
    select
        reconciliations.*,
        builds.act_id,
        builds.urn,
        builds.run_id
    from {{ ref('int_law__builds') }} as builds
    inner join {{ ref('int_law__reconciliations') }} as reconciliations on builds.build_id = reconciliations.build_id
),

gaps as (
    select
        act_id,
        count(*) as gap_count
    from {{ ref('int_law__gaps') }}
    group by act_id
),

counts as (
    select
        act_id as subject_id,
        urn as subject,
        'characters' as unit,
        source_count as expected,
        landed_count as landed,
        mark_count as explained,
        case when mark_count > 0 then 'Explained: captions of notes, and the markers that point to them.' end as detail,
        run_id,
        checked_at
    from acts
    union all
    select
        acts.act_id,
        acts.urn,
        'versions' as unit,
        acts.version_count,
        acts.reconstructed_version_count,
        0 as explained,
        'Counts the versions held. `wholesum law gaps` lists ' || cast(gaps.gap_count as text) || ' gap(s).' as detail,
        acts.run_id,
        acts.checked_at
    from acts
    left join gaps on acts.act_id = gaps.act_id
    union all
    -- A file that could not be read is a known loss until a good copy closes its gap, or it is excluded.
    select
        member_id,
        member_name,
        'files' as unit,
        1 as expected,
        0 as landed,
        1 as explained,
        'Quarantined: it ' || quarantine_detail || '.' as detail,
        run_id,
        obtained_at
    from {{ ref('int_law__members') }}
    where
        quarantine_reason is not null and exclusion_reason is null
        and (source_ref_id is null or source_ref_id in (select source_ref_id from {{ ref('int_law__gaps') }}))
)

select
    'law|' || subject_id || '|' || unit as reconciliation_id,
    'law' as domain,
    subject_id,
    subject,
    unit,
    cast(expected as decimal(24, 4)) as expected,
    cast(landed as decimal(24, 4)) as landed,
    cast(explained as decimal(24, 4)) as explained,
    cast(expected - landed - explained as decimal(24, 4)) as unexplained,
    case
        when expected != landed + explained then 'mismatch'
        when unit = 'files' then 'incomplete'
        else 'reconciled'
    end as status,
    detail,
    run_id,
    checked_at
from counts

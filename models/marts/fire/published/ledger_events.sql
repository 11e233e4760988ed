with runs as (select * from {{ ref('stg_landing__runs') }}),

sums as (
    select
        slice_id,
        year,
        sum(value) as value
    from {{ ref('int_fire__bucket_mappings') }}
    group by slice_id, year
)

select
    years.replaced_by || ':' || cast(years.year as text) as event_id,
    cast('replaced' as text) as event,
    later.run_id,
    runs.started_at as occurred_at,
    earlier.run_id as target_run_id,
    years.replaced_by as slice_id,
    years.slice_id as replaced_slice_id,
    years.year,
    cast(old_sums.value as decimal(24, 4)) as old_value,
    cast(new_sums.value as decimal(24, 4)) as new_value
from {{ ref('int_fire__slice_years') }} as years
inner join {{ ref('int_fire__slices') }} as earlier on years.slice_id = earlier.slice_id
inner join {{ ref('int_fire__slices') }} as later on years.replaced_by = later.slice_id
inner join runs on later.run_id = runs.run_id
left join sums as old_sums on years.slice_id = old_sums.slice_id and years.year = old_sums.year
left join sums as new_sums on years.replaced_by = new_sums.slice_id and years.year = new_sums.year
where old_sums.slice_id is not null or new_sums.slice_id is not null

union all
select
    undos.run_id as event_id,
    case when undos.is_undone then 'undone' else 'restored' end as event,
    undos.run_id,
    runs.started_at as occurred_at,
    undos.target_run_id,
    null as slice_id,
    null as replaced_slice_id,
    null as year,
    null as old_value,
    null as new_value
from {{ ref('stg_fire__undos') }} as undos
inner join runs on undos.run_id = runs.run_id

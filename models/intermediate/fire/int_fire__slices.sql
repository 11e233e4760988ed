{{ config(materialized='stable_table', post_hook='{{ analyze_relation(this) }}') }}

-- A key that a seed repeats is a violation. Taking one row for it keeps the audit readable meanwhile.
with dimensions as (
    select distinct on (source_id, dimension_key) *
    from {{ ref('stg_fire__dimensions') }}
    order by source_id, dimension_key, line_number
),

measures as (
    select distinct on (source_id, measure_key) *
    from {{ ref('stg_fire__measures') }}
    order by source_id, measure_key, line_number
),

filters as (
    select distinct on (source_id, axis, filter_key) *
    from {{ ref('stg_fire__filters') }}
    order by source_id, axis, filter_key, line_number
),

resolved as (
    select
        slices.*,
        dimensions.dim_code,
        dimensions.supports_subyear,
        measures.measure_code,
        measures.unit,
        measures.rounding,
        {% for axis in get_fire_axes().split() %}
            {{ axis }}s.id as {{ axis }}_filter_id,
        {% endfor %}
        {{ contains_item('measures.additive_over', "'category'") }} as is_additive_measure,
        case
            when slices.api_total is null or not {{ contains_item('measures.additive_over', "'category'") }} then 'none'
            when not dimensions.is_additive then 'at_least'
            else 'sum'
        end as check_kind,
        slices.source_id || ' ' || coalesce(dimensions.dim_code, slices.dimension_key)
        || ' ' || coalesce(measures.measure_code, slices.measure_key)
        {% for axis in get_fire_axes().split() %}
            || coalesce(', {{ axis }} ' || nullif(slices.{{ axis }}_key, ''), '')
        {% endfor %}
        || ', ' || case
            when slices.from_year = slices.to_year then ''
            else coalesce(cast(slices.from_year as text) || ' to ', 'up to ')
        end || cast(slices.to_year as text)
        || case when slices.grain = 'day' then ' by day' else '' end as subject,
        row_number() over (
            partition by slices.series_id order by slices.as_of, slices.obtained_at, runs.journal_seq, slices.slice_id
        ) as recency_rank
    from {{ ref('stg_fire__slices') }} as slices
    inner join {{ ref('stg_landing__runs') }} as runs on slices.run_id = runs.run_id
    left join dimensions on slices.source_id = dimensions.source_id and slices.dimension_key = dimensions.dimension_key
    left join measures on slices.source_id = measures.source_id and slices.measure_key = measures.measure_key
    {% for axis in get_fire_axes().split() %}
        left join filters as {{ axis }}s
            on
                slices.source_id = {{ axis }}s.source_id
                and slices.{{ axis }}_key = {{ axis }}s.filter_key
                and {{ axis }}s.axis = '{{ axis }}'
    {% endfor %}
    where slices.run_id not in (select undone.run_id from {{ ref('int_fire__undone_runs') }} as undone)
)

select
    *,
    dim_code is not null and measure_code is not null
    {% for axis in get_fire_axes().split() %}
        and {{ axis }}_filter_id is not null
    {% endfor %} as is_resolved,
    -- The tables that derive from this one copy it, so the gate can tell when one of them is older.
    cast('{{ invocation_id }}' as text) as generation
from resolved

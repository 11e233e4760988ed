{{ config(post_hook=["{{ attach_filter_trigger(ref('fire_filters')) }}", '{{ analyze_relation(this) }}']) }}

-- Keys that are spellings of one category are added up.
select
    slices.source_id,
    slices.dim_code,
    mappings.cat_code,
    slices.measure_code,
    {{ list_filter_columns('slices') }},
    buckets.year,
    cast(sum(buckets.value) as decimal(18, 4)) as value,
    min(buckets.value_status) as value_status,
    make_date(buckets.year, 12, 31) >= slices.complete_before as is_partial,
    slices.slice_id,
    slices.run_id
from {{ ref('stg_fire__buckets') }} as buckets
inner join {{ ref('int_fire__bucket_mappings') }} as mappings
    on
        buckets.slice_id = mappings.slice_id
        and buckets.native_key = mappings.native_key
        and buckets.year = mappings.year
inner join {{ ref('int_fire__slices') }} as slices on mappings.slice_id = slices.slice_id
where mappings.disposition = 'published' and slices.grain = 'year' and buckets.day is null
group by
    slices.source_id, slices.dim_code, mappings.cat_code, slices.measure_code, {{ list_filter_columns('slices') }},
    buckets.year, slices.complete_before, slices.slice_id, slices.run_id

{{ config(materialized='stable_table', post_hook='{{ analyze_relation(this) }}') }}

with sums as (
    select
        slice_id,
        native_key,
        year,
        sum(value) as value,
        count(*) as bucket_count,
        bool_and(value_status is not distinct from 'not_applicable') as is_void
    from {{ ref('stg_fire__buckets') }}
    group by slice_id, native_key, year
),

categories as (
    select distinct on (source_id, dim_code, match_key)
        source_id,
        dim_code,
        match_key,
        cat_code
    from {{ ref('int_fire__category_keys') }}
    order by source_id, dim_code, match_key, line_number
),

mappings as (
    select
        sums.slice_id,
        sums.native_key,
        sums.year,
        cast(sums.value as decimal(24, 4)) as value,
        sums.bucket_count,
        categories.cat_code,
        case
            -- SSB sends every municipality code for every year, also those that did not exist then.
            when sums.is_void then 'void'
            when years.replaced_by is not null then 'superseded'
            when categories.cat_code is null or not slices.is_resolved then 'unmapped'
            else 'published'
        end as disposition,
        years.generation
    from sums
    inner join {{ ref('int_fire__slice_years') }} as years on sums.slice_id = years.slice_id and sums.year = years.year
    inner join {{ ref('int_fire__slices') }} as slices on sums.slice_id = slices.slice_id
    left join categories
        on
            slices.source_id = categories.source_id
            and slices.dim_code = categories.dim_code
            and {{ normalize_key('sums.native_key') }} = categories.match_key
)

select
    *,
    count(*) over (partition by slice_id, year, cat_code, disposition) > 1 as is_shared
from mappings

{{ config(materialized='stable_table', post_hook='{{ analyze_relation(this) }}') }}

with first_years as (
    select
        source_id,
        min(first_year) as first_year
    from {{ ref('stg_fire__sources') }}
    group by source_id
),

year_ranges as (
    select
        slices.slice_id,
        slices.series_id,
        slices.recency_rank,
        slices.generation,
        slices.to_year,
        -- An open start reaches back as far as anything that it could replace.
        coalesce(
            slices.from_year,
            min(
                least(slices.from_year, slices.first_bucket_year, slices.to_year, first_years.first_year)
            ) over (partition by slices.series_id)
        ) as from_year
    from {{ ref('int_fire__slices') }} as slices
    left join first_years on slices.source_id = first_years.source_id
)

select
    year_ranges.slice_id,
    year_ranges.series_id,
    cast(years.year as integer) as year,
    lead(year_ranges.slice_id) over (
        partition by year_ranges.series_id, years.year order by year_ranges.recency_rank
    ) as replaced_by,
    year_ranges.generation
from year_ranges
inner join generate_series(1800, 2200) as years (year)
    on years.year between year_ranges.from_year and year_ranges.to_year

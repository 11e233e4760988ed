{{ config(post_hook='{{ create_get_fire_data() }}') }}

-- get_fire_data reads these, and is created once they exist.
-- depends_on: {{ ref('fact_yearly') }}, {{ ref('fact_daily') }}, {{ ref('fire_sources') }}
-- depends_on: {{ ref('fire_dimensions') }}, {{ ref('fire_categories') }}
-- depends_on: {{ ref('fire_measures') }}, {{ ref('fire_filters') }}
select
    slices.series_id,
    slices.source_id,
    slices.dim_code,
    slices.measure_code,
    {{ list_filter_columns('slices') }},
    slices.grain,
    years.year,
    slices.complete_before,
    slices.time_zone,
    slices.slice_id
from {{ ref('int_fire__slice_years') }} as years
inner join {{ ref('int_fire__slices') }} as slices on years.slice_id = slices.slice_id
where years.replaced_by is null and slices.is_resolved

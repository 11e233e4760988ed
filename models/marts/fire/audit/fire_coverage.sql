{{ config(post_hook='{{ create_probe_slice_coverage() }}') }}

{% set series = ['source_id', 'dim_code', 'measure_code', 'grain'] %}
{% for axis in get_fire_axes().split() %}{% set _ = series.append(axis ~ '_filter_id') %}{% endfor %}

with filters as (select * from {{ ref('stg_fire__filters') }} where is_planned and id is not null),

loaded_years as (
    select
        {% for column in series %}
            slices.{{ column }},
        {% endfor %}
        years.year,
        case
            when balances.status = 'mismatch' and balances.unexplained < 0 then 'over'
            when balances.status in ('mismatch', 'incomplete') then 'short'
            else balances.status
        end as status,
        slices.slice_id,
        balances.api_total,
        balances.unmapped + case when balances.result = 'off' then balances.unexplained else 0 end as shortfall
    from {{ ref('int_fire__slice_years') }} as years
    inner join {{ ref('int_fire__slices') }} as slices on years.slice_id = slices.slice_id
    inner join {{ ref('int_fire__balances') }} as balances on years.slice_id = balances.slice_id
    where years.replaced_by is null and slices.is_resolved
),

series as (
    select
        dimensions.source_id,
        dimensions.dim_code,
        measures.measure_code,
        'year' as grain
        {% for axis in get_fire_axes().split() %}
            , {{ axis }}s.id as {{ axis }}_filter_id  -- noqa: LT04
        {% endfor %}
    from {{ ref('stg_fire__dimensions') }} as dimensions
    inner join {{ ref('stg_fire__measures') }} as measures
        on
            dimensions.source_id = measures.source_id
            and coalesce(dimensions.native_table, '') = coalesce(measures.native_table, '')
    {% for axis in get_fire_axes().split() %}
        inner join filters as {{ axis }}s
            on
                dimensions.source_id = {{ axis }}s.source_id
                and {{ axis }}s.axis = '{{ axis }}'
                and (
                    {{ axis }}s.applicable_dim_codes is null
                    or {{ contains_item(axis ~ 's.applicable_dim_codes', 'dimensions.dim_code') }}
                )
    {% endfor %}
    where dimensions.is_planned and measures.is_planned and dimensions.dim_code || measures.measure_code is not null
    union
    select {{ series | join(', ') }} from loaded_years
),

missing_years as (
    select
        series.*,
        cast(years.year as integer) as year
    from series
    inner join {{ ref('stg_fire__sources') }} as sources on series.source_id = sources.source_id
    inner join generate_series(1800, 2200) as years (year)
        on years.year between sources.first_year and extract(year from current_date) - sources.lag_years
    except
    select
        {{ series | join(', ') }},
        year
    from loaded_years
)

select
    {{ series | join(', ') }},
    year,
    status,
    slice_id,
    cast(api_total as decimal(24, 4)) as api_total,
    cast(shortfall as decimal(24, 4)) as shortfall
from loaded_years
union all
select
    {{ series | join(', ') }},
    year,
    'missing' as status,
    null as slice_id,
    null as api_total,
    null as shortfall
from missing_years

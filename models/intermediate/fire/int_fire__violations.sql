{{ config(materialized='stable_view') }}

{% set posture = var('fire_posture') %}
{% set unmapped_severity = 'warning' if posture == 'soft' else 'error' %}

with generations as (
    select generation from {{ ref('int_fire__slices') }}
    union
    select generation from {{ ref('int_fire__slice_years') }}
    union
    select generation from {{ ref('int_fire__bucket_mappings') }}
),

-- After `dbt seed` alone, the marts could get a catalog that lacks a category of the facts.
orphans as (
    select
        slices.source_id,
        slices.dim_code,
        mappings.cat_code
    from {{ ref('int_fire__bucket_mappings') }} as mappings
    inner join {{ ref('int_fire__slices') }} as slices on mappings.slice_id = slices.slice_id
    where mappings.disposition = 'published'
    except
    select
        source_id,
        dim_code,
        cat_code
    from {{ ref('int_fire__category_keys') }}
),

-- Each grain is checked against its own total, so a difference between the two only warns.
sums_by_grain as (
    select
        mappings.year,
        min(slices.slice_id) filter (where slices.grain = 'day') as slice_id,
        min(slices.subject) filter (where slices.grain = 'day') as subject,
        sum(mappings.value) filter (where slices.grain = 'day') as by_day,
        sum(mappings.value) filter (where slices.grain = 'year') as by_year
    from {{ ref('int_fire__bucket_mappings') }} as mappings
    inner join {{ ref('int_fire__slices') }} as slices on mappings.slice_id = slices.slice_id
    where mappings.disposition = 'published' and make_date(mappings.year, 12, 31) < slices.complete_before
    group by slices.source_id, slices.dim_code, slices.measure_code, {{ list_filter_columns('slices') }}, mappings.year
)

select
    rule,
    subject_id,
    case when rule like 'unmapped%' then '{{ unmapped_severity }}' else 'error' end as severity,
    message,
    hint
from {{ ref('int_fire__slice_violations') }}

union all
select
    rule,
    subject_id,
    'error' as severity,
    message,
    'Correct that line and build again.' as hint
from {{ ref('int_fire__catalog_violations') }}

union all
select
    'candidates_stale' as rule,
    'fire' as subject_id,
    'error' as severity,
    'The fire seeds and intermediate models were built at different times.' as message,
    'Build them together, with `wholesum build`.' as hint
from generations
having count(*) > 1 or exists (select 1 from orphans)

union all
select
    'days_differ_from_year' as rule,
    slice_id as subject_id,
    'warning' as severity,
    subject || ' adds up to ' || {{ format_figure('by_day') }} || ', but fact_yearly has '
    || {{ format_figure('by_year') }} || '.' as message,
    'The two were fetched at different times, or their years begin in different time zones.' as hint
from sums_by_grain
where by_day != by_year

{% if posture not in ('strict', 'soft') %}
    union all
    select
        'posture_unknown' as rule,
        'fire' as subject_id,
        'error' as severity,
        'The variable fire_posture is neither strict nor soft.' as message,
        'Correct it in dbt_project.yml or --vars.' as hint
{% endif %}

with years as (select * from {{ ref('int_fire__slice_years') }}),

mappings as (select * from {{ ref('int_fire__bucket_mappings') }}),

slices as (
    select * from {{ ref('int_fire__slices') }}
    where slice_id in (select years.slice_id from years where years.replaced_by is null)
),

resolved as (select * from slices where is_resolved),

-- Without a total, only the slice before it can show that a response leaves categories out.
dropped_categories as (
    select
        slices.slice_id,
        slices.subject,
        slices.run_id,
        count(distinct earlier.native_key) as key_count,
        min(earlier.native_key) as native_key
    from slices
    inner join years on slices.slice_id = years.replaced_by
    inner join mappings as earlier on years.slice_id = earlier.slice_id and years.year = earlier.year
    left join mappings as later
        on slices.slice_id = later.slice_id and earlier.year = later.year and earlier.cat_code = later.cat_code
    where slices.check_kind = 'none' and earlier.value != 0 and earlier.cat_code is not null and later.slice_id is null
    group by slices.slice_id, slices.subject, slices.run_id
)

select
    'unmapped_bucket' as rule,
    resolved.slice_id || ':' || mappings.native_key as subject_id,
    'The label "' || mappings.native_key || '" (' || coalesce({{ format_figure('sum(mappings.value)') }}, 'withheld')
    || ' ' || coalesce(resolved.unit, '') || ') in ' || resolved.subject || ' has no category.' as message,
    'Add it to seeds/fire/categories.csv (`wholesum fire suggest` prints the row) and build again.' as hint
from resolved
inner join mappings on resolved.slice_id = mappings.slice_id
where mappings.disposition = 'unmapped'
group by resolved.slice_id, resolved.subject, resolved.unit, mappings.native_key

union all
select
    'unmapped_slice' as rule,
    slice_id as subject_id,
    subject || ': ' || case
        when dim_code is null then 'seeds/fire/dimensions.csv has no row for ' || dimension_key
        when measure_code is null then 'seeds/fire/measures.csv has no row for ' || measure_key
        {% for axis in get_fire_axes().split() %}
            when {{ axis }}_filter_id is null
                then
                    'seeds/fire/filters.csv has no {{ axis }} filter of ' || source_id || ' '
                    || coalesce('with the key ' || nullif({{ axis }}_key, ''), 'that is_all')
        {% endfor %}
    end || '.' as message,
    'Add the row and build again, or run `wholesum fire undo ' || run_id || '`.' as hint
from slices
where not is_resolved

union all
select
    case when mapped_bucket_count != bucket_count then 'buckets_lost' else 'total_mismatch' end as rule,
    slice_id as subject_id,
    subject || case
        when mapped_bucket_count != bucket_count
            then
                ' had ' || cast(bucket_count as text) || ' buckets, but '
                || cast(mapped_bucket_count as text) || ' are in raw_fire.buckets.'
        else
            ' states a total of ' || {{ format_figure('api_total') }} || ', but its buckets add up to '
            || {{ format_figure('api_total - unexplained') }} || ': ' || {{ format_figure('abs(unexplained)') }}
            || case when unexplained > 0 then ' short.' else ' too many.' end
    end as message,
    case
        when mapped_bucket_count != bucket_count
            then 'Run `wholesum build`. If that does not help, run `wholesum rebuild`.'
        else
            'Fetch it again, run `wholesum fire undo ' || run_id || '`, or accept it with this line in'
            || ' seeds/fire/waivers.csv: ' || reply_sha256 || ',' || {{ format_figure('unexplained') }} || ',<reason>'
    end as hint
from {{ ref('int_fire__balances') }}
where is_current and (status = 'mismatch' or mapped_bucket_count != bucket_count)

union all
select
    violations.rule,
    violations.subject_id,
    violations.message,
    'Correct seeds/fire/filters.csv and build again, or undo the run.' as hint
from ({{ select_filter_violations('resolved', ref('stg_fire__filters'), 'slice_id') }}) as violations

union all
select
    case when grain = 'day' and not supports_subyear then 'subyear_unsupported' else 'rates_added' end as rule,
    slice_id as subject_id,
    subject || case
        when grain = 'day' and not supports_subyear then ' is daily, but its dimension lacks supports_subyear.'
        else ' may not be added over categories, but two of its keys share a cat_code.'
    end as message,
    'Correct the seeds and build again, or run `wholesum fire undo ' || run_id || '`.' as hint
from resolved
where
    (grain = 'day' and not supports_subyear)
    or (
        not is_additive_measure
        and slice_id in (
            select mappings.slice_id from mappings where mappings.is_shared and mappings.disposition = 'published'
        )
    )

union all
select
    'categories_dropped' as rule,
    slice_id as subject_id,
    subject || ' has no total to check, and lacks ' || cast(key_count as text)
    || ' of the categories in the slice that it replaces, such as "' || native_key || '".' as message,
    'Import a response with every category, or undo one of the two runs: this one is ' || run_id || '.' as hint
from dropped_categories

{# The facts of each slice add up to the publisher's api_total, less the buckets that are superseded or unmapped.

   The expected side comes from the raw tables and the published catalogs, not from the intermediate models. It shares
   no code with the facts, and does not change when a run lands or the gate blocks a build. #}
{% test sum_matches_total(model, grain) %}
with covered_years as (
    select slice_id, source_id, dim_code, measure_code, year
    from {{ ref('published_years') }}
    where grain = '{{ grain }}'
),

fact_sums as (select slice_id, sum(value) as fact_sum from {{ model }} group by slice_id),

-- Usually empty, and then the raw buckets are not read.
differing_slices as (
    select
        coalesce(published.slice_id, fact_sums.slice_id) as slice_id,
        published.source_id,
        published.dim_code,
        published.measure_code,
        dimensions.is_additive,
        slices.reply_sha256,
        slices.api_total,
        coalesce(fact_sums.fact_sum, 0) as fact_sum
    from (select distinct slice_id, source_id, dim_code, measure_code from covered_years) as published
    full join fact_sums on published.slice_id = fact_sums.slice_id
    left join {{ source('fire', 'slices') }} as slices on published.slice_id = slices.slice_id
    left join {{ ref('fire_dimensions') }} as dimensions
        on published.source_id = dimensions.source_id and published.dim_code = dimensions.dim_code
    left join {{ ref('fire_measures') }} as measures
        on published.source_id = measures.source_id and published.measure_code = measures.measure_code
    where
        slices.slice_id is null
        or (
            {{ contains_item('measures.additive_over', "'category'") }}
            and cast(slices.api_total as decimal(18, 4)) != coalesce(fact_sums.fact_sum, 0)
        )
),

bucket_sums as (
    select
        buckets.slice_id,
        differing_slices.source_id,
        differing_slices.dim_code,
        buckets.native_key,
        buckets.year,
        sum(cast(buckets.value as decimal(18, 4))) as bucket_sum
    from {{ source('fire', 'buckets') }} as buckets
    inner join differing_slices on buckets.slice_id = differing_slices.slice_id
    group by 1, 2, 3, 4, 5
),

mapped_keys as (
    select source_id, dim_code, '|' || {{ normalize_key("string_agg(native_keys, '|')") }} || '|' as native_keys
    from {{ ref('fire_categories') }}
    group by source_id, dim_code
),

exclusions as (
    select
        bucket_sums.slice_id,
        count(bucket_sums.bucket_sum) as figure_count,
        sum(bucket_sums.bucket_sum) filter (
            where covered_years.year is null
            or strpos(
                coalesce(mapped_keys.native_keys, ''), '|' || {{ normalize_key('bucket_sums.native_key') }} || '|'
            ) = 0
        ) as excluded_sum
    from bucket_sums
    left join covered_years
        on bucket_sums.slice_id = covered_years.slice_id and bucket_sums.year = covered_years.year
    left join mapped_keys
        on bucket_sums.source_id = mapped_keys.source_id and bucket_sums.dim_code = mapped_keys.dim_code
    group by bucket_sums.slice_id
),

differences as (
    select
        differing_slices.*,
        cast(differing_slices.api_total as decimal(18, 4)) - differing_slices.fact_sum
        - coalesce(exclusions.excluded_sum, 0) as difference,
        coalesce(measures.rounding, 0) * (coalesce(exclusions.figure_count, 0) + 1) as twice_rounding_bound
    from differing_slices
    left join exclusions on differing_slices.slice_id = exclusions.slice_id
    left join {{ ref('stg_fire__measures') }} as measures
        on differing_slices.source_id = measures.source_id and differing_slices.measure_code = measures.measure_code
)

select differences.slice_id, differences.api_total, differences.fact_sum, differences.difference
from differences
left join {{ ref('stg_fire__waivers') }} as waivers
    on differences.reply_sha256 = waivers.reply_sha256 and differences.difference = waivers.amount
where
    -- Null for facts whose slice is not published, or never landed.
    differences.difference is null
    or (
        2 * abs(differences.difference) > differences.twice_rounding_bound
        -- The buckets of a question with several answers may exceed the total.
        and (differences.is_additive or differences.difference > 0)
        and waivers.amount is null
    )
{% endtest %}

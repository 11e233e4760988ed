{{ config(materialized='stable_view') }}

with sums as (
    select
        slice_id,
        {% for disposition in ['published', 'superseded', 'unmapped'] %}
            sum(value) filter (where disposition = '{{ disposition }}') as {{ disposition }},
        {% endfor %}
        sum(value) as total,
        count(value) as figure_count,
        count(*) filter (where disposition = 'unmapped') as unmapped_count,
        sum(bucket_count) as bucket_count
    from {{ ref('int_fire__bucket_mappings') }}
    group by slice_id
),

current_status as (
    select
        slice_id,
        bool_or(replaced_by is null) as is_current
    from {{ ref('int_fire__slice_years') }}
    group by slice_id
),

waivers as (
    select
        reply_sha256,
        amount,
        min(reason) as reason
    from {{ ref('stg_fire__waivers') }}
    group by reply_sha256, amount
),

balances as (
    select
        slices.slice_id,
        slices.run_id,
        slices.subject,
        slices.unit,
        slices.check_kind,
        slices.reply_sha256,
        slices.bucket_count,
        coalesce(sums.bucket_count, 0) as mapped_bucket_count,
        coalesce(current_status.is_current, true) as is_current,
        case when slices.check_kind != 'none' then slices.api_total end as api_total,
        {% for disposition in ['published', 'superseded', 'unmapped'] %}
            coalesce(sums.{{ disposition }}, 0) as {{ disposition }},
        {% endfor %}
        case when slices.check_kind != 'none' then slices.api_total - coalesce(sums.total, 0) end as unexplained,
        coalesce(sums.unmapped_count, 0) > 0 or not slices.is_resolved as has_unmapped,
        -- Each rounded figure, the total too, is off by at most half a step.
        slices.rounding * (coalesce(sums.figure_count, 0) + 1) as twice_rounding_bound
    from {{ ref('int_fire__slices') }} as slices
    left join sums on slices.slice_id = sums.slice_id
    left join current_status on slices.slice_id = current_status.slice_id
),

classified as (
    select
        balances.*,
        waivers.reason as waiver_reason,
        case
            when balances.check_kind = 'none' then 'no_total'
            when balances.check_kind = 'at_least' and balances.unexplained <= 0 then 'several_answers'
            when balances.unexplained = 0 then 'exact'
            when 2 * abs(balances.unexplained) <= balances.twice_rounding_bound then 'rounding'
            when waivers.reason is not null then 'waived'
            else 'off'
        end as result
    from balances
    left join waivers on balances.reply_sha256 = waivers.reply_sha256 and balances.unexplained = waivers.amount
)

select
    *,
    case
        when result = 'off' and is_current then 'mismatch'
        when has_unmapped and is_current then 'incomplete'
        when result = 'exact' then 'reconciled'
        when result = 'waived' then 'waived'
        else 'unverifiable'
    end as status
from classified

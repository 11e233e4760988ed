with balances as (
    select
        *,
        case when result in ('several_answers', 'rounding', 'waived') then unexplained else 0 end as accepted
    from {{ ref('int_fire__balances') }}
)

select
    'fire:' || slice_id as reconciliation_id,
    cast('fire' as text) as domain,
    slice_id as subject_id,
    subject,
    unit,
    cast(api_total as decimal(24, 4)) as expected,
    cast(published as decimal(24, 4)) as landed,
    cast(superseded + unmapped + accepted as decimal(24, 4)) as explained,
    cast(unexplained - accepted as decimal(24, 4)) as unexplained,
    status,
    nullif(concat_ws(
        '; ',
        case when superseded != 0 or not is_current then {{ format_figure('superseded') }} || ' superseded' end,
        case when has_unmapped then {{ format_figure('unmapped') }} || ' unmapped' end,
        case result
            when 'no_total' then 'no total, or a measure that does not add up'
            when 'several_answers' then 'several answers: the buckets reach at least the total'
            when 'rounding' then {{ format_figure('unexplained') }} || ' within rounding'
            when 'waived' then {{ format_figure('unexplained') }} || ' waived: ' || waiver_reason
            when 'off' then {{ format_figure('unexplained') }} || ' unexplained'
        end
    ), '') as detail,
    run_id,
    cast(now() as timestamptz) as checked_at
from balances

with counts as (select * from {{ ref('stg_registry__reconciliations') }}),

loads as (select * from {{ ref('stg_registry__datasets') }}),

counted as (
    select
        counts.*,
        loads.schema_name || '.' || loads.table_name as subject,
        loads.withheld_reason,
        loads.run_id,
        loads.created_at,
        case when loads.withheld_reason is null then 0 else counts.landed end as withheld,
        counts.expected - counts.landed - counts.explained as unexplained
    from counts
    inner join loads on counts.dataset_id = loads.id
)

select
    domain || '|' || dataset_id || '|' || unit as reconciliation_id,
    domain,
    dataset_id as subject_id,
    subject,
    unit,
    cast(expected as decimal(24, 4)) as expected,
    cast(landed - withheld as decimal(24, 4)) as landed,
    cast(explained + withheld as decimal(24, 4)) as explained,
    cast(unexplained as decimal(24, 4)) as unexplained,
    case
        when unexplained != 0 then 'mismatch'
        when withheld_reason is not null then 'incomplete'
        when expected is null then 'unverifiable'
        else 'reconciled'
    end as status,
    coalesce(withheld_reason, detail) as detail,
    run_id,
    created_at as checked_at
from counted

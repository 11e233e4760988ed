select
    source_ref_id,
    act_id,
    run_id as resolved_run_id
from {{ ref('int_law__publications') }}
where act_id is not null

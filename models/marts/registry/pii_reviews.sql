select
    dataset_id,
    user_id as reviewed_by,
    reason,
    decided_at as reviewed_at,
    run_id
from {{ ref('stg_registry__decisions') }}
where action = 'review'

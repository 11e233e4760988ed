select
    dataset_id,
    action,
    user_id,
    user_name,
    reason,
    decided_at,
    run_id
from {{ source('registry', 'decisions') }}

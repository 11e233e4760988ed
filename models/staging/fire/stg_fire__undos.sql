select
    run_id,
    target_run_id,
    is_undone
from {{ source('fire', 'undos') }}

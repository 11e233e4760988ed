select
    run_id,
    sha256,
    is_excluded,
    reason
from {{ source('normattiva', 'exclusions') }}

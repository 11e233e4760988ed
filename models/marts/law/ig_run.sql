select
    run_id,
    status,
    started_at,
    finished_at,
    result_json,
    error_message
from {{ ref('stg_landing__runs') }}
where kind = 'law.ingest'

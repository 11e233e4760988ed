select
    run_id,
    kind,
    status,
    journal_seq,
    started_at,
    finished_at,
    payload_json,
    result_json,
    error_message
from {{ source('landing', 'runs') }}

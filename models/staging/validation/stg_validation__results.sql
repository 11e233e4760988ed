select
    run_id || '|' || subject_id || '|' || check_name || '|' || item as validation_id,
    run_id,
    subject_id,
    subject,
    check_name,
    item,
    observed,
    min_value,
    max_value,
    is_passed,
    accepted_by,
    nullif(accepted_reason, '') as accepted_reason
from {{ source('validation', 'results') }}

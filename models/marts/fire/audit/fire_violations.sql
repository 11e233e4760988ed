select
    cast('fire' as text) as domain,
    rule,
    subject_id,
    severity,
    message,
    hint
from {{ ref('int_fire__violations') }}

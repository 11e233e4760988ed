{{ config(tags=['reconciliation']) }}
-- No model descends from both parents, so a failure skips none.
-- depends_on: {{ ref('fire_violations') }}
select
    reconciliation_id,
    unexplained
from {{ ref('fire_reconciliation') }}
where status = 'mismatch'

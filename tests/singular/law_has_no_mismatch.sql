{{ config(tags=['reconciliation']) }}
-- No model descends from both parents, so a failure skips none.
-- depends_on: {{ ref('law_violations') }}
select
    reconciliation_id,
    unexplained
from {{ ref('law_reconciliation') }}
where status = 'mismatch'

{{ config(tags=['reconciliation']) }}
-- No model descends from both parents, so a failure skips none.
select
    reconciliation.reconciliation_id,
    reconciliation.unexplained,
    data_sources.status
from {{ ref('dataset_reconciliation') }} as reconciliation
left join {{ ref('data_sources') }} as data_sources on reconciliation.subject_id = data_sources.id
where reconciliation.status = 'mismatch'

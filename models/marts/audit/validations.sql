with results as (select * from {{ ref('stg_validation__results') }}),

runs as (select * from {{ ref('stg_landing__runs') }})

select
    results.validation_id,
    results.subject_id,
    results.subject,
    results.check_name,
    results.item,
    results.observed,
    results.min_value,
    results.max_value,
    case when results.is_passed then 'passed' else 'failed' end as status,
    results.accepted_by,
    results.accepted_reason,
    runs.journal_seq = max(runs.journal_seq) over (partition by results.subject_id) as is_latest,
    results.run_id,
    runs.started_at as checked_at
from results
inner join runs on results.run_id = runs.run_id

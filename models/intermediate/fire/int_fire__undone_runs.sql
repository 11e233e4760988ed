-- Not `distinct on`: DuckDB 0.8 would apply the last filter first, and so never see a run restored.
with ranked as (
    select
        undos.target_run_id,
        undos.is_undone,
        row_number() over (partition by undos.target_run_id order by runs.journal_seq desc) as recency_rank
    from {{ ref('stg_fire__undos') }} as undos
    inner join {{ ref('stg_landing__runs') }} as runs on undos.run_id = runs.run_id
)

select target_run_id as run_id
from ranked
where recency_rank = 1 and is_undone

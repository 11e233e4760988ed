with copies as (
    select
        *,
        row_number()
            over (partition by source_ref_id, version_tag order by obtained_at desc, document_id asc)
        as recency_rank
    from {{ ref('int_law__copies') }}
    where is_best_copy
)

select
    source_ref_id,
    version_tag,
    min(version_date) as version_date,
    min(version_number) as version_number,
    max(case when format = 'json' then member_sha256 end) as hash_json,
    max(case when format = 'akn' then member_sha256 end) as hash_akn,
    max(case when format = 'nir' then member_sha256 end) as hash_nir,
    max(case when recency_rank = 1 then run_id end) as last_run_id
from copies
group by source_ref_id, version_tag

select
    intervals.build_id,
    intervals.node_id
from {{ ref('ig_node_interval') }} as intervals
where intervals.build_id in (select build_id from {{ ref('int_law__builds') }}) and not exists (
    select 1 from {{ ref('ig_content_blob') }} as blobs
    where
        blobs.build_id = intervals.build_id and blobs.content_version_id = intervals.content_version_id
        and blobs.node_type = intervals.node_type
)

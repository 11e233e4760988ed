select
    build_id,
    seq,
    valid_from,
    valid_to,
    batch_id,
    ordinal,
    node_count,
    checksum,
    character_count
from {{ ref('int_law__timeline') }}
where {{ in_build_step('build_id') }}

select
    batch_id,
    first_ordinal,
    last_ordinal,
    node_type,
    node_id,
    follows,
    status,
    is_blank,
    text_number,
    content_version_id,
    checksum,
    notes_hash
from {{ source('normattiva', 'node_spans') }}

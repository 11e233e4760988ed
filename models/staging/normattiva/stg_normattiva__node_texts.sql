select
    batch_id,
    text_number,
    payload_parts,
    notes_json,
    updates_json,
    character_count,
    mark_count
from {{ source('normattiva', 'node_texts') }}

select
    batch_id,
    text_number,
    payload_parts,
    notes_json,
    updates_json,
    character_count,
    mark_count
from {{ ref('stg_normattiva__node_texts') }}
where
    {{ in_step_range('batch_id', 'batch_id') }}
    and batch_id in (select batch_id from {{ ref('int_law__step_versions') }})

{{ config(materialized='ephemeral') }}

select
    id,
    filename,
    original_filename,
    content_type,
    size_bytes,
    file_hash,
    source_type,
    source_url,
    part,
    schema_name,
    table_name,
    description,
    created_by,
    owner,
    owner_id,
    owner_type,
    user_name,
    group_name,
    row_count,
    scan_status,
    withheld_reason,
    created_at,
    run_id
from {{ source('registry', 'datasets') }}

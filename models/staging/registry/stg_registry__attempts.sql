with declared as (
    select
        run_id,
        status,
        error_message,
        started_at,
        {{ json_elements("cast(payload_json as json) ->> 'registry'", 'datasets') }} as dataset
    from {{ source('landing', 'runs') }}
    where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
)

select
    dataset ->> 'id' as id,
    dataset ->> 'filename' as filename,
    dataset ->> 'original_filename' as original_filename,
    dataset ->> 'content_type' as content_type,
    cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
    dataset ->> 'file_hash' as file_hash,
    dataset ->> 'source_type' as source_type,
    dataset ->> 'source_url' as source_url,
    dataset ->> 'part' as part,
    dataset ->> 'schema_name' as schema_name,
    dataset ->> 'table_name' as table_name,
    dataset ->> 'description' as description,
    dataset ->> 'created_by' as created_by,
    dataset ->> 'owner' as owner,
    dataset ->> 'owner_id' as owner_id,
    dataset ->> 'owner_type' as owner_type,
    dataset ->> 'user_name' as user_name,
    dataset ->> 'group_name' as group_name,
    case when status = 'running' then 'pending' else 'failed' end as status,
    error_message,
    started_at as created_at,
    run_id
from declared

{% set shared_columns = [
    'id', 'filename', 'original_filename', 'content_type', 'size_bytes', 'file_hash', 'source_type', 'source_url',
    'part', 'schema_name', 'table_name', 'description', 'created_by', 'owner', 'owner_id', 'owner_type', 'created_at',
    'run_id'
] %}

with user_decisions as (select * from {{ ref('stg_registry__decisions') }}),

loads as (
    select
        {% for column in shared_columns %}
            {{ column }},
        {% endfor %}
        row_count,
        scan_status,
        case when withheld_reason is null then 'completed' else 'pending' end as status,
        withheld_reason as error_message
    from {{ ref('stg_registry__datasets') }}
    union all
    select
        {% for column in shared_columns %}
            {{ column }},
        {% endfor %}
        null as row_count,
        'unscanned' as scan_status,
        status,
        error_message
    from {{ ref('stg_registry__attempts') }}
    where id not in (select dataset_id from user_decisions where action = 'remove')
)

select
    {% for column in shared_columns %}
        loads.{{ column }},
    {% endfor %}
    loads.row_count,
    loads.status,
    loads.error_message,
    loads.scan_status = 'flagged' as has_pii,
    case when user_decisions.dataset_id is null then loads.scan_status else 'reviewed' end as pii_status,
    coalesce(user_decisions.decided_at, loads.created_at) as updated_at,
    coalesce(user_decisions.user_id, loads.created_by) as updated_by
from loads
left join user_decisions on loads.id = user_decisions.dataset_id and user_decisions.action = 'review'

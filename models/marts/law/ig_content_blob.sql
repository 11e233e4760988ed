{{ config(
    materialized='incremental_by_build' if get_wordings_model_name() == 'ig_content_blob' else 'stable_view',
    builds='reconciled',
    long_text_columns=['payload_json'],
    indexes=[{'columns': ['build_id', 'content_version_id']}],
) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__reconciliations') }}

select
    build_id,
    content_version_id,
    node_type,
    {{ join_text_parts('payload_parts') }} as payload_json
from {{ ref('int_law__wordings') }}

{{ config(post_hook='{{ create_filter_trigger_function() }}') }}

select
    id,
    source_id,
    axis,
    label,
    native_key,
    is_all,
    level,
    applicable_dim_codes
from {{ ref('stg_fire__filters') }}

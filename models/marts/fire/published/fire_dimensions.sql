select
    source_id,
    dim_code,
    label,
    native_id,
    native_table,
    is_additive,
    supports_subyear
from {{ ref('stg_fire__dimensions') }}

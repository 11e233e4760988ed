select
    source_id,
    measure_code,
    label,
    unit,
    additive_over,
    native_id,
    native_table
from {{ ref('stg_fire__measures') }}

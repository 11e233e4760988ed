select
    source_id,
    label,
    publisher,
    supports_subyear
from {{ ref('stg_fire__sources') }}

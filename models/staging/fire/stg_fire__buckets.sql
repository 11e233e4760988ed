select
    slice_id,
    native_key,
    year,
    day,
    cast(value as decimal(18, 4)) as value,
    value_status
from {{ source('fire', 'buckets') }}

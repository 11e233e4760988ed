select
    batch_id,
    first_ordinal,
    last_ordinal,
    urn,
    published_date
from {{ source('normattiva', 'amending_acts') }}

select
    act_id,
    urn as urn_nir,
    act_type,
    act_date,
    act_number,
    title,
    status
from {{ ref('int_law__builds') }}

select
    dataset_id,
    domain,
    unit,
    expected,
    landed,
    explained,
    detail
from {{ source('registry', 'proofs') }}

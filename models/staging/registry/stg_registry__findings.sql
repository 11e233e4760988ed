select
    dataset_id,
    finding_number,
    column_name,
    kind,
    value_count
from {{ source('registry', 'findings') }}

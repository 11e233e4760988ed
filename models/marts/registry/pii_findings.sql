select
    dataset_id || '|' || cast(finding_number as text) as finding_id,
    dataset_id,
    column_name,
    kind,
    value_count
from {{ ref('stg_registry__findings') }}

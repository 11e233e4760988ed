with spellings as (
    select
        *,
        first_value(label) over (partition by source_id, dim_code, cat_code order by line_number) as first_label
    from {{ ref('int_fire__category_keys') }}
)

select
    source_id,
    dim_code,
    cat_code,
    first_label as label,
    string_agg(native_key, '|' order by line_number) as native_keys,
    min(native_id) as native_id
from spellings
group by source_id, dim_code, cat_code, first_label

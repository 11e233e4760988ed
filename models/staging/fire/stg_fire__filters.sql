with cells as (
    select
        {{ parse_code_cell('id') }} as id,
        {{ parse_code_cell('source_id') }} as source_id,
        {{ parse_code_cell('axis') }} as axis,
        {{ parse_text_cell('label') }} as label,
        {{ parse_text_cell('native_key') }} as native_key,
        {{ parse_boolean_cell('is_all') }} as is_all,
        {{ parse_code_cell('level') }} as level,
        {{ parse_list_cell('applicable_dim_codes') }} as applicable_dim_codes,
        {{ parse_boolean_cell('is_planned') }} as is_planned,
        cast(line_number as integer) as line_number
    from {{ ref('filters') }}
),

padded as (
    select
        *,
        {{ pad_code('native_key', "case level when 'municipality' then 4 when 'county' then 2 end") }} as padded_key
    from cells
)

select
    id,
    source_id,
    axis,
    label,
    padded_key as native_key,
    case when is_all then '' else coalesce(padded_key, id) end as filter_key,
    is_all,
    level,
    applicable_dim_codes,
    is_planned,
    line_number
from padded

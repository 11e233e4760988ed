with cells as (
    select
        {{ parse_code_cell('source_id') }} as source_id,
        {{ parse_code_cell('dim_code') }} as dim_code,
        {{ parse_text_cell('label') }} as label,
        {{ parse_text_cell('native_id') }} as native_id,
        {{ pad_code(parse_text_cell('native_table'), 5) }} as native_table,
        {{ parse_boolean_cell('is_additive') }} as is_additive,
        {{ parse_boolean_cell('supports_subyear') }} as supports_subyear,
        {{ parse_boolean_cell('is_planned') }} as is_planned,
        cast({{ parse_number_cell('key_width') }} as integer) as key_width,
        cast(line_number as integer) as line_number
    from {{ ref('dimensions') }}
)

select
    *,
    -- One SSB variable can hold several dimensions, so its slices name ours.
    case when native_table is null then coalesce(native_id, dim_code) else dim_code end as dimension_key
from cells

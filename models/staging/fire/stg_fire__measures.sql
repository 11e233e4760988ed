with cells as (
    select
        {{ parse_code_cell('source_id') }} as source_id,
        {{ parse_code_cell('measure_code') }} as measure_code,
        {{ parse_text_cell('label') }} as label,
        {{ parse_text_cell('unit') }} as unit,
        {{ parse_list_cell('additive_over') }} as additive_over,
        {{ parse_number_cell("coalesce(nullif(trim(rounding), ''), '0')") }} as rounding,
        {{ parse_boolean_cell('is_planned') }} as is_planned,
        {{ pad_code(parse_text_cell('native_table'), 5) }} as native_table,
        {{ parse_text_cell('native_id') }} as native_id,
        cast(line_number as integer) as line_number
    from {{ ref('measures') }}
)

select
    *,
    coalesce(native_table || '/' || native_id, native_id, measure_code) as measure_key
from cells

select
    {{ parse_code_cell('source_id') }} as source_id,
    {{ parse_code_cell('dim_code') }} as dim_code,
    {{ parse_text_cell('cat_code') }} as cat_code,
    {{ parse_text_cell('label') }} as label,
    {{ parse_text_cell('native_key') }} as native_key,
    {{ parse_text_cell('native_id') }} as native_id,
    cast(line_number as integer) as line_number
from {{ ref('categories') }}

select
    {{ parse_code_cell('source_id') }} as source_id,
    {{ parse_text_cell('label') }} as label,
    {{ parse_text_cell('publisher') }} as publisher,
    {{ parse_boolean_cell('supports_subyear') }} as supports_subyear,
    cast({{ parse_number_cell('first_year') }} as integer) as first_year,
    cast({{ parse_number_cell('lag_years') }} as integer) as lag_years,
    {{ parse_text_cell('missing_key') }} as missing_key,
    {{ parse_text_cell('missing_label') }} as missing_label,
    cast(line_number as integer) as line_number
from {{ ref('sources') }}

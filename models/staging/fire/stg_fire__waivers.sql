select
    {{ parse_code_cell('reply_sha256') }} as reply_sha256,
    {{ parse_number_cell('amount') }} as amount,
    {{ parse_text_cell('reason') }} as reason,
    cast(line_number as integer) as line_number
from {{ ref('waivers') }}

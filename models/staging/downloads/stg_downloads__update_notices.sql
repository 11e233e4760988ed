select
    gu_date,
    codice,
    modified_date,
    max(checked_at) as checked_at
from {{ source('downloads', 'update_notices') }}
group by gu_date, codice, modified_date

select
    source_ref_id,
    'normattiva' as source,
    case when gu_date is null or codice is null then 'urn' else 'gu_codice' end as owner_alias_kind,
    coalesce({{ get_publication_key('gu_date', 'codice') }}, urn) as owner_alias_value,
    gu_date,
    codice,
    act_type,
    act_date,
    act_number
from {{ ref('int_law__publications') }}

select
    run_id,
    file_sha256,
    file_number,
    member_name,
    member_sha256,
    document_id,
    gu_date,
    codice,
    is_original,
    named_date,
    asked_date,
    version_number,
    act_type,
    act_date,
    act_number,
    quarantine_reason,
    quarantine_detail,
    {{ get_law_id(get_publication_key('gu_date', 'codice')) }} as source_ref_id
from {{ source('normattiva', 'members') }}
where run_id in (select run_id from {{ ref('stg_landing__runs') }} where status = 'completed')

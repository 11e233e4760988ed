select
    created_by as id,
    user_name as name
from {{ ref('stg_registry__datasets') }}
union
select
    created_by as id,
    user_name as name
from {{ ref('stg_registry__attempts') }}
union
select
    user_id as id,
    user_name as name
from {{ ref('stg_registry__decisions') }}

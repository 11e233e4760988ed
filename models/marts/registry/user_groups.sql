select
    owner as id,
    group_name as name
from {{ ref('stg_registry__datasets') }}
where owner is not null
union
select
    owner as id,
    group_name as name
from {{ ref('stg_registry__attempts') }}
where owner is not null

with dimensions as (
    select
        source_id,
        dim_code,
        max(key_width) as key_width
    from {{ ref('stg_fire__dimensions') }}
    group by source_id, dim_code
),

spellings as (
    select
        categories.source_id,
        categories.dim_code,
        {{ pad_code('categories.cat_code', 'dimensions.key_width') }} as cat_code,
        categories.label,
        {{ pad_code('categories.native_key', 'dimensions.key_width') }} as native_key,
        categories.native_id,
        categories.line_number
    from {{ ref('stg_fire__categories') }} as categories
    left join dimensions on categories.source_id = dimensions.source_id and categories.dim_code = dimensions.dim_code
    union all
    select
        dimensions.source_id,
        dimensions.dim_code,
        'unanswered' as cat_code,
        sources.missing_label as label,
        sources.missing_key as native_key,
        null as native_id,
        0 as line_number
    from dimensions
    inner join {{ ref('stg_fire__sources') }} as sources on dimensions.source_id = sources.source_id
    where sources.missing_key is not null
)

select
    *,
    {{ normalize_key('native_key') }} as match_key
from spellings

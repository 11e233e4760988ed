with extents as (
    select
        build_id,
        node_type,
        node_id,
        interval_seq,
        max(last_seq) as last_seq,
        {%- for column in ['status', 'content_version_id', 'checksum', 'batch_id', 'text_number'] %}
            max(case when first_seq = interval_seq then {{ column }} end) as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ ref('int_law__segments') }}
    where {{ in_build_step('build_id') }}
    group by build_id, node_type, node_id, interval_seq
)

select
    extents.*,
    first_version.valid_from,
    last_version.valid_to
from extents
inner join {{ ref('int_law__step_versions') }} as first_version
    on extents.build_id = first_version.build_id and extents.interval_seq = first_version.seq
inner join {{ ref('int_law__step_versions') }} as last_version
    on extents.build_id = last_version.build_id and extents.last_seq = last_version.seq

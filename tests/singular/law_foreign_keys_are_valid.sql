{# Every id in the law schema refers to a row of the table whose key it is. One test, as each adds to the build time. #}
{% set references = [
    ('ig_act_source_map', 'source_ref_id', 'ig_source_ref', 'source_ref_id'),
    ('ig_act_source_map', 'act_id', 'ig_act', 'act_id'),
    ('ig_act_source_map', 'resolved_run_id', 'ig_run', 'run_id'),
    ('ig_version_state', 'source_ref_id', 'ig_source_ref', 'source_ref_id'),
    ('ig_version_state', 'last_run_id', 'ig_run', 'run_id'),
    ('ig_act_build', 'act_id', 'ig_act', 'act_id'),
    ('ig_act_build', 'run_id', 'ig_run', 'run_id'),
    ('ig_act_build', 'source_ref_id', 'ig_source_ref', 'source_ref_id'),
    ('ig_node_interval', 'build_id', 'ig_act_build', 'build_id'),
    ('ig_content_blob', 'build_id', 'ig_act_build', 'build_id'),
    ('ig_metadata_delta', 'build_id', 'ig_act_build', 'build_id'),
    ('ig_missing_interval_meta', 'run_id', 'ig_run', 'run_id'),
    ('ig_missing_interval', 'meta_id', 'ig_missing_interval_meta', 'meta_id'),
    ('ig_missing_interval', 'source_ref_id', 'ig_source_ref', 'source_ref_id'),
    ('ig_missing_interval', 'act_id', 'ig_act', 'act_id'),
    ('ig_missing_interval', 'urn_nir', 'ig_act', 'urn_nir'),
] %}

{% for child, column, parent, key in references %}
    {{ 'union all' if not loop.first }}
    select distinct
        '{{ child }}.{{ column }}' as reference,
        child.{{ column }} as missing_id
    from {{ ref(child) }} as child
    where
        child.{{ column }} is not null
        and not exists (select 1 from {{ ref(parent) }} as parent where parent.{{ key }} = child.{{ column }})
{% endfor %}

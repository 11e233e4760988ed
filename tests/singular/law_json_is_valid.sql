{# Text that is not JSON makes this test end in an error. The large columns are checked as they are written, so a
   build does not read them all again; `dbt test` does. #}
{% set columns = [
    ('ig_act_build', 'input_versions_json', '['),
    ('ig_act_build', 'original_payloads_json', '['),
    ('ig_metadata_delta', 'set_json', '{'),
    ('ig_metadata_delta', 'unset_json', '['),
    ('ig_node_interval', 'observations_json', '['),
    ('ig_node_interval', 'legal_updates_json', '['),
    ('ig_content_blob', 'payload_json', '{'),
] %}

{% for model, column, opening in columns %}
    {{ 'union all' if not loop.first }}
    select
        '{{ model }}.{{ column }}' as json_column,
        build_id
    from {{ ref(model) }}
    where
        {{ 'true' if flags.WHICH == 'test' or model in ('ig_act_build', 'ig_metadata_delta') else 'false' }}
        and {{ checked_json(column) }} not like '{{ opening }}%'
{% endfor %}

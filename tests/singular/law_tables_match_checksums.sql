{# No row of a published table was deleted, added or changed after its model wrote it. The next build repairs what
   this test finds. One test for all tables, as each test adds to the time of every build. #}
{% set model_names = [
    'ig_schema_meta', 'ig_run', 'ig_act', 'ig_source_ref', 'ig_act_source_map', 'ig_version_state', 'ig_act_build',
    'ig_node_interval', get_wordings_model_name(), 'ig_metadata_delta', 'ig_missing_interval_meta',
    'ig_missing_interval', 'citations', 'amendments', 'law_members', 'law_reconciliation', 'law_violations',
] %}
{% set include_long_text = should_verify_long_text() %}
-- depends_on: {{ ref('ig_content_blob') }}

{% for model_name in model_names %}
    {{ 'union all' if not loop.first }}
    {{ get_checksum_mismatches_sql(ref(model_name), model_name, ref('int_law__checksums'), include_long_text) }}
{% endfor %}

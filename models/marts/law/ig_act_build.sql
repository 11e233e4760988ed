{{ config(
    pre_hook="{{ require_complete_builds(
        ref('int_law__builds'), [ref('ig_node_interval'), ref('ig_content_blob'), ref('ig_metadata_delta')]
    ) }}",
    post_hook=[
        "{{ delete_replaced_builds(['ig_node_interval', get_wordings_model_name(), 'ig_metadata_delta']) }}",
        "{{ delete_unless_in(ref('ig_missing_interval'), 'interval_row_id', ref('int_law__gaps')) }}",
        "{{ record_table_checksum(ref('int_law__checksums'), 'ig_missing_interval') }}",
    ],
) }}
-- It comes last, so that all that a build refers to is in place when readers first see it.
{%- for model in ['ig_schema_meta', 'ig_run', 'ig_act', 'ig_source_ref', 'ig_act_source_map', 'ig_version_state'] %}
-- depends_on: {{ ref(model) }}
{%- endfor %}

{% set version %}
    '{"valid_from":"' || cast(valid_from as text) || '","version_tag":"' || version_tag || '"}'
{% endset %}
{% set payload %}
    '{"valid_from":"' || cast(valid_from as text) || '","format":"' || format || '","sha256":"' || member_sha256 || '"}'
{% endset %}

with inputs as (
    select
        build_id,
        '[' || {{ sorted_concat(version | trim) }} || ']' as input_versions_json,
        '[' || {{ sorted_concat(payload | trim) }} || ']' as original_payloads_json
    from {{ ref('int_law__timeline') }}
    group by build_id
),

open_gaps as (
    select
        act_id,
        min(missing_from) as missing_from
    from {{ ref('int_law__gaps') }}
    where missing_to is null and reason != 'blanked'
    group by act_id
)

select
    builds.build_id,
    builds.act_id,
    'multivigente' as version_tag,
    builds.run_id,
    inputs.input_versions_json,
    inputs.original_payloads_json,
    builds.format,
    builds.source_ref_id,
    cast(builds.version_count as integer) as version_count,
    builds.first_date,
    case
        when open_gaps.missing_from <= builds.verified_date then open_gaps.missing_from - 1 else builds.verified_date
    end as verified_to
from {{ ref('int_law__builds') }} as builds
inner join inputs on builds.build_id = inputs.build_id
left join open_gaps on builds.act_id = open_gaps.act_id

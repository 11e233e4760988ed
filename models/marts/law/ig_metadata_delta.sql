{{ config(materialized='incremental_by_build', builds='reconciled', indexes=[{'columns': ['build_id']}]) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__reconciliations') }}
-- One large table is filled at a time, to bound memory.
-- depends_on: {{ ref('ig_content_blob') }}

{% set keys = ['act_type', 'act_date', 'act_number', 'title', 'status', 'entry_into_force', 'note'] %}

with versions as (
    select
        {%- for key in keys %}
            {{ key }},
            lag({{ key }}) over history as {{ key }}_before,
        {%- endfor %}
        build_id,
        valid_from
    from {{ ref('int_law__timeline') }}
    where {{ in_build_step('build_id') }}
    window history as (partition by build_id order by seq)
)

select
    build_id,
    valid_from as effective_date,
    '{' || concat_ws(
        ',',
        {% for key in keys %}
            case
                when {{ key }} is not null and {{ key }} is distinct from {{ key }}_before
                    then '"{{ key }}":' || {{ json_scalar(key) }}
            end,
        {% endfor %}
        null
    ) || '}' as set_json,
    '[' || concat_ws(
        ',',
        {% for key in keys %}
            case when {{ key }} is null and {{ key }}_before is not null then '"{{ key }}"' end,
        {% endfor %}
        null
    ) || ']' as unset_json
from versions
where
    false
    {%- for key in keys %}
        or {{ key }} is distinct from {{ key }}_before
    {%- endfor %}

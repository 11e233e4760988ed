{{ config(
    materialized='incremental_by_build' if get_wordings_model_name() == 'int_law__wordings' else 'ephemeral',
    builds='reconciled',
    long_text_columns=['payload_parts'],
    pre_hook="{{ gate(ref('law_violations')) }}",
) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__checksums') }} {{ ref('int_law__reconciliations') }}

-- Of several layouts of one wording the newest is kept: the editors fix markup more often than they break it.
with segments as (
    select
        build_id,
        content_version_id,
        node_type,
        batch_id,
        text_number,
        row_number() over (partition by build_id, content_version_id order by first_seq desc) as recency_rank
    from {{ ref('int_law__segments') }}
    where {{ in_build_step('build_id') }} and not is_carried
)

select
    segments.build_id,
    segments.content_version_id,
    segments.node_type,
    -- A view has no not-null constraint, so a missing payload has to fail here.
    {{ checked_json("coalesce(" ~ join_text_parts('texts.payload_parts') ~ ", '')", 'texts.payload_parts') }}
    as payload_parts
from {{ ref('int_law__step_texts') }} as texts
inner join segments on texts.batch_id = segments.batch_id and texts.text_number = segments.text_number
where segments.recency_rank = 1

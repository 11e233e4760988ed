{{ config(
    materialized='incremental_by_build',
    builds='reconciled',
    long_text_columns=['observations_json', 'legal_updates_json'],
    indexes=[{'columns': ['build_id', 'node_id']}],
) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__reconciliations') }} {{ ref('ig_metadata_delta') }}

{% set observation %}
    '{"from":"' || cast(versions.valid_from as text) || '","follows":' || {{ json_scalar('segments.follows') }}
    || case when segments.is_blank then ',"blank":true' else '' end || ',"notes":' || texts.notes_json || '}'
{% endset %}
{% set update %}
    '{"urn":' || {{ json_scalar('urn') }} || ',"published":' || {{ json_scalar('published_date') }} || ',"basis":"*"}'
{% endset %}

with observations as (
    select
        segments.build_id,
        segments.node_id,
        segments.interval_seq,
        '[' || {{ sorted_concat(observation | trim) }} || ']' as observations_json,
        max(case when segments.first_seq = segments.interval_seq then texts.updates_json end) as stated_json
    from {{ ref('int_law__step_texts') }} as texts
    inner join {{ ref('int_law__segments') }} as segments
        on texts.batch_id = segments.batch_id and texts.text_number = segments.text_number
    inner join {{ ref('int_law__step_versions') }} as versions
        on segments.build_id = versions.build_id and segments.first_seq = versions.seq
    where {{ in_build_step('segments.build_id') }} and segments.starts_observation
    group by segments.build_id, segments.node_id, segments.interval_seq
),

-- Akoma Ntoso lists the amending acts of the whole act only. Those that a version lists for the first time made it.
first_listed as (
    select
        versions.build_id,
        acts.urn,
        acts.published_date,
        min(versions.seq) as seq
    from {{ ref('stg_normattiva__amending_acts') }} as acts
    inner join {{ ref('int_law__step_versions') }} as versions
        on acts.batch_id = versions.batch_id and versions.ordinal between acts.first_ordinal and acts.last_ordinal
    where {{ in_step_range('acts.batch_id', 'batch_id') }}
    group by versions.build_id, acts.urn, acts.published_date
),

new_acts as (
    select
        build_id,
        seq,
        lead(seq) over (partition by build_id order by seq) as next_seq,
        '[' || {{ sorted_concat(update | trim) }} || ']' as acts_json
    from first_listed
    where seq > 1
    group by build_id, seq
),

-- A version that lists nothing new is most often the deferred effect of the act listed last.
version_acts as (
    select
        versions.build_id,
        versions.seq,
        replace(
            new_acts.acts_json, '"*"', case when new_acts.seq = versions.seq then '"new"' else '"last_listed"' end
        ) as acts_json
    from {{ ref('int_law__step_versions') }} as versions
    inner join new_acts
        on
            versions.build_id = new_acts.build_id and versions.seq >= new_acts.seq
            and versions.seq < coalesce(new_acts.next_seq, 1000000)
)

select
    intervals.build_id,
    intervals.node_type,
    intervals.node_id,
    {{ get_law_id("intervals.content_version_id || cast(intervals.valid_from as text)") }} as interval_id,
    intervals.valid_from,
    intervals.valid_to,
    intervals.status,
    intervals.content_version_id,
    {{ checked_json('observations.observations_json') }} as observations_json,
    {{ checked_json("coalesce(nullif(observations.stated_json, '[]'), version_acts.acts_json, '[]')") }}
    as legal_updates_json
from observations
inner join {{ ref('int_law__intervals') }} as intervals
    on
        observations.build_id = intervals.build_id and observations.node_id = intervals.node_id
        and observations.interval_seq = intervals.interval_seq
left join version_acts on intervals.build_id = version_acts.build_id and intervals.interval_seq = version_acts.seq

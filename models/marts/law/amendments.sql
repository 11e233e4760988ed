{{ config(
    materialized='incremental_by_build',
    builds='published',
    post_hook="{{ create_text_functions(
        ref('ig_act'), ref('ig_act_build'), ref('ig_node_interval'), ref('ig_content_blob'), ref('ig_missing_interval')
    ) }}",
    indexes=[{'columns': ['build_id']}],
) }}

{% set is_in_step = in_step_range('build_id', 'build_id') ~ ' and ' ~ in_build_step('build_id') %}

with builds as (
    select
        build_id,
        act_id,
        first_date,
        (cast(input_versions_json as json) -> 0 ->> 'version_tag') like 'ORIGINALE%' as has_original
    from {{ ref('ig_act_build') }}
),

spans as (select * from {{ ref('ig_node_interval') }} where {{ is_in_step }}),

-- Most nodes never change. Filtering them out first keeps the work proportional to the number of amendments.
starts as (
    select
        spans.build_id,
        spans.node_type,
        spans.node_id,
        spans.status,
        spans.legal_updates_json,
        nullif(spans.valid_from, builds.first_date) as effective_date
    from spans
    inner join builds on spans.build_id = builds.build_id
    where spans.valid_from > builds.first_date or (not builds.has_original and spans.legal_updates_json != '[]')
),

ends as (select * from spans where valid_to is not null),

changes as (
    select
        coalesce(starts.build_id, ends.build_id) as build_id,
        coalesce(starts.node_type, ends.node_type) as node_type,
        coalesce(starts.node_id, ends.node_id) as node_id,
        coalesce(starts.effective_date, ends.valid_to) as effective_date,
        case
            when starts.status is null then 'removed'
            when ends.status is null and starts.effective_date is not null then 'inserted'
            when starts.status = coalesce(ends.status, 'in_force') then 'modified'
            when starts.status = 'repealed' then 'repealed'
            else 'restored'
        end as change,
        {{ json_elements("coalesce(nullif(starts.legal_updates_json, '[]'), '[{}]')") }} as source
    from starts
    full join ends
        on starts.build_id = ends.build_id and starts.node_id = ends.node_id and starts.effective_date = ends.valid_to
),

-- Several provisions of one act can make one change.
by_act as (
    select
        build_id,
        node_type,
        node_id,
        effective_date,
        change,
        source ->> 'urn' as amending_urn,
        min(cast((source ->> 'published') as date)) as published_date,
        max(source ->> 'basis') as basis
    from changes
    group by build_id, node_type, node_id, effective_date, change, source ->> 'urn'
)

select
    by_act.build_id,
    acts.urn_nir,
    by_act.node_type,
    by_act.node_id,
    by_act.effective_date,
    by_act.change,
    by_act.amending_urn,
    by_act.published_date,
    by_act.basis
from by_act
inner join builds on by_act.build_id = builds.build_id
inner join {{ ref('ig_act') }} as acts on builds.act_id = acts.act_id

{{ config(
    materialized='incremental_by_build',
    builds='published',
    indexes=[{'columns': ['build_id']}],
) }}

{% set is_in_step = in_step_range('build_id', 'build_id') ~ ' and ' ~ in_build_step('build_id') %}

with links as (
    select
        build_id,
        content_version_id,
        {{ json_elements('payload_json', 'references') }} as link
    from {{ ref('ig_content_blob') }}
    -- Only a reference has the key `urn`, so most wordings need no parsing.
    where {{ is_in_step }} and strpos(payload_json, '"urn"') > 0
),

-- The act that a repeal formula names is an amendment, not a citation.
spans as (select * from {{ ref('ig_node_interval') }} where {{ is_in_step }} and status = 'in_force')

select
    spans.build_id,
    spans.interval_id,
    acts.urn_nir,
    spans.node_id,
    spans.valid_from,
    spans.valid_to,
    links.link ->> 'urn' as cited_urn,
    links.link ->> 'article' as cited_node_id,
    links.link ->> 'text' as cited_as
from links
inner join spans on links.build_id = spans.build_id and links.content_version_id = spans.content_version_id
inner join {{ ref('ig_act_build') }} as builds on spans.build_id = builds.build_id
inner join {{ ref('ig_act') }} as acts on builds.act_id = acts.act_id

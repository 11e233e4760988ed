{# The post-hook makes the builds that do not reconcile stale, so the next run computes them from the raw rows again. #}
{{ config(
    materialized='incremental_by_build',
    post_hook="delete from {{ ref('int_law__checksums') }} where model_name in ('int_law__segments', '{{ model.name }}')
        and build_id in (select build_id from {{ this }} where not is_valid)",
) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__checksums') }}

with segments as (
    select
        segments.*,
        texts.character_count,
        texts.mark_count
    from {{ ref('int_law__segments') }} as segments
    left join {{ ref('int_law__step_texts') }} as texts
        on segments.batch_id = texts.batch_id and segments.text_number = texts.text_number
    where {{ in_build_step('segments.build_id') }}
),

intervals as (
    select
        *,
        lag(last_seq) over (partition by build_id, node_id order by interval_seq) >= interval_seq as is_overlapping
    from {{ ref('int_law__intervals') }}
),

-- An interval adds its node and checksum to each of its versions, and each version subtracts those of its file.
-- So the running sums are zero for every version that the intervals reconstruct.
deltas as (
    select
        build_id,
        interval_seq as first_seq,
        last_seq,
        1 as node_delta,
        checksum
    from intervals
    union all
    select
        build_id,
        seq,
        seq,
        -node_count as node_delta,
        -checksum as checksum
    from {{ ref('int_law__step_versions') }}
    union all
    -- Where a file left an article blank, the interval differs from it on purpose.
    select
        segments.build_id,
        segments.first_seq,
        segments.last_seq,
        0 as node_delta,
        segments.checksum - intervals.checksum as checksum
    from segments
    inner join intervals
        on
            segments.build_id = intervals.build_id and segments.node_id = intervals.node_id
            and segments.interval_seq = intervals.interval_seq
    where segments.is_carried
),

boundary_deltas as (
    select
        build_id,
        first_seq as seq,
        node_delta,
        checksum
    from deltas
    union all
    select
        build_id,
        last_seq + 1 as seq,
        -node_delta as node_delta,
        -checksum as checksum
    from deltas
),

balances as (
    select
        build_id,
        seq,
        sum(sum(node_delta)) over days = 0 and sum(sum(checksum)) over days = 0 as is_reconstructed
    from boundary_deltas
    group by build_id, seq
    window days as (partition by build_id order by seq)
),

versions as (
    select
        versions.build_id,
        count(*) as version_count,
        count(case when balances.is_reconstructed then 1 end) as reconstructed_version_count,
        sum(versions.character_count) as source_count
    from {{ ref('int_law__step_versions') }} as versions
    inner join balances on versions.build_id = balances.build_id and versions.seq = balances.seq
    group by versions.build_id
),

landed as (
    select
        build_id,
        sum(cast(character_count as bigint) * (last_seq - first_seq + 1)) as landed_count,
        sum(cast(mark_count as bigint) * (last_seq - first_seq + 1)) as mark_count,
        count(*) - count(character_count) as missing_text_count
    from segments
    group by build_id
),

overlapping as (
    select
        build_id,
        count(*) as overlap_count
    from intervals
    where is_overlapping
    group by build_id
),

counts as (
    select
        versions.build_id,
        versions.version_count,
        versions.reconstructed_version_count,
        cast(versions.source_count as bigint) as source_count,
        cast(coalesce(landed.landed_count, 0) as bigint) as landed_count,
        cast(coalesce(landed.mark_count, 0) as bigint) as mark_count,
        coalesce(landed.missing_text_count, 0) as missing_text_count,
        coalesce(overlapping.overlap_count, 0) as overlap_count
    from versions
    left join landed on versions.build_id = landed.build_id
    left join overlapping on versions.build_id = overlapping.build_id
)

select
    *,
    reconstructed_version_count = version_count and source_count = landed_count + mark_count
    and missing_text_count = 0 and overlap_count = 0 as is_valid,
    cast(current_timestamp as timestamptz) as checked_at
from counts

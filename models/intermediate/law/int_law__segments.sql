{{ config(materialized='incremental_by_build', indexes=[{'columns': ['build_id']}]) }}
-- depends_on: {{ ref('int_law__builds') }} {{ ref('int_law__checksums') }}

with versions as (
    select
        *,
        ordinal - row_number() over (partition by build_id, batch_id order by ordinal) as skipped_in_batch
    from {{ ref('int_law__step_versions') }}
),

-- Ranges of versions that are consecutive both in time and in their batch. Spans are clipped to these, never to
-- single versions, so the work is proportional to the number of changes, not to nodes times versions.
version_ranges as (
    select
        build_id,
        batch_id,
        seq - ordinal as seq_offset,
        min(ordinal) as first_ordinal,
        max(ordinal) as last_ordinal
    from versions
    group by build_id, batch_id, seq - ordinal, skipped_in_batch
),

clipped as (
    select
        version_ranges.build_id,
        spans.node_type,
        spans.node_id,
        greatest(spans.first_ordinal, version_ranges.first_ordinal) + version_ranges.seq_offset as first_seq,
        least(spans.last_ordinal, version_ranges.last_ordinal) + version_ranges.seq_offset as last_seq,
        spans.follows,
        spans.status,
        spans.is_blank,
        spans.batch_id,
        spans.text_number,
        spans.content_version_id,
        spans.checksum,
        spans.notes_hash
    from {{ ref('stg_normattiva__node_spans') }} as spans
    inner join version_ranges
        on
            spans.batch_id = version_ranges.batch_id
            and spans.first_ordinal <= version_ranges.last_ordinal
            and spans.last_ordinal >= version_ranges.first_ordinal
    where {{ in_step_range('spans.batch_id', 'batch_id') }}
),

compared as (
    select
        *,
        coalesce(lag(last_seq) over history = first_seq - 1, false) as is_contiguous,
        coalesce(
            lag(notes_hash) over history = notes_hash and lag(is_blank) over history = is_blank
            and lag(follows) over history is not distinct from follows,
            false
        ) as has_same_observation
    from clipped
    window history as (partition by build_id, node_id order by first_seq)
),

-- An article that a file leaves blank keeps its wording: a defect of the download is not an amendment.
interval_starts as (
    select
        *,
        not is_contiguous or not is_blank and content_version_id != substr(
            max(
                case
                    when not (is_blank and is_contiguous) then cast(1000000 + first_seq as text) || content_version_id
                end
            ) over (partition by build_id, node_id order by first_seq rows between unbounded preceding and 1 preceding),
            8
        ) as starts_interval
    from compared
)

select
    build_id,
    node_type,
    node_id,
    first_seq,
    last_seq,
    max(case when starts_interval then first_seq end) over (
        partition by build_id, node_id order by first_seq rows unbounded preceding
    ) as interval_seq,
    starts_interval or not has_same_observation as starts_observation,
    is_blank and not starts_interval as is_carried,
    follows,
    status,
    is_blank,
    batch_id,
    text_number,
    content_version_id,
    checksum
from interval_starts

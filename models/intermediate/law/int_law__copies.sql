with deliveries as (
    select
        document_id,
        run_id,
        member_sha256,
        obtained_at,
        file_number,
        max(verified_date) over (partition by document_id) as verified_date,
        row_number()
            over (partition by document_id order by obtained_at desc, file_number desc, member_id asc)
        as recency_rank
    from {{ ref('int_law__members') }}
    where exclusion_reason is null and document_id is not null
),

-- Two workers of one run can each parse the same document.
parses as (
    select
        *,
        row_number() over (partition by document_id, version_date order by batch_id, ordinal) as parse_number
    from {{ ref('stg_normattiva__snapshots') }}
),

-- A series is an act in one format and one publication.
copies as (
    select
        parses.*,
        deliveries.run_id,
        deliveries.member_sha256,
        deliveries.obtained_at,
        deliveries.file_number,
        deliveries.verified_date,
        parses.act_id || parses.format || parses.source_ref_id as series_id,
        -- Copies of the original are one version, even if they date it differently.
        case when parses.is_original then date '0001-01-01' else parses.version_date end as version_key_date
    from parses
    inner join deliveries on parses.document_id = deliveries.document_id
    where parses.parse_number = 1 and deliveries.recency_rank = 1
),

series as (
    select
        series_id,
        row_number() over (
            partition by act_id
            order by
                case format when 'akn' then 1 when 'json' then 2 else 3 end,
                max(version_key_date) desc, count(distinct version_key_date) desc, min(gu_date), source_ref_id
        ) = 1 as is_chosen_series
    from copies
    group by series_id, act_id, format, source_ref_id
),

-- A file with no version_number has the text at the end of its date, so it is a copy of that date's highest version.
numbered as (
    select
        *,
        coalesce(version_number, max(version_number) over (partition by series_id, version_key_date)) as known_number
    from copies
)

select
    numbered.document_id,
    numbered.batch_id,
    numbered.ordinal,
    numbered.act_id,
    numbered.urn,
    numbered.source_ref_id,
    numbered.gu_date,
    numbered.codice,
    numbered.format,
    numbered.version_date,
    numbered.version_key_date,
    numbered.is_original,
    numbered.known_number as version_number,
    case
        when numbered.is_original then 'ORIGINALE' else 'VIGENZA_' || cast(numbered.version_date as text)
    end || coalesce('_V' || cast(numbered.known_number as text), '') as version_tag,
    numbered.outdated_date,
    numbered.verified_date,
    numbered.act_type,
    numbered.act_date,
    numbered.act_number,
    numbered.title,
    numbered.note,
    numbered.entry_into_force,
    numbered.status,
    numbered.node_count,
    numbered.blank_article_count,
    numbered.empty_paragraph_count,
    numbered.checksum,
    numbered.character_count,
    numbered.run_id,
    numbered.member_sha256,
    numbered.obtained_at,
    series.is_chosen_series,
    row_number() over (
        partition by numbered.series_id, numbered.version_key_date, numbered.known_number
        -- Of two copies of a version the later download ranks first, unless it has less text.
        order by
            numbered.blank_article_count asc, numbered.empty_paragraph_count asc, numbered.node_count desc,
            numbered.obtained_at desc, numbered.file_number desc, numbered.document_id asc
    ) = 1 as is_best_copy,
    numbered.blank_article_count + numbered.empty_paragraph_count
    > min(numbered.blank_article_count + numbered.empty_paragraph_count) over same_version as is_blanked
from numbered
inner join series on numbered.series_id = series.series_id
window same_version as (partition by numbered.series_id, numbered.version_key_date, numbered.known_number)

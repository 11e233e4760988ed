-- Each window sorts and buffers all the columns, so those that only describe a version are joined back at the end.
with versions as (
    select
        act_id,
        batch_id,
        ordinal,
        document_id,
        version_key_date,
        version_date,
        version_number,
        is_original,
        is_best_copy,
        max(verified_date) over (partition by act_id, version_key_date, version_number) as any_verified_date,
        max(obtained_at) over (partition by act_id) as last_obtained_at,
        -- Increases at each gap in version_number.
        version_number - dense_rank() over (partition by act_id order by version_number nulls last) as numbers_skipped
    from {{ ref('int_law__copies') }}
    where is_chosen_series
),

ranked as (
    select
        *,
        min(numbers_skipped) over (partition by act_id, version_key_date) as numbers_skipped_before_day,
        max(case when is_original then 1 else 0 end) over (partition by act_id) = 1 as has_original,
        min(case when not is_original then version_date end) over (partition by act_id) as first_amended_date,
        min(version_date) over (
            partition by act_id order by version_number desc nulls last, version_date desc
            rows between unbounded preceding and 1 preceding
        ) as first_date_of_higher_number
    from versions
    where is_best_copy
),

-- Of two versions on one date the higher version_number is selected. So is a higher one that starts earlier.
selected_versions as (
    select
        *,
        row_number() over (partition by act_id order by version_date) as seq,
        lead(version_date) over (partition by act_id order by version_date) as valid_to,
        max(numbers_skipped) over (partition by act_id order by version_date) as numbers_skipped_so_far,
        min(numbers_skipped_before_day) over (
            partition by act_id order by version_date desc rows between unbounded preceding and 1 preceding
        ) as numbers_skipped_next
    from ranked
    where
        not coalesce(version_number is not null and first_date_of_higher_number <= version_date, false)
        and not coalesce(is_original and first_amended_date <= version_date, false)
),

-- A document's id covers its bytes and the parser, so the digest changes whenever the act's rows would.
builds as (
    select
        act_id,
        {{ get_law_id(sorted_concat("cast(version_date as text) || document_id")) }} as build_id
    from selected_versions
    group by act_id
)

select
    builds.build_id,
    cast(selected_versions.seq as integer) as seq,
    selected_versions.version_date as valid_from,
    selected_versions.valid_to,
    greatest(selected_versions.version_date, selected_versions.any_verified_date) as verified_date,
    -- Null unless both this version and the next have a version_number.
    selected_versions.numbers_skipped_next - selected_versions.numbers_skipped_so_far as versions_missing_after,
    selected_versions.has_original,
    selected_versions.last_obtained_at,
    {%- for column in [
        'act_id', 'urn', 'source_ref_id', 'gu_date', 'format', 'version_tag', 'version_number', 'document_id',
        'member_sha256', 'run_id', 'obtained_at', 'batch_id', 'ordinal', 'act_type', 'act_date', 'act_number',
        'title', 'note', 'entry_into_force', 'status', 'node_count', 'blank_article_count', 'checksum',
        'character_count',
    ] %}
        copies.{{ column }}{{ ',' if not loop.last }}
    {%- endfor %}
from selected_versions
inner join builds on selected_versions.act_id = builds.act_id
inner join {{ ref('int_law__copies') }} as copies
    on selected_versions.batch_id = copies.batch_id and selected_versions.ordinal = copies.ordinal

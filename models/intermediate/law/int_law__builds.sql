{# Delivering a known version again changes these columns, and must not make its build stale. #}
{% set delivery_columns = ['run_id', 'obtained_at', 'last_obtained_at', 'verified_date'] %}
{% set input_columns = adapter.get_columns_in_relation(ref('int_law__timeline'))
    | map(attribute='name') | reject('in', delivery_columns) | list if execute %}

with totals as (
    select
        build_id,
        count(*) as version_count,
        min(valid_from) as first_date,
        cast(sum({{ hash_columns(input_columns or ['build_id']) }}) as decimal(38, 0)) as input_checksum,
        min(batch_id) as first_batch_id,
        max(batch_id) as last_batch_id,
        -- The approximate memory needed to compute the act. Each batch repeats the full text.
        max(character_count + 500 * node_count) * (count(distinct batch_id) + count(*) / 20) as estimated_bytes
    from {{ ref('int_law__timeline') }}
    group by build_id
),

newest as (
    select
        build_id,
        run_id,
        row_number() over (partition by build_id order by obtained_at desc, seq desc) as recency_rank
    from {{ ref('int_law__timeline') }}
)

select
    latest.build_id,
    latest.act_id,
    latest.urn,
    latest.source_ref_id,
    latest.format,
    latest.act_type,
    latest.act_date,
    latest.act_number,
    latest.title,
    latest.status,
    latest.valid_from as last_version_date,
    latest.verified_date,
    latest.last_obtained_at,
    newest.run_id,
    totals.version_count,
    totals.first_date,
    totals.first_batch_id,
    totals.last_batch_id,
    totals.input_checksum,
    totals.estimated_bytes
from {{ ref('int_law__timeline') }} as latest
inner join totals on latest.build_id = totals.build_id
inner join newest on latest.build_id = newest.build_id
where latest.valid_to is null and newest.recency_rank = 1

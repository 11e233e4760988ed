{% set figures = ['published', 'superseded', 'unmapped', 'unexplained'] %}

with landed as (
    select
        run_id,
        count(*) as slice_count,
        sum(bucket_count) as bucket_count
    from {{ ref('stg_fire__slices') }}
    group by run_id
),

balances as (
    select
        run_id,
        {% for figure in ['api_total'] + figures %}
            sum({{ figure }}) filter (where api_total is not null) as {{ figure }},
        {% endfor %}
        string_agg(
            '{"slice_id": "' || slice_id || '", "subject": ' || cast(to_json(subject) as text)
            {% for figure in ['api_total'] + figures %}
                || ', "{{ figure }}": ' || coalesce({{ format_figure(figure) }}, 'null')
            {% endfor %}
            || ', "status": "' || status || '"}',
            ', ' order by slice_id
        ) as slices
    from {{ ref('int_fire__balances') }}
    group by run_id
)

select
    runs.run_id,
    cast(runs.payload_json as json) ->> 'source_id' as source_id,
    split_part(runs.kind, '.', 2) as kind,
    case when undone.run_id is null then runs.status else 'undone' end as status,
    runs.started_at,
    runs.finished_at,
    cast((cast(runs.payload_json as json) ->> 'progress') as decimal(5, 4)) as progress,
    coalesce(landed.slice_count, 0) as slice_count,
    cast(coalesce(landed.bucket_count, 0) as bigint) as bucket_count,
    {% for figure in ['api_total'] + figures %}
        cast(balances.{{ figure }} as decimal(24, 4)) as {{ figure }},
    {% endfor %}
    '[' || coalesce(balances.slices, '') || ']' as per_slice_metrics,
    runs.error_message
from {{ ref('stg_landing__runs') }} as runs
left join landed on runs.run_id = landed.run_id
left join balances on runs.run_id = balances.run_id
left join {{ ref('int_fire__undone_runs') }} as undone on runs.run_id = undone.run_id
where runs.kind in ('fire.import', 'fire.ingest')

with intervals as (
    select
        build_id,
        node_id,
        valid_to,
        lead(valid_from) over (partition by build_id, node_id order by valid_from) as next_from
    from {{ ref('ig_node_interval') }}
)

select * from intervals
where
    next_from < coalesce(valid_to, date '9999-12-31')
    and build_id in (select build_id from {{ ref('int_law__builds') }})

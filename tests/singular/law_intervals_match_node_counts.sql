-- On every day, a published act has as many intervals as the parser counted nodes in that day's version.
-- The running sums are equal on every day if the changes on each day are.
with deltas as (
    select
        build_id,
        valid_from as change_date,
        1 as node_count
    from {{ ref('ig_node_interval') }}
    union all
    select
        build_id,
        valid_to as change_date,
        -1 as node_count
    from {{ ref('ig_node_interval') }}
    where valid_to is not null
    union all
    select
        build_id,
        valid_from as change_date,
        coalesce(lag(node_count) over (partition by build_id order by seq), 0) - node_count as node_count
    from {{ ref('int_law__timeline') }}
),

differences as (
    select
        build_id,
        change_date,
        sum(node_count) as node_count_difference
    from deltas
    group by build_id, change_date
    having sum(node_count) != 0
)

select * from differences
where
    build_id in (select build_id from {{ ref('ig_act_build') }})
    and build_id in (select build_id from {{ ref('int_law__builds') }})

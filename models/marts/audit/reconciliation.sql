{% set parts = [
    ref('law_reconciliation'),
    ref('fire_reconciliation'),
    ref('dataset_reconciliation'),
] %}

select
    cast(null as text) as reconciliation_id,
    cast(null as text) as domain,
    cast(null as text) as subject_id,
    cast(null as text) as subject,
    cast(null as text) as unit,
    cast(null as decimal(24, 4)) as expected,
    cast(null as decimal(24, 4)) as landed,
    cast(null as decimal(24, 4)) as explained,
    cast(null as decimal(24, 4)) as unexplained,
    cast(null as text) as status,
    cast(null as text) as detail,
    cast(null as text) as run_id,
    cast(null as timestamptz) as checked_at
where false
{# A domain that has never been built is left out, so that each can be built alone. #}
{% for part in parts if load_relation(part) %}
    union all
    select
        reconciliation_id,
        domain,
        subject_id,
        subject,
        unit,
        expected,
        landed,
        explained,
        unexplained,
        status,
        detail,
        run_id,
        checked_at
    from {{ part }}
{% endfor %}

{% set parts = [
    ref('law_violations'),
    ref('fire_violations'),
] %}

select
    cast(null as text) as domain,
    cast(null as text) as rule,
    cast(null as text) as subject_id,
    cast(null as text) as severity,
    cast(null as text) as message,
    cast(null as text) as hint
where false
{# A domain that has never been built is left out, so that each can be built alone. #}
{% for part in parts if load_relation(part) %}
    union all
    select
        domain,
        rule,
        subject_id,
        severity,
        message,
        hint
    from {{ part }}
{% endfor %}

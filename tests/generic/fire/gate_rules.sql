{# One test for each rule of the gate. fire_coverage is a second parent that has no descendants, so a failure skips
   no audit model, and each mart still runs its pre-hook and reports the violation. #}

{% test passes_gate_rule(model, rule) %}
{{ config(tags=['gate']) }}
-- depends_on: {{ ref('fire_coverage') }}
select subject_id, message, hint
from {{ model }}
where rule = '{{ rule }}' and severity = 'error'
{% endtest %}

{# The view reads the seeds as they are now. A build that writes fire_violations has just stored its rows there, so
   the 16 seed tests read that table, at a sixth of the cost. #}
{% test passes_seed_rule(model, rule) %}
{{ config(tags=['gate']) }}
{% set view, table = ref('int_fire__catalog_violations'), ref('fire_violations') %}
{% set is_table_current = flags.WHICH == 'build' and 'model.wholesum.fire_violations' in selected_resources %}
-- depends_on: {{ ref('fire_coverage') }}
select subject_id, message
from {{ table if is_table_current else view }}
where rule = '{{ rule }}' and 'seed_fire__' || split_part(subject_id, ':', 1) = '{{ model.identifier }}'
{% endtest %}

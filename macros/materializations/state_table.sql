{# A table that other models' materializations and hooks fill. The model gives only its columns, and selects no rows. #}
{% materialization state_table, default %}
    {% set relation = this.incorporate(type='table') %}
    {% set existing_relation = load_cached_relation(this) %}
    {% do begin_model(pre_hooks) %}
    {# dbt requires a statement named main. #}
    {% if not ensure_table(relation, sql) %}
        {% do execute_statement('select 1', 'main') %}
    {% endif %}
    {{ return(commit_model(existing_relation, relation, post_hooks)) }}
{% endmaterialization %}
